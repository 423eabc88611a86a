// The answer's side of the page. The last answer stays, dimmed, until the next one is there,
// but nothing in it can be acted on.

import { AnswerView } from "../../views/web/static/shared/answer.js";
import { button, byId, counted, make, saveFile } from "../../views/web/static/shared/dom.js";
import { areEqual, canBlock, isLimit, only } from "./question.js";

const NO_ADVICE = "The search for advice found nothing. The answers below do reach the target.";
const NO_ADVICE_WITH_GAPS =
  "Advice leaves missing values and special codes as they are, and so found nothing. The " +
  "answers below may replace them.";

const rowAndTarget = (fields) => JSON.stringify(only(fields, (name) => !isLimit(name)));
const paragraphs = (lines, className = "") => lines.map((line) => make("p", className, line));
const panel = (id, title, ...content) =>
  make("div", { className: "panel obstacles", id }, make("h3", "", title), ...content);

export class Results {
  /** What the server calls the answers that are shown, by the request that gave them. */
  ids = { search: "", advice: "" };
  /** What stood side by side, by the row and target that it answers. Limits may change under it. */
  #compared = new Map();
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
    byId("save-letter").disabled = true;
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

  saveQuestion() {
    if (this.result) saveFile(this.result.file.name, this.result.file.text);
  }

  #setStale(isStale) {
    byId("answer").classList.toggle("stale", isStale);
    for (const file of ["report", "question"]) byId(`save-${file}`).disabled = isStale;
    byId("save-table").disabled = isStale || !this.result.data.counterfactuals.length;
  }

  #progress(words, share) {
    byId("progress-words").textContent = words;
    byId("progress").hidden = false;
    if (share === null) byId("progress").removeAttribute("value");
    else byId("progress").value = share;
  }

  #showResult(result) {
    const { fields } = this.question;
    if (this.fields) this.#compared.set(rowAndTarget(this.fields), this.#view.state.compared);
    Object.assign(this, { result, fields });
    this.ids.search = result.id;
    const found = result.data.counterfactuals.length;
    byId("question-notes").replaceChildren(
      ...paragraphs(result.questionNotes, "panel question-note"),
    );
    byId("headline").textContent = result.headline;
    byId("tally").textContent =
      { found: `${found} found`, not_found: "none found" }[result.status] ?? "";
    const proof = paragraphs(result.proof, result.proven ? "proof proven" : "proof");
    byId("remarks").replaceChildren(
      ...this.#brokenLimits(result),
      ...this.#blockers(result),
      ...paragraphs(result.whyNot),
      ...proof,
    );
    byId("advice").hidden = !found || result.isAccepted || result.isOpen;
    byId("options").replaceChildren(make("p", "", "Working it out …"));
    byId("notes").replaceChildren(...result.notes.map((note) => make("li", "", note)));
    byId("glossary").replaceChildren(
      ...result.glossary.flatMap(([term, meaning]) => [
        make("dt", "", term),
        make("dd", "", meaning),
      ]),
    );
    byId("notes").closest("footer").hidden = false;
    this.#view.show(result.data, this.#compared.get(rowAndTarget(fields)));
    this.#setStale(false);
    this.#progress("Working out advice …", null);
  }

  #brokenLimits({ broken, isAccepted }) {
    if (!broken.length) return [];
    const why = isAccepted
      ? "The target needs no change. Any answers below only bring the row within the limits."
      : "Every answer brings the row within the limits, whether or not the target needs that.";
    const title = `This row is outside ${broken.length > 1 ? "some limits" : "a limit"}`;
    return [panel("broken", title, this.#liftable(broken), make("p", "hint", why))];
  }

  #blockers({ status, blockers }) {
    const hasLimits = !areEqual(only(this.fields, canBlock), {});
    if (status !== "not_found" || !(blockers.length || hasLimits)) return [];
    const which = blockers.length > 1 ? "any one of these limits" : "this limit";
    const content = blockers.length
      ? [
          make("p", "", `Lifting ${which} gives an answer. Lifting another may too.`),
          this.#liftable(blockers),
        ]
      : [
          make("p", "", "No single limit was found whose lifting gives an answer. One may exist."),
          this.#action("Lift all limits", () => this.question.liftAll(), "primary"),
        ];
    return [panel("blockers", "What stands in the way", ...content)];
  }

  #liftable(limits) {
    const line = ({ words, lifting }) => {
      const lift = this.#action("Lift", () => this.question.edit(lifting), "primary");
      lift.ariaLabel = `Lift: ${words}`;
      const how = areEqual(lifting, {}) ? make("small", "", "a rule, stated in code") : lift;
      return make("li", "", make("span", "", words), how);
    };
    return make("ul", "", ...limits.map(line));
  }

  #showAdvice(advice) {
    this.ids.advice = advice.id;
    byId("save-letter").disabled = false;
    const hasOptions = advice.options.length > 0;
    byId("options").replaceChildren(...(hasOptions ? this.#options(advice) : this.#none(advice)));
    if (hasOptions && !this.result.isAccepted) byId("advice").hidden = false;
    if (advice.reasons.length) this.#showReasons(advice.reasons);
  }

  /** Where there is no advice, the reasons have a panel of their own. */
  #showReasons(reasons) {
    const words = `The main reasons for this decision. ${reasons.join(". ")}.`;
    const line = make("p", { id: "reasons" }, words);
    if (byId("advice").hidden) byId("remarks").append(panel("why", "Why", line));
    else byId("options").prepend(line);
  }

  #options({ opening, options, remarks }) {
    const line = ({ words, proven, edits }) => {
      const text = make("span", "", words, proven && make("span", "flag proven", "proven to hold"));
      return make("li", "", make("div", "", text, this.#carryOn(edits, "Try it")));
    };
    return [
      make("p", "", opening),
      make("ol", "", ...options.map(line)),
      make("p", "hint", remarks.join(" ")),
    ];
  }

  /** This is seen only above answers, so it says why they make no advice. */
  #none({ leavesGaps }) {
    if (!leavesGaps) return paragraphs([NO_ADVICE]);
    const allow = () => this.question.edit({ fill_missing: "yes" });
    return [make("p", "", NO_ADVICE_WITH_GAPS), this.#action("Let advice fill them in", allow)];
  }

  #carryOn(edits, words = "Carry on from here") {
    const carryOn = this.#action(words, () => this.question.edit(edits));
    carryOn.title = "Make these changes to the row";
    return carryOn;
  }

  /** A button that changes the question. It is hidden while the answer is to an earlier one. */
  #action(words, change, className = "") {
    const onclick = () => {
      change();
      this.goToAnswer();
    };
    return button(words, onclick, { className: `action ${className}` });
  }
}
