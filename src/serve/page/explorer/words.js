// Numbers, views and kinds of model in plain words.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const quoted = (text) => `“${text}”`;
export const listed = (texts) => new Intl.ListFormat("en").format(texts);

const rounded = (value, options) => value.toLocaleString("en", { maximumSignificantDigits: 2, ...options });
export const percent = (share) => (share < 0.0001 ? "<0.01%" : rounded(share, { style: "percent" }));
export const factor = (logarithm) => `×${rounded(Math.exp(logarithm))}`;

/** What each view holds, and what gives it one sequence. */
const VIEWS = {
  fc: ["events and connectives", "document"],
  ec: ["one entity's events", "chain"],
  events: ["one entity's verbs", "chain"],
  arguments: ["events and their arguments", "document"],
  participants: ["one entity's names and events", "chain"],
  tokens: ["words", "sequence"],
};

const KINDS = {
  ngram: "n-gram counts",
  pmi: "pairs by PMI",
  pooled: "pooled PMI",
  lbl: "log-bilinear model",
  cbow: "CBOW vectors",
  skipgram: "skip-gram vectors",
  vectors: "imported vectors",
};

export const viewInWords = (view) => VIEWS[view]?.[0] ?? view;
export const kindInWords = ({ kind, order }) => (order ? `${order}-gram counts` : (KINDS[kind] ?? kind));
export const followsOneEntity = (view) => ["ec", "events", "participants"].includes(view);

export function learnedFrom({ view, sequences, tokens }) {
  if (!sequences) return "no record of what it learned from";
  return `learned from ${count(tokens, "unit")} in ${count(sequences, VIEWS[view]?.[1] ?? "sequence")}`;
}
