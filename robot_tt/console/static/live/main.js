// The live page: what each key and button does, and when each part is drawn.

import { seatColours } from "../shared/canvas.js";
import { showKeys } from "../shared/dialog.js";
import { $, element, setPressed, setText } from "../shared/dom.js";
import { listenForKeys } from "../shared/keys.js";
import { advice, followRobot, startLanguage, t } from "../shared/language.js";
import { showSummary } from "../shared/study.js";
import { calibrate } from "./calibration.js";
import { Ears } from "./ears.js";
import { Link } from "./link.js";
import { buildPhrases, showPhrases, takeBeliefs, takeCancel } from "./phrases.js";
import { takePicture } from "./picture.js";
import { buildScript, lineForKey, showScript, stepLine, stepSlot } from "./script.js";
import { setSeats } from "./seats.js";
import { drawCamera, showSight } from "./sight.js";
import { blind, follow, recording, remember, robotSpeech, state } from "./state.js";
import { notify, showAlerts, showHealth, showLog, showModel, showSign, showStudy } from "./status.js";
import { newVisitors, rateLatest, toggleTake } from "./takes.js";
import { drawTimeline } from "./timeline.js";

const link = new Link();
const ears = new Ears();
const stale = new Set();
let drawing = 0;
let offline = null;

/** Resolves with the reply. A failure is shown here, or thrown to a form that will show it. */
async function send(command, throwing = false) {
  const reply = await link.send(command);
  if (!reply?.ok) {
    const lines = reply ? advice("refused", reply.error) : [t("unsent")];
    if (throwing) throw new Error(lines.join(" "));
    notify(...lines);
    redraw();
  } else if (reply.stored === false) {
    notify(t("unstored"), reply.error);
  }
  return reply;
}

/** `event` is the key press or touch, whose own time becomes the label's. */
function speak(event, kind, words = {}) {
  const { clock } = link;
  const timing =
    clock.error === null ? {} : { pressed: clock.at(event.timeStamp), error_s: +clock.error.toFixed(4) };
  return send({ type: "speak", kind, via: "console", ...words, ...timing, listening_s: listeningDelay() });
}

const listeningDelay = () => (ears.delay === null ? null : +Math.min(60, Math.max(0, ears.delay)).toFixed(3));
const kindOf = (event) => (event.shiftKey ? "initiative" : "answer");

const ACTIONS = {
  answer: (event) => speak(event, "answer"),
  initiative: (event) => speak(event, "initiative"),
  stop: () => send({ type: "stop" }),
  retract: () => send({ type: "retract" }),
  hold: () => state.controls.mode === "auto" && send({ type: "hold", on: null }),
  away: () => send({ type: "away", on: null }),
  visitors: () => newVisitors(send),
  take: () => toggleTake(send),
  "set-seats": () => setSeats(send, link),
  calibrate: () => calibrate(send, link),
  wrong: () => (recording() ? send({ type: "wrong", on: null }) : notify(t("wrong.untaken"))),
  rate: rateLatest,
  summary: () => showSummary().catch((error) => notify(error.message)),
  unqueue: () => send({ type: "queue" }),
  listen() {
    ears.toggle();
    link.listening = ears.on;
    link.ping();
    redraw();
  },
  help: () => showKeys(HELP),
};

const KEYS = new Map([
  [" ", (event) => speak(event, kindOf(event))],
  ["Escape", ACTIONS.stop],
  ["Backspace", ACTIONS.retract],
  ["Delete", ACTIONS.unqueue],
  [".", ACTIONS.hold],
  ["-", ACTIONS.away],
  [";", ACTIONS.listen],
  ["?", ACTIONS.help],
  ["F2", ACTIONS.take],
  ["F4", ACTIONS.visitors],
  ["F8", ACTIONS["set-seats"]],
  ["F9", ACTIONS.wrong],
  ["/", () => $("#text").focus()],
  [",", () => $("#note").focus()],
  ["ArrowDown", () => send(stepLine(1))],
  ["ArrowUp", () => send(stepLine(-1))],
  ["ArrowRight", () => stepSlot(1) && send(stepSlot(1))],
  ["ArrowLeft", () => stepSlot(-1) && send(stepSlot(-1))],
]);

const HELP = [
  [["Space"], "help.answer"],
  [["A", "…", "Z"], "help.hotkey"],
  [["⇧"], "help.shift"],
  [["Esc"], "help.stop"],
  [["⌫"], "help.retract"],
  [["1", "…", "8", "0"], "help.address"],
  [["⇧1", "…", "⇧0"], "help.look"],
  [["↑", "↓", "Del"], "help.queue"],
  [["←", "→"], "help.slot"],
  [["/"], "help.text"],
  [[","], "help.note"],
  [[".", "-", ";"], "help.switches"],
  [["F2", "F4"], "help.take"],
  [["F8"], "help.seats"],
  [["F9"], "help.wrong"],
  [["Tab", "Enter"], "help.tab"],
];

function actionFor(key, event) {
  if (event.ctrlKey || event.metaKey) return null;
  if (/^\d$/.test(key) && key <= state.names.length) {
    return () =>
      send({ type: event.shiftKey ? "look" : "address", participant: state.names[key - 1] ?? null });
  }
  const line = lineForKey(key);
  return line ? () => speak(event, kindOf(event), { line }) : KEYS.get(key);
}

/** Enter in a text field. The text stays there until the service has taken it. */
function entered(input, act) {
  return [
    input,
    async (event) => {
      const text = input.value.trim();
      input.blur();
      const reply = text && (await act(text, event));
      if (reply?.ok && input.value.trim() === text) input.value = "";
    },
  ];
}

async function note(text) {
  if (!recording()) return notify(t("note.untaken"));
  const reply = await send({ type: "note", text });
  if (reply?.ok) remember({ type: "note", t: reply.received, text });
  redraw("note");
  return reply;
}

function buildSeats() {
  const lanes = state.names.map((name, seat) => {
    const toggle = (key, command) =>
      element(
        "button",
        {
          className: key,
          title: t(`seat.${key}.about`),
          ariaLabel: `${name}: ${t(`seat.${key}.about`)}`,
          onclick: () => send(command()),
        },
        t(`seat.${key}`),
      );
    const unless = (chosen) => (chosen === name ? null : name);
    const lane = element(
      "div",
      { className: "lane seat" },
      element("kbd", {}, `${seat + 1}`),
      element(
        "div",
        { className: "who" },
        element("b", { title: name }, name),
        element("small", { className: "seen" }),
      ),
      toggle("address", () => ({ type: "address", participant: unless(state.controls.addressee) })),
      toggle("look", () => ({ type: "look", participant: unless(state.controls.gaze) })),
      toggle("vacant", () => ({ type: "empty", participant: name, on: null })),
    );
    lane.style.setProperty("--seat", seatColours[seat]);
    return lane;
  });
  $("#seats").replaceChildren(...lanes);
}

function showControls() {
  const { mode, held, away, addressee, gaze, empty } = state.controls;
  for (const button of $("#modes").children) setPressed(button, button.dataset.mode === mode);
  document.body.classList.toggle("blind", blind());
  setPressed($("#hold"), held);
  $("#hold").disabled = mode !== "auto";
  setPressed($("#away"), away);
  state.names.forEach((name, seat) => {
    const lane = $("#seats").children[seat];
    lane.classList.toggle("empty", empty.includes(name));
    [addressee === name, gaze === name, empty.includes(name)].forEach((on, i) =>
      setPressed(lane.children[2 + i], on),
    );
  });
}

/** News is drawn with the next frame of audio, so that drawing never competes with a key press for the CPU. */
function redraw(why = "frame") {
  stale.add(why);
  if (!drawing && ["frame", "setup", "resize"].includes(why)) drawing = requestAnimationFrame(draw);
}

function draw() {
  const reasons = new Set(stale);
  stale.clear();
  drawing = 0;
  if (reasons.has("setup")) {
    buildSeats();
    buildScript(send);
    buildPhrases();
  }
  if (reasons.size > reasons.has("frame"))
    for (const show of [showControls, showScript, showHealth, showStudy, showLog, showSight]) show();
  document.body.classList.toggle("offline", offline !== null);
  showAlerts(offline);
  showSign(link.ready);
  showModel();
  showPhrases();
  setPressed($("#listen"), ears.on);
  setText($("#listen output"), ears.delay === null ? "" : t("late", { n: Math.round(ears.delay * 1000) }));
  const speech = robotSpeech();
  $("#speaking").hidden = !speech || speech.end !== undefined;
  drawTimeline();
  drawCamera();
}

follow(link, redraw);
link.on("setup", ({ language }) => {
  offline = null;
  followRobot(language);
});
link.on("closed", (reason) => {
  offline = reason;
  showSign(false);
  redraw();
});
// A tab that is out of sight is not drawn, but its title still says whether a take is being recorded.
link.on("health", () => document.hidden && showSign(true));
link.on("absent", ({ why }) => notify(t(`absent.${why}`)));
link.on("cancel", takeCancel);
link.on("picture", takePicture);
link.on("sound", (sound) =>
  ears.play(
    sound,
    state.names.map((name) => !state.controls.empty.includes(name)),
    link.clock,
  ),
);
link.on("frame", (frame) => {
  takeBeliefs(frame);
  if (ears.delay !== null && Math.round(frame.t * 20) % 40 === 0)
    link.send({ type: "listening", delay_s: listeningDelay() });
  redraw();
});

for (const [id, action] of Object.entries(ACTIONS)) {
  // These act as the finger comes down, not as it lifts. A click with no pointer is the keyboard's.
  const prompt = $(`#${id}`).classList.contains("big");
  $(`#${id}`).onpointerdown = (event) => void (prompt && event.button === 0 && action(event));
  $(`#${id}`).onclick = (event) => void ((!prompt || !event.pointerType) && action(event));
}
for (const button of $("#modes").children)
  button.onclick = () => send({ type: "mode", mode: button.dataset.mode });
for (const button of $("#systems").children)
  button.onclick = () => send({ type: "system", system: button.dataset.system });
listenForKeys(
  actionFor,
  new Map([
    entered($("#text"), (text, event) =>
      event.ctrlKey || event.metaKey ? speak(event, kindOf(event), { text }) : send({ type: "queue", text }),
    ),
    entered($("#note"), note),
  ]),
);
addEventListener("beforeunload", (event) => {
  if (link.ready && recording() && state.controls.mode !== "auto") event.preventDefault();
});
addEventListener("resize", () => redraw("resize"));
startLanguage(() => redraw("setup"));
link.start();
