// The offline report: shows the saved answer, within the reader's limits.

import { AnswerView } from "../shared/answer.js";
import { byId, saveFile } from "../shared/dom.js";
import { csvOf } from "./csv.js";
import { setUpSliders } from "./sliders.js";
import { Ticks } from "./ticks.js";

function setUpFilters(view) {
  const { data } = view.state;
  const controls = [new Ticks(data), ...setUpSliders(data.counterfactuals)];
  const apply = () => {
    const tests = controls.map((control) => control.read());
    view.limit((row) => tests.every((fits) => fits(row)));
    const { length } = view.state.shown;
    byId("count").textContent =
      `Counterfactuals that fit: ${length} of ${data.counterfactuals.length}`;
    byId("nothing").hidden = length > 0;
  };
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
