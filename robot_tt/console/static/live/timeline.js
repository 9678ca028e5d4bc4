// The scrolling picture of the last twenty seconds, beside the lanes' names.

import {
  AXIS,
  band,
  colours,
  drawLabel,
  drawTriggers,
  drawWords,
  fill,
  seatColours,
  surface,
  write,
} from "../shared/canvas.js";
import { $, clockText } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { blind, FRAME_S, PAST_S, recording, state } from "./state.js";

const FUTURE_S = 2;
// Words run on to the right of a mark that has scrolled out of view.
const TRAIL_S = 10;
const FLOOR_DB = -65;

export function drawTimeline() {
  const canvas = $("#timeline");
  const { pen, width, height } = surface(canvas);
  const now = state.frames.at(-1)?.t ?? 0;
  const x = (time) => ((time - now + PAST_S) * width) / (PAST_S + FUTURE_S);
  const seats = [...document.querySelectorAll(".seat")].map((lane) => band(lane, canvas));
  const [robot, model] = ["#robot-lane", "#model-lane"].map((lane) => band($(lane), canvas));
  const floor = height - AXIS;

  fill(pen, colours.ground, 0.55, x(now), 0, width, floor);
  for (const lane of [...seats, robot, model])
    fill(pen, colours.line, 1, 0, lane.top + lane.height - 1, width, 1);
  const zero = recording()?.start ?? 0;
  for (let tick = Math.max(0, Math.ceil((now - PAST_S - zero) / 5) * 5); tick + zero <= now; tick += 5) {
    fill(pen, colours.line, 0.6, x(tick + zero), 0, 1, floor);
    write(pen, clockText(tick), colours.soft, x(tick + zero), height - 5, "center");
  }
  seats.forEach((lane, seat) => drawSeat(pen, x, lane, seat));
  if (blind()) write(pen, t("blind"), colours.soft, width / 2, model.top + model.height / 2 + 4, "center");
  else drawExpectation(pen, x, model, width);

  const since = now - PAST_S - TRAIL_S;
  const speech = state.marks.filter((mark) => mark.type === "robot_start" && (mark.end ?? now) > since);
  const marks = state.marks.filter((mark) => mark.t > since);
  drawWords(
    pen,
    speech.map((mark) => [mark.t, mark.end ?? now, mark.text]),
    x,
    robot,
  );
  for (const mark of marks)
    if (mark.type === "label") drawLabel(pen, x(mark.pressed), floor, mark.kind, mark.retracted);
  const triggers = marks.filter((mark) => ["trigger", "suggestion"].includes(mark.type));
  if (!blind()) drawTriggers(pen, triggers, x, model);
  fill(pen, colours.text, 0.6, x(now), 0, 1, floor);
}

function drawSeat(pen, x, lane, seat) {
  const name = state.names[seat];
  const middle = Math.round(lane.top + lane.height / 2);
  for (const speaking of [false, true]) {
    pen.fillStyle = speaking ? seatColours[seat] : colours.faint;
    for (const frame of state.frames) {
      const level = Math.max(0, Math.min(1, 1 - frame.level_db[name] / FLOOR_DB));
      const [left, half] = [
        Math.round(x(frame.t - FRAME_S)),
        Math.round(level ** 1.5 * (lane.height / 2 - 3)),
      ];
      if (half && frame.speech[name] > 0.5 === speaking)
        pen.fillRect(left, middle - half, Math.round(x(frame.t)) - left, 2 * half);
    }
  }
}

function drawExpectation(pen, x, lane, width) {
  const frames = state.frames.filter((frame) => "y" in frame);
  const last = frames.at(-1);
  if (!last) return;
  const y = (value) => lane.top + 4 + (1 - value) * (lane.height - 6);
  const curve = new Path2D();
  curve.moveTo(x(frames[0].t), y(0));
  frames.forEach((frame, i) => {
    const flat = frame.y === frames[i - 1]?.y && frame.y === frames[i + 1]?.y;
    if (!flat) curve.lineTo(x(frame.t), y(frame.y));
  });
  Object.assign(pen, { strokeStyle: colours.model, fillStyle: `${colours.model}2e`, lineWidth: 1.5 });
  pen.stroke(curve);
  curve.lineTo(x(last.t), y(0));
  pen.fill(curve);

  pen.setLineDash([4, 4]);
  if (last.eta !== null)
    pen.stroke(new Path2D(`M${x(last.t)} ${y(last.y)}L${x(last.t + last.eta)} ${y(last.threshold)}`));
  Object.assign(pen, { strokeStyle: colours.soft, lineWidth: 1 });
  pen.stroke(new Path2D(`M0 ${y(last.threshold)}H${width}`));
  pen.setLineDash([]);
  write(pen, t("threshold"), colours.soft, width - 6, y(last.threshold) + 13, "right");
}
