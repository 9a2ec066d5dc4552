// What one model makes of the question.

import { current, go } from "./address.js";
import { Answers } from "./answers.js";
import { markChosen, showChain } from "./chain.js";
import { byId, setNotices } from "./dom.js";
import { Neighbours } from "./neighbours.js";
import {
  gapWarning,
  isKnownEvent,
  isUnknown,
  looksLikeUnits,
  placeOf,
  read,
  unknownWarning,
  whyEventless,
} from "./question.js";
import { describe, store, version } from "./store.js";
import { Task } from "./task.js";
import { kindInWords, learnedFrom, quoted, viewInWords } from "./words.js";

/** A notice, if the question seems to be written in the other language. */
function otherLanguage({ model, query, isEnglish, units }) {
  if (model.view === "tokens") return undefined;
  if (isEnglish && looksLikeUnits(query)) {
    const action = ["Read it as units", () => go({ english: undefined, units: current().english })];
    return { kind: "warning", text: "This looks like units, but is being read as English.", action };
  }
  if (isEnglish || !store.about.english || looksLikeUnits(query) || units.some(isKnownEvent) || !units.some(isUnknown))
    return undefined;
  const action = ["Read it as English", () => go({ units: undefined, english: current().units })];
  return { kind: "warning", text: "This looks like English, but is being read as units.", action };
}

export class Panel {
  /** Once it has been read, and can be answered. */
  question;

  constructor(name) {
    this.name = name;
    this.root = byId("panel").content.firstElementChild.cloneNode(true);
    this.root.ariaLabel = `The answers of ${name}`;
    this.reading = this.root.querySelector(".reading");
    this.answers = new Answers(this.root.querySelector(".fillers"));
    this.neighbours = new Neighbours(this.root.querySelector(".neighbours"));
    this.task = new Task(this.root);
    this.root.querySelector(".name").textContent = name;
    this.#refuse();
  }

  close() {
    this.task.cancel();
    this.#refuse();
  }

  show(query, isEnglish) {
    const load = async (signal) => {
      this.question = undefined;
      const model = await describe(this.name, signal);
      const facts = [`${kindInWords(model)} of ${viewInWords(model.view)}`, learnedFrom(model)];
      Object.assign(this.root.querySelector(".facts"), {
        textContent: facts.join(" · "),
        title: `generation ${model.generation}`,
      });
      const question = await read(model, query, isEnglish, signal);
      const eventless = whyEventless(question);
      if (eventless) return this.#refuse(otherLanguage(question) ?? { kind: "warning", text: eventless });
      this.question = question;
      showChain(this.reading, question);
      this.#showChoice();
    };
    if (!this.task.run([version(this.name), query, isEnglish], load, (notice) => this.#refuse(notice)))
      this.#showChoice();
  }

  #refuse(notice) {
    showChain(this.reading, undefined);
    setNotices(this.reading.querySelector(".notices"), [notice]);
    this.answers.clear();
    this.neighbours.clear();
  }

  #showChoice() {
    const [{ question }, state] = [this, current()];
    if (!question || state.tab !== "ask") return;
    const place = placeOf(question, state.at);
    const isElsewhere = state.at !== undefined && question.units[place].key !== state.at;
    const elsewhere =
      isElsewhere &&
      `${this.name} did not read ${quoted(state.at.split(" ")[0])} in your question, so it answers a different one: what fills the gap.`;
    const language = otherLanguage(question);
    const warnings = [gapWarning(question), elsewhere, !language && unknownWarning(question)];
    setNotices(this.reading.querySelector(".notices"), [
      language,
      ...warnings.map((text) => text && { kind: "warning", text }),
    ]);
    markChosen(this.reading, question, place);
    this.answers.show(question, place, state);
    this.neighbours.show(question, place, state);
  }
}
