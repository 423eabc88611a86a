// One feature's limits: their controls, and their sum in a few words.

import { make } from "../shared/dom.js";
import { choice, labelled, numberIn, textBox, tickBox } from "./controls.js";

const DIRECTIONS = [
  ["", "either way"],
  ["up", "only up"],
  ["down", "only down"],
];
const NO_LEVEL = "none"; // since a blank allows them all

const allowedCodes = (text, levels) =>
  text ? text.split(" ") : levels.map((_, code) => String(code));

export class Limits {
  #ticks = [];

  constructor(feature, place, question) {
    Object.assign(this, { feature, place, question });
    this.element = make("div", {
      className: "limits",
      id: `limits-${place}`,
      role: "group",
      hidden: true,
    });
    this.element.ariaLabel = `Limits of ${feature.name}`;
  }

  /** They are built when first opened, since a wide table has thousands of them. */
  build() {
    if (this.element.children.length) return;
    const { feature, place } = this;
    const box = (key, words, placeholder) =>
      labelled(words, textBox(`${key}.${place}`, { placeholder }));
    const [low, high] = feature.ends;
    const ofNumbers = () => [
      box("low", "At least", low),
      box("high", "At most", high),
      box("within", "Change by at most", "500 or 20%"),
      box("steps", "In steps of", "any"),
      box("allowed", "Only these values", "12 24 36"),
    ];
    const controls = [
      feature.hasOrder && labelled("Direction", choice(`direction.${place}`, DIRECTIONS)),
      box("cost", "Cost factor", "1"),
      ...(feature.kind === "numeric" ? ofNumbers() : []),
      feature.kind === "level" && feature.hasAmounts && box("low", "At least", ""),
      feature.kind === "level" && feature.hasAmounts && box("high", "At most", ""),
      feature.levels.length > 0 && this.#levels(),
      feature.isEffect && tickBox(`indirect.${place}`, "It only follows its causes"),
    ];
    this.element.append(...controls.filter(Boolean));
  }

  show() {
    const allowed = allowedCodes(this.question.text(`allowed.${this.place}`), this.feature.levels);
    for (const tick of this.#ticks) tick.checked = allowed.includes(tick.value);
  }

  words() {
    const { levels } = this.feature;
    const said = (key, words) => {
      const text = this.question.text(`${key}.${this.place}`);
      return text && words(text);
    };
    const named = (code) => levels[code]?.[1] ?? code;
    const parts = [
      said("indirect", () => "only follows"),
      said("direction", (text) => `only ${text}`),
      said("low", (text) => `at least ${text}`),
      said("high", (text) => `at most ${text}`),
      said("within", (text) => `by at most ${text}`),
      said("steps", (text) => `in steps of ${text}`),
      said("allowed", (text) =>
        `only ${text
          .trim()
          .split(/[\s;]+/)
          .map(named)
          .join(", ")}`.replaceAll(",,", ","),
      ),
      said("cost", (text) => `cost × ${text}`),
      ...levels.map(([, words], code) =>
        said(`cost.${code}`, (text) => `cost of ${words} × ${text}`),
      ),
    ];
    return [this.#forceAChange() && "must change", ...parts].filter(Boolean).join(" · ");
  }

  /** A value outside its limits, or a missing one, is moved inside them by every answer. */
  #forceAChange() {
    const [value, low, high, allowed] = ["value", "low", "high", "allowed"].map((key) =>
      this.question.text(`${key}.${this.place}`),
    );
    const own = numberIn(value);
    if ((low && !(own >= numberIn(low))) || (high && !(own <= numberIn(high)))) return true;
    const { levels } = this.feature;
    const sought = levels.length ? levels.findIndex(([level]) => level === value) : own;
    return Boolean(allowed) && !allowed.split(/,?[\s;]+/).some((text) => numberIn(text) === sought);
  }

  #levels() {
    const lines = this.feature.levels.flatMap(([, words], code) => [
      tickBox("", words, { value: code, onchange: () => this.#readTicks() }),
      textBox(`cost.${code}.${this.place}`, {
        placeholder: "cost",
        ariaLabel: `Cost of a change to ${words}`,
      }),
    ]);
    this.#ticks = lines.flatMap((line) => line.control ?? []);
    return make("fieldset", "levels", make("legend", "", "May be"), ...lines);
  }

  #readTicks() {
    const codes = this.#ticks.filter((tick) => tick.checked).map((tick) => tick.value);
    const text = codes.length === this.#ticks.length ? "" : codes.join(" ") || NO_LEVEL;
    this.question.edit({ [`allowed.${this.place}`]: text });
  }
}
