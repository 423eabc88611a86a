// What was typed, as texts by field name. The server keeps none of it.

const MOST_UNDONE = 100;
// Per tab, and gone when that closes. The address would leave a person's data in the history.
const STORAGE_KEY = `evocf ${location.pathname}`;

export const isValue = (name) => name === "source" || name.startsWith("value.");
export const isLimit = (name) => !isValue(name) && !name.startsWith("target.");

/** Without the blank ones, and in one order, so that equal questions read alike. */
export function only(fields, isKept = () => true) {
  const kept = Object.entries(fields).filter(([name, text]) => text !== "" && isKept(name));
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

export class Question {
  #past = [];
  #typedIn = null;

  constructor(row, fields, onChange) {
    const saved = orNothing(() => JSON.parse(sessionStorage.getItem(STORAGE_KEY)));
    Object.assign(this, saved ?? { original: row, fields: only({ ...fields, ...row }) }, {
      onChange,
    });
    this.wasReloaded = Boolean(saved);
  }

  get canUndo() {
    return this.#past.length > 0;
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

  /** `original` is the row as the data has it, and `values` is what it should read now. */
  setRow(original, values = original) {
    this.#become({
      original,
      fields: only({ ...only(this.fields, (name) => !isValue(name)), ...values }),
    });
  }

  undo() {
    if (this.canUndo) this.#settle(this.#past.pop(), null);
  }

  #become(next, typedIn = null) {
    const { original, fields } = this;
    if (areEqual(next.fields, fields)) return;
    if (!typedIn || typedIn !== this.#typedIn)
      this.#past = [...this.#past, { original, fields }].slice(-MOST_UNDONE);
    this.#settle(next, typedIn);
  }

  #settle(next, typedIn) {
    Object.assign(this, next);
    this.#typedIn = typedIn;
    orNothing(() =>
      sessionStorage.setItem(
        STORAGE_KEY,
        JSON.stringify({ original: this.original, fields: this.fields }),
      ),
    );
    this.onChange();
  }
}
