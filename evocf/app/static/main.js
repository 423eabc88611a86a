// The live page: whenever the question changes, it asks the server again.

import { byId, saveFile } from "../../views/web/static/shared/dom.js";
import { Channel } from "./channel.js";
import { DecisionView } from "./decision.js";
import { ErrorBanner } from "./errors.js";
import { Finder } from "./finder.js";
import { Form } from "./form.js";
import { goToAnswer, setUpPanes, showPane } from "./panes.js";
import { areEqual, isLimit, only, Question } from "./question.js";
import { Results } from "./results.js";

const MS_OF_REST = 80; // quicker changes, as a slider makes them, are searched only once they rest
const ROW_NAMES = { given: "The given row", new: "A new row" };
const FILES_OF_THE_SERVER = { letter: "advice", report: "search", table: "search" };

class App {
  #timer;
  #changedAt = -Infinity;
  #isDeciding = false;

  constructor(layout) {
    this.question = new Question(layout, () => this.#refresh());
    this.form = new Form(layout, this.question);
    this.decision = new DecisionView(this.form.features);
    this.results = new Results(this.question, goToAnswer);
    this.banner = new ErrorBanner({
      complain: (marked) => this.form.complain(marked),
      goToComplaint: () => {
        showPane("question");
        this.form.goToComplaint();
      },
      lift: (edits) => {
        this.question.edit(edits);
        goToAnswer();
      },
      retry: (sources) => this.#retry(sources),
      saveQuestion: () => this.results.saveQuestion(),
    });
    this.deciding = this.#channel("decision", (error) => {
      if (error) this.decision.fail();
      this.#decideAgain();
    });
    // Advice is sought once the front is drawn, since its search would slow the drawing.
    // An open target has none, since advice needs a boundary.
    this.searching = this.#channel("search", (error) =>
      error || this.results.result.isOpen ? this.results.end(error) : this.#ask(this.advising),
    );
    this.advising = this.#channel("advice", (error) => this.results.end(error));
    this.#setUpButtons(layout);
    this.#refresh();
  }

  #channel(path, onEnd = () => {}) {
    return new Channel(path, (error) => {
      this.banner.set(path, error);
      onEnd(error);
    });
  }

  #setUpButtons({ nRows, offersRows }) {
    const { question } = this;
    this.loading = this.#channel("row");
    const load = (source) =>
      this.loading.ask({ source: String(source) }, (row) => question.setRow(row));
    const finder = new Finder(question, load);
    Object.assign(byId("find-row"), { hidden: !nRows, onclick: () => finder.open() });
    byId("new-row").onclick = () => load("new");
    byId("undo").onclick = () => question.undo();
    byId("redo").onclick = () => question.redo();
    for (const [file, answer] of Object.entries(FILES_OF_THE_SERVER)) {
      const downloading = this.#channel("download");
      const save = ({ name, text }) => saveFile(name, text);
      byId(`save-${file}`).onclick = () => {
        this.downloading = downloading;
        downloading.ask({ file, id: this.results.ids[answer] }, save);
      };
    }
    byId("save-question").onclick = () => this.results.saveQuestion();
    if (offersRows && !question.wasReloaded) finder.open();
  }

  #retry(sources) {
    if (sources.includes("row")) this.loading.askAgain();
    if (sources.includes("download")) this.downloading.askAgain();
    if (sources.every((source) => source === "row" || source === "download")) return;
    this.decided = null;
    this.#refresh();
  }

  #refresh() {
    const { fields, canUndo, canRedo, isEdited } = this.question;
    this.#decide();
    this.searching.cancel();
    this.advising.cancel();
    clearTimeout(this.#timer);
    const isMoving = performance.now() - this.#changedAt < MS_OF_REST;
    if (isMoving) this.#timer = setTimeout(() => this.#ask(this.searching), MS_OF_REST);
    else this.#ask(this.searching);
    this.#changedAt = performance.now();

    this.results.wait();
    this.form.show();
    for (const source of ["row", "advice", "download"]) this.banner.set(source, null);
    byId("undo").ariaDisabled = !canUndo;
    byId("redo").ariaDisabled = !canRedo;
    byId("row-name").textContent =
      (ROW_NAMES[fields.source] ?? `Row ${fields.source}`) + (isEdited ? ", edited" : "");
    document.title = `${byId("row-name").textContent} · evocf`;
  }

  /** A moving slider would cancel every request, so each decision is awaited before the next is asked. */
  #decide() {
    const fields = only(this.question.fields, (name) => !isLimit(name));
    if (this.#isDeciding || areEqual(fields, this.decided)) return;
    [this.#isDeciding, this.decided] = [true, fields];
    this.decision.wait();
    this.deciding.ask(fields, (message) => {
      this.banner.set("decision", null);
      this.decision.receive(message);
      this.#decideAgain();
    });
  }

  #decideAgain() {
    this.#isDeciding = false;
    this.#decide();
  }

  #ask(channel) {
    const replaces = this.results.ids[channel.path];
    channel.ask({ ...this.question.fields, replaces }, (message) => {
      this.banner.set(channel.path, null);
      this.results.receive(message);
    });
  }
}

setUpPanes();
new Channel("layout", (error) => {
  if (error) byId("verdict").textContent = error.message;
}).ask({}, (layout) => new App(layout));
