// What was typed, as texts by field name. The server keeps none of it.

const MOST_UNDONE = 100;
const MS_BETWEEN_EDITS = 1000; // after such a pause, more typing is undone on its own

export const isValue = (name) => name === "source" || name.startsWith("value.");
export const isLimit = (name) => !isValue(name) && !name.startsWith("target.");

/** Whether a field can stand in an answer's way. Lifting any other would only tighten it. */
export const canBlock = (name, text) =>
  isLimit(name) && name !== "relations" && !(name === "exclude_records" && text === "no");

/** Without the blank ones, and in one order, so that equal questions read alike. */
export function only(fields, isKept = () => true) {
  const kept = Object.entries(fields).filter(([name, text]) => text !== "" && isKept(name, text));
  return Object.fromEntries(kept.sort(([a], [b]) => (a < b ? -1 : 1)));
}

export const areEqual = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function orNothing(action) {
  try {
    return action();
  } catch {
    return null; // storage may be full or switched off, and the page works without it
  }
}

/**
 * The tab keeps its question until it closes, also for a server that is started again alike. In
 * the address, a person's data would stay in the history.
 */
function savedFor(layout) {
  const setup = JSON.stringify(layout);
  if (sessionStorage.getItem("layout") !== setup) {
    sessionStorage.removeItem("question");
    sessionStorage.setItem("layout", setup);
  }
  return JSON.parse(sessionStorage.getItem("question"));
}

export class Question {
  #past = [];
  #future = [];
  #typedIn = null;
  #typedAt = -Infinity;

  constructor(layout, onChange) {
    const saved = orNothing(() => savedFor(layout));
    const first = { original: layout.row, fields: only({ ...layout.fields, ...layout.row }) };
    Object.assign(this, saved ?? first, { onChange, wasReloaded: Boolean(saved) });
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  get isEdited() {
    return !areEqual(only(this.fields, isValue), only(this.original));
  }

  text(name) {
    return this.fields[name] ?? "";
  }

  /** All that is typed into the field `typedIn` in one go is undone as one. */
  edit(edits, typedIn = null) {
    this.#become({ fields: only({ ...this.fields, ...edits }) }, typedIn);
  }

  setLimits(limits) {
    this.#become({ fields: only({ ...only(this.fields, (name) => !isLimit(name)), ...limits }) });
  }

  liftAll() {
    this.#become({ fields: only(this.fields, (name, text) => !canBlock(name, text)) });
  }

  /** `original` is the row as the data has it. */
  setRow(original) {
    const others = only(this.fields, (name) => !isValue(name));
    this.#become({ original, fields: only({ ...others, ...original }) });
  }

  /** What is typed next is undone on its own. */
  endTyping() {
    this.#typedIn = null;
  }

  undo() {
    if (!this.canUndo) return;
    this.#future.push(this.#state);
    this.#settle(this.#past.pop());
  }

  redo() {
    if (!this.canRedo) return;
    this.#past.push(this.#state);
    this.#settle(this.#future.pop());
  }

  get #state() {
    return { original: this.original, fields: this.fields };
  }

  #become(next, typedIn = null) {
    if (areEqual(next.fields, this.fields)) return;
    const isSoon = Date.now() - this.#typedAt < MS_BETWEEN_EDITS;
    if (!(typedIn && typedIn === this.#typedIn && isSoon))
      this.#past = [...this.#past, this.#state].slice(-MOST_UNDONE);
    this.#future = [];
    this.#settle(next, typedIn);
  }

  #settle(next, typedIn = null) {
    Object.assign(this, next);
    [this.#typedIn, this.#typedAt] = [typedIn, Date.now()];
    orNothing(() => sessionStorage.setItem("question", JSON.stringify(this.#state)));
    this.onChange();
  }
}
