// A hit of a search as text, with the matched words marked.

import { element } from "./dom.js";

/** Its characters and the marks in them. The server counts code points, where a string counts UTF-16 units. */
function passage({ text, marks, before, units, after }) {
  if (text !== undefined && marks?.length)
    return { characters: [...text], marks: marks.toSorted((a, b) => a[0] - b[0]) };
  const [left, match] = [before.map((unit) => `${unit} `).join(""), units.join(" ")].map((part) => [...part]);
  const characters = [...left, ...match, ...after.map((unit) => ` ${unit}`).join("")];
  return { characters, marks: [[left.length, left.length + match.length]] };
}

/** The first or last `most` characters, cut between words. */
const head = (characters, most) =>
  characters.length > most
    ? `${characters
        .slice(0, most)
        .join("")
        .replace(/\s\S*$/, "")} …`
    : characters.join("");
const tail = (characters, most) =>
  characters.length > most
    ? `… ${characters
        .slice(-most)
        .join("")
        .replace(/^\S*\s/, "")}`
    : characters.join("");

/** What stands before the first mark, and the nodes from there on, with about `context` characters beside each mark. */
function split(hit, context) {
  const { characters, marks } = passage(hit);
  const nodes = [];
  let at = marks[0][0];
  for (const [start, end] of marks.filter(([start, end]) => end > start)) {
    const between = characters.slice(at, start);
    const isLong = between.length > 2 * context;
    nodes.push(isLong ? head(between, context) + tail(between, context).slice(1) : between.join(""));
    if (end > at) nodes.push(element("mark", "", characters.slice(Math.max(start, at), end).join("")));
    at = Math.max(at, end);
  }
  return [tail(characters.slice(0, marks[0][0]), context), [...nodes, head(characters.slice(at), context)]];
}

function source({ document, text, meta }) {
  const fields = Object.entries(meta ?? {}).map(([field, value]) => `${field}: ${value}`);
  const cite = element("cite", "", `document ${document}`, text === undefined && " (stored without its text)");
  return Object.assign(cite, { title: fields.join("\n") });
}

export function quotation(hit) {
  const [before, rest] = split(hit, 110);
  return element("blockquote", hit.text === undefined ? "units" : "", element("p", "", before, ...rest), source(hit));
}

/** A line of a concordance, in which the hits stand under each other. */
export function concordanceLine(hit) {
  const [before, rest] = split(hit, 44);
  const parts = [element("span", "before", before), element("span", "match", ...rest)];
  return element("li", hit.text === undefined ? "units" : "", ...parts, " ", source(hit));
}
