// The features that the reader rules out. However many there are, they take one stop of the Tab key.

import { byId, counted, make } from "../shared/dom.js";
import { changes } from "../shared/picks.js";

const FEW_TICKS = 12;
const TICK_MOVES = {
  ArrowRight: 1,
  ArrowDown: 1,
  ArrowLeft: -1,
  ArrowUp: -1,
  Home: -Infinity,
  End: Infinity,
};

function tickOf(feature, name, uses) {
  const title = `Changed by ${counted(uses, "counterfactual")}`;
  const box = make("input", { type: "checkbox", value: feature, ariaLabel: name });
  return make(
    "label",
    { className: "tick", title },
    box,
    ` ${name}`,
    uses > 0 && make("small", "", uses),
  );
}

export class Ticks {
  /** The features that the most counterfactuals change come first. */
  constructor({ features, counterfactuals, misses }) {
    const usesIn = (rows, feature) => rows.filter((row) => changes(row, feature)).length;
    const ticks = features
      .map((name, feature) => ({ name, feature, uses: usesIn(counterfactuals, feature) }))
      .filter(({ feature, uses }) => uses || usesIn(misses, feature))
      .sort((a, b) => b.uses - a.uses)
      .map(({ feature, name, uses }) => tickOf(feature, name, uses));
    this.boxes = ticks.map((tick) => tick.control);
    byId("ticks").prepend(...ticks);
    byId("ticks").classList.toggle("many", ticks.length > FEW_TICKS);
    for (const id of ["find-tick", "listed", "ticked"]) byId(id).hidden = ticks.length <= FEW_TICKS;
    byId("ticks").onkeydown = (event) => this.#move(event);
    byId("ticks").addEventListener("focusin", ({ target }) => this.#stopAt(target));
  }

  /** Lists those that the search finds, and gives the test of a row. */
  read() {
    const sought = byId("find-tick").value.trim().toLowerCase();
    for (const box of this.boxes)
      box.parentElement.hidden = !box.ariaLabel.toLowerCase().includes(sought);
    this.listed = this.boxes.filter((box) => !box.parentElement.hidden);
    this.#stopAt(
      this.listed.includes(document.activeElement) ? document.activeElement : this.listed[0],
    );
    const ticked = this.boxes.filter((box) => box.checked);
    this.#describe(ticked);
    const held = ticked.map((box) => Number(box.value));
    return (row) => !held.some((feature) => changes(row, feature));
  }

  /** A long list scrolls, and a search hides part of it. So say what may be out of view. */
  #describe(ticked) {
    const names = ticked.map((box) => box.ariaLabel).join(", ");
    byId("ticked").textContent = names ? `${ticked.length} ticked: ${names}` : "None is ticked.";
    byId("no-tick").hidden = this.listed.length > 0;
    const list = byId("ticks");
    const count = `${this.listed.length} of ${counted(this.boxes.length, "feature")}`;
    byId("listed").textContent =
      count + (list.scrollHeight > list.clientHeight ? "; scroll for more" : "");
  }

  #stopAt(current) {
    if (!this.boxes.includes(current)) return;
    for (const box of this.boxes) box.tabIndex = box === current ? 0 : -1;
  }

  #move(event) {
    if (!(event.key in TICK_MOVES)) return;
    event.preventDefault();
    const place = this.listed.indexOf(event.target) + TICK_MOVES[event.key];
    this.listed[Math.max(0, Math.min(place, this.listed.length - 1))]?.focus();
  }
}
