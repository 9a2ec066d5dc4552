// Questions to try, of which only those are offered that the chosen model understands.

import { setExamples } from "./dom.js";
import { GAP, isUnknown, written } from "./question.js";
import { ask } from "./server.js";
import { describe, store, version } from "./store.js";
import { Task } from "./task.js";
import { followsOneEntity } from "./words.js";

const MOST = 4;
const OF_STORIES = [
  "The ship struck a rock. _",
  "The police arrested the thief. _",
  "She fell in love with him. _",
  "_. The jury convicted her.",
  "The army attacked the city, but _",
  "She wrote a book. _",
];
const OF_ENTITIES = [
  "He was arrested. _",
  "She was elected. _",
  "The album was recorded and _",
  "_. He was convicted.",
  "She wrote a book. _",
];
const OF_WORDS = ["The police _ him", "It was a _", "one of the _", "She went to the _"];

/** Each as `{ english, units }`. One that is made of a common unit has no English. */
async function understoodBy(name, signal) {
  const model = await describe(name, signal);
  const candidates = model.view === "tokens" ? OF_WORDS : followsOneEntity(model.view) ? OF_ENTITIES : OF_STORIES;
  const found = [];
  for (const english of store.about.english ? candidates : []) {
    const { units } = await ask("units", { model: name, query: english, text: true, labels: true }, signal);
    if (units.some(({ event }) => event) && !units.some(isUnknown)) found.push({ english, units: written(units) });
    if (found.length === MOST) break;
  }
  return found.length || !model.common_unit ? found : [{ units: `${model.common_unit} ${GAP}` }];
}

export class Examples {
  #found = [];
  #inEnglish = true;

  /** `choose` gets an example's text, and whether that is English. */
  constructor(root, choose) {
    this.root = root;
    this.choose = choose;
    this.task = new Task(root);
  }

  show(name, inEnglish) {
    this.#inEnglish = inEnglish;
    const keep = (found) => {
      this.#found = found;
      this.#draw();
    };
    if (!store.models.has(name)) return keep([]);
    this.task.run(
      version(name),
      async (signal) => keep(await understoodBy(name, signal)),
      () => keep([]),
    );
    this.#draw();
  }

  #draw() {
    const texts = this.#found.map(({ english, units }) => (this.#inEnglish && english) || units);
    const choose = (text) => this.choose(text, this.#inEnglish && this.#found.some(({ english }) => english === text));
    setExamples(this.root, texts, choose);
  }
}
