// The units whose vectors are nearest to one unit's.

import { go } from "./address.js";
import { bar, element, setButtons, setNotices } from "./dom.js";
import { isGap, isKnownEvent } from "./question.js";
import { ask } from "./server.js";
import { store, version } from "./store.js";
import { Task } from "./task.js";

const TOP = 8;

const hasVectors = ({ dim }) => dim !== undefined;

export class Neighbours {
  constructor(root) {
    this.root = root;
    this.task = new Task(root);
  }

  clear() {
    this.task.cancel();
    this.#fill("", "", [], []);
    this.root.hidden = true;
  }

  /** A model without vectors says so once the user has chosen a unit, and uses another's only when told to. */
  show({ model, units }, place, state) {
    const chosen = isGap(units[place]) ? undefined : units[place];
    const unit =
      state.near ?? (chosen ?? units.slice(0, place).findLast(isKnownEvent) ?? units.find(isKnownEvent))?.unit;
    const lenders = [...store.models.values()].filter((other) => hasVectors(other) && other.view === model.view);
    const source = model.vectors ? model : lenders.find(({ name }) => name === state.vectors);
    if (!unit || !(source || state.near || chosen)) return this.clear();
    this.root.hidden = false;
    const title = `Similar to ${unit}`;
    if (!source) {
      const name = lenders[0]?.name;
      const way = name ? { action: [`Use the vectors of ${name}`, () => go({ vectors: name })] } : {};
      const text = `${model.name} has no vectors, so it cannot tell which units are alike.`;
      this.task.cancel();
      return this.#fill(
        title,
        "",
        [],
        [{ text: name ? text : `${text} A model trained with --model skipgram can.`, ...way }],
      );
    }
    const request = { model: source.name, token: unit, top: TOP, glosses: true };
    const about = `These occur in like contexts${source === model ? "" : `, by the vectors of ${source.name}`}. Choose one to see its own.`;
    const load = async (signal) => this.#fill(title, about, (await ask("similar", request, signal)).neighbours, []);
    this.task.run([version(source.name), request], load, (notice) => this.#fill(title, "", [], [notice]));
  }

  #fill(title, about, neighbours, notices) {
    const item = ({ label, token, gloss, similarity }) => {
      const row = bar({ label, token, share: similarity, values: [[similarity.toFixed(2), "cosine"]] }, () =>
        go({ near: token }),
      );
      return element("li", "", Object.assign(row, { title: gloss ?? "" }));
    };
    this.root.querySelector("h3").textContent = title;
    this.root.querySelector(".about").textContent = about;
    this.root.querySelector(".columns").replaceChildren(...(neighbours.length ? [element("span", "", "cosine")] : []));
    setNotices(this.root.querySelector(".notices"), notices);
    setButtons(this.root.querySelector(".bars"), neighbours.map(item));
  }
}
