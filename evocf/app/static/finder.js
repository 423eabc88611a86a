// The dialog that finds a row. It holds one page of the data at a time.

import { button, byId, counted, make } from "../../views/web/static/shared/dom.js";
import { Channel } from "./channel.js";
import { outputsText } from "./decision.js";
import { only } from "./question.js";

/** The class and the words of a row's flag. Under an open target, only its output tells anything. */
function verdictOf(decision) {
  if (!decision) return ["", "no decision"];
  if (decision.isOpen) return ["", outputsText(decision)];
  return decision.reached ? ["reached", "reached"] : ["missed", "not reached"];
}

const MS_OF_A_DOUBLE_CLICK = 500;

/** The second click of a double click must not land on what the first one uncovered. */
function ignoreNextClick() {
  const { style } = document.body;
  style.pointerEvents = "none";
  setTimeout(() => style.removeProperty("pointer-events"), MS_OF_A_DOUBLE_CLICK);
}

/** Beside the query, a request holds only the target. */
function wordsOf({ message, marked }) {
  const [onTarget] = Object.values(marked);
  return marked.query ?? (onTarget ? `Close this, and correct the target. ${onTarget}` : message);
}

export class Finder {
  #dialog = byId("finder");
  #channel = new Channel("find", (error) => {
    byId("query").ariaInvalid = Boolean(error?.marked.query);
    byId("matches").ariaBusy = false;
    if (error) this.#show({ count: 0, columns: [], rows: [] }, 0, wordsOf(error));
  });

  /** `onChoose` gets a row's position. */
  constructor(question, onChoose) {
    Object.assign(this, { question, onChoose });
    this.#dialog.querySelector("form").onsubmit = ignoreNextClick;
    byId("query").oninput = () => this.#ask(0);
    byId("only").oninput = () => this.#ask(0);
    byId("query").onkeydown = async (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      await this.asking;
      byId("matches").querySelector("button")?.click();
    };
  }

  open() {
    this.#dialog.showModal();
    ignoreNextClick();
    byId("query").select();
    this.#ask(0);
  }

  #ask(start) {
    const target = only(this.question.fields, (name) => name.startsWith("target."));
    byId("matches").ariaBusy = true;
    const fields = {
      ...target,
      query: byId("query").value,
      only: byId("only").querySelector(":checked").value,
      start: String(start),
    };
    this.asking = this.#channel.ask(fields, (page) => this.#show(page, start));
  }

  #show({ count, isCounted, isOpen, pageSize, columns, rows }, start, error) {
    if (!error) byId("only").hidden = isOpen;
    const headings = rows.length ? ["Row", isOpen ? "Now" : "Target", ...columns] : [];
    byId("matches").tHead.replaceChildren(
      make("tr", "", ...headings.map((text) => make("th", { scope: "col" }, text))),
    );
    byId("matches").tBodies[0].replaceChildren(...rows.map((row) => this.#line(row, columns)));
    const range = `${(start + 1).toLocaleString("en")} to ${(start + rows.length).toLocaleString("en")}`;
    byId("found").textContent =
      error ??
      (count
        ? `${range} of ${isCounted ? "" : "at least "}${counted(count, "row")}`
        : "No row fits.");
    const turn = (id, to, isPossible) =>
      Object.assign(byId(id), {
        ariaDisabled: !isPossible,
        onclick: () => isPossible && this.#ask(to),
      });
    turn("earlier", start - pageSize, start > 0);
    turn("later", start + pageSize, start + rows.length < count);
  }

  #line({ position, cells, decision }, columns) {
    const [kind, words] = verdictOf(decision);
    const verdict = make(
      "span",
      { className: `flag ${kind}`, title: decision ? outputsText(decision) : "" },
      words,
    );
    const values = cells.map((text, place) => {
      const cell = make("td", "", text);
      cell.dataset.label = columns[place];
      return cell;
    });
    const line = make(
      "tr",
      "",
      make("td", "", button(position, null, { ariaLabel: `Open row ${position}` })),
      make("td", "", verdict),
      ...values,
    );
    line.dataset.index = position;
    line.onclick = () => {
      this.#dialog.close();
      ignoreNextClick();
      this.onChoose(position);
    };
    return line;
  }
}
