// The controls of the target, which has one part or, for `Target.all`, several.

import { make } from "../shared/dom.js";
import { choice, complaint, labelled, textBox } from "./controls.js";

const KINDS = [
  ["between", "A range"],
  ["value", "A value"],
];

function ofClass({ classes, hasProbability }, field) {
  return [
    labelled(
      "Decision",
      classes.length ? choice(field("label"), classes) : textBox(field("label")),
    ),
    hasProbability &&
      labelled(
        "Probability of at least",
        textBox(field("chance"), { placeholder: "enough to win" }),
      ),
  ];
}

function ofNumber(field) {
  const box = (kind, key, words, placeholder = "") => {
    const label = labelled(words, textBox(field(key), { placeholder }));
    label.classList.add(`if-${kind}`);
    return label;
  };
  const kind = labelled("Prediction", choice(field("kind"), KINDS));
  kind.classList.add("wide");
  return [
    kind,
    box("between", "low", "At least", "open"),
    box("between", "high", "At most", "open"),
    box("value", "value", "Value"),
    box("value", "tolerance", "Give or take"),
  ];
}

export function targetControls(part, place) {
  const field = (key) => `target.${place}.${key}`;
  const controls = part.isClass ? ofClass(part, field) : ofNumber(field);
  return make(
    "fieldset",
    "group pairs",
    part.name && make("legend", "", part.name),
    ...controls,
    complaint(`target-${place}`),
  );
}
