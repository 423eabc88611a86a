// One feature of the row: its value, where it would turn the decision, and its lock and limits.

import { button, make } from "../../views/web/static/shared/dom.js";
import { choice, complaint, textBox, tickBox } from "./controls.js";
import { Limits } from "./limits.js";
import { ValueSlider } from "./slider.js";

const MOST_TURNS = 2; // to name; the list of levels marks them all
const ARROW_SIGNS = { ArrowUp: 1, ArrowDown: -1 };

export class Feature {
  /** `limitBoxes` are the text boxes that a feature's limits may have. */
  constructor(feature, place, question, limitBoxes) {
    Object.assign(this, { feature, place, question, field: `value.${place}` });
    this.control = this.#control();
    const name = make("label", { className: "name", htmlFor: this.control.id }, feature.name);
    const unit =
      feature.kind === "numeric" && feature.unit && make("small", "", ` (${feature.unit})`);
    name.append(unit || "");
    this.restore = button("", () => this.#set(question.original[this.field]), {
      className: "link restore",
    });
    this.turns = make("span", { className: "turns", id: `turns-${place}` });
    this.outside = make("span", { className: "outside", hidden: true }, "Out of range");
    this.outside.title = `The known values run from ${feature.ends.join(" to ")}.`;
    this.special = make("span", { className: "special", hidden: true }, "Special code");
    this.element = make("div", "group feature-row", name, this.control);
    this.element.dataset.place = place;
    const isSearched = ["numeric", "level"].includes(feature.kind);
    if (!isSearched)
      this.turns.textContent =
        feature.kind === "derived" ? "Computed from the others" : "Never changed by a search";
    if (feature.kind === "numeric" && feature.range[0] < feature.range[1]) this.#addSlider();
    this.element.append(make("div", "notes", this.outside, this.special, this.turns, this.restore));
    if (isSearched) this.#addLimits(limitBoxes);
    this.element.append(complaint(place));
  }

  show() {
    const [text, original] = [
      this.question.text(this.field),
      this.question.original[this.field] ?? "",
    ];
    const words = this.feature.levels.find(([level]) => level === original)?.[1] ?? original;
    this.restore.hidden = text === original;
    this.restore.textContent = `↺ ${words || "missing"}`;
    this.restore.ariaLabel = `Restore ${this.feature.name} to ${words || "missing"}`;
    this.element.classList.toggle("edited", text !== original);
    this.slider?.show(text);
    this.outside.hidden = !this.slider?.isOutside(text);
    this.special.hidden = !this.slider?.isSpecial(text);
    if (!this.limits) return;
    this.limits.show();
    this.summary.textContent = this.limits.words();
  }

  /** `reached` is whether the row reaches the target as it is. */
  mark(mark, reached, isOpen) {
    if (!this.limits) return;
    const { turns } = mark ?? { turns: [] };
    const to = ([text, words]) =>
      button(words, () => this.#set(text), {
        className: "link",
        ariaLabel: `Set ${this.feature.name} to ${words}`,
      });
    const named = turns
      .slice(0, MOST_TURNS)
      .flatMap((turn, place) => [place ? " or " : "", to(turn)]);
    const more = turns.length > MOST_TURNS ? ` or ${turns.length - MOST_TURNS} more` : "";
    const gained = isOpen ? "Better" : "Reached";
    const none = `No value found that ${isOpen ? "does better" : "turns it"}`;
    const opening = `${reached ? "Lost" : gained} ${this.slider ? "at" : "with"} `;
    this.turns.replaceChildren(...(turns.length ? [opening, ...named, more] : [none]));
    this.turns.className = turns.length ? `turns ${reached ? "loses" : "gains"}` : "turns";
    this.slider?.mark(mark ?? { spans: [], turns });
    this.feature.levels.forEach(([text, words], code) => {
      const turned = turns.some(([level]) => level === text);
      this.control.options[code].text = turned ? `${words} ${reached ? "✕" : "✓"}` : words;
    });
  }

  openLimits(isOpen = true) {
    this.limits.build();
    this.limits.element.hidden = !isOpen;
    this.opener.ariaExpanded = isOpen;
    this.element.dispatchEvent(new Event("built", { bubbles: true }));
  }

  #set(text) {
    this.question.edit({ [this.field]: text });
    // The button that was pressed is about to go. A focused box would raise a phone's keyboard.
    (matchMedia("(pointer: coarse)").matches ? this.opener : this.control)?.focus({
      preventScroll: true,
    });
  }

  #control() {
    const { kind, levels, mayBeMissing } = this.feature;
    const id = `value-${this.place}`;
    if (kind === "derived") return make("output", { id });
    if (levels.length)
      return choice(this.field, mayBeMissing ? [...levels, ["", "missing"]] : levels, { id });
    return textBox(this.field, { id, className: kind, placeholder: mayBeMissing ? "missing" : "" });
  }

  #addSlider() {
    const slide = (text) => this.question.edit({ [this.field]: text }, this.field);
    this.slider = new ValueSlider(this.feature, slide);
    this.control.onkeydown = (event) => {
      if (!(event.key in ARROW_SIGNS)) return;
      event.preventDefault();
      slide(this.slider.stepped(this.control.value, ARROW_SIGNS[event.key]));
    };
    this.element.append(this.slider.element);
  }

  #addLimits(boxes) {
    const { feature, place } = this;
    this.limits = new Limits(feature, place, this.question, boxes);
    this.summary = make("span", "summary");
    const toggle = () => this.openLimits(this.limits.element.hidden);
    this.opener = button("Limits", toggle, {
      className: "opener",
      ariaLabel: `Limits of ${feature.name}`,
      ariaExpanded: false,
    });
    const lock = tickBox(`locked.${place}`, "Lock", { ariaLabel: `Lock ${feature.name}` });
    this.element.append(make("div", "tools", lock, this.opener, this.summary), this.limits.element);
  }
}
