// The tab that draws the script around an event.

import { go } from "./address.js";
import { byId, element, setContent, setExamples, setField, setNotices, setOptions } from "./dom.js";
import { graph } from "./graph.js";
import { ask } from "./server.js";
import { missingModel, modelOptions, store, version } from "./store.js";
import { Task } from "./task.js";
import { followsOneEntity, quoted } from "./words.js";

const EXAMPLES = ["arrest", "marry", "attack", "elect", "publish"];

const root = byId("tab-script");
const [form, notices, picture] = [root.querySelector("form"), root.querySelector(".notices"), byId("graph")];
const task = new Task(picture);

function say(notice) {
  setNotices(notices, [notice]);
  setContent(picture);
}

function legend({ event }, view) {
  const sentences = [
    `Each side runs from earlier to later. A figure says how many times likelier than usual ${quoted(event.label)} makes that event.`,
    followsOneEntity(view) && "“Them” is the one person or thing that takes part in them all.",
    "Choose an event to see its own script.",
  ];
  return element("p", "note", sentences.filter(Boolean).join(" "));
}

export function showScript({ model, event }) {
  form.hidden = !store.models.size;
  setField(byId("event"), event ?? "");
  setOptions(byId("script-model"), modelOptions(model), model);
  setExamples(root.querySelector(".examples"), EXAMPLES, (text) => go({ event: (byId("event").value = text) }));
  if (missingModel(model) || !event?.trim()) {
    task.cancel();
    return say(
      missingModel(model) ??
        (event !== undefined && { kind: "warning", text: "Write a verb, such as “arrest”, or choose an example." }),
    );
  }
  const load = async (signal) => {
    const script = await ask("script", { model, event: event.trim() }, signal);
    setNotices(notices, []);
    setContent(picture, graph(script), legend(script, store.models.get(model).view));
  };
  const unknown = `${model} knows no event in ${quoted(event)}. Try a commoner verb, in its dictionary form.`;
  task.run([version(model), event], load, (notice, { status }) =>
    say(status === 404 ? { kind: "warning", text: unknown } : notice),
  );
}

form.onsubmit = (event) => {
  event.preventDefault();
  go({ event: byId("event").value });
};
byId("script-model").onchange = ({ target }) => go({ model: target.value, event: byId("event").value || undefined });
