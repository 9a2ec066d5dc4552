// The explorer. Whatever comes from a store or a user reaches the page as text nodes, never as markup.

const GAP = "_";
const MARKERS = ["<s>", "</s>"];
const VECTOR_KINDS = ["skipgram", "cbow", "lbl", "vectors"];
const TOP = { fillers: 10, neighbours: 6, completions: 8 };
const HOTTEST_BITS = 16;
const INFO_INTERVAL_MS = 3000;
const EXAMPLES = {
  fc: "rob.01 but arrest.01 . charge.05 and _ .",
  ec: "arrest.01#ARG1 charge.05#ARG1 and _",
  events: "arrest#obj charge#obj _",
  arguments: ":police arrest.01 :thief _",
  tokens: "the police _ him",
  english: "He robbed a bank, but the police arrested him. He was charged and _.",
};

const byId = (id) => document.getElementById(id);
const input = byId("query");
const isEnglish = () => byId("in-english").checked;
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const bits = (log10) => Math.max(0, -log10 / Math.log10(2));
const written = (units) => units.map((unit) => unit.unit).join(" ");

/** The store's language models, by name. */
let models = new Map();
let panels = [];
/** What was typed in English, while the query is shown in units. */
let english = "";

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

async function ask(route, body, signal) {
  const request = body ? { method: "POST", body: JSON.stringify(body), signal } : {};
  const response = await fetch(`api/${route}`, request).catch(() => {
    throw new Error("The server does not answer. Is semlm serve still running?");
  });
  const answer = await response.json();
  signal?.throwIfAborted();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Runs one task at a time: starting another abandons the one before. */
class Latest {
  #controller;

  cancel() {
    this.#controller?.abort();
  }

  async run(task, fail) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    await task(signal).catch((error) => signal.aborted || fail(error.message));
    return !signal.aborted;
  }
}

function row(tag, token, gloss, value) {
  const parts = [element("span", "token", token), element("span", "gloss", gloss ?? ""), element("span", "value", value)];
  return Object.assign(element(tag, "row", ...parts), { title: gloss ?? "" });
}

/** Replaces a group of buttons. The group is one stop for Tab, and keeps the focus if it had it. */
function setButtons(group, children) {
  const buttons = () => [...group.querySelectorAll("button:enabled")];
  const focused = buttons().indexOf(document.activeElement);
  group.replaceChildren(...children);
  const rove = (current) => buttons().forEach((button) => (button.tabIndex = button === current ? 0 : -1));
  const moveTo = (index) => {
    const button = buttons().at(Math.min(index, buttons().length - 1));
    rove(button);
    button?.focus();
  };
  group.onkeydown = (event) => {
    const at = buttons().indexOf(event.target);
    const before = Math.max(at - 1, 0);
    const to = { ArrowLeft: before, ArrowUp: before, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveTo(to);
  };
  if (focused < 0) rove(buttons()[0]);
  else moveTo(focused);
}

/** A titled list of units as bars. */
class Bars extends Latest {
  constructor(root) {
    super();
    this.root = root;
  }

  show(about, entries, remark = "") {
    const bar = ({ token, gloss, value, share, isActual, choose }) => {
      const button = Object.assign(row("button", token, gloss, value), { onclick: choose });
      button.style.setProperty("--share", share);
      return element("li", isActual ? "actual" : "", button);
    };
    this.root.querySelector(".about").textContent = about;
    this.root.querySelector(".remark").textContent = remark;
    setButtons(this.root.querySelector(".bars"), entries.map(bar));
  }

  load(task) {
    return this.run(task, (message) => this.show("", [], message));
  }
}

/** What one model makes of the query. */
class Panel extends Latest {
  /** As /api/units gives them. Unless one is a gap, a gap for the next unit is added. */
  units = [];
  /** The place among them of the gap whose fillers are shown. */
  gap = -1;
  /** The probability of the first filler, if it has one. */
  likeliest;

  constructor(name) {
    super();
    this.name = name;
    this.root = byId("panel").content.firstElementChild.cloneNode(true);
    this.fillers = new Bars(this.part("fillers"));
    this.neighbours = new Bars(this.part("neighbours"));
  }

  part(className) {
    return this.root.querySelector(`.${className}`);
  }

  get model() {
    return models.get(this.name);
  }

  async update() {
    const { kind, view, order, dim, vocabulary, generation } = this.model;
    const facts = [`${kind} on ${view}`, order && `order ${order}`, dim && `${dim} wide`, count(vocabulary, "unit")];
    this.part("name").textContent = this.name;
    this.part("facts").textContent = [...facts, `generation ${generation}`].filter(Boolean).join(" · ");
    this.root.ariaBusy = true;
    if (await this.run((signal) => this.read(signal), (message) => this.fail(message))) this.root.ariaBusy = false;
  }

  async read(signal) {
    const query = input.value;
    const { units } = await ask("units", { model: this.name, query, text: isEnglish() && query.trim() !== "" }, signal);
    if (!units.some(({ unit }) => unit === GAP)) {
      const end = units.length - (units.at(-1)?.unit === "</s>" ? 1 : 0);
      units.splice(end, 0, { unit: GAP, token: GAP, isAdded: true });
    }
    if (this.model.kind !== "pmi") await this.score(units, signal);
    const isSame = written(units) === written(this.units);
    this.units = units;
    this.part("problem").textContent = "";
    this.showChain(query);
    await this.setGap(isSame ? this.gap : units.findIndex(({ unit }) => unit === GAP));
  }

  /** Gives each unit its surprise. Nothing is known across a gap, so the stretches between gaps are scored apart. */
  async score(units, signal) {
    const stretches = [[]];
    for (const unit of units.filter(({ isAdded }) => !isAdded)) {
      if (unit.unit === GAP) stretches.push([]);
      else stretches.at(-1).push(unit);
    }
    const request = { model: this.name, sequences: stretches.map(written), no_start: true, no_end: true, per_token: true };
    const { results } = await ask("score", request, signal);
    stretches.forEach((stretch, index) => {
      const scored = stretch.filter(({ token }) => token !== null && token !== "<s>");
      scored.forEach((unit, place) => (unit.bits = bits(results[index].tokens[place].log10)));
    });
  }

  fail(message) {
    this.units = [];
    this.showChain("");
    this.part("problem").textContent = message;
    for (const list of [this.fillers, this.neighbours]) {
      list.cancel();
      list.show("", []);
    }
  }

  showChain(query) {
    setButtons(this.part("chain"), this.units.map((unit, index) => this.chip(unit, index)));
    const scored = this.units.filter((unit) => "bits" in unit);
    const total = scored.reduce((sum, unit) => sum + unit.bits, 0);
    const isUnread = query.trim() && this.units.every(({ isAdded }) => isAdded);
    this.part("meaning").textContent = "";
    this.part("total").textContent = scored.length
      ? `surprise in bits, ${(total / scored.length).toFixed(1)} a unit`
      : isUnread ? "no events were found in this text"
      : this.model.kind === "pmi" ? "this model ranks, and has no probabilities" : "";
  }

  chip(unit, index) {
    const kind = unit.unit === GAP ? "gap" : unit.token === null ? "dropped" : unit.known ? "" : "unknown";
    const label = unit.isAdded ? "next" : [unit.bits?.toFixed(1), kind].filter(Boolean).join(" ");
    const chip = element("button", `unit ${kind}`, element("span", "token", unit.token ?? unit.unit), element("small", "", label));
    chip.style.setProperty("--share", Math.min((unit.bits ?? 0) / HOTTEST_BITS, 1));
    chip.title = unit.gloss ? `${unit.unit}: ${unit.gloss}` : "";
    chip.disabled = MARKERS.includes(unit.unit);
    chip.onclick = () => {
      for (const panel of panels.filter((panel) => written(panel.units) === written(this.units))) panel.setGap(index);
    };
    return chip;
  }

  setGap(index) {
    this.gap = index;
    [...this.part("chain").children].forEach((chip, place) => (chip.ariaPressed = place === index));
    const isEvent = (unit) => unit.gloss || (unit.known && /^\p{L}/u.test(unit.unit));
    const before = this.units.slice(0, index).filter(isEvent);
    const isGap = this.units[index].unit === GAP;
    const subject = isGap ? (before.findLast((unit) => unit.gloss) ?? before.at(-1)) : this.units[index];
    this.part("meaning").textContent = subject?.gloss ? `${subject.unit}: ${subject.gloss}` : "";
    return Promise.all([this.showFillers(), this.showNeighbours(subject?.unit)]);
  }

  /** The gap and the units around it, as far as the next gap on either side. */
  gapQuery() {
    const units = this.units.flatMap(({ unit, isAdded }, place) => (place === this.gap ? [null] : isAdded ? [] : [unit]));
    const at = units.indexOf(null);
    const end = units.indexOf(GAP, at);
    return units.slice(units.lastIndexOf(GAP, at) + 1, end < 0 ? undefined : end).map((unit) => unit ?? GAP).join(" ");
  }

  showFillers() {
    const { units, gap } = this;
    const frames = byId("frames").checked && this.model.view !== "tokens";
    const request = { model: this.name, query: this.gapQuery(), top: TOP.fillers, frames, glosses: true };
    const fill = (token) => {
      const filled = units.with(gap, { unit: token }).filter(({ isAdded }) => !isAdded);
      setQuery(written(filled), false);
    };
    return this.fillers.load(async (signal) => {
      const { predictions } = await ask("predict", request, signal);
      const weights = predictions.map(({ probability, score }) => probability ?? score);
      const floor = Math.min(0, ...weights);
      const entries = predictions.map(({ token, gloss, probability, score }) => ({
        token,
        gloss,
        value: score?.toFixed(2) ?? `${(100 * probability).toPrecision(probability < 0.1 ? 2 : 3)}%`,
        share: probability ?? ((score - floor) / (weights[0] - floor) || 0),
        isActual: token === units[gap].token,
        choose: () => fill(token),
      }));
      const { unit, token, isAdded } = units[gap];
      const about = isAdded ? "of the next place" : unit === GAP ? "of the gap" : `in place of ${token ?? unit}`;
      this.fillers.show(`${about}; choose one to write it in`, entries, entries.length ? "" : "None.");
      this.likeliest = predictions[0]?.probability;
      scaleFillers();
    });
  }

  /** A count model borrows the vectors of another on its view. */
  showNeighbours(unit) {
    const hasVectors = ({ kind, view }) => VECTOR_KINDS.includes(kind) && view === this.model.view;
    const source = [this.model, ...models.values()].find(hasVectors);
    const isShownBeside = source !== this.model && panels.some(({ model }) => model === source);
    return this.neighbours.load(async (signal) => {
      if (!source) throw new Error(`No model on ${this.model.view} has vectors. Train one with --model skipgram.`);
      if (isShownBeside) throw new Error(`This model has no vectors; see ${source.name}.`);
      if (!unit) throw new Error("Choose a unit of the chain.");
      const request = { model: source.name, token: unit, top: TOP.neighbours, glosses: true };
      const { neighbours } = await ask("similar", request, signal);
      const entries = neighbours.map(({ token, gloss, similarity }) => ({
        token,
        gloss,
        value: similarity.toFixed(2),
        share: Math.max(similarity, 0),
        choose: () => this.showNeighbours(token),
      }));
      this.neighbours.show(`of ${unit}, by cosine${source === this.model ? "" : ` in ${source.name}`}`, entries);
    });
  }
}

/** Puts the probabilities of both models on one scale, so that their bars can be compared. */
function scaleFillers() {
  const full = Math.max(...panels.map(({ likeliest }) => likeliest ?? 0));
  for (const panel of panels) panel.part("fillers").style.setProperty("--full", panel.likeliest ? full : 1);
}

/** The list under the query, of units that complete the word at the cursor. */
class Completions extends Latest {
  list = byId("completions");
  active = -1;

  /** Where the word at the cursor starts and ends. */
  word() {
    const { value, selectionStart: cursor } = input;
    return [value.slice(0, cursor).search(/\S*$/), cursor + value.slice(cursor).search(/\s|$/)];
  }

  suggest() {
    const [{ model }] = panels;
    const prefix = input.value.slice(this.word()[0], input.selectionStart);
    if (!prefix || prefix === GAP || (isEnglish() && model.view !== "tokens")) return this.close();
    this.activate(-1);
    this.run(async (signal) => {
      const { completions } = await ask("complete", { model: model.name, prefix, top: TOP.completions }, signal);
      this.show(completions.length === 1 && completions[0].token === prefix ? [] : completions);
    }, () => this.close());
  }

  show(completions) {
    const option = ({ token, count, sense, gloss }, index) => {
      const item = row("li", token, sense ? `${sense}: ${gloss}` : gloss, count.toLocaleString("en"));
      // Pressing the mouse must not take the focus, which would close the list before the click.
      const handlers = { onmousedown: (event) => event.preventDefault(), onclick: () => this.accept(token) };
      return Object.assign(item, { id: `completion-${index}`, role: "option" }, handlers);
    };
    this.list.replaceChildren(...completions.map(option));
    this.list.hidden = !completions.length;
    input.ariaExpanded = !this.list.hidden;
    this.activate(-1);
  }

  close() {
    this.cancel();
    this.show([]);
  }

  activate(index) {
    this.active = index;
    [...this.list.children].forEach((item, place) => (item.ariaSelected = place === index));
    input.setAttribute("aria-activedescendant", this.list.children[index]?.id ?? "");
  }

  accept(token) {
    const [start, end] = this.word();
    input.setRangeText(`${token} `, start, end + (input.value[end] === " " ? 1 : 0), "end");
    this.close();
    update();
  }

  press(event) {
    const size = this.list.children.length;
    if (event.isComposing) return;
    if (event.key === "ArrowDown" && !size) this.suggest();
    else if (event.key === "ArrowDown") this.activate((this.active + 1) % size);
    else if (event.key === "ArrowUp" && size) this.activate((Math.max(this.active, 0) + size - 1) % size);
    else if (["Enter", "Tab"].includes(event.key) && this.active >= 0) this.list.children[this.active].click();
    else if (["Enter", "Escape"].includes(event.key)) {
      this.close();
      update();
    } else return;
    event.preventDefault();
  }
}

const completions = new Completions();
let typing;

/** Shows what the controls say, and keeps it in the address, so that it can be reloaded or sent. */
function update() {
  clearTimeout(typing);
  const [model, other] = [byId("model").value, byId("other").value];
  const names = [...new Set([model, other])].filter((name) => models.has(name));
  if (names.join(" ") !== panels.map(({ name }) => name).join(" ")) {
    const leaving = panels;
    panels = names.map((name) => leaving.find((panel) => panel.name === name) ?? new Panel(name));
    leaving.forEach((panel) => panel.cancel());
    byId("panels").replaceChildren(...panels.map(({ root }) => root));
  }
  if (!panels.length) return;
  input.classList.toggle("english", isEnglish());
  input.placeholder = example();
  byId("frames").disabled = panels.every(({ model }) => model.view === "tokens");
  const state = { model, other, [isEnglish() ? "english" : "units"]: input.value, frames: byId("frames").checked };
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`);
  panels.forEach((panel) => panel.update());
}

function example() {
  return EXAMPLES[isEnglish() ? "english" : panels[0].model.view] ?? "";
}

function setQuery(query, inEnglish) {
  if (isEnglish()) english = input.value;
  byId(inEnglish ? "in-english" : "in-units").checked = true;
  input.value = query;
  update();
}

function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  if (models.has(state.get("model"))) byId("model").value = state.get("model");
  byId("other").value = models.has(state.get("other")) ? state.get("other") : "";
  byId("frames").checked = state.has("frames");
  setQuery(state.get("english") ?? state.get("units") ?? "", state.has("english"));
}

function listModels() {
  const all = [...models.values()];
  const first = all.find(({ kind, view }) => kind === "ngram" && view === "fc") ?? all[0];
  for (const [id, extra, fallback] of [["model", [], first?.name], ["other", [new Option("nothing", "")], ""]]) {
    const chosen = byId(id).value;
    byId(id).replaceChildren(...extra, ...all.map(({ name, view }) => new Option(`${name} (${view})`, name)));
    byId(id).value = models.has(chosen) ? chosen : fallback;
  }
  byId("controls").hidden = !all.length;
}

/** Keeps up with the store, whose models may come, go and be updated. */
async function followStore() {
  const info = await ask("info");
  const shown = () => JSON.stringify(panels.map(({ model }) => [model?.generation, model?.bytes, model?.view]));
  const [names, before, hadFailed] = [[...models.keys()].join(" "), shown(), byId("problem").textContent];
  models = new Map(Object.entries(info.models).filter(([, { kind, view }]) => view && kind !== "index"));
  byId("store").textContent = `${count(info.documents, "document")} · ${count(models.size, "model")}`;
  byId("problem").textContent = models.size ? "" : "This store has no language model yet. Create one with semlm train.";
  if (names !== [...models.keys()].join(" ")) listModels();
  if (!names && models.size) followAddress();
  else if (hadFailed || before !== shown()) update();
}

async function poll() {
  if (!document.hidden || !models.size) await followStore().catch((error) => (byId("problem").textContent = error.message));
  setTimeout(poll, INFO_INTERVAL_MS);
}

input.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(update, isEnglish() ? 450 : 200);
  completions.suggest();
};
input.onkeydown = (event) => completions.press(event);
input.onblur = input.onclick = () => completions.close();
for (const id of ["model", "other", "frames"]) byId(id).onchange = update;
byId("in-english").onchange = () => {
  input.value = english;
  update();
};
byId("in-units").onchange = () => {
  english = input.value;
  setQuery(written(panels[0].units.filter(({ isAdded }) => !isAdded)), false);
};
byId("example").onclick = () => setQuery(example(), isEnglish());
byId("controls").onsubmit = (event) => event.preventDefault();
window.onhashchange = followAddress;
poll();
