// The controls of the target, which has one part or, for `Target.all`, several.

import { make } from "../../views/web/static/shared/dom.js";
import { choice, complaint, labelled, textBox } from "./controls.js";

export class TargetPart {
  #boxes = new Map();

  constructor({ name, kinds, classes }, place) {
    Object.assign(this, { kinds, place });
    // Kinds that have a box in common share it.
    for (const { field, words, hint } of kinds.flatMap((kind) => kind.boxes)) {
      const control =
        field === "label" && classes.length
          ? choice(this.#field(field), classes)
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

  /** Shows the boxes of the chosen kind, and no others. */
  show(question) {
    const chosen = this.kinds.find((kind) => kind.name === question.text(this.#field("kind")));
    for (const [field, box] of this.#boxes)
      box.hidden = !chosen.boxes.some((each) => each.field === field);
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
