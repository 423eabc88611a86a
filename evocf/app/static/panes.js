// The question and the answer stand side by side or, on a narrow screen, take turns.

import { byId } from "../../views/web/static/shared/dom.js";

const tabs = document.querySelectorAll("nav button");

export function showPane(name) {
  document.body.dataset.pane = name;
  for (const tab of tabs) tab.ariaPressed = tab.value === name;
}

export function goToAnswer() {
  showPane("answer");
  byId("headline").focus({ preventScroll: true });
  byId("answer").scrollTo(0, 0);
}

export function setUpPanes() {
  let lastUsed = byId("target-panel").firstElementChild;
  byId("question").addEventListener("focusin", ({ target }) => {
    if (!target.matches(".skip")) lastUsed = target;
  });
  byId("to-question").onclick = () => {
    showPane("question");
    lastUsed.focus();
  };
  for (const tab of tabs) tab.onclick = () => showPane(tab.value);
  for (const skip of byId("question").querySelectorAll(".skip")) skip.onclick = goToAnswer;
  // Enter in a field leads to the answer, from which Shift+Tab and Enter lead back.
  byId("question").onsubmit = (event) => event.preventDefault();
  byId("question").onkeydown = (event) => {
    if (event.key !== "Enter" || !event.target.matches("input[name]")) return;
    event.preventDefault();
    goToAnswer();
  };
}
