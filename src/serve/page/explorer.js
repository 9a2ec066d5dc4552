// The explorer. The address says what is shown: every control changes it, and every change of it, or of the store, is
// drawn from here. Whatever comes from a store or a user reaches the page as text nodes, never as markup.

import { showAbout } from "./explorer/about.js";
import { current, go, onNavigation, tabLink } from "./explorer/address.js";
import { showAsk } from "./explorer/ask.js";
import { showConcordance } from "./explorer/concordance.js";
import { byId } from "./explorer/dom.js";
import { showScript } from "./explorer/script.js";
import { showStatus } from "./explorer/status.js";
import { followStore, preferredModel, store } from "./explorer/store.js";
import { showText } from "./explorer/text.js";

const TABS = { ask: showAsk, script: showScript, search: showConcordance, text: showText, about: showAbout };

function draw() {
  showStatus();
  if (!store.info) return;
  const state = current();
  // Once a model is in the address, only the user changes it.
  if (!state.model && store.models.size) return go({ model: preferredModel() }, { replace: true });
  for (const link of document.querySelectorAll("nav a")) {
    const isShown = link.dataset.tab === state.tab;
    link.href = tabLink(link.dataset.tab);
    link.ariaCurrent = isShown ? "page" : null;
    byId(`tab-${link.dataset.tab}`).hidden = !isShown;
  }
  const subject = state.english ?? state.units ?? state.event ?? state.pattern;
  document.title = [subject?.slice(0, 80), "semlm explorer"].filter(Boolean).join(" · ");
  TABS[state.tab](state);
}

onNavigation(draw);
followStore(draw);
