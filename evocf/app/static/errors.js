// Says what went wrong. It floats over the page, so that no control moves.

import { byId } from "../../views/web/static/shared/dom.js";

export class ErrorBanner {
  #errors = new Map();

  constructor({ complain, goToComplaint, retry }) {
    Object.assign(this, { complain, goToComplaint, retry });
  }

  /** Each `source` has at most one error, and null takes it back. */
  set(source, error) {
    if (error) this.#errors.set(source, error);
    else if (!this.#errors.delete(source)) return;
    const all = [...this.#errors.values()];
    const marked = Object.assign({}, ...all.map((each) => each.marked));
    const isMarked = Object.keys(marked).length > 0;
    const [text, action] = byId("error").children;
    this.complain(marked);
    text.textContent = isMarked
      ? "Correct what is marked, and the search goes on."
      : all.at(-1)?.message;
    Object.assign(action, {
      textContent: isMarked ? "Show me" : "Try again",
      onclick: isMarked ? this.goToComplaint : this.retry,
    });
    byId("error").hidden = !all.length;
  }
}
