// The plot of the front.

const HOVER_CHANGES = 8;
const PRINT_SIZE = { width: 640, height: 380 };
const BADGE_OFFSETS = [[-22, -26], [4, -32], [36, -12], [22, 24], [2, -34], [0, 34]];

/** plotly reads tags and entities in any text, links included. */
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

class Chart {
  constructor(element, data, onChoose) {
    Object.assign(this, { element, data });
    const config = { displayModeBar: false, responsive: true, showTips: false };
    Plotly.newPlot(element, [], this.layout([]), config);
    element.on("plotly_click", ({ points }) => onChoose(this.traces[points[0].curveNumber].rows[points[0].pointIndex]));
    // plotly does not follow the page into print by itself.
    addEventListener("beforeprint", () => Plotly.relayout(element, PRINT_SIZE));
    addEventListener("afterprint", () => Plotly.relayout(element, { width: null, height: null, autosize: true }));
  }

  draw(shown, picks, chosen) {
    const { colours, counterfactuals, misses } = this.data;
    const kept = new Set(shown);
    const ring = (color, size) => ({ symbol: "circle-open", color, size, line: { width: 2 } });
    const cross = { symbol: "x-thin", size: 9, line: { color: colours.muted, width: 1.4 } };
    const backdrop = { hoverinfo: "skip", showlegend: false };
    const onFront = shown.filter((row) => row.onFront);
    const offFront = shown.filter((row) => !row.onFront);
    const traces = [
      // Rows that are ruled out stay as shadows, so that the axes hold still.
      this.trace("Ruled out", counterfactuals.filter((row) => !kept.has(row)), { color: colours.faint, size: 8 }, backdrop),
      // A near miss often lies under a row, and must not take its click.
      this.trace("Near miss", misses, cross, counterfactuals.length ? { hoverinfo: "skip" } : {}),
      this.trace("Off the front", offFront, { symbol: "diamond", size: 9, ...this.shades(offFront, !onFront.length) }),
      this.trace("On the Pareto front", onFront, { size: 10, ...this.shades(onFront, true) }),
      this.trace("Picks", picks, ring(colours.picks, 19), backdrop),
      this.trace("Chosen", chosen ? [chosen] : [], ring(colours.ink, 25), backdrop),
    ];
    this.traces = traces;
    Plotly.react(this.element, traces.map(({ plotted }) => plotted), this.layout(picks));
  }

  trace(name, rows, marker, rest = {}) {
    const along = (measure) => rows.map((row) => row.values[measure]);
    const text = rows.map((row) => this.hoverText(row));
    const points = { x: along("distance"), y: along(this.data.y), text };
    return { rows, plotted: { type: "scatter", mode: "markers", hoverinfo: "text", name, marker, ...points, ...rest } };
  }

  shades(rows, showscale) {
    const { colours, labels, y } = this.data;
    const counts = this.data.counterfactuals.map((row) => row.values.n_changed);
    const [cmin, cmax] = [Math.min(...counts), Math.max(...counts)];
    if (y === "n_changed" || !(cmin < cmax)) return { color: colours.blue };
    const title = { text: labels.n_changed, side: "right" };
    return {
      color: rows.map((row) => row.values.n_changed),
      colorscale: colours.ramp.map((colour, place) => [place / (colours.ramp.length - 1), colour]),
      colorbar: { title, thickness: 10, outlinewidth: 0, xpad: 4, dtick: Math.ceil((cmax - cmin) / 8) },
      line: { width: 0 },
      cmin,
      cmax,
      showscale,
    };
  }

  hoverText(row) {
    const lines = row.changes.map((c) => `${this.data.features[c.feature]}: ${c.old} → ${c.new}`);
    const more = lines.splice(HOVER_CHANGES).length;
    return [...lines, ...(more ? [`and ${more} more`] : [])].map(inert).join("<br>");
  }

  layout(picks) {
    const { colours, labels, logDistance, y } = this.data;
    const axis = (text) => ({ title: { text: inert(text) }, gridcolor: colours.faint, zeroline: false, automargin: true });
    const logScale = { ...axis(`${labels.distance} (log scale)`), type: "log", dtick: "D2", minorloglabels: "complete" };
    const yScale = { gap: { rangemode: "tozero" }, n_changed: { dtick: 1 } }[y];
    return {
      xaxis: logDistance ? logScale : axis(labels.distance),
      yaxis: { ...axis(labels[y]), exponentformat: "none", ...yScale },
      annotations: picks.map((row, place) => this.badge(row, place)),
      font: { family: "system-ui, sans-serif", color: colours.muted },
      hoverlabel: { bgcolor: "white", bordercolor: colours.grey, font: { color: colours.ink }, align: "left" },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
      showlegend: true,
      margin: { l: 50, r: 10, t: 30, b: 45 },
      hovermode: "closest",
      // A finger must be able to scroll past the plot.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      uirevision: "keep the reader's zoom",
    };
  }

  badge(row, place) {
    const { colours, logDistance, y } = this.data;
    const [ax, ay] = BADGE_OFFSETS[place];
    return {
      x: logDistance ? Math.log10(row.values.distance) : row.values.distance,
      y: row.values[y],
      text: `<b>Pick ${place + 1}</b>`,
      font: { color: "white", size: 11 },
      bgcolor: colours.picks[place],
      arrowcolor: colours.picks[place],
      arrowhead: 0,
      arrowwidth: 1.2,
      standoff: 9,
      borderpad: 2,
      ax,
      ay,
    };
  }
}
