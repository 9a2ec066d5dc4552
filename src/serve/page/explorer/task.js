// Work that fills one region of the page.

import { Refusal } from "./server.js";
import { store } from "./store.js";

export class Task {
  #region;
  #controller;
  #key;

  /** The region is marked as busy while the work lasts. */
  constructor(region) {
    this.#region = region;
  }

  cancel() {
    this.#controller?.abort();
    this.#key = undefined;
    if (this.#region) this.#region.ariaBusy = false;
  }

  /**
   * Starts `work` and abandons any before it, unless that was for the same `inputs`. Says whether it started.
   * `fail` gets a notice of what went wrong, and the error.
   */
  run(inputs, work, fail) {
    const key = JSON.stringify([store.connection, inputs]);
    if (key === this.#key) return false;
    this.cancel();
    this.#key = key;
    this.#start(work, fail);
    return true;
  }

  async #start(work, fail) {
    const { signal } = (this.#controller = new AbortController());
    if (this.#region) this.#region.ariaBusy = true;
    try {
      await work(signal);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Refusal)) console.error(error);
      if (error.isPassing) this.#key = undefined;
      fail({ kind: "wrong", text: error.message }, error);
    }
    if (this.#region && !signal.aborted) this.#region.ariaBusy = false;
  }
}
