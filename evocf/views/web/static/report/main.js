// The offline report: shows the saved answer, within the reader's limits.

import { AnswerView } from "../shared/answer.js";
import { byId, saveFile } from "../shared/dom.js";
import { setUpSliders } from "./sliders.js";
import { Ticks } from "./ticks.js";

function csvLine(cells) {
  const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return `${cells.map(quoted).join()}\r\n`;
}

/** A row holds only the cells that differ from the `usual` ones, and names them by number. */
function csvOf(rows, { header, usual, cells }) {
  const cellsOf = (row) =>
    Object.assign([...usual], Object.fromEntries(row.cells.map((n) => cells[n])));
  return [header, ...rows.map(cellsOf)].map(csvLine).join("");
}

function setUpFilters(view) {
  const { data } = view.state;
  const controls = [new Ticks(data), ...setUpSliders(data)];
  const apply = () => {
    const tests = controls.map((control) => control.read());
    view.limit((row) => tests.every((fits) => fits(row)));
    const { length } = view.state.shown;
    byId("count").textContent = `${length} of ${data.counterfactuals.length} counterfactuals fit`;
    byId("limited").hidden = !length || length === data.counterfactuals.length;
    byId("nothing").hidden = length > 0;
    byId("download").disabled = !length;
  };
  // Where the limits have no room beside the answer, they are folded, so that it shows at once.
  byId("limits").open = matchMedia("(min-width: 64rem)").matches;
  byId("limits").ontoggle = apply;
  byId("filters").oninput = apply;
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("filters").onreset = () => {
    view.reset();
    setTimeout(apply); // the controls are reset after the event
  };
  byId("download").onclick = () =>
    saveFile("counterfactuals.csv", csvOf(view.state.shown, data.csv));
  apply();
}

document.body.classList.add("ready");
const answer = new AnswerView();
answer.show(JSON.parse(byId("data").textContent));
if (byId("filters")) setUpFilters(answer);
