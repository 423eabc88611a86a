// Keeps the picks, the plot and the tables in step with the reader's limits.
// Users' text enters the page only as text nodes.

const N_PICKS = 3;
const FIRST_LINES = 10;
const CHANGES_PER_LINE = 8;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const state = { shown: data.ways, picks: [], chosen: null, expanded: new Set() };
const sliders = [...document.querySelectorAll("#filters [type=range]")].map(setUpSlider);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** A slider steps through the values that occur, so that its ends are exact. */
function setUpSlider(input) {
  const texts = new Map(data.ways.map((way) => [way.values[input.name], way.texts[input.name]]));
  const stops = [...texts].sort(([a], [b]) => a - b);
  input.max = stops.length - 1;
  input.defaultValue = input.max;
  return { input, stops };
}

function readLimits() {
  const held = [...document.querySelectorAll("#filters :checked")].map((tick) => Number(tick.value));
  let ways = data.ways.filter((way) => !held.some((feature) => changes(way, feature)));
  for (const { input, stops } of sliders) {
    const [most, text] = stops[input.value];
    byId(`shown-${input.name}`).textContent = input.ariaValueText = `at most ${text}`;
    ways = ways.filter((way) => way.values[input.name] <= most);
  }
  state.shown = ways;
  // Rows that `best` chose keep the order that it gave them.
  state.picks = data.ranked ? ways.slice(0, data.colours.picks.length) : differentRoutes(ways, N_PICKS);
  if (state.chosen?.valid && !ways.includes(state.chosen)) state.chosen = null;
}

const featureName = (change) => make("span", "feature", data.features[change.feature]);

function fromTo(change) {
  const values = [" ", make("span", "old", `${change.old} → `), make("span", "new", change.new)];
  if (change.needed !== false) return make("span", "change", featureName(change), ...values);
  return make("span", "change needless", featureName(change), ...values, make("span", "flag", "not needed"));
}

const direction = (change) => make("span", "change", featureName(change), ` ${change.direction}`);
const recordFlag = (way) => (way.isRecord ? [make("span", "flag record", "a real record")] : []);

function tint(element, way) {
  const place = state.picks.indexOf(way);
  element.dataset.index = way.index;
  if (place >= 0) {
    element.classList.add("pick");
    element.style.setProperty("--colour", data.colours.picks[place]);
  }
  return element;
}

function card(way) {
  const place = state.picks.indexOf(way);
  const name = way.valid ? `No. ${way.index}` : "Near miss: it does not reach the target";
  const heading = make("h3", "", place < 0 ? name : `Way ${place + 1}`, ...recordFlag(way));
  const measure = (key) => make("div", "", make("dt", "", data.labels[key]), make("dd", "", way.texts[key]));
  const sentence = way.valid ? [make("p", "sentence", way.sentence)] : [];
  const measures = make("dl", "", ...data.measures.map(measure));
  return tint(make("article", "card", heading, ...way.changes.map(fromTo), ...sentence, measures), way);
}

function line(way, describe, ...numbers) {
  const button = make("button", "", way.index);
  button.ariaLabel = `Show the changes of number ${way.index}`;
  button.onclick = () => {
    choose(way);
    byId("detail").focus();
  };
  const texts = [...numbers, ...data.measures.map((key) => way.texts[key])];
  const listed = way.changes.slice(0, CHANGES_PER_LINE).map(describe);
  const more = way.changes.length - listed.length;
  const what = make("td", "", ...listed, more ? `and ${more} more` : "", ...recordFlag(way));
  const row = make("tr", "", make("td", "", button), what, ...texts.map((text) => make("td", "number", text)));
  if (way === state.chosen) row.ariaCurrent = "true";
  return tint(row, way);
}

function fillTable(id, items, toLine) {
  const table = byId(id);
  const expanded = state.expanded.has(id);
  const listed = expanded ? items : items.slice(0, FIRST_LINES);
  table.tBodies[0].replaceChildren(...listed.map(toLine));
  const [note, button] = table.caption.children;
  table.caption.hidden = items.length <= FIRST_LINES;
  note.textContent = `${listed.length} of ${items.length} shown.`;
  button.textContent = expanded ? "Show fewer" : "Show all";
  button.onclick = () => {
    if (!state.expanded.delete(id)) state.expanded.add(id);
    render();
  };
}

function render() {
  const { shown, picks, chosen } = state;
  chart.draw(shown, picks, chosen);
  byId("detail").replaceChildren(chosen ? card(chosen) : invitation);
  fillTable("ways", data.ways.length ? shown : data.misses, (way) => line(way, fromTo));
  if (!data.ways.length) return;
  fillTable("strategies", strategiesOf(shown), ({ leader, variants }) => line(leader, direction, variants));
  byId("picks").replaceChildren(...picks.map(card));
  byId("count").textContent = `Ways that fit: ${shown.length} of ${data.ways.length}`;
  byId("nothing").hidden = shown.length > 0;
  byId("download").disabled = !shown.length;
}

function choose(way) {
  state.chosen = way;
  render();
}

function refresh() {
  readLimits();
  render();
}

function download() {
  // Without the byte order mark, Excel misreads UTF-8.
  const parts = ["\ufeff", data.csvHeader, ...state.shown.map((way) => way.csv)];
  const link = make("a", "");
  link.href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  link.download = "counterfactuals.csv";
  link.click();
}

document.body.classList.add("ready");
const invitation = byId("detail").firstElementChild;
const chart = new Chart(byId("chart"), data, (way) => {
  choose(way);
  byId("detail").scrollIntoView({ block: "nearest" });
});
if (data.ways.length) {
  byId("filters").oninput = refresh;
  byId("filters").onreset = () => setTimeout(refresh); // the controls are reset after the event
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("download").onclick = download;
}
refresh();
