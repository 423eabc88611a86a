// The plot of the front: its axes, its legend and its caption, and what a pointer does in it.

import { offsetsOf } from "./badges.js";
import { byId, make } from "./dom.js";
import { frontierOf, frontiersOfFewChanges, summaryOf } from "./frontier.js";
import { endsOf, inert, marksOf, nameOfFew, placesRow } from "./marks.js";

const PRINT_SIZE = { width: 640, height: 380 };
const MARGIN = { r: 10, t: 6, b: 45 };
const PADDING = 0.06; // about what plotly adds at each end of an axis
// The shares of the way across at which a staircase's name is tried, in turn.
const NAMED_AT = [0.5, 0.6, 0.7, 0.8, 0.92, 0.4, 0.3, 0.2, 0.1];
const [BADGE_SIZE, NAME_SIZE] = [
  [25, 12],
  [36, 9],
];
const CONFIG = {
  displayModeBar: false,
  responsive: true,
  showTips: false,
  showAxisDragHandles: false,
};
// On these axes the explained row is at 0, which needs no line.
const COUNTED_FROM_THE_ROW = ["distance", "n_changed"];
// The legend is part of the page, where it wraps at any width: plotly's own loses lines.
const KEYS = [
  ["Frontier", "frontier"],
  ["Knee", "knee"],
  ["Unlike the data", "unusual"],
  ["Minimal", "minimal", "Another minimal strategy"],
  ["Other counterfactuals", "other"],
  ["Near miss", "miss"],
  ["The row as it is", "now"],
];

/** A shape's place behind the marks: between two values of one axis, and all along the other. */
const stripe = (side, low, high) => ({
  layer: "below",
  ...(side === 0
    ? { x0: low, x1: high, yref: "paper", y0: 0, y1: 1 }
    : { y0: low, y1: high, xref: "paper", x0: 0, x1: 1 }),
});

export class Chart {
  #revision = 1; // plotly keeps the reader's zoom while this stays the same
  #isListening = false;
  #chosenAxes = null; // the reader's, which outlast an answer as long as they fit the next
  #menus = [byId("axis-x"), byId("axis-y")];
  element = byId("chart");
  zoomOut = byId("zoom-out");

  constructor(onChoose) {
    this.onChoose = onChoose;
    for (const menu of this.#menus) menu.onchange = () => this.#chooseAxes();
    byId("with-misses").onchange = () => this.draw(this.state);
  }

  forgetZoom() {
    this.#revision += 1;
    this.zoomOut.hidden = true;
  }

  draw(state) {
    const { data, shown } = state;
    const keepsAxes = this.#chosenAxes?.every((key) => key in data.axes);
    const axisKeys = keepsAxes ? this.#chosenAxes : data.defaultAxes;
    const frontier = frontierOf(shown, axisKeys, data);
    const fewer = frontiersOfFewChanges(shown, frontier, axisKeys, data);
    const showsMisses =
      byId("with-misses").checked || !data.counterfactuals.length || state.chosen?.valid === false;
    this.state = { ...state, axisKeys, frontier, fewer, showsMisses };
    this.axes = axisKeys.map((key) => data.axes[key]);
    this.marks = marksOf(this.state);
    this.#describe();
    const traces = this.marks.map((mark) => ({ type: "scatter", ...mark.trace }));
    Plotly.react(this.element, traces, this.#layout(), CONFIG);
    if (!this.#isListening) this.#listen();
  }

  /** Choosing what the other axis shows swaps the two. */
  #chooseAxes() {
    const [x, y] = this.#menus.map((menu) => menu.value);
    this.#chosenAxes = x === y ? this.state.axisKeys.toReversed() : [x, y];
    this.forgetZoom();
    this.draw(this.state);
  }

  #describe() {
    const { data, frontier, axisKeys } = this.state;
    const [across, up] = this.axes;
    this.element.ariaLabel = `${up.label} against ${across.label}. The tables below hold the numbers.`;
    for (const [side, menu] of this.#menus.entries()) {
      const options = Object.entries(data.axes).map(([key, axis]) => new Option(axis.label, key));
      menu.replaceChildren(...options);
      menu.value = axisKeys[side];
    }
    byId("trade-off").textContent = summaryOf(frontier, axisKeys, data);
    byId("legend").replaceChildren(...this.#keys());
    byId("unit").textContent = axisKeys.includes("distance") ? data.unit : "";
    byId("with-misses").parentElement.hidden = !data.counterfactuals.length || !data.misses.length;
  }

  #keys() {
    const { data, fewer } = this.state;
    const key = (kind, text) => make("li", "", make("i", `key-${kind}`), text);
    const isDrawn = (name) => this.marks.some(({ trace }) => trace.name === name && trace.visible);
    const keys = KEYS.filter(([name]) => isDrawn(name)).map(([name, kind, text]) =>
      key(kind, text ?? name),
    );
    if (fewer.length) keys.splice(1, 0, key("fewer", "The same, with few changes"));
    if (!isDrawn("The row as it is") && this.#rowLines().length)
      keys.push(key("now-line", "The row as it is"));
    if (this.#edges().length) keys.push(key("edge", "The target's edge"));
    if (this.#band().length) keys.push(key("band", data.usual.label));
    return keys;
  }

  #listen() {
    const { element } = this;
    this.#isListening = true;
    const choose = (row) => row && this.onChoose(row);
    element.on("plotly_click", ({ points: [point] }) =>
      choose(this.marks[point.curveNumber].rows[point.pointIndex]),
    );
    element.on("plotly_clickannotation", ({ index }) => choose(this.#named()[index]));
    element.on("plotly_relayout", () => this.#checkZoom());
    this.zoomOut.onclick = () => this.#showAll();
    // plotly does not follow the page into print by itself.
    addEventListener("beforeprint", () => Plotly.relayout(element, PRINT_SIZE));
    addEventListener("afterprint", () =>
      Plotly.relayout(element, { width: null, height: null, autosize: true }),
    );
  }

  #showAll() {
    Plotly.relayout(this.element, { "xaxis.autorange": true, "yaxis.autorange": true });
  }

  /** A box without a point in it is a slip of the hand, and would blank the plot. */
  #checkZoom() {
    const { xaxis, yaxis } = this.element.layout;
    const isInside = ({ range: [low, high] }, value) => low <= value && value <= high;
    const isSeen = ({ x, y }) => isInside(xaxis, x) && isInside(yaxis, y);
    const places = this.#drawnRows().map((row) => this.#placeOf(row));
    this.zoomOut.hidden = Boolean(xaxis.autorange && yaxis.autorange);
    if (!this.zoomOut.hidden && !places.some(isSeen)) this.#showAll();
  }

  #drawnRows() {
    return this.marks.find(({ trace }) => trace.name === "Near miss").rows.concat(this.state.shown);
  }

  /** Ranges and annotations count in powers of ten on a log scale. */
  #scaled(value, side) {
    return this.axes[side].isLog ? Math.log10(value) : value;
  }

  #placeOf(row) {
    const [x, y] = this.state.axisKeys.map((key, side) => this.#scaled(row.values[key], side));
    return { x, y };
  }

  #layout() {
    const { colours, axisKeys } = this.state;
    return {
      xaxis: this.#axis(axisKeys[0]),
      yaxis: this.#axis(axisKeys[1]),
      annotations: this.#labels(),
      shapes: [...this.#band(), ...this.#edges(), ...this.#rowLines()],
      font: { family: "system-ui, sans-serif", color: colours.muted },
      hoverlabel: {
        bgcolor: "white",
        bordercolor: colours.grey,
        font: { color: colours.ink },
        align: "left",
      },
      showlegend: false,
      // Fixed, since plotly would draw everything again for each margin that it widens.
      margin: { autoexpand: false, l: this.#leftMargin(), ...MARGIN },
      hovermode: "closest",
      // A finger must be able to scroll past the plot.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      uirevision: this.#revision,
    };
  }

  /** The rows of the annotations, in their order. A staircase's name has none. */
  #named() {
    const { fewer, frontier, picks } = this.state;
    const knee = frontier.knee && !picks.includes(frontier.knee) ? [frontier.knee] : [];
    return [...fewer.map(() => null), ...knee, ...picks];
  }

  #labels() {
    const rows = this.#named().filter(Boolean);
    const { room, pixels } = this.#geometry();
    const names = this.#namesOfStaircases(pixels);
    const offsets = offsetsOf(
      rows.map((row) => ({ at: pixels(this.#placeOf(row)), size: BADGE_SIZE })),
      names.map((name) => ({ at: pixels(name), size: NAME_SIZE })),
      this.#drawnRows().map((row) => pixels(this.#placeOf(row))),
      room,
    );
    return [...names, ...rows.map((row, place) => this.#badge(row, offsets[place]))];
  }

  /** Where plotly will put a place, near enough. Asking it would take a second drawing. */
  #geometry() {
    const { axisKeys } = this.state;
    const { clientWidth, clientHeight } = this.element;
    const room = [clientWidth - this.#leftMargin() - MARGIN.r, clientHeight - MARGIN.t - MARGIN.b];
    const [across, up] = ["x", "y"].map((name, side) => {
      const drawn = this.marks.flatMap(({ trace }) => (trace.visible === false ? [] : trace[name]));
      const band = axisKeys[side] === "implausibility" ? this.#aroundTheBand() : [];
      const row = placesRow(this.axes[side]) ? [this.axes[side].row] : [];
      const all = [...drawn, ...band, ...row, ...this.axes[side].edges].map((value) =>
        this.#scaled(value, side),
      );
      const [low, high] = [Math.min(...all), Math.max(...all)];
      return (at) => (low < high ? PADDING + ((1 - 2 * PADDING) * (at - low)) / (high - low) : 0.5);
    });
    return { room, pixels: ({ x, y }) => [room[0] * across(x), room[1] * (1 - up(y))] };
  }

  #leftMargin() {
    const { data, axisKeys } = this.state;
    const key = axisKeys[1] === "prediction" ? data.measures[0] : axisKeys[1];
    const lengths = [...data.counterfactuals, ...data.misses].map((row) => row.texts[key]?.length);
    return 42 + 7 * Math.max(1, ...lengths.filter(Boolean));
  }

  #axis(key) {
    const { colours, data } = this.state;
    const { label, isLog } = data.axes[key];
    const logScale = { type: "log", dtick: "D2", minorloglabels: "complete" };
    const scale = {
      gap: { rangemode: "tozero" },
      implausibility: { autorangeoptions: { include: this.#aroundTheBand() } },
      n_changed: { tickformat: "d", dtick: this.#countStep() },
    };
    return {
      title: { text: inert(isLog ? `${label} (log scale)` : label) },
      gridcolor: colours.faint,
      zeroline: false,
      exponentformat: "none",
      ...(isLog ? logScale : { type: "linear", ...scale[key] }),
    };
  }

  /** Whole ticks, and at most about ten. */
  #countStep() {
    const { counterfactuals, misses } = this.state.data;
    const counts = [...counterfactuals, ...misses].map((row) => row.values.n_changed);
    return Math.ceil(Math.max(...counts) / 10);
  }

  /** A line at each value of the explained row that others can be compared with. */
  #rowLines() {
    const { colours, axisKeys } = this.state;
    const line = { color: colours.muted, width: 1, dash: "dash" };
    return this.axes.flatMap((axis, side) =>
      placesRow(axis) && !COUNTED_FROM_THE_ROW.includes(axisKeys[side])
        ? [{ ...stripe(side, axis.row, axis.row), type: "line", line }]
        : [],
    );
  }

  /** Where the target begins and ends on an output's axis. */
  #edges() {
    const line = { color: this.state.colours.green, width: 1.5 };
    return this.axes.flatMap(({ edges }, side) =>
      edges.map((edge) => ({ ...stripe(side, edge, edge), type: "line", line })),
    );
  }

  /** Without room above it, the band would look like the plot's background. */
  #aroundTheBand() {
    const { usual } = this.state.data;
    return usual ? [usual.ends[0], (1 + PADDING) * usual.ends[1]] : [];
  }

  /** The implausibilities that are usual among the records. */
  #band() {
    const { colours, data, axisKeys } = this.state;
    if (!data.usual || !axisKeys.includes("implausibility")) return [];
    const place = stripe(axisKeys.indexOf("implausibility"), ...data.usual.ends);
    return [{ ...place, type: "rect", fillcolor: colours.band, line: { width: 0 } }];
  }

  /** Each lies on its line where it covers neither the frontier nor a name, or is left out. */
  #namesOfStaircases(pixels) {
    const { colours, fewer, frontier } = this.state;
    const corners = frontier.steps.map((row) => this.#placeOf(row));
    const isBeforeItsEnd = ({ x }) => this.axes[0].sign * (corners.at(-1).x - x) >= 0;
    const between = this.#along(frontier.steps).filter(isBeforeItsEnd);
    const taken = [...corners, ...between].map((spot) => ({ at: pixels(spot), reach: 1 }));
    const isFree = (spot) =>
      !taken.some(({ at, reach }) =>
        pixels(spot).every((each, side) => Math.abs(each - at[side]) < reach * NAME_SIZE[side]),
      );
    const look = {
      font: { color: colours.blue, size: 11 },
      bgcolor: "#ffffffe0",
      showarrow: false,
    };
    return fewer.map(({ most, steps }) => {
      const spot = this.#along(steps).find(isFree);
      if (spot) taken.push({ at: pixels(spot), reach: 2 });
      return { ...(spot ?? corners[0]), ...look, text: nameOfFew(most), visible: Boolean(spot) };
    });
  }

  /** The points of a staircase at which a name is tried. */
  #along(steps) {
    const { data, axisKeys } = this.state;
    const [start, end] = endsOf(axisKeys[0], data).map((value) => this.#scaled(value, 0));
    const places = steps.map((row) => this.#placeOf(row));
    return NAMED_AT.flatMap((share) => {
      const x = start + share * (end - start);
      const passed = places.findLast((step) => this.axes[0].sign * (x - step.x) >= 0);
      return passed ? [{ x, y: passed.y }] : [];
    });
  }

  /** That of a pick, or else the knee's name. */
  #badge(row, [ax, ay]) {
    const { colours, picks } = this.state;
    const place = picks.indexOf(row);
    const colour = colours.picks[place] ?? colours.ink;
    const look =
      place < 0
        ? { text: "<b>Knee</b>", font: { color: colour } }
        : { text: `<b>Pick ${place + 1}</b>`, font: { color: "white", size: 11 }, bgcolor: colour };
    return {
      ...this.#placeOf(row),
      ...look,
      arrowcolor: colour,
      arrowhead: 0,
      arrowwidth: 1.2,
      standoff: 9,
      borderpad: 2,
      captureevents: true,
      ax,
      ay,
    };
  }
}
