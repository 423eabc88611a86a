// What the model says of the row as it stands, and where each feature would turn that.

import { byId } from "../../views/web/static/shared/dom.js";

export const outputsText = (decision) =>
  decision.outputs.map(([label, text]) => `${label}: ${text}`).join(" · ");

export class DecisionView {
  constructor(features) {
    this.features = features;
  }

  wait() {
    byId("decision").ariaBusy = true;
    byId("features").classList.add("unmarked");
  }

  receive({ decision, marks }) {
    if (decision) this.#show(decision);
    if (!marks) return;
    for (const feature of this.features) feature.mark(marks[feature.place], this.reached);
    byId("features").classList.remove("unmarked");
  }

  /** Where the marks alone failed, the decision stands. */
  fail() {
    if (byId("decision").ariaBusy === "true") this.#say("", "No decision", "");
  }

  #show(decision) {
    this.reached = decision.reached;
    const [className, verb] = decision.reached
      ? ["reached", "Reaches"]
      : ["missed", "Does not reach"];
    this.#say(className, `${verb} ${decision.target}`, outputsText(decision));
    byId("target-words").textContent = decision.target;
    for (const [place, text] of Object.entries(decision.derived))
      this.features[place].control.textContent = text;
  }

  #say(className, verdict, outputs) {
    Object.assign(byId("decision"), {
      className,
      ariaBusy: false,
      title: `${verdict}. ${outputs}`,
    });
    byId("verdict").textContent = verdict;
    byId("outputs").textContent = outputs;
  }
}
