// The question's side of the page: keeps its controls and the question in step.

import { byId, counted, make } from "../../views/web/static/shared/dom.js";
import { choice, complaint, labelled, textBox, textOf, write } from "./controls.js";
import { Feature } from "./feature.js";
import { isLimit, only } from "./question.js";
import { RelationTicks } from "./relations.js";
import { TargetPart } from "./target.js";

const FEW_FEATURES = 10;
const FILLING = [
  ["", "yes, but not in advice"],
  ["yes", "yes"],
  ["no", "no"],
];
const RECORDS = [
  ["", "only if needed"],
  ["yes", "never"],
  ["no", "freely"],
];

function overallControls({ features, hasData, limits, rules }, relations) {
  const controls = [
    ...limits.overall.map(({ field, words, hint }) =>
      labelled(words, textBox(field, { placeholder: hint })),
    ),
    features.some((feature) => feature.mayBeMissing) &&
      labelled("Fill in missing values", choice("fill_missing", FILLING)),
    hasData && labelled("Answer with a real record", choice("exclude_records", RECORDS)),
    relations.element,
    rules.length > 0 && make("p", "hint wide", `These rules always hold: ${rules.join(", ")}.`),
  ];
  return make("div", "group pairs", ...controls, complaint("overall"));
}

/** Such as "debt, Cost factor". */
function placeOf(control) {
  const heading = control.closest(".group").querySelector(":scope > .name, :scope > legend");
  const label = control.closest(".labelled")?.firstElementChild;
  const parts = [heading, label].filter(Boolean).map((part) => part.textContent);
  return parts.join(", ");
}

export class Form {
  #element = byId("question");

  constructor(layout, question) {
    this.question = question;
    this.nRules = layout.rules.length;
    this.features = layout.features.map(
      (feature, place) => new Feature(feature, place, question, layout.limits.ofFeature),
    );
    this.targetParts = layout.targets.map((part, place) => new TargetPart(part, place));
    byId("targets").append(...this.targetParts.map((part) => part.element));
    this.relations = new RelationTicks(layout.limits.relations, question);
    byId("overall").append(overallControls(layout, this.relations));
    byId("features").append(...this.features.map((feature) => feature.element));
    byId("without-effects").hidden = !layout.features.some((feature) => feature.isEffect);
    byId("find-feature").hidden = this.features.length <= FEW_FEATURES;
    byId("find-feature").oninput = () => this.#listSought();

    const locks = this.features
      .filter((feature) => feature.limits)
      .map(({ place }) => [`locked.${place}`, "on"]);
    byId("lock-all").onclick = () => question.edit(Object.fromEntries(locks));
    byId("clear-limits").onclick = () => question.liftAll();
    byId("first-limits").onclick = () => question.setLimits(only(layout.fields, isLimit));
    this.#element.addEventListener("built", () => this.show());
    this.#element.onchange = () => question.endTyping(); // a box was left, or a slider let go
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
    this.relations.show();
    byId("overall-words").textContent = this.#limitsInWords() || "none";
  }

  /** Those of single features count too, since they stay when another row is opened. */
  #limitsInWords() {
    const { question } = this;
    const locked = this.features.filter(({ place }) => question.text(`locked.${place}`));
    const limited = this.features.filter((feature) => feature.summary?.textContent);
    const most = question.text("max_changed");
    const words = [
      limited.length === 1 && `on ${limited[0].feature.name}`,
      limited.length > 1 && `on ${limited.length} features`,
      locked.length && `${counted(locked.length, "feature")} locked`,
      most && `at most ${most} changed`,
      question.text("fill_missing") === "no" && "no filling in",
      { yes: "no real records", no: "real records allowed" }[question.text("exclude_records")],
      this.relations.words(),
      this.nRules && counted(this.nRules, "rule"),
    ];
    return words.filter(Boolean).join(", ");
  }

  /** `marked` says what is wrong, by field. Puts that below the controls, and gives it in words. */
  complain(marked) {
    for (const line of this.#element.querySelectorAll(".complaint:not([hidden])"))
      Object.assign(line, { hidden: true, textContent: "" });
    for (const control of this.#element.querySelectorAll("[aria-invalid]")) {
      control.removeAttribute("aria-invalid");
      control.removeAttribute("aria-describedby");
    }
    return Object.entries(marked).map(([name, message]) => {
      const control = this.#reveal(name);
      const line = control.closest(".group").querySelector(".complaint");
      Object.assign(line, { hidden: false, textContent: `${line.textContent} ${message}`.trim() });
      control.setAttribute("aria-invalid", "true");
      control.setAttribute("aria-describedby", line.id);
      return `${placeOf(control)}: ${message}`;
    });
  }

  goToComplaint() {
    byId("find-feature").value = "";
    this.#listSought();
    const control = this.#element.querySelector("[aria-invalid]");
    // It may have been folded away since it was marked.
    if (control.name) this.#reveal(control.name);
    control.focus({ preventScroll: true });
    byId(control.getAttribute("aria-describedby")).scrollIntoView({ block: "center" });
    control.scrollIntoView({ block: "nearest" });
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
    byId("no-feature").hidden = this.features.some(({ element }) => !element.hidden);
  }
}
