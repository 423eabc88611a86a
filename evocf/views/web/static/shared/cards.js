// A row's changes in words: as a card, or within a line of a table.

import { button, make } from "./dom.js";

const MOST_MOVES = 6; // on a card at first, so that its buttons stay near its top

export const movesOf = (row) => [...row.changes, ...row.effects];

export function nameOf(row) {
  if (row.isEarlier) return "Earlier answer"; // its number now belongs to another row
  return row.valid ? `No. ${row.index}` : `Miss ${row.index}`;
}

export const flag = (kind, text) => make("span", `flag ${kind}`, text);

export const flagsOfRow = (row) => [
  row.isRecord && flag("record", "a real record"),
  row.isUnusual && flag("unusual", "unlike the data"),
  row.breaks && flag("breaks", "breaks a relation"),
  row.unchecked && flag("unchecked", "unchecked"),
];

export const flagsOfChange = (change) => [
  change.needed === false && flag("needless", "not needed"),
  change.follows && flag("follows", "follows"),
  change.matches && flag("follows", "to match"),
];

export function fromTo(change) {
  const values = [" ", make("span", "old", `${change.old} → `), make("span", "new", change.new)];
  const name = make("span", "feature", change.name);
  return make(
    "span",
    change.needed ? "change needed" : "change",
    name,
    ...values,
    ...flagsOfChange(change),
  );
}

export const direction = (change) =>
  make("span", "change", make("span", "feature", change.name), ` ${change.direction}`);

/** Ties `element` to `row`, and gives it the row's colour if that is a pick. */
export function tinted(element, row, { picks, colours }) {
  element.dataset.index = row.index;
  if (picks.includes(row)) {
    element.classList.add("pick");
    element.style.setProperty("--colour", colours.picks[picks.indexOf(row)]);
  }
  return element;
}

export function titleOf(row, { picks }) {
  if (!picks.includes(row)) return [nameOf(row)];
  return [`Pick ${picks.indexOf(row) + 1} `, make("small", "", nameOf(row))];
}

/** Of a long list, the rest shows at the press of a button, and on paper. */
function moveLines(row) {
  const lines = movesOf(row).map(fromTo);
  const rest = lines.slice(MOST_MOVES);
  if (rest.length < 2) return lines; // the button would take the last one's room
  const more = button("", () => fold(more.ariaExpanded === "true"), { className: "more" });
  const fold = (isFolded) => {
    for (const line of rest) line.classList.toggle("folded", isFolded);
    more.textContent = isFolded ? `Show all ${lines.length} changes` : "Show fewer";
    more.ariaExpanded = !isFolded;
  };
  fold(true);
  return [...lines, more];
}

export function card(row, state, buttons) {
  const { labels, measures } = state.data;
  const measure = (key) =>
    make("div", "", make("dt", "", labels[key]), make("dd", "", row.texts[key]));
  const role = state.roles[state.picks.indexOf(row)];
  const parts = [
    make("h3", "", ...titleOf(row, state), ...flagsOfRow(row)),
    role && make("p", "role", role),
    ...moveLines(row),
    make(
      "p",
      "sentence",
      row.valid ? row.sentence : "This near miss keeps the limits, but does not reach the target.",
    ),
    make("dl", "", ...measures.map(measure)),
    make("div", "actions", ...buttons),
  ];
  return tinted(make("article", "card", ...parts), row, state);
}
