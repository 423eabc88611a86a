// One answer: keeps its picks, plot, comparison and tables in step.

import { card, nameOf } from "./cards.js";
import { Chart } from "./chart.js";
import { carriedOver, drawComparison } from "./comparison.js";
import { button, byId, steadily } from "./dom.js";
import { picksOf, strategiesOf } from "./picks.js";
import { rolesOf } from "./roles.js";
import { Table } from "./table.js";

/** The data holds each change once, and a row names its own by number. */
function unpacked(data) {
  const all = data.changes.map(([feature, old, to, way, needed, follows, matches]) => {
    const name = data.features[feature];
    return {
      feature,
      name,
      old,
      new: to,
      direction: data.arrows[way] ?? `→ ${to}`,
      isOrdered: way in data.arrows,
      needed,
      follows,
      matches,
    };
  });
  const unpack = (row) => {
    const own = row.changes.map((n) => all[n]);
    return {
      ...row,
      changes: own.filter((c) => !c.follows),
      effects: own.filter((c) => c.follows),
    };
  };
  return {
    ...data,
    counterfactuals: data.counterfactuals.map(unpack),
    misses: data.misses.map(unpack),
  };
}

export class AnswerView {
  #invitation = byId("detail").firstElementChild;
  #chart = new Chart((row) => {
    this.choose(row, "chart");
    byId("detail").scrollIntoView({ block: "nearest" });
  });
  #strategies = new Table("strategies", 10, this);
  #rows = new Table("rows", 10, this);
  #misses = new Table("misses", 3, this);

  /** `ownButtons(row)` gives what the page adds to each card. */
  constructor(ownButtons = () => []) {
    this.ownButtons = ownButtons;
    this.colours = JSON.parse(document.body.dataset.colours);
  }

  /** `earlier` are rows of another answer for this row and target, which stay side by side. */
  show(data, earlier = []) {
    this.state = { data: unpacked(data), colours: this.colours, chosen: null, compared: [] };
    this.state.compared = carriedOver(earlier, this.state.data);
    const found = data.counterfactuals.length > 0;
    byId("views").hidden = !found && !data.misses.length;
    byId("picks").closest("section").hidden = !found;
    byId("chart-title").textContent = found ? "The trade-offs" : "How close the search came";
    this.reset();
  }

  reset() {
    this.#chart.forgetZoom();
    this.limit(() => true);
  }

  /** Shows only the rows that `fits` lets through. */
  limit(fits) {
    const { state } = this;
    state.shown = state.data.counterfactuals.filter(fits);
    state.misses = state.data.misses.filter(fits);
    state.picks = picksOf(state.shown, state.data).slice(0, this.colours.picks.length);
    state.roles = rolesOf(state.picks, state.shown, state.data);
    if (state.chosen && !fits(state.chosen)) state.chosen = null;
    this.#draw();
  }

  choose(row, place) {
    Object.assign(this.state, { chosen: row, chosenIn: place });
    this.#draw();
  }

  /** `place` tells the card's buttons from those of the same row elsewhere. */
  card(row, place) {
    const id = `compare-${place}-${row.valid}-${row.index}`;
    const { compared } = this.state;
    const ariaPressed = compared.includes(row);
    const compare = button("Compare", () => steadily(id, () => this.#compare(row)), {
      id,
      ariaPressed,
    });
    const go =
      ariaPressed &&
      compared.length > 1 &&
      button("See side by side", () => this.#goToComparison());
    return card(row, this.state, [compare, ...this.ownButtons(row), go]);
  }

  #compare(row) {
    const { compared } = this.state;
    const others = compared.filter((each) => each !== row);
    this.state.compared = compared.includes(row) ? others : [...others, row];
    this.#draw();
  }

  #goToComparison() {
    byId(this.state.compared.length ? "comparison-title" : "detail").focus();
  }

  #draw() {
    const { state } = this;
    if (byId("views").hidden) return;
    const strategies = strategiesOf(state.shown);
    byId("picks").replaceChildren(...state.picks.map((row) => this.card(row, "picks")));
    byId("detail").replaceChildren(
      state.chosen ? this.card(state.chosen, "detail") : this.#invitation,
    );
    this.#strategies.draw(
      strategies.map((each) => each.leader),
      strategies.map((each) => each.variants),
    );
    this.#rows.draw(state.shown);
    this.#misses.draw(state.misses);
    drawComparison(state, (row) => {
      const remove = () => {
        this.#compare(row);
        this.#goToComparison();
      };
      return [
        button("Remove", remove, { ariaLabel: `Remove ${nameOf(row)}` }),
        ...(row.isEarlier ? [] : this.ownButtons(row)),
      ];
    });
    this.#chart.draw(state);
  }
}
