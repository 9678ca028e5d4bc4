// The review page: which session is open, what each key and button does, and when each part is drawn.

import { json } from "../shared/api.js";
import { colours, seatColours } from "../shared/canvas.js";
import { showKeys, tickBox } from "../shared/dialog.js";
import { $, clockText, element, setText } from "../shared/dom.js";
import { listenForKeys, repeating } from "../shared/keys.js";
import { startLanguage, t } from "../shared/language.js";
import { collectRatings, showSummary } from "../shared/study.js";
import { answerAt, showAnswers } from "./answers.js";
import { Editor, showChoice, showLabels } from "./editor.js";
import {
  confirmErasure,
  describe,
  described,
  exportSessions,
  forgetParticipant,
  library,
  listed,
  loadLibrary,
  showLibrary,
} from "./library.js";
import { followPointer } from "./pointer.js";
import { drawMap, drawTracks } from "./tracks.js";

const STALE_PICTURE_S = 1;
const stale = new Set();
let editor = null;
let failure = null;

const wanted = () => location.hash.slice(1);

function failed(error) {
  failure = error;
  redraw("about");
}

async function open() {
  const id = wanted();
  editor?.player.pause();
  const opened = id ? await Editor.open(id, redraw, failed).catch((error) => error) : null;
  if (id !== wanted()) return;
  [editor, failure] = opened instanceof Error ? [null, opened] : [opened, null];
  redraw("session");
}

const want = (id) => history.replaceState(null, "", `#${id}`);

/** Load the list, and open the session again if it has gone, or was being recorded and has grown or ended. */
async function refresh() {
  try {
    await loadLibrary();
  } catch (error) {
    return failed(error);
  }
  const row = library.sessions.find(({ id }) => id === wanted());
  if (!row) want(library.sessions[0]?.id ?? "");
  if (!row || (editor?.summary.state === "recording" && !editor.player.playing)) await open();
  redraw("library");
}

/** The session comes first, since the list has to read every other. */
async function reload() {
  if (!wanted()) want(await json("newest").catch(() => ""));
  await open();
  await refresh();
}

function afterErasure() {
  refresh().then(open);
}

function showSession() {
  const lane = (title, colour, track) => {
    const box = track === null ? null : tickBox("heard", editor.player.heard[track]);
    box?.addEventListener("change", () => {
      editor.player.heard[track] = box.checked;
      editor.player.seek(editor.player.position);
    });
    const made = element(
      "label",
      { className: "lane", title: box ? t("hear", { title }) : "" },
      box,
      element("span", {}, title),
    );
    made.style.setProperty("--seat", colour);
    return made;
  };
  const people = editor.summary.take.people.map(({ name, code }, seat) =>
    lane(code ? `${name} · ${code}` : name, seatColours[seat], seat),
  );
  $("#lanes").replaceChildren(
    ...people,
    lane(t("robot"), colours.robot, people.length),
    lane(t("model"), colours.model, null),
  );
  $("#video").hidden = !editor.pictures.length;
}

function showAbout() {
  const { summary, agreement } = editor;
  const facts = [
    ...described(summary.take),
    summary.take.practice && t("practice"),
    summary.abandoned && t("study.abandoned"),
    summary.modes.map((mode) => t(`mode.${mode}`)).join(", "),
    clockText(summary.duration),
    t("labels", { n: summary.label_count }),
    agreement.f1 !== null && `${t("agreement")} ${Math.round(100 * agreement.f1)}%`,
    summary.listening_s !== null && t("heard.late", { n: Math.round(1000 * summary.listening_s) }),
  ];
  $("#rate").hidden = $("#abandon").hidden = !summary.trial;
  setText($("#abandon"), t(summary.abandoned ? "study.restore" : "study.abandon"));
  setText($("h1"), summary.name);
  setText($("#facts"), facts.filter(Boolean).join(" · "));
  const alert = (text, tone = "") => element("p", { className: `alert ${tone}` }, text);
  $("#problems").replaceChildren(
    ...(failure ? [alert(failure.message, "bad")] : []),
    ...(summary.state === "complete" ? [] : [alert(t(`about.${summary.state}`))]),
    ...summary.problems.map((problem) => alert(problem)),
  );
}

function showPicture() {
  const [video, now] = [$("#video"), editor.player.position];
  const last = editor.pictures.findLastIndex((time) => time <= now + 0.1);
  const number = Math.max(0, last); // a take's first picture comes a moment after its start
  const near = Math.abs(now - editor.pictures[number]) <= STALE_PICTURE_S;
  const source = `/api/sessions/${editor.id}/pictures/${number}`;
  if (!near) video.removeAttribute("src");
  else if (video.complete && video.getAttribute("src") !== source) video.src = source;
}

function redraw(why = "picture") {
  if (!stale.size) requestAnimationFrame(draw);
  stale.add(why);
}

function draw() {
  const reasons = new Set(stale);
  const due = (...any) => ["session", ...any].some((why) => reasons.has(why));
  stale.clear();
  if (editor && reasons.has("labels")) {
    editor.summary.label_count = editor.labels.filter((label) => label.status === "kept").length;
    Object.assign(library.sessions.find((row) => row.id === editor.id) ?? {}, { summary: editor.summary });
  }
  if (due("library", "labels")) showLibrary(editor?.id ?? wanted());
  $("#summary").hidden = !library.sessions.some((row) => row.summary?.trial);
  $("#to-live").hidden = $("#to-setup").hidden = !library.live;
  [$("article").hidden, $("#nothing").hidden] = [!editor, Boolean(editor)];
  if (!editor)
    return setText(
      $("#nothing"),
      failure?.message ?? (library.folder && !wanted() ? t("no.sessions", library) : ""),
    );

  if (due()) showSession();
  if (due("labels")) showLabels(editor);
  if (due("labels", "answers")) showAnswers(editor);
  if (due("labels", "about")) showAbout();
  if (due("labels", "chosen")) showChoice(editor);
  const { playing, position } = editor.player;
  if (playing) {
    editor.reveal(position, 0.05);
    redraw();
  }
  setText($("#play span"), t(playing ? "pause" : "play"));
  setText($("#position"), clockText(position, 2));
  drawTracks(editor);
  drawMap(editor);
  showPicture();
}

function play() {
  const { player } = editor;
  if (player.playing) return player.pause();
  if (player.position >= editor.summary.duration) player.seek(0);
  player.play();
}

/** The playhead is read as the key goes down, not when the edit's turn comes. */
function atPlayhead(make) {
  const time = editor.player.position;
  editor.edit((label) => make(time, label));
}

const nudge = (sign) => (event) =>
  editor.edit(
    (label) => label && { type: "move", id: label.id, t: label.t + sign * (event.shiftKey ? 0.1 : 0.01) },
  );
const skip = (sign) =>
  repeating((event) =>
    editor.seek(editor.player.position + sign * editor.view.span * (event.shiftKey ? 0.5 : 0.01)),
  );

function turnPage(by) {
  const rows = listed();
  const row = rows[rows.findIndex(({ id }) => id === wanted()) + by];
  if (row) location.hash = row.id;
}

const ACTIONS = {
  play,
  "zoom-in": repeating(() => editor.zoom(0.5)),
  "zoom-out": repeating(() => editor.zoom(2)),
  "add-answer": () => atPlayhead((time) => ({ type: "add", t: time, kind: "answer" })),
  "add-initiative": () => atPlayhead((time) => ({ type: "add", t: time, kind: "initiative" })),
  move: () => atPlayhead((time, label) => label && { type: "move", id: label.id, t: time }),
  mark: () =>
    editor.edit(
      (label) =>
        label && { type: "mark", id: label.id, kind: label.kind === "answer" ? "initiative" : "answer" },
    ),
  delete: () =>
    editor.edit((label) => label && { type: label.status === "kept" ? "delete" : "restore", id: label.id }),
  undo: () => editor.edit(() => editor.undo && { type: "undo" }),
  redo: () => editor.edit(() => editor.redo && { type: "redo" }),
  rate: () => collectRatings(editor.id).catch(failed),
  abandon: () => json(`sessions/${editor.id}/abandon`, { on: !editor.summary.abandoned }).then(reload, failed),
  summary: () => showSummary().catch(failed),
  details: () => describe(editor, reload),
  export: () => exportSessions([editor]),
  erase: () => confirmErasure([{ id: editor.id, name: editor.summary.name }], afterErasure),
  "export-all": () => exportSessions(listed()),
  forget: () => forgetParticipant(afterErasure),
  help: () => showKeys(HELP),
};

const ANYWHERE = new Map([
  ["?", ACTIONS.help],
  ["/", () => $("#filter").focus()],
  ["PageDown", () => turnPage(1)],
  ["PageUp", () => turnPage(-1)],
]);

const IN_A_SESSION = new Map([
  [" ", play],
  ["ArrowLeft", skip(-1)],
  ["ArrowRight", skip(1)],
  ["ArrowUp", repeating(() => editor.step(-1))],
  ["ArrowDown", repeating(() => editor.step(1))],
  ["Home", () => editor.seek(0)],
  ["End", () => editor.seek(Infinity)],
  ["+", ACTIONS["zoom-in"]],
  ["=", ACTIONS["zoom-in"]],
  ["-", ACTIONS["zoom-out"]],
  ["a", ACTIONS["add-answer"]],
  ["i", ACTIONS["add-initiative"]],
  ["m", ACTIONS.move],
  ["t", ACTIONS.mark],
  ["w", () => answerAt(editor) && editor.judge(answerAt(editor))],
  ["j", nudge(-1)],
  ["k", nudge(1)],
  ["Delete", ACTIONS.delete],
  ["Backspace", ACTIONS.delete],
]);

const HELP = [
  [["Space"], "help.play"],
  [["←", "→"], "help.seek"],
  [["↑", "↓"], "help.step"],
  [["+", "-"], "help.zoom"],
  [["A", "I"], "help.add"],
  [["M", "J", "K"], "help.move"],
  [["T", "Del"], "help.mark"],
  [["W"], "help.verdict"],
  [["Ctrl Z", "Ctrl ⇧ Z"], "help.undo"],
  [["PgUp", "PgDn", "/"], "help.sessions"],
];

listenForKeys((key, event) => {
  if (!event.ctrlKey && !event.metaKey) return ANYWHERE.get(key) ?? (editor && IN_A_SESSION.get(key));
  return editor && { z: event.shiftKey ? ACTIONS.redo : ACTIONS.undo, y: ACTIONS.redo }[key];
});
for (const [id, action] of Object.entries(ACTIONS)) $(`#${id}`).onclick = action;
$("#filter").oninput = () => redraw("library");
$("#video").onload = () => redraw();
followPointer(() => editor);
addEventListener("hashchange", open);
addEventListener("focus", refresh);
addEventListener("resize", () => redraw());
startLanguage(() => redraw("session"));
reload();
