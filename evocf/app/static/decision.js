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
    this.#setUnmarked(true);
  }

  receive({ decision, marks }) {
    if (decision) this.#show(decision);
    if (!marks) return;
    for (const feature of this.features)
      feature.mark(marks[feature.place], this.reached, this.isOpen);
    this.#setUnmarked(false);
  }

  /** Where the marks alone failed, the decision stands. */
  fail() {
    if (byId("decision").ariaBusy === "true") this.#say("", "No decision", "");
  }

  /** Marks of an earlier row stay in view, so that nothing flickers, but cannot be pressed. */
  #setUnmarked(isUnmarked) {
    byId("features").classList.toggle("unmarked", isUnmarked);
    for (const feature of this.features) feature.turns.inert = isUnmarked;
  }

  #show(decision) {
    this.reached = decision.reached;
    this.isOpen = decision.isOpen;
    const verdict = decision.reached ? ["reached", "Reaches"] : ["missed", "Does not reach"];
    const [className, verb] = decision.isOpen ? ["", "Aiming for"] : verdict;
    this.#say(className, `${verb} ${decision.target}`, outputsText(decision), decision.terms);
    byId("target-words").textContent = decision.target;
    for (const [place, text] of Object.entries(decision.derived))
      this.features[place].control.textContent = text;
  }

  #say(className, verdict, outputs, terms = "") {
    const panel = byId("decision");
    Object.assign(panel, { className, ariaBusy: false });
    byId("verdict").textContent = verdict;
    byId("outputs").textContent = outputs;
    byId("terms").textContent = terms && `It takes ${terms}.`;
    // It grows to fit its words but never shrinks, so that the controls below hold still.
    panel.style.minHeight = `${panel.offsetHeight}px`;
  }
}
