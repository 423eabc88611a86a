// Says what went wrong. It floats over the page, so that no control moves.

import { byId } from "../shared/dom.js";

export class Trouble {
  #refusals = new Map();

  constructor({ complain, goToComplaint, retry }) {
    Object.assign(this, { complain, goToComplaint, retry });
  }

  /** Each `source` has at most one refusal, and null takes it back. */
  set(source, refusal) {
    if (refusal) this.#refusals.set(source, refusal);
    else if (!this.#refusals.delete(source)) return;
    const all = [...this.#refusals.values()];
    const marked = Object.assign({}, ...all.map((each) => each.marked));
    const isMarked = Object.keys(marked).length > 0;
    const [text, action] = byId("trouble").children;
    this.complain(marked);
    text.textContent = isMarked
      ? "Correct what is marked, and the search goes on."
      : all.at(-1)?.message;
    Object.assign(action, {
      textContent: isMarked ? "Show me" : "Try again",
      onclick: isMarked ? this.goToComplaint : this.retry,
    });
    byId("trouble").hidden = !all.length;
  }
}
