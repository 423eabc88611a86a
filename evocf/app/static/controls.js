// The form's controls. Each has the name of the field that it shows.

import { make } from "../../views/web/static/shared/dom.js";

// Not of the type "number", which would throw away what it cannot read.
export const textBox = (name, properties) =>
  make("input", { type: "text", name, spellcheck: false, ...properties });

/** `choices` are pairs of a field's text and its words. */
export function choice(name, choices, properties) {
  return make(
    "select",
    { name, ...properties },
    ...choices.map(([value, words]) => make("option", { value }, words)),
  );
}

export const labelled = (words, control) =>
  make("label", "labelled", make("span", "", words), control);

export function tickBox(name, words, properties) {
  return make(
    "label",
    "ticked",
    make("input", { type: "checkbox", name, ...properties }),
    make("span", "", words),
  );
}

/** Where the server's complaints about the controls in the same `.group` go. */
export const complaint = (name) =>
  make("p", { className: "complaint", id: `complaint-${name}`, hidden: true });

export const textOf = (control) =>
  control.type === "checkbox" ? (control.checked ? "on" : "") : control.value;

export function write(control, text) {
  if (textOf(control) === text) return; // which keeps the caret
  if (control.type === "checkbox") {
    control.checked = text !== "";
    return;
  }
  // A row may hold a level that the data lacks.
  const isUnlisted =
    control.options && ![...control.options].some((option) => option.value === text);
  if (isUnlisted) control.append(make("option", { value: text }, text || "missing"));
  control.value = text;
}

// The server's own pattern, so that the page never reads as a number what the server refuses.
const NUMBER = new RegExp(`^(?:${document.body.dataset.number})$`, "i");

export function numberIn(text) {
  if (!NUMBER.test(text.trim())) return Number.NaN;
  const ungrouped = text.replaceAll("−", "-").replace(/[^-+.\da-z]/gi, "");
  return Number(ungrouped);
}
