// The header: what the store is, and whether the server is there or at work.

import { byId, setNotices } from "./dom.js";
import { traffic } from "./server.js";
import { holdsOnlyModels, store } from "./store.js";
import { count } from "./words.js";

/** A quicker answer would only make the sign of work flicker. */
const SLOW_MS = 300;

let timer;
let isSlow = false;

function condition() {
  if (store.failure) return ["lost", "Not connected"];
  if (isSlow) return ["working", "Working…"];
  if (!store.info) return ["working", "Connecting…"];
  return store.health.status === "ok" ? ["connected", "Connected"] : ["behind", "Out of date"];
}

function problem() {
  if (store.failure) {
    const cause = store.failure.isPassing ? "Is semlm serve still running? This page goes on when it is back." : "";
    return { kind: "wrong", text: `${store.failure.message} ${cause}` };
  }
  return (
    store.health?.cause && { kind: "warning", text: `Answers are from the store as it last was: ${store.health.cause}` }
  );
}

export function showStatus() {
  [byId("status").className, byId("status").textContent] = condition();
  setNotices(byId("problem"), [problem()]);
  if (!store.info) return;
  const models = count(store.models.size, "model");
  byId("store").textContent = holdsOnlyModels()
    ? `${models}, kept without the corpus`
    : `${count(store.info.documents, "document")} · ${models}`;
}

function setSlow(value) {
  isSlow = value;
  showStatus();
}

traffic.addEventListener("busy", () => {
  if (traffic.pending) timer ??= setTimeout(setSlow, SLOW_MS, true);
  else {
    timer = clearTimeout(timer);
    if (isSlow) setSlow(false);
  }
});
