// English and Japanese. An element's data-t attributes name the strings that it shows.

import { $ } from "./dom.js";
import { STRINGS } from "./strings.js";

const ATTRIBUTES = { tLabel: "aria-label", tTitle: "title", tHint: "placeholder" };
const chosen = () => localStorage.getItem("language");
const wanted = () =>
  (chosen() ?? localStorage.getItem("robot-language") ?? navigator.language).startsWith("ja");
let japanese = wanted();
let redraw = () => {};

const known = (key) => Object.hasOwn(STRINGS, key);

export function t(key, values = {}) {
  return STRINGS[key][Number(japanese)].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** Advice in the page's language. The service speaks English, and its own words are the more exact. */
export function advice(key, detail) {
  const general = known(key) ? t(key) : "";
  return japanese && general ? [general, detail] : [detail || general];
}

export function startLanguage(onChange) {
  redraw = onChange;
  $("#language").onclick = () => {
    localStorage.setItem("language", japanese ? "en" : "ja");
    show(!japanese);
  };
  show(japanese);
}

/** A robot that speaks Japanese sets both pages' language, until the operator chooses one. */
export function followRobot(language) {
  if (language === "ja") localStorage.setItem("robot-language", language);
  else localStorage.removeItem("robot-language");
  show(wanted());
}

function show(now) {
  japanese = now;
  document.documentElement.lang = japanese ? "ja" : "en";
  Object.assign($("#language"), {
    textContent: japanese ? "English" : "日本語",
    lang: japanese ? "en" : "ja",
  });
  for (const node of document.querySelectorAll("[data-t], [data-t-label], [data-t-title], [data-t-hint]")) {
    if (node.dataset.t) node.textContent = t(node.dataset.t);
    for (const [name, attribute] of Object.entries(ATTRIBUTES)) {
      if (node.dataset[name]) node.setAttribute(attribute, t(node.dataset[name]));
    }
  }
  redraw();
}
