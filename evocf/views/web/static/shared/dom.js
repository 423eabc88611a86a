// Builds and updates the page. Users' text enters it only as text nodes.

export const byId = (id) => document.getElementById(id);

/** `properties` may be just a class name. Children that are false, null or "" are left out. */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(
    element,
    typeof properties === "string" ? properties && { className: properties } : properties,
  );
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const button = (text, onclick, properties) =>
  make("button", { type: "button", onclick, ...properties }, text);

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** Runs `change`, after which the control `id`, even if built anew, is where it was and has the focus. */
export function steadily(id, change) {
  const top = () => byId(id)?.getBoundingClientRect().top;
  const before = top();
  change();
  if (before === undefined || !byId(id)) return;
  (byId(id).closest(".pane") ?? window).scrollBy(0, top() - before);
  byId(id).focus({ preventScroll: true });
}

export function saveFile(name, text) {
  // Without the byte order mark, Excel misreads UTF-8.
  const href = URL.createObjectURL(new Blob([name.endsWith(".csv") ? "\ufeff" : "", text]));
  make("a", { href, download: name }).click();
}
