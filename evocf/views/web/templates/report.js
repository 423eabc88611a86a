// Keeps the picks, the plot and the tables in step with the reader's limits.
// Users' text enters the page only as text nodes.

const N_PICKS = 3;
const FIRST_LINES = 10;
const CHANGES_PER_LINE = 8;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
unpackChanges();
const state = { shown: data.counterfactuals, picks: [], chosen: null, expanded: new Set() };
const sliders = [...document.querySelectorAll("#filters [type=range]")].map(setUpSlider);

/** The file holds each change once, and a row names its own by number. */
function unpackChanges() {
  const all = data.changes.map(([feature, old, to, direction, needed, follows]) => {
    return { feature, old, new: to, direction: data.arrows[direction] ?? `→ ${to}`, needed, follows };
  });
  for (const row of [...data.counterfactuals, ...data.misses]) {
    const own = row.changes.map((n) => all[n]);
    row.changes = own.filter((change) => !change.follows);
    row.effects = own.filter((change) => change.follows);
  }
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** A slider steps through the values that occur, so that its ends are exact. */
function setUpSlider(input) {
  const texts = new Map(data.counterfactuals.map((row) => [row.values[input.name], row.texts[input.name]]));
  const stops = [...texts].sort(([a], [b]) => a - b);
  input.max = stops.length - 1;
  input.defaultValue = input.max;
  return { input, stops };
}

function readLimits() {
  const held = [...document.querySelectorAll("#filters :checked")].map((tick) => Number(tick.value));
  let rows = data.counterfactuals.filter((row) => !held.some((feature) => changes(row, feature)));
  for (const { input, stops } of sliders) {
    const [most, text] = stops[input.value];
    byId(`shown-${input.name}`).textContent = input.ariaValueText = `at most ${text}`;
    rows = rows.filter((row) => row.values[input.name] <= most);
  }
  state.shown = rows;
  // Rows that `best` chose keep the order that it gave them.
  state.picks = data.ranked ? rows.slice(0, data.colours.picks.length) : differentStrategies(rows, N_PICKS);
  if (state.chosen?.valid && !rows.includes(state.chosen)) state.chosen = null;
}

const featureName = (change) => make("span", "feature", data.features[change.feature]);

function fromTo(change) {
  const values = [" ", make("span", "old", `${change.old} → `), make("span", "new", change.new)];
  const flags = change.needed === false ? [make("span", "flag", "not needed")] : [];
  if (change.follows) flags.push(make("span", "flag follows", "follows"));
  return make("span", change.needed ? "change needed" : "change", featureName(change), ...values, ...flags);
}

const direction = (change) => make("span", "change", featureName(change), ` ${change.direction}`);
const flagsOf = (row) => [
  ...(row.isRecord ? [make("span", "flag record", "a real record")] : []),
  ...(row.unchecked ? [make("span", "flag unchecked", "unchecked")] : []),
];

function tint(element, row) {
  const place = state.picks.indexOf(row);
  element.dataset.index = row.index;
  if (place >= 0) {
    element.classList.add("pick");
    element.style.setProperty("--colour", data.colours.picks[place]);
  }
  return element;
}

function card(row) {
  const place = state.picks.indexOf(row);
  const name = row.valid ? `No. ${row.index}` : "Near miss: it does not reach the target";
  const heading = make("h3", "", place < 0 ? name : `Pick ${place + 1}`, ...flagsOf(row));
  const measure = (key) => make("div", "", make("dt", "", data.labels[key]), make("dd", "", row.texts[key]));
  const sentence = row.valid ? [make("p", "sentence", row.sentence)] : [];
  const measures = make("dl", "", ...data.measures.map(measure));
  const moves = [...row.changes, ...row.effects].map(fromTo);
  return tint(make("article", "card", heading, ...moves, ...sentence, measures), row);
}

function line(row, moves, describe, ...numbers) {
  const button = make("button", "", row.index);
  button.ariaLabel = `Show the changes of number ${row.index}`;
  button.onclick = () => {
    choose(row);
    byId("detail").focus();
  };
  const texts = [...numbers, ...data.measures.map((key) => row.texts[key])];
  const listed = moves.slice(0, CHANGES_PER_LINE).map(describe);
  const more = moves.length - listed.length;
  const what = make("td", "", ...listed, more ? `and ${more} more` : "", ...flagsOf(row));
  const tr = make("tr", "", make("td", "", button), what, ...texts.map((text) => make("td", "number", text)));
  if (row === state.chosen) tr.ariaCurrent = "true";
  return tint(tr, row);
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
  fillTable("rows", data.counterfactuals.length ? shown : data.misses, (row) => line(row, [...row.changes, ...row.effects], fromTo));
  if (!data.counterfactuals.length) return;
  fillTable("strategies", strategiesOf(shown), ({ leader, variants }) => line(leader, leader.changes, direction, variants));
  byId("picks").replaceChildren(...picks.map(card));
  byId("count").textContent = `Counterfactuals that fit: ${shown.length} of ${data.counterfactuals.length}`;
  byId("nothing").hidden = shown.length > 0;
  byId("download").disabled = !shown.length;
}

function choose(row) {
  state.chosen = row;
  render();
}

function refresh() {
  readLimits();
  render();
}

function csvLine(cells) {
  const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return `${cells.map(quoted).join()}\r\n`;
}

function cellsOf(row) {
  const cells = [...data.csv.usual];
  for (const [column, cell] of row.cells.map((n) => data.csv.cells[n])) cells[column] = cell;
  return cells;
}

function download() {
  // Without the byte order mark, Excel misreads UTF-8.
  const parts = ["\ufeff", ...[data.csv.header, ...state.shown.map(cellsOf)].map(csvLine)];
  const link = make("a", "");
  link.href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  link.download = "counterfactuals.csv";
  link.click();
}

document.body.classList.add("ready");
const invitation = byId("detail").firstElementChild;
const chart = new Chart(byId("chart"), data, (row) => {
  choose(row);
  byId("detail").scrollIntoView({ block: "nearest" });
});
if (data.counterfactuals.length) {
  byId("filters").oninput = refresh;
  byId("filters").onreset = () => setTimeout(refresh); // the controls are reset after the event
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("download").onclick = download;
}
refresh();
