// The question's side of the page: keeps its controls and the question in step.

import { byId, counted, make } from "../../views/web/static/shared/dom.js";
import { choice, complaint, labelled, textBox, textOf, tickBox, write } from "./controls.js";
import { Feature } from "./feature.js";
import { isLimit, only } from "./question.js";
import { TargetPart } from "./target.js";

const FEW_FEATURES = 10;
const FILLING = [
  ["", "yes, but not in advice"],
  ["yes", "yes"],
  ["no", "no"],
];

function overallControls({ features, hasData, limits, rules }) {
  const controls = [
    ...limits.overall.map(({ field, words, hint }) =>
      labelled(words, textBox(field, { placeholder: hint })),
    ),
    features.some((feature) => feature.mayBeMissing) &&
      labelled("Fill in missing values", choice("fill_missing", FILLING)),
    hasData && tickBox("exclude_records", "Leave out answers that equal a real record"),
    rules.length > 0 && make("p", "hint wide", `These rules always hold: ${rules.join(", ")}.`),
  ];
  return make("div", "group pairs", ...controls, complaint("overall"));
}

export class Form {
  #element = byId("question");

  constructor(layout, question) {
    this.question = question;
    this.features = layout.features.map(
      (feature, place) => new Feature(feature, place, question, layout.limits.ofFeature),
    );
    this.targetParts = layout.targets.map((part, place) => new TargetPart(part, place));
    byId("targets").append(...this.targetParts.map((part) => part.element));
    byId("overall").append(overallControls(layout));
    byId("features").append(...this.features.map((feature) => feature.element));
    byId("without-effects").hidden = !layout.features.some((feature) => feature.isEffect);
    byId("find-feature").hidden = this.features.length <= FEW_FEATURES;
    byId("find-feature").oninput = () => this.#listSought();

    const locks = this.features
      .filter((feature) => feature.limits)
      .map(({ place }) => [`locked.${place}`, "on"]);
    byId("lock-all").onclick = () => question.edit(Object.fromEntries(locks));
    byId("clear-limits").onclick = () => question.setLimits({});
    byId("first-limits").onclick = () => question.setLimits(only(layout.fields, isLimit));
    this.#element.addEventListener("built", () => this.show());
    this.#element.oninput = ({ target }) => {
      if (target.name)
        question.edit(
          { [target.name]: textOf(target) },
          target.type === "text" ? target.name : null,
        );
    };
  }

  show() {
    const { question } = this;
    for (const control of this.#element.querySelectorAll('[name]:not([name=""])'))
      write(control, question.text(control.name));
    for (const part of this.targetParts) part.show(question);
    for (const feature of this.features) feature.show();
    const locked = this.features.filter(({ place }) => question.text(`locked.${place}`)).length;
    const most = question.text("max_changed");
    const words = [
      locked && `${counted(locked, "feature")} locked`,
      most && `at most ${most} changed`,
    ];
    byId("overall-words").textContent = words.filter(Boolean).join(", ") || "none";
  }

  /** `marked` says what is wrong, by field. Each complaint goes below its controls. */
  complain(marked) {
    for (const line of this.#element.querySelectorAll(".complaint:not([hidden])"))
      Object.assign(line, { hidden: true, textContent: "" });
    for (const control of this.#element.querySelectorAll("[aria-invalid]")) {
      control.removeAttribute("aria-invalid");
      control.removeAttribute("aria-describedby");
    }
    for (const [name, message] of Object.entries(marked)) {
      const control = this.#reveal(name);
      const line = control.closest(".group").querySelector(".complaint");
      Object.assign(line, { hidden: false, textContent: `${line.textContent} ${message}`.trim() });
      control.setAttribute("aria-invalid", "true");
      control.setAttribute("aria-describedby", line.id);
    }
  }

  goToComplaint() {
    byId("find-feature").value = "";
    this.#listSought();
    this.#element.querySelector("[aria-invalid]")?.focus();
  }

  /** The control of the field `name`, or else the button of the limits that it belongs to. */
  #reveal(name) {
    const feature = isLimit(name) && this.features[name.split(".").at(-1)];
    if (feature) feature.openLimits();
    const control = this.#element.elements[name] ?? feature.opener;
    control.closest("details")?.setAttribute("open", "");
    return control;
  }

  #listSought() {
    const sought = byId("find-feature").value.trim().toLowerCase();
    for (const { element, feature } of this.features)
      element.hidden = !feature.name.toLowerCase().includes(sought);
  }
}
