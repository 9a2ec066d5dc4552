// The tab that asks what happens next: its controls, and a panel for each model.

import { current, go } from "./address.js";
import { Completions } from "./completions.js";
import { byId, element, setField, setNotices, setOptions } from "./dom.js";
import { Examples } from "./examples.js";
import { Panel } from "./panel.js";
import { GAP, looksLikeUnits, written } from "./question.js";
import { missingModel, modelOptions, store } from "./store.js";
import { viewInWords } from "./words.js";

/** How long after the last key a question is asked by itself. */
const PAUSE_MS = 600;

const input = byId("query");
const completions = new Completions(input, byId("completions"), () => submit({ isDraft: true }));
const examples = new Examples(byId("examples"), (text, inEnglish) => {
  input.value = text;
  submit({ inEnglish });
});

let panels = [];
let typing;
/** The question in the address, if it was asked only because the user paused. */
let draft;
/** Whether the user has just asked with nothing written. */
let askedNothing = false;
/** The last English that was turned into units, to give it back unless those were changed. */
let translation;

const queryOf = (state) => state.english ?? state.units ?? "";

/** Sequences that came without any text, such as page visits, are not English. */
function isEnglish(state) {
  if ((state.english ?? state.units) !== undefined) return state.english !== undefined;
  if (store.models.get(state.model)?.view === "tokens") return !store.info.documents || store.info.texts > 0;
  return store.about.english;
}

/** Puts what is written into the address. A draft that only grows stays one step of the history. */
function submit({ inEnglish = isEnglish(current()), isDraft = false, ...changes } = {}) {
  typing = clearTimeout(typing);
  const [state, text] = [current(), input.value];
  if (state.tab !== "ask") return;
  const isSame = text === queryOf(state) && inEnglish === isEnglish(state);
  const replace = draft === queryOf(state) && text.startsWith(draft) && inEnglish === isEnglish(state);
  if (!isSame || !isDraft) draft = isDraft ? text : undefined;
  const forgotten = isSame ? {} : { at: undefined, answer: undefined, near: undefined };
  go(
    { english: inEnglish ? text : undefined, units: inEnglish ? undefined : text, ...forgotten, ...changes },
    { replace },
  );
}

/** Changes a setting, along with anything that was typed but not yet asked. */
function choose(changes) {
  draft = undefined;
  if (input.value === queryOf(current())) go(changes);
  else submit(changes);
}

function switchLanguage(inEnglish) {
  const { question } = panels[0] ?? {};
  if (inEnglish && input.value === translation?.units) input.value = translation.english;
  if (!inEnglish && question?.isEnglish && question.query === input.value && !looksLikeUnits(input.value)) {
    translation = { english: input.value, units: written(question.units) };
    input.value = translation.units;
  }
  submit({ inEnglish });
}

function showControls(state, inEnglish) {
  const model = store.models.get(state.model);
  const isWords = model?.view === "tokens";
  setField(input, queryOf(state));
  setOptions(byId("model"), modelOptions(state.model), state.model);
  setOptions(byId("other"), [["", "nothing"], ...modelOptions(state.other)], state.other ?? "");
  byId(inEnglish ? "in-english" : "in-units").checked = true;
  byId(`by-${state.rank}`).checked = true;
  byId("frames").checked = state.frames;
  byId("frames").parentElement.hidden = panels.every(({ name }) => store.models.get(name).view === "tokens");
  Object.assign(input, {
    className: inEnglish ? "" : "units",
    spellcheck: inEnglish,
    autocapitalize: inEnglish ? "on" : "off",
  });
  input.placeholder = !inEnglish ? "Write units" : isWords ? "Write a few words" : "Say what happened, in English";
  const missing = !inEnglish ? "unit" : isWords ? "word" : "event";
  const hint = [
    "Write ",
    element("code", "", GAP),
    ` where the missing ${missing} goes, or leave it out to ask for the next.`,
  ];
  byId("hint").replaceChildren(...hint);
  completions.use(model && (isWords || !inEnglish) ? model.name : undefined);
  examples.show(state.model, inEnglish);
}

function setPanels(names) {
  if (JSON.stringify(names) === JSON.stringify(panels.map(({ name }) => name))) return;
  const before = panels;
  panels = names.map((name) => before.find((panel) => panel.name === name) ?? new Panel(name));
  before.filter((panel) => !panels.includes(panel)).forEach((panel) => panel.close());
  byId("panels").replaceChildren(...panels.map(({ root }) => root));
}

function differentViews(names, inEnglish) {
  const [first, second] = names.map((name) => store.models.get(name));
  if (!second || first.view === second.view) return undefined;
  const views = `${first.name} reads ${viewInWords(first.view)}, and ${second.name} reads ${viewInWords(second.view)}`;
  const effect = inEnglish
    ? "Their figures cannot be compared."
    : "Their units differ too, so write in English to ask both.";
  return { text: `These two do not answer quite the same question: ${views}. ${effect}` };
}

export function showAsk(state) {
  const [query, inEnglish] = [queryOf(state), isEnglish(state)];
  const wanted = [...new Set([state.model, state.other].filter((name, index) => name || !index))];
  const names = query.trim() ? wanted.filter((name) => store.models.has(name)) : [];
  const isFirst = input.dataset.shown === undefined;
  setPanels(names);
  showControls(state, inEnglish);
  const nothing = askedNothing &&
    !query.trim() && {
      kind: "warning",
      text: "There is nothing to ask yet. Write what happened, or choose an example.",
    };
  setNotices(byId("remarks"), [...wanted.map(missingModel), nothing, differentViews(names, inEnglish)]);
  byId("controls").hidden = !store.models.size;
  byId("controls").classList.toggle("asked", names.length > 0);
  byId("ranking").hidden = !names.length;
  byId("welcome").hidden = Boolean(query.trim()) || !store.models.size;
  panels.forEach((panel) => panel.show(query, inEnglish));
  if (isFirst && !query) input.focus();
}

input.addEventListener("input", () => {
  askedNothing = false;
  clearTimeout(typing);
  typing = setTimeout(submit, PAUSE_MS, { isDraft: true });
});
addEventListener("hashchange", () => {
  typing = clearTimeout(typing);
  draft = undefined;
});
byId("controls").onsubmit = (event) => {
  event.preventDefault();
  completions.close();
  askedNothing = !input.value.trim();
  submit();
};
byId("model").onchange = ({ target }) =>
  choose({ model: target.value, answer: undefined, near: undefined, vectors: undefined });
byId("other").onchange = ({ target }) => choose({ other: target.value || undefined });
byId("frames").onchange = ({ target }) => choose({ frames: target.checked });
for (const rank of ["association", "probability"]) byId(`by-${rank}`).onchange = () => choose({ rank });
byId("in-english").onchange = () => switchLanguage(true);
byId("in-units").onchange = () => switchLanguage(false);
