// The plot of the front: its axes, its legend and its caption, and what a pointer does in it.

import { byId, make } from "./dom.js";
import { frontierOf, summaryOf } from "./frontier.js";
import { inert, marksOf, placesRow, shadedCounts } from "./marks.js";

const PRINT_SIZE = { width: 640, height: 380 };
const BADGE_OFFSETS = [
  [-22, -26],
  [4, -32],
  [36, -12],
  [22, -30],
  [2, -34],
  [0, 34],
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
  ["Other counterfactuals", "other"],
  ["Near miss", "miss"],
  ["The row as it is", "now"],
];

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
  }

  forgetZoom() {
    this.#revision += 1;
    this.zoomOut.hidden = true;
  }

  draw(state) {
    const { data, shown } = state;
    const keepsAxes = this.#chosenAxes?.every((key) => key in data.axes);
    const axisKeys = keepsAxes ? this.#chosenAxes : data.defaultAxes;
    this.state = { ...state, axisKeys, frontier: frontierOf(shown, axisKeys, data) };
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
  }

  #keys() {
    const { colours, data } = this.state;
    const isDrawn = (name) => this.marks.some(({ trace }) => trace.name === name && trace.visible);
    const keys = KEYS.filter(([name]) => isDrawn(name)).map(([name, kind]) =>
      make("li", "", make("i", `key-${kind}`), name),
    );
    if (!isDrawn("The row as it is") && this.#rowLines().length)
      keys.push(make("li", "", make("i", "key-now-line"), "The row as it is"));
    const counts = shadedCounts(this.state);
    if (!counts) return keys;
    const ramp = make("i", "key-ramp");
    ramp.style.background = `linear-gradient(to right, ${colours.ramp})`;
    return [...keys, make("li", "", `${data.labels.n_changed}: ${counts[0]}`, ramp, counts[1])];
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
    const places = [...this.state.shown, ...this.state.misses].map((row) => this.#placeOf(row));
    this.zoomOut.hidden = Boolean(xaxis.autorange && yaxis.autorange);
    if (!this.zoomOut.hidden && !places.some(isSeen)) this.#showAll();
  }

  /** Ranges and annotations count in powers of ten on a log scale. */
  #placeOf(row) {
    const [x, y] = this.state.axisKeys.map((key, side) =>
      this.axes[side].isLog ? Math.log10(row.values[key]) : row.values[key],
    );
    return { x, y };
  }

  #layout() {
    const { colours, picks, frontier, axisKeys } = this.state;
    const badges = picks.map((row, place) => this.#badge(row, place));
    return {
      xaxis: this.#axis(axisKeys[0]),
      yaxis: this.#axis(axisKeys[1]),
      annotations: frontier.knee ? [this.#kneeName(), ...badges] : badges,
      shapes: this.#rowLines(),
      font: { family: "system-ui, sans-serif", color: colours.muted },
      hoverlabel: {
        bgcolor: "white",
        bordercolor: colours.grey,
        font: { color: colours.ink },
        align: "left",
      },
      showlegend: false,
      // Fixed, since plotly would draw everything again for each margin that it widens.
      margin: { autoexpand: false, l: this.#leftMargin(), r: 10, t: 6, b: 45 },
      hovermode: "closest",
      // A finger must be able to scroll past the plot.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      uirevision: this.#revision,
    };
  }

  /** The rows of the annotations, in their order. */
  #named() {
    return [this.state.frontier.knee, ...this.state.picks].filter(Boolean);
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
    const [across, up] = this.axes;
    const lines = [
      { x0: across.row, x1: across.row, yref: "paper", y0: 0, y1: 1 },
      { y0: up.row, y1: up.row, xref: "paper", x0: 0, x1: 1 },
    ];
    const look = {
      type: "line",
      layer: "below",
      line: { color: colours.muted, width: 1, dash: "dash" },
    };
    const hasLine = (side) =>
      placesRow(this.axes[side]) && !COUNTED_FROM_THE_ROW.includes(axisKeys[side]);
    return lines.filter((_, side) => hasLine(side)).map((line) => ({ ...line, ...look }));
  }

  /** On the better side of the frontier, where no valid row lies. */
  #kneeName() {
    const [across, up] = this.axes;
    return {
      ...this.#placeOf(this.state.frontier.knee),
      text: "<b>Knee</b>",
      font: { color: this.state.colours.ink },
      showarrow: false,
      captureevents: true,
      xshift: -26 * across.sign,
      yshift: -15 * up.sign,
    };
  }

  #badge(row, place) {
    const [ax, ay] = BADGE_OFFSETS[place];
    const colour = this.state.colours.picks[place];
    return {
      ...this.#placeOf(row),
      text: `<b>Pick ${place + 1}</b>`,
      font: { color: "white", size: 11 },
      bgcolor: colour,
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
