// The tab that marks the events and entities of a pasted text.

import { current, go, link } from "./address.js";
import { anchor, button, byId, element, named, setButtons, setContent, setField, setNotices } from "./dom.js";
import { GAP } from "./question.js";
import { ask } from "./server.js";
import { store } from "./store.js";
import { Task } from "./task.js";

/** As the server's limit on English. */
const MAX_BYTES = 16 << 10;
const COLOURS = 6;
const EXAMPLE =
  "Tom robbed a bank, but the police arrested him. They did not find the money, because he had buried it. " +
  "A jury convicted Tom, and he went to prison.";

const root = byId("tab-text");
const [notices, marked] = [root.querySelector(".notices"), byId("marked")];
const task = new Task(marked);

function say(notice) {
  setNotices(notices, [notice]);
  setContent(marked);
}

function ofEntity(node, entity) {
  node.dataset.entity = entity + 1;
  node.classList.add(`colour-${entity % COLOURS}`);
  return node;
}

/** The text, cut wherever a mark starts or ends. Where mentions are nested, a piece shows the innermost. */
function prose(characters, { units, entities }) {
  const mentions = entities.flatMap(({ mentions }, entity) => mentions.map((mark) => ({ mark, entity })));
  mentions.sort((a, b) => a.mark[1] - a.mark[0] - (b.mark[1] - b.mark[0]));
  const cuts = [...new Set([0, characters.length, ...[...units, ...mentions].flatMap(({ mark }) => mark)])].sort(
    (a, b) => a - b,
  );
  const piece = (end, index) => {
    const covers = ({ mark }) => mark[0] <= cuts[index] && end <= mark[1];
    const [unit, mention] = [units.find(covers), mentions.find(covers)];
    let node = characters.slice(cuts[index], end).join("");
    if (unit) {
      node = element(unit.event ? "mark" : "i", unit.event ? "event" : "connective", node);
      node.title = [unit.unit, unit.gloss].filter(Boolean).join(": ");
      if (unit.event && unit.mark[1] === end) node.dataset.unit = unit.unit;
    }
    return mention
      ? ofEntity(element("span", mention.mark[1] === end ? "mention last" : "mention", node), mention.entity)
      : node;
  };
  return element("p", "prose", ...cuts.slice(1).map(piece));
}

function entityList(characters, entities) {
  const item = ({ mentions, chain }, entity) => {
    const key = String(entity + 1);
    const choose = () => go({ entity: current().entity === key ? undefined : key });
    const name = ofEntity(button("mention last", choose, characters.slice(...mentions[0]).join("")), entity);
    const steps = chain.filter(({ event }) => event).map(({ label, unit }) => element("li", "", ...named(label, unit)));
    return element(
      "li",
      "",
      name,
      steps.length ? element("ol", "", ...steps) : element("p", "note", "Takes part in no event."),
    );
  };
  const list = element("ol", "entities");
  setButtons(list, entities.map(item));
  return list;
}

function showMarks(text, marks) {
  const characters = [...text];
  const hasEvents = marks.units.some(({ event }) => event);
  const key = [
    element("mark", "", "events"),
    " with their units, ",
    element("i", "connective", "connectives"),
    ", and ",
  ];
  const legend = element(
    "p",
    "note",
    "Marked are ",
    ...key,
    element("u", "", "entities"),
    ": the people and things that are mentioned twice or more.",
  );
  const next =
    hasEvents &&
    store.models.size > 0 &&
    anchor(
      "pill",
      link({ tab: "ask", english: `${text.trim().replace(/\s+/g, " ")} ${GAP}` }),
      "Ask what happens next",
    );
  const entities = marks.entities.length
    ? entityList(characters, marks.entities)
    : element("p", "note", "Nobody and nothing is mentioned twice.");
  setNotices(notices, [
    !hasEvents && { kind: "warning", text: "No event was found. Paste whole English sentences, with verbs." },
  ]);
  setContent(
    marked,
    element("div", "", prose(characters, marks), legend, element("p", "actions", next)),
    element("div", "", element("h3", "", "Each entity's chain of events"), entities),
  );
  highlight(current());
}

function highlight({ entity }) {
  for (const node of marked.querySelectorAll("[data-entity]")) {
    node.classList.toggle("chosen", node.dataset.entity === entity);
    if (node.matches("button")) node.ariaPressed = node.dataset.entity === entity;
  }
}

export function showText(state) {
  const { text } = state;
  setField(byId("text"), text ?? "");
  if (!text?.trim()) {
    task.cancel();
    return say(text !== undefined && { kind: "warning", text: "Paste some English first, or try the example." });
  }
  task.run([text, state.model], async (signal) => showMarks(text, await ask("mark", { text }, signal)), say);
  highlight(state);
}

root.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  const text = byId("text").value;
  if (new Blob([text]).size <= MAX_BYTES) return go({ text, entity: undefined });
  task.cancel();
  say({ kind: "warning", text: "This text is too long. Paste at most 16 KiB, which is about 2,500 words." });
};
byId("text-example").onclick = () => go({ text: (byId("text").value = EXAMPLE), entity: undefined });
