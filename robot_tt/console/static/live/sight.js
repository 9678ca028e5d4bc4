// What the robot sees, and where its head points.

import { colours, seatColours, surface, write } from "../shared/canvas.js";
import { $, setText } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { robotSpeech, state } from "./state.js";

const FRESH_MS = 1000;
const FIELD_OF_VIEW = 48;
let shownAt = -Infinity;
let decoding = false;

export async function showPicture(jpeg) {
  if (decoding) return;
  decoding = true;
  try {
    const picture = await createImageBitmap(jpeg);
    const canvas = Object.assign($("#camera"), { width: picture.width, height: picture.height });
    canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
    shownAt = performance.now();
  } catch {
    // A damaged frame leaves the last one, which goes stale like any other.
  }
  decoding = false;
}

export function drawSight() {
  const notice = $("#no-camera");
  notice.hidden = performance.now() - shownAt < FRESH_MS;
  setText(notice, t(state.health?.parts.camera || shownAt > 0 ? "camera.stale" : "camera.none"));

  // From above and behind the robot, so that its left is on the left, as in the camera's picture.
  const { pen, width, height } = surface($("#head"));
  const bearing = state.health?.robot.bearing ?? null;
  const angle = (degrees) => ((-90 - degrees) * Math.PI) / 180;
  const [x, y, reach] = [width / 2, height - 12, height - 28];
  if (bearing !== null) {
    pen.beginPath();
    pen.moveTo(x, y);
    pen.arc(x, y, reach, angle(bearing + FIELD_OF_VIEW / 2), angle(bearing - FIELD_OF_VIEW / 2));
    pen.fillStyle = `${colours.robot}30`;
    pen.fill();
    const side = bearing > 0 ? "left" : bearing < 0 ? "right" : "ahead";
    write(
      pen,
      t(`head.${side}`, { degrees: Math.abs(Math.round(bearing)) }),
      colours.soft,
      width - 10,
      height - 8,
      "right",
    );
  }
  write(pen, t("head"), colours.soft, 12, height - 8);
  state.names.forEach((name, seat) => {
    const [across, up] = [Math.cos, Math.sin].map((part) => part(angle(state.bearings[seat])) * (reach + 6));
    const colour = state.controls.empty.includes(name) ? colours.line : seatColours[seat];
    write(
      pen,
      state.names.length > 4 ? "●" : [...name].slice(0, 4).join(""),
      colour,
      x + across,
      y + up + 3,
      "center",
    );
  });
  const speech = robotSpeech();
  pen.beginPath();
  pen.arc(x, y, 7, 0, 2 * Math.PI);
  pen.fillStyle = speech && speech.end === undefined ? colours.answer : colours.robot;
  pen.fill();
}
