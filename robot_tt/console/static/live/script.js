// The script's lines and slots, and what the robot will say next.

import { ask, field, textBox } from "../shared/dialog.js";
import { $, element, setPressed, setText } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { state } from "./state.js";

const KEPT_TOGETHER = 10;
let lines = [];
let pickers = [];

const queued = () => state.controls.queued;
const rowOf = ({ names, rows }) =>
  rows.findIndex((row) => names.every((name, i) => state.controls.slots[name] === row[i]));
const fillRow = ({ names }, row) => ({
  type: "fill",
  slots: Object.fromEntries(names.map((name, i) => [name, row[i]])),
});

export function buildScript(send) {
  const numbered = state.script.prompts.map((prompt, index) => ({ ...prompt, line: index + 1 }));
  const groups = [];
  let heading = null;
  lines = numbered.toSorted((a, b) => (b.section === "keys") - (a.section === "keys"));
  for (const prompt of lines) {
    const title = prompt.title || t(`section.${prompt.section}`);
    if (title !== heading) groups.push(element("section", {}, element("h2", {}, (heading = title))));
    const onclick = () => send({ type: "queue", line: queued()?.line === prompt.line ? null : prompt.line });
    const key = prompt.key && element("kbd", {}, prompt.key.toUpperCase());
    // The arrow keys reach them all, so they are no stops for Tab.
    prompt.button = element("button", { onclick, tabIndex: -1 }, key, element("span"));
    groups.at(-1).append(prompt.button);
  }
  for (const group of groups) group.classList.toggle("short", group.children.length <= KEPT_TOGETHER);
  $("#script").replaceChildren(element("div", {}, ...groups));

  pickers = state.script.tables.map((table) => {
    const options = [
      ...table.rows.map((row) => new Option(row[0])),
      Object.assign(new Option(), { hidden: true }),
    ];
    const select = element("select", { ariaLabel: table.names[0] }, ...options);
    select.onchange = () => send(fillRow(table, table.rows[select.selectedIndex]));
    return { table, select };
  });
  const edit = element("button", { className: "quiet", onclick: () => editSlots(send) }, t("slots.edit"));
  $("#slots").replaceChildren(
    ...(pickers.length ? [element("kbd", {}, "← →"), ...pickers.map((each) => each.select), edit] : []),
  );
}

export function showScript() {
  const upcoming = state.health?.robot.upcoming.answer;
  const words = (line) => state.lines[line - 1] ?? "";
  for (const { line, button } of lines) {
    setText(button.lastChild, (button.title = words(line)));
    setPressed(button, queued()?.line === line);
    button.classList.toggle("upcoming", !queued() && upcoming === line);
  }
  for (const { table, select } of pickers) {
    select.lastChild.text = state.controls.slots[table.names[0]];
    select.selectedIndex = rowOf(table) < 0 ? table.rows.length : rowOf(table);
  }
  $("#next").classList.toggle("queued", Boolean(queued()));
  setText($("#next-kind"), t(queued() ? "next.queued" : "next.script"));
  setText($("#next-words"), queued()?.text ?? (words(upcoming) || "–"));
}

export const lineForKey = (key) => lines.find((prompt) => prompt.key === key)?.line;

/** The command that queues the line below or above the queued one. Past either end, the queue is cleared. */
export function stepLine(step) {
  const at = lines.findIndex((prompt) => prompt.line === queued()?.line);
  const prompt = at < 0 ? lines.at(step > 0 ? 0 : -1) : lines[at + step];
  prompt?.button.scrollIntoView({ block: "nearest" });
  return { type: "queue", line: prompt?.line ?? null };
}

/** The command that takes the next or the last row of the focused slot, or else of the first. */
export function stepSlot(step) {
  const { table } = pickers.find((each) => each.select === document.activeElement) ?? pickers[0] ?? {};
  return table && fillRow(table, table.rows.at((rowOf(table) + step) % table.rows.length));
}

function editSlots(send) {
  const inputs = Object.entries(state.controls.slots).map(([name, value]) => textBox(name, value));
  ask(
    t("slots"),
    inputs.map((input) => field(input.name, input)),
    {
      verb: t("save"),
      submit: () =>
        send(
          { type: "fill", slots: Object.fromEntries(inputs.map((input) => [input.name, input.value])) },
          true,
        ),
    },
  );
}
