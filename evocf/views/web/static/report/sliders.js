// The most that the reader accepts of each objective.

import { byId } from "../shared/dom.js";

/** It steps through the values that occur, so that its ends are exact. */
class Slider {
  constructor(input, rows) {
    const texts = new Map(rows.map((row) => [row.values[input.name], row.texts[input.name]]));
    Object.assign(this, { input, stops: [...texts].sort(([a], [b]) => a - b) });
    input.max = this.stops.length - 1;
    input.defaultValue = input.max;
  }

  /** Says its value, and gives the test of a row. At its end it also lets any near miss through. */
  read() {
    const { input } = this;
    const [most, text] = this.stops[input.value];
    input.ariaValueText = `at most ${text}`;
    byId(`shown-${input.name}`).textContent = input.ariaValueText;
    return (row) => input.value === input.max || row.values[input.name] <= most;
  }
}

export const setUpSliders = (rows) =>
  [...document.querySelectorAll(".sliders input")].map((input) => new Slider(input, rows));
