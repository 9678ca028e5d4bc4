// Hotkeys that never fire for a repeat, for an input method's composition, or while text is typed.

import { $ } from "./dom.js";

// Safari ends a composition before the key that confirms it, but that key still has this code.
const composing = (event) => event.isComposing || event.keyCode === 229;
const typing = (node) => node.matches("input:not([type=checkbox]), textarea");

/** A letter by what it types, or by its place on a keyboard that types no Latin letters; a digit by place. */
function nameOf(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
  if (digit && !/^(Arrow|Page|Home|End|Insert)/.test(event.key)) return digit[1];
  const latin = /^[ -~]$/.test(event.key);
  if (!latin && /^Key[A-Z]$/.test(event.code)) return event.code[3].toLowerCase();
  return latin ? event.key.toLowerCase() : event.key;
}

/**
 * `find(name, event)` gives the action for a key, if it has one. An action with `repeats` may be held down.
 * `fields` maps a text field to what Enter does in it. Space belongs to the page, so Enter presses buttons.
 */
export function listenForKeys(find, fields = new Map()) {
  addEventListener("keydown", (event) => {
    // A form that has just closed keeps the focus until the next frame.
    const target = event.target.closest("dialog") ? document.body : event.target;
    if (composing(event)) return;
    if (event.repeat && event.key === "Enter") return event.preventDefault();
    if ($("dialog[open]") || event.altKey) return;
    if (typing(target)) {
      if (event.key === "Enter") fields.get(target)?.(event);
      if (event.key === "Escape" && !event.repeat) target.blur();
      return;
    }
    if (target.matches("select") && /^Arrow(Up|Down)$/.test(event.key)) return;
    if (target.matches("[type=checkbox]") && event.key === " ") return;
    const action = find(nameOf(event), event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || action.repeats) action(event);
  });
  releaseAfterPointer();
  addEventListener("keyup", (event) => {
    if (event.key === " " && event.target.matches("button:not(dialog *)")) event.preventDefault();
  });
}

/** A control that was used with the mouse gives the keyboard back, so that a stray Enter cannot work it again. */
function releaseAfterPointer() {
  let pointing = false;
  const release = (controls) => () => {
    const focused = document.activeElement;
    if (pointing && focused.matches(controls) && !focused.closest("dialog")) focused.blur();
  };
  addEventListener("pointerdown", () => (pointing = true), true);
  addEventListener("keydown", () => (pointing = false), true);
  addEventListener("click", release("button, a, [type=checkbox]"), true);
  addEventListener("change", release("select"), true);
}

export const repeating = (action) => Object.assign(action, { repeats: true });
