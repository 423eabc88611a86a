// A number's slider, on a track that shows where that number alone reaches the target.

import { make } from "../../views/web/static/shared/dom.js";
import { numberIn } from "./controls.js";

const ABOUT_STOPS = 200;

export class ValueSlider {
  /** `onSlide` gets the new text of the field. */
  constructor({ name, range, decimals, values, special }, onSlide) {
    [this.low, this.high] = range;
    this.values = values;
    this.special = special;
    const round = 10 ** Math.floor(Math.log10((this.high - this.low) / ABOUT_STOPS));
    this.step = Math.max(round, 10 ** -decimals);
    // The keyboard has the arrow keys of the text box, and so one stop less for each feature.
    this.input = make("input", {
      type: "range",
      min: this.low,
      max: this.high,
      step: "any",
      tabIndex: -1,
      ariaLabel: `Slide ${name}`,
    });
    this.input.oninput = () => {
      const text = this.#textAt(this.input.valueAsNumber);
      if (!this.isSpecial(text)) onSlide(text);
    };
    this.track = make("div", "track");
    this.element = make("div", "slider", this.track, this.input);
  }

  /** The text that is one stop up or down from `text`. */
  stepped(text, sign) {
    const own = numberIn(text);
    if (Number.isNaN(own) || this.isSpecial(text)) return text;
    if (!this.values) {
      const count = this.special.length + 1;
      const stops = Array.from({ length: count }, (_, k) => own + sign * (k + 1) * this.step);
      return stops.map((stop) => this.#rounded(stop)).find((stop) => !this.isSpecial(stop));
    }
    return String(
      (sign > 0
        ? this.values.find((value) => value > own)
        : this.values.findLast((value) => value < own)) ?? own,
    );
  }

  show(text) {
    const value = this.isSpecial(text) ? NaN : numberIn(text);
    this.element.classList.toggle("blank", Number.isNaN(value));
    if (!Number.isNaN(value)) this.input.value = value;
  }

  /** A special code is no amount, so it has no place on the track. It can only be typed. */
  isSpecial(text) {
    return this.special.includes(numberIn(text));
  }

  isOutside(text) {
    if (this.isSpecial(text)) return false;
    return numberIn(text) < this.low || numberIn(text) > this.high;
  }

  mark({ spans, turns }) {
    const share = (value) =>
      Math.max(0, Math.min(100, (100 * (value - this.low)) / (this.high - this.low)));
    const placed = (className, from, to) =>
      make("i", { className, style: `left: ${share(from)}%; right: ${100 - share(to)}%` });
    const ticks = turns.map(([text]) => placed("turn", Number(text), Number(text)));
    this.track.replaceChildren(...spans.map(([from, to]) => placed("span", from, to)), ...ticks);
  }

  #textAt(wanted) {
    const nearer = (best, value) =>
      Math.abs(value - wanted) < Math.abs(best - wanted) ? value : best;
    if (this.values) return String(this.values.reduce(nearer));
    return String(Math.max(this.low, Math.min(this.high, Number(this.#rounded(wanted)))));
  }

  #rounded(value) {
    return String(Number((Math.round(value / this.step) * this.step).toPrecision(15)));
  }
}
