// The list under the question, of units that complete the word at the cursor.

import { element } from "./dom.js";
import { GAP } from "./question.js";
import { ask } from "./server.js";
import { Task } from "./task.js";
import { number } from "./words.js";

const TOP = 8;

export class Completions {
  #task = new Task();
  #active = -1;
  #model;

  /** `onAccept` is called once a completion has been written in. */
  constructor(input, list, onAccept) {
    Object.assign(this, { input, list, onAccept });
    input.addEventListener("input", () => this.#suggest());
    input.addEventListener("keydown", (event) => this.#press(event));
    for (const type of ["blur", "click"]) input.addEventListener(type, () => this.close());
  }

  /** Completes from this model's vocabulary, or from none. */
  use(model) {
    this.#model = model;
    const open = String(!this.list.hidden);
    for (const [name, value] of [
      ["role", "combobox"],
      ["aria-autocomplete", "list"],
      ["aria-controls", this.list.id],
      ["aria-expanded", open],
    ]) {
      if (model) this.input.setAttribute(name, value);
      else this.input.removeAttribute(name);
    }
  }

  close() {
    this.#task.cancel();
    this.#show([]);
  }

  /** Where the word at the cursor starts and ends. */
  #word() {
    const { value, selectionStart: cursor } = this.input;
    return [value.slice(0, cursor).search(/\S*$/), cursor + value.slice(cursor).search(/\s|$/)];
  }

  #suggest() {
    const request = {
      model: this.#model,
      prefix: this.input.value.slice(this.#word()[0], this.input.selectionStart),
      top: TOP,
    };
    if (!request.model || !request.prefix || request.prefix === GAP) return this.close();
    this.#activate(-1);
    const load = async (signal) => {
      const { completions } = await ask("complete", request, signal);
      this.#show(completions.length === 1 && completions[0].token === request.prefix ? [] : completions);
    };
    this.#task.run(request, load, () => this.close());
  }

  #show(completions) {
    const option = ({ token, count, sense, gloss }, index) => {
      const meaning = element("span", "note", sense ? `${sense}: ${gloss}` : gloss);
      const item = element(
        "li",
        "row",
        element("span", "names", element("code", "token", token), " ", meaning),
        element("span", "value", number(count)),
      );
      // Pressing the mouse must not take the focus, which would close the list before the click.
      const handlers = { onmousedown: (event) => event.preventDefault(), onclick: () => this.#accept(token) };
      return Object.assign(item, { id: `completion-${index}`, role: "option" }, handlers);
    };
    this.list.replaceChildren(...completions.map(option));
    this.list.hidden = !completions.length;
    this.use(this.#model);
    this.#activate(-1);
  }

  #activate(index) {
    this.#active = index;
    [...this.list.children].forEach((item, place) => (item.ariaSelected = place === index));
    if (index < 0) this.input.removeAttribute("aria-activedescendant");
    else this.input.setAttribute("aria-activedescendant", this.list.children[index].id);
  }

  #accept(token) {
    const [start, end] = this.#word();
    this.input.setRangeText(`${token} `, start, end + (this.input.value[end] === " " ? 1 : 0), "end");
    this.close();
    this.onAccept();
  }

  #press(event) {
    const size = this.list.children.length;
    if (event.isComposing || !this.#model) return;
    if (event.key === "ArrowDown" && !size) this.#suggest();
    else if (event.key === "ArrowDown") this.#activate((this.#active + 1) % size);
    else if (event.key === "ArrowUp" && size) this.#activate((Math.max(this.#active, 0) + size - 1) % size);
    else if (["Enter", "Tab"].includes(event.key) && this.#active >= 0) this.list.children[this.#active].click();
    else if (event.key === "Escape") this.close();
    else return;
    event.preventDefault();
  }
}
