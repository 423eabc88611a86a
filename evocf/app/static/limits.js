// One feature's limits: their controls, and their sum in a few words.

import { make } from "../../views/web/static/shared/dom.js";
import { choice, labelled, numberIn, textBox, tickBox } from "./controls.js";

const DIRECTIONS = [
  ["", "either way"],
  ["up", "only up"],
  ["down", "only down"],
];
const NO_LEVEL = "none"; // since a blank allows them all

const valuesIn = (text) => text.split(/,?[\s;]+/).filter(Boolean);

const allowedCodes = (text, levels) =>
  text ? text.split(" ") : levels.map((_, code) => String(code));

function suits({ field }, feature) {
  if (field === "cost") return true;
  return field === "allowed" ? feature.kind === "numeric" : feature.hasAmounts; // levels are ticked
}

export class Limits {
  #ticks = [];

  constructor(feature, place, question, boxes) {
    Object.assign(this, { feature, place, question });
    this.boxes = boxes.filter((box) => suits(box, feature));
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
    const [low, high] = feature.kind === "numeric" ? feature.ends : [];
    const box = ({ field, words, hint }) =>
      labelled(words, textBox(`${field}.${place}`, { placeholder: { low, high }[field] ?? hint }));
    const direction = labelled("Direction", choice(`direction.${place}`, DIRECTIONS));
    direction.classList.add("wide");
    const controls = [
      feature.hasOrder && direction,
      ...this.boxes.map(box),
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
      ...this.boxes
        .filter(({ field }) => field !== "allowed")
        .map(({ field, words }) => said(field, (text) => `${words.toLowerCase()} ${text}`)),
      said("allowed", (text) => `only ${valuesIn(text).map(named).join(", ")}`),
      ...levels.map(([, words], code) =>
        said(`cost.${code}`, (text) => `cost factor ${text} for ${words}`),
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
    return Boolean(allowed) && !valuesIn(allowed).some((text) => numberIn(text) === sought);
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
