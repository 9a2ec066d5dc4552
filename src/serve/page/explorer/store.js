// What the server's store holds, kept up to date as its models come, go and change.

import { ask, request, traffic } from "./server.js";
import { listed, quoted, viewInWords } from "./words.js";

const INTERVAL_MS = { connected: 2000, lost: 1000 };
/** A server that takes longer to say what it holds is as good as gone. */
const PATIENCE_MS = 8000;

export const store = {
  /** As /api/info, /api/about and /health give them. */
  info: undefined,
  about: undefined,
  health: undefined,
  /** The language models, by name. */
  models: new Map(),
  /** Why the server cannot be asked, for as long as that lasts. */
  failure: undefined,
  /** Goes up each time that the server comes back, since it may then serve anything. */
  connection: 0,
};

async function refresh() {
  try {
    const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
    const [info, about, health] = await Promise.all(
      ["api/info", "api/about", "health"].map((it) => request(it, options)),
    );
    const models = new Map(Object.entries(info.models).filter(([, { kind, view }]) => view && kind !== "index"));
    if (store.failure) store.connection += 1;
    Object.assign(store, { info, about, health, models, failure: undefined });
  } catch (error) {
    store.failure = error;
  }
}

/** Calls `draw` now, and whenever the store or the connection has changed. */
export async function followStore(draw) {
  let [shown, wake, missed] = ["", undefined, false];
  const hurry = () => wake?.();
  traffic.addEventListener("lost", () => {
    missed = true;
    hurry();
  });
  document.addEventListener("visibilitychange", hurry);
  for (;;) {
    const isRetry = missed;
    missed = false;
    if (!document.hidden || !store.info) await refresh();
    const state = JSON.stringify([store.info, store.health, store.failure?.message, store.connection]);
    if (state !== shown || (isRetry && !store.failure))
      setTimeout(draw, isRetry && state === shown ? INTERVAL_MS.lost : 0);
    shown = state;
    await new Promise((resolve) => setTimeout((wake = resolve), INTERVAL_MS[store.failure ? "lost" : "connected"]));
  }
}

/** Changes whenever the model's answers may have. */
export function version(name) {
  const { generation, bytes, view } = store.models.get(name) ?? {};
  return [name, generation, bytes, view].join(" ");
}

const descriptions = new Map();

/** All that /api/info and /api/describe say of a model. */
export async function describe(name, signal) {
  const key = `${store.connection} ${version(name)}`;
  if (descriptions.get(name)?.key !== key) {
    descriptions.set(name, { ...store.models.get(name), ...(await ask("describe", { model: name }, signal)), key });
  }
  return descriptions.get(name);
}

/** The model that is likely to give a newcomer the best answers. */
export function preferredModel() {
  const place = (value, best) => (best.includes(value) ? best.indexOf(value) : best.length);
  const rank = ({ view, kind, order, vocabulary }) =>
    (vocabulary ? 0 : 1000) +
    (order === 1 ? 100 : 0) +
    10 * place(view, ["arguments", "fc", "ec", "events"]) +
    place(kind, ["pooled", "lbl", "ngram"]);
  return [...store.models.values()].sort((a, b) => rank(a) - rank(b))[0]?.name;
}

/** For a list to choose from. A chosen model that the store lacks is listed too, so that no other seems chosen. */
export function modelOptions(chosen) {
  const options = [...store.models.values()].map(({ name, view }) => [name, `${name} (${viewInWords(view)})`]);
  return chosen && !store.models.has(chosen) ? [[chosen, `${chosen} (missing)`], ...options] : options;
}

/** A notice, if there is no such model to ask. */
export function missingModel(name) {
  if (store.models.has(name)) return undefined;
  if (!store.models.size)
    return { kind: "wrong", text: "This store has no language model yet. Create one with semlm train." };
  const text = `This store has no model called ${quoted(name)}. It has ${listed([...store.models.keys()])}; choose one above.`;
  return { kind: "wrong", text };
}

export const holdsOnlyModels = () => !Object.keys(store.info.views).length && store.models.size > 0;

/** Why the corpus cannot be searched, in this view if one is named, or else nothing. */
export function whyNoCorpus(view) {
  if (holdsOnlyModels()) return "This store holds only models, without the texts that they learned from.";
  if (!store.about.corpus) return "This server keeps its corpus private: it was started with --no-corpus.";
  if (!store.info.documents) return "This store has no documents. Add some with semlm ingest.";
  if (view && !store.info.views[view]) return `This store's corpus does not have the view ${view}.`;
  return undefined;
}
