// The sentences of the corpus behind one answer.

import { link } from "./address.js";
import { anchor, element } from "./dom.js";
import { quotation } from "./hits.js";
import { gapQuery, sidesOf } from "./question.js";
import { ask } from "./server.js";
import { version, whyNoCorpus } from "./store.js";
import { Task } from "./task.js";
import { count, quoted } from "./words.js";

/** A search takes 62 units. */
const MAX_SIDE = 30;
/** As many units as /api/why allows between an answer and the event that it is near. */
const NEAR = 5;

const escaped = (token) => token.replace(/[\\|*]|^_$/g, "\\$&");

/** The event nearest to the gap, and the pattern that finds the answer near it. */
function nearest([left, right], answer) {
  const isEvent = ({ event, token }) => event && token !== null;
  const [before, after] = [left.findLast(isEvent), right.find(isEvent)];
  const tokens = before ? [before.token, answer] : [answer, after?.token];
  return {
    event: before ?? after,
    side: before ? "after" : "before",
    pattern: tokens.filter(Boolean).map(escaped).join(" * "),
  };
}

function verdict({ count: exact, nearby }, { event, side }) {
  if (exact) return `The corpus has your question with this answer ${count(exact, "time")}.`;
  if (nearby)
    return `The corpus never has your whole question, but has this shortly ${side} ${quoted(event.label)} ${count(nearby, "time")}.`;
  return "The corpus has no example of this near your events. The model infers it from other contexts.";
}

export class Evidence {
  root = element("div", "evidence");
  #task = new Task(this.root);

  cancel() {
    this.#task.cancel();
  }

  show(question, place, answer) {
    const { name, view } = question.model;
    const say = (text, kind = "note") => this.root.replaceChildren(element("p", kind, text));
    const excuse = whyNoCorpus(view);
    if (excuse) return say(`There are no sentences to show. ${excuse}`);
    const [left, right] = sidesOf(question, place);
    const sides = [left.slice(-MAX_SIDE), right.slice(0, MAX_SIDE)];
    const request = { model: name, query: gapQuery(sides), answer };
    const load = async (signal) => {
      say("Searching the corpus…");
      const [why, near] = [await ask("why", request, signal), nearest(sides, answer)];
      const search = link({ tab: "search", view, pattern: near.pattern, within: NEAR });
      const more = why.examples.length > 0 && answer !== "</s>" && anchor("more", search, "Search for more");
      this.root.replaceChildren(element("p", "verdict", verdict(why, near), " ", more), ...why.examples.map(quotation));
    };
    this.#task.run([version(name), request], load, ({ text }) => say(text, "notice wrong"));
  }
}
