// The answer's side of the page. The last answer stays, dimmed, until the next one is there.

import { AnswerView } from "../../views/web/static/shared/answer.js";
import { button, byId, counted, make } from "../../views/web/static/shared/dom.js";
import { areEqual, isLimit, isValue, only } from "./question.js";

const paragraphs = (lines, className = "") => lines.map((line) => make("p", className, line));

export class Results {
  #view = new AnswerView((row) => [
    this.#carryOn(this.result.edits[row.valid ? "valid" : "missed"][row.index]),
  ]);

  /** `goToAnswer` takes the focus of a button that the next answer will replace. */
  constructor(question, goToAnswer) {
    Object.assign(this, { question, goToAnswer });
  }

  wait() {
    this.#setStale(true);
    byId("answer").ariaBusy = true;
    byId("advice").classList.add("stale");
    this.#progress("Searching …", null);
    byId("tally").textContent = "…";
  }

  receive({ progress, result, advice }) {
    if (progress?.of === "result")
      this.#progress(
        `Searching: ${counted(progress.rows, "row")} tried`,
        progress.rows / progress.budget,
      );
    if (progress?.of === "advice")
      this.#progress(`Working out advice: ${counted(progress.rows, "row")} tried`, null);
    if (result) this.#showResult(result);
    if (advice) this.#showAdvice(advice);
  }

  end(error) {
    const isStale = byId("answer").classList.contains("stale");
    byId("answer").ariaBusy = false;
    byId("progress").hidden = true;
    byId("progress-words").textContent =
      isStale && this.result ? "This answer is to an earlier question." : error ? "" : "Up to date";
    if (isStale) byId("tally").textContent = "";
    else if (error) byId("advice").hidden = true;
  }

  #setStale(isStale) {
    const isOfAnotherRow = this.fields?.source !== this.question.fields.source;
    byId("answer").classList.toggle("of-another-row", isOfAnotherRow);
    byId("answer").classList.toggle("stale", isStale);
    for (const each of byId("downloads").querySelectorAll("button")) each.disabled = isStale;
  }

  #progress(words, share) {
    byId("progress-words").textContent = words;
    byId("progress").hidden = false;
    if (share === null) byId("progress").removeAttribute("value");
    else byId("progress").value = share;
  }

  #showResult(result) {
    const { original, fields } = this.question;
    Object.assign(this, { result, original, fields });
    const found = result.data.counterfactuals.length;
    byId("question-notes").replaceChildren(
      ...paragraphs(result.questionNotes, "panel question-note"),
    );
    byId("headline").textContent = result.headline;
    byId("tally").textContent =
      { found: `${found} found`, not_found: "none found" }[result.status] ?? "";
    const proof = paragraphs(result.proof, result.proven ? "proof proven" : "proof");
    byId("remarks").replaceChildren(
      ...this.#blockers(result),
      ...paragraphs(result.whyNot),
      ...proof,
    );
    byId("advice").hidden = !found;
    if (!byId("options").children.length) byId("options").append(make("p", "", "Working it out …"));
    byId("notes").replaceChildren(...result.notes.map((note) => make("li", "", note)));
    byId("glossary").replaceChildren(
      ...result.glossary.flatMap(([term, meaning]) => [
        make("dt", "", term),
        make("dd", "", meaning),
      ]),
    );
    byId("notes").closest("footer").hidden = false;
    this.#view.show(result.data);
    this.#setStale(false);
    this.#progress("Working out advice …", null);
  }

  #blockers({ status, blockers }) {
    const limits = only(this.fields, isLimit);
    if (status !== "not_found" || (!blockers.length && areEqual(limits, {}))) return [];
    const lift = (words, ariaLabel, action) =>
      button(words, this.#thenAnswer(action), { className: "primary", ariaLabel });
    const lines = blockers.map(({ words, lifting }) => {
      const how = areEqual(lifting, {})
        ? make("small", "", "a rule, stated in code")
        : lift("Lift", `Lift: ${words}`, () => this.question.edit(lifting));
      return make("li", "", make("span", "", words), how);
    });
    const which = lines.length > 1 ? "any one of these limits" : "this limit";
    const content = lines.length
      ? [make("p", "", `Lifting ${which} gives an answer.`), make("ul", "", ...lines)]
      : [
          make("p", "", "No single limit was found whose lifting gives an answer."),
          lift("Lift all limits", null, () => this.question.setLimits({})),
        ];
    return [
      make(
        "div",
        { className: "panel", id: "blockers" },
        make("h3", "", "What stands in the way"),
        ...content,
      ),
    ];
  }

  #showAdvice({ opening, options, remarks }) {
    const line = ({ words, proven, edits }) => {
      return make(
        "li",
        "",
        make(
          "div",
          "",
          make("span", "", words, proven && make("span", "flag proven", "proven to hold")),
          this.#carryOn(edits, "Try it"),
        ),
      );
    };
    byId("options").replaceChildren(
      make("p", "", opening),
      make("ol", "", ...options.map(line)),
      ...paragraphs([remarks.join(" ")], "hint"),
    );
    byId("advice").classList.remove("stale");
    if (options.length) byId("advice").hidden = false;
  }

  /** The edits are to the row that was answered, which may not be the one typed since. */
  #carryOn(edits, words = "Carry on from here") {
    const { original, fields } = this;
    const action = () => this.question.setRow(original, { ...only(fields, isValue), ...edits });
    const title = "Make these changes to the row";
    return button(words, this.#thenAnswer(action), { className: "carry-on", title });
  }

  #thenAnswer(action) {
    return () => {
      action();
      this.goToAnswer();
    };
  }
}
