// The tab that searches the corpus.

import { go, link } from "./address.js";
import { anchor, byId, element, setContent, setExamples, setField, setNotices, setOptions } from "./dom.js";
import { concordanceLine } from "./hits.js";
import { ask } from "./server.js";
import { store, whyNoCorpus } from "./store.js";
import { Task } from "./task.js";
import { number, quoted, viewInWords } from "./words.js";

const PAGE = 20;
const WITHIN = "5";
const EXAMPLES = {
  words: ["the police", "was _ by", "not only * but"],
  events: ["arrest", "attack * defeat", "win|lose"],
};

const root = byId("tab-search");
const [form, notices, results] = [root.querySelector("form"), root.querySelector(".notices"), byId("concordance")];
const task = new Task(results);

const wholeNumber = (text, otherwise) => (/^\d{1,15}$/.test(text) ? Number(text) : Number(otherwise));

function submit() {
  const [pattern, view, within, where] = ["pattern", "view", "within", "where"].map((id) => byId(id).value);
  go({ pattern, view, within, where: where.trim() || undefined, skip: undefined });
}

function say(...messages) {
  setNotices(notices, messages);
  setContent(results);
}

function showHits({ pattern, view, skip }, { hits, next, warnings = [] }) {
  const cautions = warnings.map((text) => ({ kind: "warning", text }));
  const advice =
    view === "tokens"
      ? "Words must match exactly, capitals too."
      : "Write each verb in its dictionary form, with * between two events.";
  if (!hits.length)
    return say(...cautions, {
      text: skip ? "There are no more hits." : `The corpus has no ${quoted(pattern)}. ${cautions.length ? "" : advice}`,
    });
  const range = `${number(skip + 1)} to ${number(skip + hits.length)}`;
  const pages = [
    skip > 0 && anchor("pill earlier", link({ skip: Math.max(skip - PAGE, 0) }), "← Earlier"),
    next && anchor("pill later", link({ skip: next }), "More →"),
  ];
  setNotices(notices, cautions);
  setContent(
    results,
    element("h3", "", `Hits ${range}${next ? "" : ` of ${number(skip + hits.length)}`}`),
    element("ol", "concordance", ...hits.map(concordanceLine)),
    element("p", "actions", ...pages),
  );
}

function showControls(state, view) {
  const views = [...new Set([...Object.keys(store.info.views), view])];
  const [field] = Object.keys(store.info.meta ?? {});
  setField(byId("pattern"), state.pattern ?? "");
  setField(byId("within"), state.within ?? WITHIN);
  setField(byId("where"), state.where ?? "");
  setOptions(
    byId("view"),
    views.map((name) => [name, `${viewInWords(name)} (${name})`]),
    view,
  );
  byId("where").placeholder = `${field}=…`;
  byId("where-choice").hidden = !field && !state.where;
  byId("search-terms").textContent =
    view === "tokens" ? "Write words." : "Write verbs in their dictionary form, or units.";
  setExamples(root.querySelector(".examples"), EXAMPLES[view === "tokens" ? "words" : "events"], (text) => {
    byId("pattern").value = text;
    submit();
  });
}

export function showConcordance(state) {
  const excuse = whyNoCorpus();
  const stored = Object.keys(store.info.views);
  const view = state.view ?? ["tokens", "fc"].find((name) => stored.includes(name)) ?? stored[0];
  form.hidden = Boolean(excuse);
  if (!excuse) showControls(state, view);
  if (excuse || !state.pattern?.trim()) {
    task.cancel();
    const empty = state.pattern !== undefined && {
      kind: "warning",
      text: "Write a word or a verb to search for, or choose an example.",
    };
    return say(excuse ? { text: `There is nothing to search. ${excuse}` } : empty);
  }
  const where = (state.where ?? "")
    .split(";")
    .map((condition) => condition.trim())
    .filter(Boolean);
  const [within, skip] = [wholeNumber(state.within, WITHIN), wholeNumber(state.skip, 0)];
  const request = { pattern: state.pattern, view, where, within, skip, limit: PAGE };
  task.run(
    [request, state.model],
    async (signal) => showHits(request, await ask("find", request, signal)),
    (notice) => say(notice),
  );
}

form.onsubmit = (event) => {
  event.preventDefault();
  submit();
};
byId("view").onchange = ({ target }) => (byId("pattern").value.trim() ? submit() : go({ view: target.value }));
