// Says what went wrong. It stands apart from the question, so that no control moves.

import { button, byId } from "../../views/web/static/shared/dom.js";

export class ErrorBanner {
  #errors = new Map();

  /** `complain` marks fields and gives the words for them. `retry` gets the sources that failed. */
  constructor({ complain, goToComplaint, lift, retry, saveQuestion }) {
    Object.assign(this, { complain, goToComplaint, lift, retry, saveQuestion });
  }

  /** Each `source` has at most one error, and null takes it back. */
  set(source, error) {
    if (error) this.#errors.set(source, error);
    else if (!this.#errors.delete(source)) return;
    const errors = [...this.#errors.values()];
    const complaints = this.complain(Object.assign({}, ...errors.map((each) => each.marked)));
    byId("error").hidden = !errors.length;
    if (complaints.length) this.#showComplaints(complaints, errors);
    else if (errors.length) this.#showError(errors.at(-1));
  }

  /** The first is said here too, since its field may lie out of view. */
  #showComplaints([first, ...others], errors) {
    const more = others.length ? ` And ${others.length} more to correct.` : "";
    const lifts = errors
      .flatMap((error) => error.lifts)
      .map(({ words, lifting }) => button(`Lift: ${words}`, () => this.lift(lifting)));
    this.#show(first + more, ...lifts, button("Show me", this.goToComplaint));
  }

  #showError(error) {
    const retry = button("Try again", () => this.retry([...this.#errors.keys()]));
    const save = error.isServerGone && button("Save the last answered question", this.saveQuestion);
    this.#show(error.message, retry, save);
  }

  #show(words, ...buttons) {
    const [text, actions] = byId("error").children;
    text.textContent = words;
    actions.replaceChildren(...buttons.filter(Boolean));
  }
}
