// A table of rows. A line opens in place, so that the reader stays where they are.

import { direction, flag, flagsOfRow, fromTo, movesOf, nameOf, tinted } from "./cards.js";
import { button, byId, make, steadily } from "./dom.js";
import { furthestOf, sharedChanges } from "./picks.js";

const CHANGES_PER_LINE = 8;

/** How many `variants` a strategy has and, where that is the question, how far it reaches. */
function figuresOf(variants, data) {
  if (!data.showsReach) return [variants.length];
  const furthest = furthestOf(variants, data);
  return [variants.length, `${furthest.texts.output0} (No.\u00a0${furthest.index})`];
}

export class Table {
  #isExpanded = false;

  /** `view` gives the `state`, `choose(row, place)` and `card(row, place)`. */
  constructor(id, firstLines, view) {
    Object.assign(this, { id, firstLines, view, element: byId(id) });
  }

  /** With `variants`, each row stands for a strategy with those rows. */
  draw(rows, variants) {
    const { labels, measures, showsReach } = this.view.state.data;
    const ofStrategy = ["Variants", ...(showsReach ? ["Reaches"] : [])];
    const headings = [...(variants ? ofStrategy : []), ...measures.map((key) => labels[key])];
    const heading = (className) => (text) => make("th", { scope: "col", className }, text);
    const named = ["No.", variants ? "What changes" : "Changes"].map(heading(""));
    this.element.tHead.replaceChildren(
      make("tr", "", ...named, ...headings.map(heading("number"))),
    );

    const listed = this.#isExpanded ? rows : rows.slice(0, this.firstLines);
    const lines = listed.flatMap((row, place) => this.#lines(row, headings, variants?.[place]));
    this.element.tBodies[0].replaceChildren(...lines);
    this.element.closest("section").hidden = !rows.length;

    const toggle = button(this.#isExpanded ? "Show fewer" : "Show all", () =>
      this.#toggle(rows, variants),
    );
    this.element.caption.hidden = rows.length <= this.firstLines;
    this.element.caption.replaceChildren(`${listed.length} of ${rows.length} shown. `, toggle);
  }

  #toggle(rows, variants) {
    this.#isExpanded = !this.#isExpanded;
    this.draw(rows, variants);
    // Either way the focus stays in view: on the first new line, or on this button.
    const numbers = this.element.querySelectorAll("tr[data-index] button");
    (numbers[this.firstLines] ?? this.element.caption.lastChild).focus();
  }

  #lines(row, headings, variants) {
    const { state } = this.view;
    const isOpen = row === state.chosen && state.chosenIn === this.id;
    const id = `${this.id}-${row.index}`;
    const number = button(row.index, null, {
      id,
      ariaLabel: `Changes of ${nameOf(row)}`,
      ariaExpanded: isOpen,
    });

    const moves = variants ? sharedChanges(variants).map(direction) : movesOf(row).map(fromTo);
    const more = moves.splice(CHANGES_PER_LINE).length;
    const flags = [variants && row.isMinimal && flag("minimal", "minimal"), ...flagsOfRow(row)];
    const what = make("td", "what", ...moves, more > 0 && `and ${more} more`, ...flags);

    const texts = [
      ...(variants ? figuresOf(variants, state.data) : []),
      ...state.data.measures.map((key) => row.texts[key]),
    ];
    const figures = texts.map((text, place) => {
      const cell = make("td", "number", text);
      cell.dataset.label = headings[place]; // stands in for the heading on a narrow page
      return cell;
    });

    const line = make(
      "tr",
      { ariaCurrent: row === state.chosen },
      make("td", "", number),
      what,
      ...figures,
    );
    line.onclick = ({ target }) => {
      if (target !== number && !getSelection().isCollapsed) return; // the reader is copying text
      steadily(id, () => this.view.choose(isOpen ? null : row, this.id));
    };
    if (!isOpen) return [tinted(line, row, state)];
    const opened = make("td", { colSpan: line.cells.length }, this.view.card(row, this.id));
    return [tinted(line, row, state), make("tr", "opened", opened)];
  }
}
