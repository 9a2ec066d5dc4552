// The page's state, which lives in the address so that Back, a reload and a shared link all show the same view.

/** The keys of each tab. `model` belongs to them all. */
const KEYS = {
  ask: ["other", "english", "units", "rank", "frames", "at", "answer", "near", "vectors"],
  script: ["event"],
  search: ["pattern", "view", "within", "where", "skip"],
  text: ["text", "entity"],
  about: [],
};

/** What each tab last showed, so that leaving one does not lose the place. */
const remembered = {};
let listener;

export function current() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const tab = Object.hasOwn(KEYS, given.tab) ? given.tab : "ask";
  // The first release ranked by probability, and left `frames` out when it was off.
  const isOld = given.model && !given.rank && (given.english ?? given.units) !== undefined;
  const rank = isOld || given.rank === "probability" ? "probability" : "association";
  const all = { ...given, rank, frames: given.frames ? given.frames !== "false" : !isOld };
  return (remembered[tab] = {
    tab,
    model: given.model,
    ...Object.fromEntries(KEYS[tab].map((key) => [key, all[key]])),
  });
}

function written(state) {
  const entries = ["tab", "model", ...KEYS[state.tab]].map((key) => [key, state[key]]);
  return `#${new URLSearchParams(entries.filter(([key, value]) => value !== undefined && (key !== "tab" || value !== "ask")))}`;
}

/** The address of this view with some changes, of which `undefined` removes a key. Another tab starts afresh. */
export function link(changes) {
  return written({ rank: "association", frames: true, ...current(), ...changes });
}

export function tabLink(tab) {
  return link({ ...remembered[tab], tab, model: current().model });
}

export function go(changes, { replace = false } = {}) {
  const address = link(changes);
  history[replace || address === link({}) ? "replaceState" : "pushState"](null, "", address);
  listener();
}

export function onNavigation(draw) {
  listener = draw;
  addEventListener("hashchange", draw);
}
