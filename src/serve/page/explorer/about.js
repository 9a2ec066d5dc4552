// The tab that says what the store holds, and what each model learned from and can do.

import { link } from "./address.js";
import { anchor, byId, element, setContent } from "./dom.js";
import { describe, holdsOnlyModels, store } from "./store.js";
import { Task } from "./task.js";
import { count, kindInWords, learnedFrom, listed, viewInWords } from "./words.js";

const root = byId("contents");
const task = new Task(root);

function summary() {
  const { documents, texts, views } = store.info;
  if (holdsOnlyModels()) {
    return "This store holds models without their corpus, as a snapshot made with --model does. They answer questions, but there are no sentences to show or search, and they cannot be trained further.";
  }
  const sizes = Object.entries(views).map(([view, { tokens }]) => `${viewInWords(view)} (${count(tokens, "unit")})`);
  const kept = texts === documents ? "all with their text" : `${texts || "none"} of them with text`;
  return documents
    ? `This store has ${count(documents, "document")}, ${kept}, read as ${listed(sizes)}.`
    : "This store has no documents.";
}

function card(model) {
  const abilities = [
    model.association && "association",
    model.probabilities && "probabilities",
    "scripts",
    model.vectors && "similar units",
  ];
  const conditions = model.where ? `, where ${listed(model.where)}` : "";
  const facts = [
    `${kindInWords(model)} of ${viewInWords(model.view)} (${model.view})`,
    learnedFrom(model) + conditions,
    `knows ${count(model.vocabulary, "different unit")}`,
    `gives ${listed(abilities.filter(Boolean))}`,
    `generation ${model.generation}${model.stale ? ", which is behind the corpus" : ""}`,
  ];
  const name = element("h3", "", anchor("", link({ tab: "ask", model: model.name }), model.name));
  return element("li", "", name, element("ul", "note", ...facts.map((fact) => element("li", "", fact))));
}

export function showAbout() {
  const show = (content) => setContent(root, element("h2", "", "This store"), element("p", "", summary()), content);
  const load = async (signal) => {
    const cards = [];
    for (const name of store.models.keys()) cards.push(card(await describe(name, signal)));
    show(element("ul", "models", ...cards));
  };
  task.run(store.info, load, ({ text }) => show(element("p", "notice wrong", text)));
}
