// Starting and stopping takes, and what else needs a second thought.

import { ask, takeForm } from "../shared/dialog.js";
import { element } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { recording, state } from "./state.js";

// The same people often do several takes. Codes and consent are offered again only until new visitors come.
let last = { visit: null, people: [], group: "", wizard: "", condition: "", practice: false };

export function toggleTake(send) {
  if (recording()) {
    const about = element("p", {}, recording().folder);
    return ask(t("take.stop.ask"), [about], {
      verb: t("take.stop"),
      submit: () => send({ type: "stop_take" }, true),
    });
  }
  const { empty } = state.controls;
  const visit = `${state.run} ${state.controls.visit}`; // a service that starts again counts its visits afresh
  const same = last.visit === visit;
  const blank = (name) => ({ name, code: "", audio_consent: false, video_consent: false });
  const people = state.names
    .filter((name) => !empty.includes(name))
    .map((name) => (same && last.people.find((person) => person.name === name)) || blank(name));
  const form = takeForm({ ...last, people, group: same ? last.group : "", practice: false });
  ask(t("take.start"), [...form.content, element("small", {}, t("take.about", { folder: state.folder }))], {
    verb: t("take.start"),
    async submit() {
      const take = form.read();
      const lacking = take.people.filter((person) => !person.audio_consent).map((person) => person.name);
      if (lacking.length) throw new Error(t("take.consent", { names: lacking.join(", ") }));
      await send({ type: "start_take", take }, true);
      last = { ...take, visit };
    },
  });
}

export function newVisitors(send) {
  const command = { type: "new_visitors" };
  if (!recording()) return send(command);
  ask(t("visitors"), [element("p", {}, t("visitors.about"))], {
    verb: t("visitors"),
    submit: () => send(command, true),
  });
}
