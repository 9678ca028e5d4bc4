// The set-up page. The checks run in the console's process, and end if no page asks after them.

import { json, request } from "../shared/api.js";
import { $, element, setChildren, setPressed, setText } from "../shared/dom.js";
import { advice, followRobot, startLanguage, t } from "../shared/language.js";
import { STRINGS } from "../shared/strings.js";
import { SETUP } from "./strings.js";

const BUSY_MS = 120;
const IDLE_MS = 500;
const WORST_FIRST = ["fault", "warning", "note", "ok"];

let state = null;
let refusal = "";
let unreachable = "";

const said = (words) => words[Number(document.documentElement.lang === "ja")];

async function act(path) {
  refusal = "";
  await request(`setup/${path}`, {}).catch((error) => (refusal = error.message));
}

function draw() {
  const failure = state?.error && advice("refused", state.error).join(" ");
  setText($("#error"), unreachable || refusal || failure || "");
  $("#error").hidden = !$("#error").textContent;
  if (!state) return;
  for (const button of document.querySelectorAll("[data-step]")) {
    button.disabled = Boolean(state.step);
    setPressed(button, button.dataset.step === state.step);
  }
  drawNow();
  drawFindings();
  const where = !state.file ? "no-file" : !state.text ? "nothing" : state.saved ? "saved" : "where";
  setText($("#where"), t(`setup.${where}`, state));
  setText($("#text"), state.text);
  Object.assign($("#save"), { hidden: where !== "where", disabled: Boolean(state.step) });
  $("#download").hidden = where !== "no-file";
}

function drawNow() {
  const { question, news } = state;
  $("#now").hidden = !state.step;
  setText($("#prompt"), question ? said(question.words) : news ? said(news) : t("working"));
  const seen = question?.topic === "seen";
  setText($("#yes"), t(seen ? "setup.yes" : "setup.go"));
  setText($("#no"), t(seen ? "setup.no" : "setup.skip"));
  $("#yes").hidden = $("#no").hidden = !question;
  const meter = ([name, value]) => element("label", {}, name, element("meter", { min: -70, max: 0, value }));
  $("#meters").replaceChildren(...Object.entries(state.levels_db).map(meter));
}

function drawFindings() {
  const groups = WORST_FIRST.map((each) => state.findings.filter((finding) => finding.state === each));
  const counts = { fault: groups[0].length, warning: groups[1].length };
  setText($("#tally"), state.findings.length ? t("setup.tally", counts) : t("setup.none"));
  setChildren($("#findings ul"), groups.flat().map(row));
}

function row(finding) {
  const [, kind, name] = finding.subject.match(/^(\S+) ?(.*)$/);
  const item = element(
    "li",
    { className: finding.state },
    element("span", { className: "tag" }, t(`setup.state.${finding.state}`)),
    element("b", {}, t(`setup.of.${kind}`, { name })),
    element("span", {}, said(finding.text), element("small", {}, said(finding.advice))),
  );
  item.dataset.code = finding.code;
  return item;
}

async function follow() {
  try {
    const first = !state;
    [state, unreachable] = [await json("setup"), ""];
    if (first) followRobot(state.language);
  } catch (error) {
    unreachable = error.message;
  }
  draw();
  setTimeout(follow, state?.step ? BUSY_MS : IDLE_MS);
}

for (const button of document.querySelectorAll("[data-step]")) {
  button.onclick = () => act(`start/${button.dataset.step}`);
}
$("#yes").onclick = () => act(`answer/${state.question.number}/true`);
$("#no").onclick = () => act(`answer/${state.question.number}/false`);
$("#stop").onclick = () => act("stop");
$("#save").onclick = () => act("save");
addEventListener("pagehide", () => state?.step && navigator.sendBeacon("/api/setup/stop"));
addEventListener("keydown", (event) => event.key === "Escape" && state?.step && act("stop"));

Object.assign(STRINGS, SETUP);
startLanguage(draw);
follow();
