// What the robot sees, and where its head points.

import { colours, seatColours, surface, write } from "../shared/canvas.js";
import { $, setText } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { cameraTrouble, cameraTurns, drawPicture, hasCamera } from "./picture.js";
import { robotSpeech, seatOf, state } from "./state.js";

export function sideText(bearing) {
  const degrees = Math.round(bearing);
  return t(`head.${degrees > 0 ? "left" : degrees < 0 ? "right" : "ahead"}`, { degrees: Math.abs(degrees) });
}

export function drawCamera() {
  drawPicture($("#camera"));
  setText($("#no-camera"), cameraTrouble());
}

export function showSight() {
  state.names.forEach((name, seat) => {
    const facing = state.sight[name]?.facing ?? null;
    const seen = facing === null ? "unseen" : facing ? "facing" : "away";
    const mark = $("#seats").children[seat].querySelector(".seen");
    mark.hidden = !hasCamera() || state.controls.empty.includes(name);
    mark.dataset.seen = seen;
    setText(mark, t(`seen.${seen}`));
  });
  drawDial();
}

/** From above and behind the robot, so that its left is on the left, as in the camera's picture. */
function drawDial() {
  const { pen, width, height } = surface($("#head"));
  const bearing = state.health?.robot.bearing ?? null;
  const angle = (degrees) => ((-90 - degrees) * Math.PI) / 180;
  const [x, y, reach] = [width / 2, height - 12, height - 28];
  const at = (degrees, far) => [x + far * Math.cos(angle(degrees)), y + far * Math.sin(angle(degrees))];
  const view = hasCamera() && !cameraTurns() ? 0 : bearing;
  if (view !== null) {
    pen.beginPath();
    pen.moveTo(x, y);
    pen.arc(x, y, reach, angle(view + state.fieldOfView / 2), angle(view - state.fieldOfView / 2));
    pen.fillStyle = `${colours.robot}30`;
    pen.fill();
  }
  if (bearing !== null) {
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(...at(bearing, reach - 12));
    pen.strokeStyle = colours.robot;
    pen.stroke();
    write(pen, sideText(bearing), colours.soft, width - 10, height - 8, "right");
  }
  write(pen, t("head"), colours.soft, 12, height - 8);
  state.names.forEach((name, seat) => {
    const colour = state.controls.empty.includes(name) ? colours.line : seatColours[seat];
    const [left, top] = at(seatOf(name), reach + 8);
    const label = state.names.length > 4 ? `${seat + 1}` : [...name].slice(0, 4).join("");
    write(pen, label, colour, left, top + 3, "center");
    const seen = state.sight[name];
    if (!seen) return;
    pen.beginPath();
    pen.arc(...at(seen.bearing, reach - 6), 3, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour });
    pen.stroke();
    if (seen.facing !== null) pen.fill();
  });
  const speech = robotSpeech();
  pen.beginPath();
  pen.arc(x, y, 7, 0, 2 * Math.PI);
  pen.fillStyle = speech && speech.end === undefined ? colours.answer : colours.robot;
  pen.fill();
}
