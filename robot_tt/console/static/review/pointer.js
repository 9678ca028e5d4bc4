// The mouse and touch on the tracks and the map.

import { $ } from "../shared/dom.js";

const GRIP_PX = 7;
const SLOP_PX = 3;

/** `current` gives the open session's editor. */
export function followPointer(current) {
  const [tracks, map] = [$("#tracks"), $("#map")];
  const share = (event, canvas) => (event.clientX - canvas.getBoundingClientRect().left) / canvas.clientWidth;
  const perPixel = () => current().view.span / tracks.clientWidth;
  const timeAt = (event) => current().view.start + share(event, tracks) * current().view.span;
  const labelAt = (event) => {
    const distance = (label) => Math.abs(label.t - timeAt(event)) / perPixel();
    return current()
      .labels.filter((label) => distance(label) < GRIP_PX)
      .sort((a, b) => distance(a) - distance(b))[0];
  };
  let grip = null;

  tracks.onpointerdown = (event) => {
    if (event.button) return;
    const label = labelAt(event);
    grip = { x: event.clientX, label, start: current().view.start, moved: false };
    tracks.setPointerCapture(event.pointerId);
    if (label) current().choose(label.id);
  };
  tracks.onpointermove = (event) => {
    const editor = current();
    if (!grip) return void (tracks.style.cursor = labelAt(event) ? "ew-resize" : "");
    grip.moved ||= Math.abs(event.clientX - grip.x) > SLOP_PX;
    if (!grip.moved) return;
    const by = (event.clientX - grip.x) * perPixel();
    if (grip.label) editor.dragged = { id: grip.label.id, t: grip.label.t + by };
    editor.look(grip.label ? editor.view.start : grip.start - by);
  };
  tracks.onpointerup = (event) => {
    const editor = current();
    const { dragged } = editor;
    if (grip?.moved && dragged) editor.edit(() => ({ type: "move", ...dragged }));
    else if (grip && !grip.moved && !grip.label) editor.seek(timeAt(event));
    grip = null;
  };
  tracks.onpointercancel = () => (grip = current().dragged = null);
  tracks.onwheel = (event) => {
    event.preventDefault();
    const editor = current();
    if (event.ctrlKey) editor.zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), timeAt(event));
    else editor.look(editor.view.start + (event.deltaX + event.deltaY) * perPixel());
  };
  map.onpointerdown = map.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    const editor = current();
    const time = share(event, map) * editor.summary.duration;
    editor.player.seek(time);
    editor.look(time - editor.view.span / 2);
  };
}
