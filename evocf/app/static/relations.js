// Which of the data's relations the answers keep: a box for all of them, and one for each.

import { counted, make } from "../../views/web/static/shared/dom.js";
import { tickBox } from "./controls.js";

const NONE = "none"; // since a blank keeps them all

export class RelationTicks {
  /** A relation's label is its place in `texts`. */
  constructor(texts, question) {
    this.question = question;
    const all = tickBox("", "Keep the data's relations", {
      onchange: ({ target }) => question.edit({ relations: target.checked ? "" : NONE }),
    });
    const each = texts.map((text, label) =>
      tickBox("", text, { value: label, onchange: () => this.#read() }),
    );
    [this.all, ...this.ticks] = [all, ...each].map((line) => line.firstChild);
    const summary = make(
      "summary",
      "",
      `Nearly every record keeps ${counted(texts.length, "relation")}`,
    );
    const list = make("details", "", summary, make("div", "", ...each));
    this.element = make(
      "div",
      { className: "wide", id: "relations", hidden: !texts.length },
      all,
      list,
    );
  }

  show() {
    const text = this.question.text("relations");
    const labels = new Set(text.split(" "));
    for (const tick of this.ticks) tick.checked = !text || labels.has(tick.value);
    Object.assign(this.all, { checked: !text, indeterminate: Boolean(text) && text !== NONE });
  }

  /** Empty where all are kept, as they are by default. */
  words() {
    const kept = this.#kept().length;
    if (kept === this.ticks.length) return "";
    return kept ? `${kept} of ${this.ticks.length} relations` : "relations off";
  }

  #kept() {
    return this.ticks.filter((tick) => tick.checked).map((tick) => tick.value);
  }

  #read() {
    const kept = this.#kept();
    this.question.edit({
      relations: kept.length === this.ticks.length ? "" : kept.join(" ") || NONE,
    });
  }
}
