// The ranked answers to a question, one of which may be open.

import { current, go, link } from "./address.js";
import { anchor, bar, element, setButtons, setNotices } from "./dom.js";
import { Evidence } from "./evidence.js";
import { gapQuery, isGap, isKnownEvent, sidesOf, written } from "./question.js";
import { ask } from "./server.js";
import { version, whyNoCorpus } from "./store.js";
import { Task } from "./task.js";
import { count, factor, percent, quoted } from "./words.js";

const TOP = 10;

/** For each ranking: how it is explained, its columns, and an answer's weight and figures. */
const RANKINGS = {
  association: {
    about: "The best are both likely and much likelier than usual.",
    columns: ["chance", "vs. usual"],
    weight: ({ association }) => association,
    figures: ({ probability, association }) => [
      percent(probability),
      probability ? factor(association / probability) : "",
    ],
  },
  probability: {
    about: "The likeliest are often those that are common everywhere.",
    columns: ["chance"],
    weight: ({ probability }) => probability,
    figures: ({ probability }) => [percent(probability)],
  },
  score: {
    about: "The best go most strongly with the question, however rare they are.",
    columns: ["score"],
    weight: ({ score }) => score,
    figures: ({ score }) => [score.toFixed(2)],
  },
};

/** The ranking that can be given when `wanted` is asked for, and why it is another, if it is. */
function rankingFor(model, wanted, sides) {
  const plain = model.probabilities ? "probability" : "score";
  if (wanted === "probability" && !model.probabilities) {
    const estimate = model.association ? " Association shows its estimate of each answer's chance." : "";
    return [plain, `${model.name} cannot rank by probability, so this is its own score.${estimate}`];
  }
  if (wanted === "probability") return [plain];
  if (!model.association)
    return [plain, `${model.name} has no probabilities to rank by association, so this is its own score.`];
  if (!sides.flat().some(isKnownEvent))
    return [plain, `Association needs a known event beside the gap, so these are ranked by ${plain}.`];
  return [wanted];
}

function whyNone(model, all, frames) {
  if (!all.length)
    return { text: frames ? "No event fits. Switch off “Events only” to see the other units." : "Nothing fits." };
  const reach = model.order ? ` It sees only ${count(model.order - 1, "unit")} on each side of the gap.` : "";
  const action = ["Rank by probability", () => go({ rank: "probability" })];
  return { text: `To ${model.name}, your events make nothing likelier than usual.${reach}`, action };
}

function heading({ units }, place, [left, right]) {
  if (!isGap(units[place])) return `What could stand in place of ${quoted(units[place].label)}`;
  if (!right.some(({ event }) => event)) return "What comes next";
  return left.some(({ event }) => event) ? "What fits the gap" : "What comes before";
}

export class Answers {
  #predictions = [];
  #evidence = new Evidence();
  /** The question and the place in it that the list answers. */
  #asked;

  constructor(root) {
    this.root = root;
    this.list = root.querySelector(".bars");
    this.task = new Task(root);
  }

  clear() {
    this.task.cancel();
    this.#evidence.cancel();
    this.#fill("", undefined, [], []);
    this.root.hidden = true;
  }

  show(question, place, state) {
    const { model } = question;
    const sides = sidesOf(question, place);
    const [ranking, excuse] = rankingFor(model, state.rank, sides);
    const rank = ranking === "association" ? ranking : "probability";
    const frames = state.frames && model.view !== "tokens";
    const request = { model: model.name, query: gapQuery(sides), top: TOP, frames, rank, glosses: true };
    const title = heading(question, place, sides);
    const load = async (signal) => {
      const all = (await ask("predict", request, signal)).predictions;
      // Below zero, association lists the rarest units first.
      const predictions = all.filter(({ association }) => association === undefined || association > 0);
      this.#asked = { question, place };
      this.#fill(title, RANKINGS[ranking], predictions, [
        excuse && { text: excuse },
        !predictions.length && whyNone(model, all, frames),
      ]);
      this.#open(current());
    };
    this.root.hidden = false;
    const inputs = [version(model.name), request, excuse, written(question.units), place];
    if (!this.task.run(inputs, load, (notice) => this.#fill(title, undefined, [], [notice]))) this.#open(state);
  }

  #fill(title, ranking, predictions, notices) {
    const weights = predictions.map((prediction) => ranking.weight(prediction));
    const floor = Math.min(0, ...weights);
    const item = (prediction, index) => {
      const { label, token } = prediction;
      const values = ranking.figures(prediction).map((figure, column) => [figure, ranking.columns[column]]);
      const toggle = () => go({ answer: current().answer === token ? undefined : token });
      const row = bar({ label, token, values, share: (weights[index] - floor) / (weights[0] - floor) }, toggle);
      return element("li", token === this.#asked.question.units[this.#asked.place].token ? "actual" : "", row);
    };
    const hasEvidence = predictions.length && !whyNoCorpus(this.#asked.question.model.view);
    const invitation = `Choose one for its ${hasEvidence ? "evidence" : "meaning"}.`;
    const columns = predictions.length ? ranking.columns : [];
    this.#predictions = predictions;
    this.root.querySelector("h3").textContent = title;
    this.root.querySelector(".about").textContent = predictions.length ? `${ranking.about} ${invitation}` : "";
    this.root.querySelector(".columns").replaceChildren(...columns.map((name) => element("span", "", name)));
    setNotices(this.root.querySelector(".notices"), notices);
    setButtons(this.list, predictions.map(item));
  }

  #open({ answer }) {
    if (!this.#predictions.some(({ token }) => token === answer)) this.#evidence.cancel();
    this.#predictions.forEach((prediction, index) => {
      const item = this.list.children[index];
      const [row, detail] = item.children;
      const isOpen = prediction.token === answer;
      row.ariaExpanded = isOpen;
      if (!isOpen) return detail?.remove();
      if (!detail) item.append(this.#detail(prediction));
      item.querySelector(".actions").replaceChildren(...this.#actions(prediction));
      this.#evidence.show(this.#asked.question, this.#asked.place, prediction.token);
    });
  }

  #detail({ gloss }) {
    const meaning = gloss && element("p", "gloss", element("b", "", "Meaning: "), gloss);
    return element("div", "detail", meaning, this.#evidence.root, element("p", "actions"));
  }

  #actions({ token }) {
    const { question, place } = this.#asked;
    const units = written(question.units.with(place, { unit: token }));
    const isEvent = question.model.view === "tokens" || /^[^:]+[.#(]|^\p{Lu}/u.test(token);
    const forgotten = { english: undefined, at: undefined, answer: undefined, near: undefined };
    return [
      anchor("pill fill", link({ ...forgotten, units }), "Write it in and go on"),
      isEvent &&
        anchor("pill to-script", link({ tab: "script", model: question.model.name, event: token }), "Its script"),
      anchor("pill to-similar", link({ near: token }), "Similar units"),
    ].filter(Boolean);
  }
}
