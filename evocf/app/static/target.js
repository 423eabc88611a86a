// The controls of the target, which has one part or, for `Target.all`, several.

import { make } from "../../views/web/static/shared/dom.js";
import { choice, complaint, labelled, textBox } from "./controls.js";

// The field of a further class that will do.
const isOther = (field) => /^or\d+$/.test(field);

export class TargetPart {
  #boxes = new Map();

  constructor({ name, kinds, classes }, place) {
    Object.assign(this, { kinds, place });
    // Kinds that have a box in common share it.
    for (const { field, words, hint } of kinds.flatMap((kind) => kind.boxes)) {
      const choices = isOther(field) ? [["", "no other"], ...classes] : classes;
      const control =
        (field === "label" || isOther(field)) && classes.length
          ? choice(this.#field(field), choices)
          : textBox(this.#field(field), { placeholder: hint });
      this.#boxes.set(field, labelled(words, control));
    }
    this.element = make(
      "fieldset",
      "group pairs",
      name && make("legend", "", name),
      kinds.length > 1 && this.#choiceOfKind(),
      ...this.#boxes.values(),
      complaint(`target-${place}`),
    );
  }

  /** Shows the boxes of the chosen kind, and no others. Of those for further classes, one is blank. */
  show(question) {
    const chosen = this.kinds.find((kind) => kind.name === question.text(this.#field("kind")));
    for (const [field, box] of this.#boxes)
      box.hidden = !chosen.boxes.some((each) => each.field === field);
    const blank = [...this.#boxes].filter(
      ([field]) => isOther(field) && !question.text(this.#field(field)),
    );
    for (const [, box] of blank.slice(1)) box.hidden = true;
  }

  #field(name) {
    return `target.${this.place}.${name}`;
  }

  #choiceOfKind() {
    const choices = this.kinds.map(({ name, words }) => [name, words]);
    const label = labelled("Aim for", choice(this.#field("kind"), choices));
    label.classList.add("wide");
    return label;
  }
}
