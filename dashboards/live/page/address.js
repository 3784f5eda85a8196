// The view is kept in the page's address, so that reload, Back and a copied link all bring it back.

const REWRITE_PERIOD = 250; // browsers refuse more frequent changes

export class Address {
  view = read();
  #shows = null;
  #timer = null;
  #unwritten = false;

  constructor(onChange) {
    this.onChange = onChange;
    addEventListener("popstate", () => {
      this.#unwritten = false;
      this.open(this.#shows);
    });
  }

  /** An address that was made while the port served something else means nothing here. */
  open(shows) {
    this.#shows = shows;
    this.view = (history.state?.shows ?? shows) === shows ? read() : {};
    this.#write("replaceState");
    this.onChange(this.view);
  }

  /** Shows a view, from which Back returns. A key that is null is left out. */
  go(view) {
    if (this.#unwritten) this.#write("replaceState");
    const before = text(this.view);
    this.view = filled(view);
    if (text(this.view) !== before) this.#write("pushState");
    this.onChange(this.view);
  }

  /** Notes a change that is already on the screen. */
  note(changes) {
    this.view = filled({ ...this.view, ...changes });
    this.#unwritten = true;
    if (this.#timer === null) this.#rewrite();
  }

  #rewrite() {
    this.#timer = this.#unwritten ? setTimeout(() => this.#rewrite(), REWRITE_PERIOD) : null;
    if (this.#unwritten) this.#write("replaceState");
  }

  #write(method) {
    this.#unwritten = false;
    history[method]({ shows: this.#shows }, "", text(this.view) ? `#${text(this.view)}` : location.pathname);
  }
}

const text = (view) => new URLSearchParams(view).toString();

const filled = (view) =>
  Object.fromEntries(Object.entries(view).flatMap(([key, value]) => (`${value ?? ""}` ? [[key, `${value}`]] : [])));

function read() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** Two Unix times in milliseconds, as the address holds them. */
export const spanText = (start, end) => `${+start.toFixed(3)}-${+end.toFixed(3)}`;

export function readSpan(written = "") {
  const [start, end] = written.split("-").map(Number);
  return start < end && end < 4e12 ? { start, end } : null;
}
