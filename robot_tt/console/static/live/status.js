// The health list, the alerts, the recording sign and the log.

import { $, clockText, element, setChildren, setText } from "../shared/dom.js";
import { advice, t } from "../shared/language.js";
import { blind, recording, state } from "./state.js";

const NOTICE_MS = 7000;
const TONES = {
  ok: "",
  ready: "",
  none: "idle",
  empty: "idle",
  connecting: "warn",
  noisy: "warn",
  muted: "warn",
  amiss: "warn",
};
let notices = [];

/** Something that has just gone wrong. */
export function notify(...lines) {
  notices = [...notices.slice(-1), { lines, tone: "bad", until: performance.now() + NOTICE_MS }];
}

function conditions() {
  const { health, controls } = state;
  if (!health) return [];
  const mics = state.names.map((name) => {
    const input = controls.empty.includes(name) ? { state: "empty", detail: "" } : health.inputs[name];
    return { kind: "mic", title: t("mic", { name }), ...input };
  });
  const parts = ["camera", "buttons"].filter((part) => health.parts[part]);
  return [
    ...mics,
    { kind: "robot", title: t("robot"), ...health.robot },
    ...parts.map((part) => ({ kind: part, title: t(part), ...health.parts[part] })),
  ].map((row) => {
    // A camera that works has a detail only if it is set up wrongly.
    const state =
      row.kind === "camera" && row.state === "ok" && row.detail ? "amiss" : (row.cause ?? row.state);
    return { ...row, state, tone: TONES[state] ?? "bad" };
  });
}

export function showHealth() {
  const line = (title, words, tone, detail = "") =>
    element(
      "li",
      { className: tone, title: detail },
      element("span", {}, title),
      element("small", {}, words),
    );
  const rows = conditions().map((row) => line(row.title, t(`state.${row.state}`), row.tone, row.detail));
  const take = recording();
  if (take && take.room_s !== null) {
    const room =
      take.room_s > 7200
        ? t("hours", { n: Math.floor(take.room_s / 3600) })
        : t("minutes", { n: Math.floor(take.room_s / 60) });
    rows.push(
      line(t("disk"), room, take.state !== "recording" ? "bad" : take.detail ? "warn" : "", state.folder),
    );
  }
  setChildren($("#health"), rows);
}

/** `offline` is null while the link is up, and otherwise why it closed. */
export function showAlerts(offline) {
  notices = notices.filter((notice) => notice.until > performance.now());
  const take = recording();
  const alerts = [];
  if (offline !== null) {
    alerts.push({ tone: "bad", lines: [t("offline"), offline] });
  } else {
    if (take?.detail) {
      alerts.push({
        tone: take.state === "recording" ? "" : "bad",
        lines: advice(`advice.take.${take.state}`, take.detail),
      });
    }
    for (const row of conditions().filter(
      (each) => each.tone === "bad" || ["noisy", "amiss"].includes(each.state),
    )) {
      const [first, ...rest] = advice(`advice.${row.kind}.${row.state}`, row.detail);
      alerts.push({ tone: row.tone, lines: [`${row.title}: ${first}`, ...rest] });
    }
    if (state.controls.mode !== "auto" && !document.hasFocus())
      alerts.push({ tone: "", lines: [t("unfocused")] });
    if (state.controls.away) alerts.push({ tone: "", lines: [t("away.now")] });
  }
  alerts.push(...notices);
  const box = ({ tone, lines: [first, more] }) =>
    element("p", { className: `alert ${tone}` }, first, more ? element("small", {}, more) : null);
  setChildren($("#alerts"), alerts.map(box));
}

export function showSign(online) {
  const take = recording();
  const running = online && take !== null && take.state !== "failed";
  document.body.classList.toggle("recording", running);
  const elapsed = running ? clockText((state.frames.at(-1) ?? state.health).t - take.start) : "";
  const words = running
    ? t(take.state === "stalled" ? "sign.stalled" : take.video ? "sign.video" : "sign.audio", { elapsed })
    : t("sign.off");
  setText($("#sign"), online ? words : "");
  setText($("#take span"), t(take ? "take.stop" : "take.start"));
  setText($("title"), running ? "● REC · robot-tt" : "robot-tt");
}

export function showStudy() {
  const condition = recording()?.condition;
  $("#study").hidden = !state.conditions.length;
  setText($("#trial"), condition ? t("study.now", { condition }) : t("study.idle"));
  $("#wrong").disabled = !recording();
  for (const id of ["rate", "summary"]) $(`#${id}`).disabled = Boolean(recording());
}

function entry(mark) {
  const to = mark.addressee ? ` → ${mark.addressee}` : "";
  switch (mark.type) {
    case "label":
      return [mark.retracted ? "retracted" : mark.kind, `${t(mark.kind)}${to}`];
    case "trigger":
    case "suggestion":
      if (blind()) return null;
      if (mark.phrase) return ["model", `${t("log.early", mark)}${to}`];
      return ["model", `${t(`log.${mark.cause === "lull" ? "lull" : mark.type}`)}${to}`];
    case "cancel":
      return blind() ? null : ["wrong", t("phrase.cancelled", mark)];
    case "verdict":
      return mark.wrong ? ["wrong", t("log.wrong")] : ["", t("log.right")];
    case "robot_start":
      return mark.text ? ["", `“${mark.text}”`] : null;
    case "barge_in":
      return ["", t("log.barge_in", { name: mark.participant })];
    default:
      return ["", `✎ ${mark.text}`];
  }
}

export function showLog() {
  const zero = recording()?.start ?? 0;
  const rows = state.marks
    .slice(-40)
    .toReversed()
    .flatMap((mark) => {
      const [className, text] = entry(mark) ?? [];
      if (text === undefined || mark.t < zero) return [];
      const time = element("time", {}, clockText((mark.pressed ?? mark.t) - zero, 1));
      return element("li", { className, title: text }, time, element("span", {}, text));
    });
  setChildren($("#log"), rows);
}

export function showModel() {
  const frame = state.frames.at(-1) ?? {};
  const eta = frame.eta ?? null;
  setText(
    $("#countdown"),
    eta === null ? (state.controls.held ? t("held") : "") : t("seconds", { n: eta.toFixed(1) }),
  );
  $("#obligation meter").value = frame.obligation ?? 0;
  setText($("#obligation output"), frame.obligation?.toFixed(2) ?? "");

  const score = state.agreement;
  $("#agreement").hidden = state.controls.mode !== "shadow" || !score;
  if (!score) return;
  setText($("#agreement output"), score.f1 === null ? "–" : `${Math.round(100 * score.f1)}%`);
  setText($("#agreement small"), t("agreement.counts", score));
}
