// The row of units that a question was read as.

import { go } from "./address.js";
import { button, element, named, setButtons } from "./dom.js";
import { MARKERS, isGap, isUnknown } from "./question.js";
import { followsOneEntity, quoted } from "./words.js";

const HOTTEST_BITS = 24;

function chip(unit) {
  const kind = isGap(unit) ? "gap" : unit.token === null ? "dropped" : isUnknown(unit) ? "unknown" : "";
  const bits = kind ? undefined : unit.bits;
  const remark = { gap: unit.isAdded ? "next" : "gap", dropped: "ignored", unknown: "unknown" }[kind];
  const token = unit.token ?? unit.unit;
  const choose = () => go({ at: unit.key, answer: undefined, near: undefined });
  const names = named(token === "." || MARKERS.includes(token) ? token : unit.label, token);
  const figure = element("small", "", remark ?? (bits === undefined ? "" : `${bits.toFixed(1)} bits`));
  const node = button(`unit ${kind} ${unit.event ? "event" : ""}`, choose, ...names, " ", figure);
  node.style.setProperty("--share", Math.min((bits ?? 0) / HOTTEST_BITS, 1));
  return Object.assign(node, { title: unit.gloss ?? "", disabled: MARKERS.includes(unit.unit) });
}

function total(units) {
  const scored = units.filter((unit) => "bits" in unit);
  if (!scored.length || units.some(isUnknown)) return "";
  const mean = scored.reduce((sum, { bits }) => sum + bits, 0) / scored.length;
  return `More bits mean more surprise; the mean is ${mean.toFixed(1)}. `;
}

function protagonistOf({ model, protagonist }) {
  if (!followsOneEntity(model.view)) return [];
  if (!protagonist)
    return ["This model follows one person or thing through these events. The answers call that one “them”."];
  return ["This model follows ", element("b", "", quoted(protagonist)), ", whom the answers call “them”."];
}

/** Without a question it is emptied. */
export function showChain(root, question) {
  const units = question?.units ?? [];
  setButtons(root.querySelector(".chain"), units.map(chip));
  root.querySelector(".protagonist").replaceChildren(...(question ? protagonistOf(question) : []));
  root.querySelector(".total").textContent = question
    ? `${total(units)}Choose a unit to ask what else could stand there.`
    : "";
  root.querySelector(".meaning").textContent = "";
  root.querySelector("h3").hidden = !question;
}

export function markChosen(root, { units }, place) {
  [...root.querySelector(".chain").children].forEach((chip, index) => (chip.ariaPressed = index === place));
  const { unit, gloss } = units[place];
  root.querySelector(".meaning").textContent = gloss ? `${unit}: ${gloss}` : "";
}
