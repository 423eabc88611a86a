// The worst that the reader accepts of each objective, and of an outcome that is being improved.

import { byId } from "../shared/dom.js";

/** It steps through the values that occur, so that its ends are exact. */
class Slider {
  constructor(input, { counterfactuals, axes, measures }) {
    const key = input.name;
    const textOf = (row) => row.texts[key === "prediction" ? measures[0] : key];
    const texts = new Map(counterfactuals.map((row) => [row.values[key], textOf(row)]));
    Object.assign(this, { input, sign: axes[key].sign });
    this.stops = [...texts].sort(([a], [b]) => a - b);
    input.max = this.stops.length - 1;
    input.defaultValue = this.sign > 0 ? input.max : 0;
  }

  /** Says its value, and gives the test of a row. At its end it also lets any near miss through. */
  read() {
    const { input, sign } = this;
    const [worst, text] = this.stops[input.value];
    input.ariaValueText = `at ${sign > 0 ? "most" : "least"} ${text}`;
    byId(`shown-${input.name}`).textContent = input.ariaValueText;
    return (row) =>
      input.value === input.defaultValue || sign * row.values[input.name] <= sign * worst;
  }
}

export const setUpSliders = (data) =>
  [...document.querySelectorAll(".sliders input")].map((input) => new Slider(input, data));
