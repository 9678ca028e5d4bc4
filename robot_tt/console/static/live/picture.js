// The camera's latest picture, with a box on each face.

import { colours, seatColours, surface, write } from "../shared/canvas.js";
import { t } from "../shared/language.js";
import { state } from "./state.js";

const FRESH_MS = 1500;
const TAG = 17;
let latest = { image: null, faces: [], turns: false, at: -Infinity };
let decoding = false;

export async function takePicture({ caption, jpeg }) {
  if (decoding) return;
  decoding = true;
  try {
    const image = await createImageBitmap(new Blob([jpeg]));
    latest.image?.close();
    latest = { ...caption, image, at: performance.now() };
  } catch {
    // A damaged frame leaves the last one, which goes stale like any other.
  }
  decoding = false;
}

export const cameraTurns = () => latest.turns;
export const hasCamera = () => Boolean(state.health?.parts.camera || latest.image);

/** Why there is no picture to go by, or "" if there is one. */
export function cameraTrouble() {
  const camera = state.health?.parts.camera;
  if (!hasCamera()) return t("camera.none");
  if (camera?.state === "lost") return `${t(`camera.${camera.cause ?? "stale"}`)}\n${t("camera.alone")}`;
  return performance.now() - latest.at < FRESH_MS ? "" : t("camera.stale");
}

/** From the picture's left to its right. */
export const faces = () => (cameraTrouble() ? [] : latest.faces.toSorted((a, b) => a.box[0] - b.box[0]));

/** The picture fits inside the canvas, in its middle. */
function fit(canvas) {
  const { width, height } = latest.image;
  const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  const [x, y] = [(canvas.clientWidth - scale * width) / 2, (canvas.clientHeight - scale * height) / 2];
  return ([left, top, wide, high]) => [x + scale * left, y + scale * top, scale * wide, scale * high];
}

export function faceAt({ target, offsetX, offsetY }) {
  return faces().find((face) => {
    const [x, y, width, height] = fit(target)(face.box);
    return x <= offsetX && offsetX <= x + width && y <= offsetY && offsetY <= y + height;
  });
}

const drawn = new WeakMap();

/** Someone who faces the robot has a solid box and a filled mark. `numbered` counts the faces too. */
export function drawPicture(canvas, numbered = false) {
  const shown = faces();
  const version = `${latest.at} ${shown.length} ${canvas.clientWidth} ${canvas.clientHeight}`;
  if (!latest.image || drawn.get(canvas) === version) return;
  drawn.set(canvas, version);
  const { pen, width, height } = surface(canvas);
  const place = fit(canvas);
  pen.drawImage(latest.image, ...place([0, 0, latest.image.width, latest.image.height]));
  pen.font = `600 12px ${getComputedStyle(canvas).fontFamily}`;
  const tag = (text, colour, x, y) => {
    const wide = pen.measureText(text).width + 8;
    const [left, top] = [Math.max(0, Math.min(x, width - wide)), Math.max(0, Math.min(y, height - TAG))];
    pen.fillStyle = colour;
    pen.fillRect(left, top, wide, TAG);
    write(pen, text, colours.ground, left + 4, top + TAG - 4);
  };
  shown.forEach(({ box, name, facing }, index) => {
    const [x, y, wide, high] = place(box);
    const colour = name === null ? colours.text : seatColours[state.names.indexOf(name)];
    Object.assign(pen, { strokeStyle: colour, lineWidth: name === null ? 1 : facing ? 3 : 2 });
    pen.setLineDash(name === null || facing ? [] : [5, 4]);
    pen.strokeRect(x, y, wide, high);
    if (name !== null)
      tag(`${facing ? "●" : "○"} ${[...name].slice(0, 12).join("")}`, colour, x - 1, y - TAG);
    if (numbered) tag(`${index + 1}`, colours.text, x - 1, y + high);
  });
}
