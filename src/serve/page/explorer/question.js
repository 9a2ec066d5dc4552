// A question as one model reads it: its units, its gap, and what is wrong with it. Nothing here touches the page.

import { ask } from "./server.js";
import { count, followsOneEntity, listed, quoted } from "./words.js";

export const GAP = "_";
export const MARKERS = ["<s>", "</s>"];
const MAX_NAMED = 5;

export const isGap = ({ unit }) => unit === GAP;
export const written = (units) =>
  units
    .filter(({ isAdded }) => !isAdded)
    .map(({ unit }) => unit)
    .join(" ");
export const isUnknown = ({ token, known }) => token !== null && !known;

/** Whether it has a sense or a role, as English never does. */
export const looksLikeUnits = (text) => /\p{Ll}\.(\d\d|LV)\b|#(ARG|subj|obj)/u.test(text);

/** The units as /api/units gives them, each with its surprise in `bits` if the model can tell. One is a gap. */
export async function read(model, query, isEnglish, signal) {
  const { units, protagonist } = await ask(
    "units",
    { model: model.name, query, text: isEnglish, labels: true },
    signal,
  );
  if (!units.some(isGap)) {
    const end = units.length - (units.at(-1)?.unit === "</s>" ? 1 : 0);
    units.splice(end, 0, { unit: GAP, token: GAP, label: GAP, known: true, isAdded: true });
  }
  // A unit's key leaves out its role, so that models of different views can find the same event.
  const seen = new Map();
  for (const unit of units) {
    const event = model.view === "tokens" ? unit.unit : unit.unit.replace(/#[^#]+$/, "");
    seen.set(event, (seen.get(event) ?? 0) + 1);
    unit.key = seen.get(event) > 1 ? `${event} ${seen.get(event)}` : event;
  }
  if (model.probabilities) await addSurprise(model, units, signal);
  return { model, query, isEnglish, units, protagonist };
}

/** Nothing is known across a gap, so the stretches between gaps are scored apart. */
async function addSurprise(model, units, signal) {
  const stretches = [[]];
  for (const unit of units.filter(({ isAdded }) => !isAdded)) {
    if (isGap(unit)) stretches.push([]);
    else stretches.at(-1).push(unit);
  }
  const request = {
    model: model.name,
    sequences: stretches.map(written),
    no_start: true,
    no_end: true,
    per_token: true,
  };
  const { results } = await ask("score", request, signal);
  stretches.forEach((stretch, index) => {
    const scored = stretch.filter(({ token }) => token !== null && token !== "<s>");
    scored.forEach((unit, place) => (unit.bits = Math.max(0, -results[index].tokens[place].log10 / Math.log10(2))));
  });
}

/** The place of the unit with this key, or else of the first gap. */
export function placeOf({ units }, key) {
  const place = units.findIndex((unit) => unit.key === key && !MARKERS.includes(unit.unit));
  return place < 0 ? units.findIndex(isGap) : place;
}

/** The units on each side of a place, as far as the next gap. */
export function sidesOf({ units }, place) {
  const given = (some) => some.filter(({ isAdded }) => !isAdded);
  const [left, right] = [given(units.slice(0, place)), given(units.slice(place + 1))];
  return [
    left.slice(left.findLastIndex(isGap) + 1),
    right.some(isGap) ? right.slice(0, right.findIndex(isGap)) : right,
  ];
}

export const gapQuery = ([left, right]) => written([...left, { unit: GAP }, ...right]);

export const isKnownEvent = ({ event, known }) => event && known;

/** Why English gives nothing to answer, if it does not. */
export function whyEventless({ model, units, isEnglish }) {
  if (!isEnglish || model.view === "tokens" || units.some(({ event }) => event)) return undefined;
  const example = quoted(`He was arrested. ${GAP}`);
  return followsOneEntity(model.view)
    ? `No event was found that someone takes part in. Write a sentence with a subject and a verb, such as ${example}.`
    : `No event was found. Write a sentence with a verb, such as ${example}.`;
}

export function gapWarning({ units }) {
  const gaps = units.filter(isGap).length;
  if (gaps < 2) return undefined;
  return `This has ${gaps} gaps, but a question has one. Remove the others, or choose the gap to fill: the model then reads only as far as the next.`;
}

/** Every unknown unit is scored as <unk>, which stands for all rare ones together and so is far likelier than any of them. */
export function unknownWarning({ model, units }) {
  const unknown = [...new Set(units.filter(isUnknown).map(({ unit }) => unit))];
  if (!unknown.length) return undefined;
  const more = unknown.length > MAX_NAMED ? [count(unknown.length - MAX_NAMED, "other")] : [];
  const names = listed([...unknown.slice(0, MAX_NAMED).map(quoted), ...more]);
  const effect = units.some(isKnownEvent)
    ? ""
    : " Nothing that it knows is left to guide the answers, so try commoner words.";
  const score = model.probabilities
    ? " An unknown unit makes a sequence look likelier than it is, so its surprise cannot be compared with another's."
    : "";
  return `${model.name} does not know ${names}.${effect}${score}`;
}
