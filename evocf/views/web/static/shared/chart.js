// The plot of the front.

import { nameOf } from "./cards.js";

const HOVER_CHANGES = 8;
const NARROW = 520;
const PRINT_SIZE = { width: 640, height: 380 };
const BADGE_OFFSETS = [
  [-22, -26],
  [4, -32],
  [36, -12],
  [22, 24],
  [2, -34],
  [0, 34],
];
const CONFIG = {
  displayModeBar: false,
  responsive: true,
  showTips: false,
  showAxisDragHandles: false,
};

/** plotly reads tags and entities in any text, links included. */
const inert = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function hoverText(row) {
  const lines = row.changes.map((change) => `${change.name}: ${change.old} → ${change.new}`);
  const more = lines.splice(HOVER_CHANGES).length;
  return [nameOf(row), ...lines, ...(more ? [`and ${more} more`] : [])].map(inert).join("<br>");
}

export class Chart {
  #revision = 1; // plotly keeps the reader's zoom while this stays the same
  #isListening = false;

  constructor(element, zoomOut, onChoose) {
    Object.assign(this, { element, zoomOut, onChoose });
  }

  forgetZoom() {
    this.#revision += 1;
    this.zoomOut.hidden = true;
  }

  draw(state) {
    Object.assign(this, state);
    this.traces = this.#traces();
    this.element.ariaLabel = `${this.data.labels[this.data.y]} against distance. The tables below hold the numbers.`;
    Plotly.react(
      this.element,
      this.traces.map((trace) => trace.plotted),
      this.#layout(),
      CONFIG,
    );
    if (!this.#isListening) this.#listen();
  }

  #listen() {
    const { element } = this;
    this.#isListening = true;
    element.on("plotly_click", ({ points: [point] }) =>
      this.onChoose(this.traces[point.curveNumber].rows[point.pointIndex]),
    );
    element.on("plotly_clickannotation", ({ index }) => this.onChoose(this.picks[index]));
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
    const isSeen = (row) =>
      isInside(xaxis, this.#across(row)) && isInside(yaxis, row.values[this.data.y]);
    this.zoomOut.hidden = Boolean(xaxis.autorange && yaxis.autorange);
    if (!this.zoomOut.hidden && ![...this.shown, ...this.misses].some(isSeen)) this.#showAll();
  }

  #across(row) {
    return this.data.logDistance ? Math.log10(row.values.distance) : row.values.distance;
  }

  /** Of markers that overlap, plotly gives the pointer to the smallest. Their sizes rely on that. */
  #traces() {
    const { colours, shown, misses, picks, chosen } = this;
    const kept = new Set([...shown, ...misses]);
    const ruledOut = [...this.data.counterfactuals, ...this.data.misses].filter(
      (row) => !kept.has(row),
    );
    const ring = (color, size) => ({ symbol: "circle-open", color, size, line: { width: 2 } });
    const backdrop = { hoverinfo: "skip", showlegend: false };
    const onFront = shown.filter((row) => row.onFront);
    const offFront = shown.filter((row) => !row.onFront);
    return [
      // Rows that are ruled out stay as shadows, so that the axes hold still.
      this.#trace("Ruled out", ruledOut, { color: colours.faint, size: 8 }, backdrop),
      this.#trace("Near miss", misses, {
        symbol: "x-thin",
        size: 11,
        line: { color: colours.grey, width: 1.4 },
      }),
      this.#trace("Off the front", offFront, {
        symbol: "diamond",
        size: 9,
        ...this.#shades(offFront, !onFront.length),
      }),
      this.#trace("On the Pareto front", onFront, { size: 10, ...this.#shades(onFront, true) }),
      this.#trace("Picks", picks, ring(colours.picks, 19), backdrop),
      this.#trace("Centres", picks.toReversed(), { size: 1, opacity: 0 }, { showlegend: false }),
      this.#trace("Chosen", chosen ? [chosen] : [], ring(colours.ink, 25), backdrop),
    ];
  }

  #trace(name, rows, marker, rest = {}) {
    const along = (measure) => rows.map((row) => row.values[measure]);
    const points = {
      x: along("distance"),
      y: along(this.data.y),
      text: rows.map(hoverText),
      visible: rows.length > 0,
    };
    return {
      rows,
      plotted: {
        type: "scatter",
        mode: "markers",
        hoverinfo: "text",
        name,
        marker,
        ...points,
        ...rest,
      },
    };
  }

  get #isShaded() {
    const counts = new Set(this.data.counterfactuals.map((row) => row.values.n_changed));
    return this.data.y !== "n_changed" && counts.size > 1;
  }

  #shades(rows, showscale) {
    const { colours, data } = this;
    const counts = data.counterfactuals.map((row) => row.values.n_changed);
    const [cmin, cmax] = [Math.min(...counts), Math.max(...counts)];
    if (!this.#isShaded) return { color: colours.blue };
    const title = { text: data.labels.n_changed, side: "right" };
    return {
      color: rows.map((row) => row.values.n_changed),
      colorscale: colours.ramp.map((colour, place) => [place / (colours.ramp.length - 1), colour]),
      colorbar: {
        title,
        thickness: 10,
        outlinewidth: 0,
        xpad: 4,
        dtick: Math.ceil((cmax - cmin) / 8),
      },
      line: { width: 0 },
      cmin,
      cmax,
      showscale,
    };
  }

  #layout() {
    const { colours } = this;
    const { labels, logDistance, y } = this.data;
    const axis = (text) => ({
      title: { text: inert(text) },
      gridcolor: colours.faint,
      zeroline: false,
    });
    const logScale = {
      ...axis(`${labels.distance} (log scale)`),
      type: "log",
      dtick: "D2",
      minorloglabels: "complete",
    };
    const rows = [...this.data.counterfactuals, ...this.data.misses];
    const left = 42 + 7 * Math.max(...rows.map((row) => row.texts[y].length));
    const keys = this.traces.filter(
      ({ plotted }) => plotted.visible && plotted.showlegend !== false,
    );
    const top = 10 + 20 * (this.element.clientWidth < NARROW ? keys.length : 1); // a line for each
    const yScale = { gap: { rangemode: "tozero" }, n_changed: { dtick: 1 } }[y];
    return {
      xaxis: logDistance ? logScale : { ...axis(labels.distance), type: "linear" },
      yaxis: { ...axis(labels[y]), exponentformat: "none", ...yScale },
      annotations: this.picks.map((row, place) => this.#badge(row, place)),
      font: { family: "system-ui, sans-serif", color: colours.muted },
      hoverlabel: {
        bgcolor: "white",
        bordercolor: colours.grey,
        font: { color: colours.ink },
        align: "left",
      },
      legend: {
        orientation: "h",
        x: 0,
        y: 1,
        yanchor: "bottom",
        itemclick: false,
        itemdoubleclick: false,
      },
      showlegend: true,
      // Fixed, since plotly would draw everything again for each margin that it widens.
      margin: { autoexpand: false, l: left, r: this.#isShaded ? 56 : 10, t: top, b: 45 },
      hovermode: "closest",
      // A finger must be able to scroll past the plot.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      uirevision: this.#revision,
    };
  }

  #badge(row, place) {
    const [ax, ay] = BADGE_OFFSETS[place];
    return {
      x: this.#across(row),
      y: row.values[this.data.y],
      text: `<b>Pick ${place + 1}</b>`,
      font: { color: "white", size: 11 },
      bgcolor: this.colours.picks[place],
      arrowcolor: this.colours.picks[place],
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
