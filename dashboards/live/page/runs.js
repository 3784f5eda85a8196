// The list of runs. Only the rows in sight are made, so its length hardly matters.

import { $, ask, counted, element, isPlainKey, numberOf } from "./common.js";
import { search } from "./search.js";

const ROW_REMS = 3.2;
const SPARE_ROWS = 4;

export class Runs {
  timed = []; // those with a record, and so with a place on the chart
  #all = [];
  #unreadable = [];
  #edition = null;
  #found = [];
  #active = null; // the run that Enter would choose
  #chosen = null;

  constructor(onChoose, onSearch) {
    this.onChoose = onChoose;
    $("find").oninput = () => {
      this.#filter();
      this.#activate(0);
      onSearch($("find").value);
    };
    $("find").onkeydown = $("run-list").onkeydown = (event) => this.#key(event);
    $("run-list").onscroll = () => this.#draw();
    $("run-list").onclick = (event) => {
      const row = event.target.closest("[role=option]");
      if (row) onChoose(row.dataset.run);
    };
    new ResizeObserver(() => {
      const index = this.#found.findIndex((run) => run.run === this.#active);
      if (index < 0) this.#draw();
      else this.#activate(index);
    }).observe($("run-list"));
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || !isPlainKey(event) || $("side").hidden) return;
      event.preventDefault();
      $("find").select();
      $("find").focus();
    });
  }

  /** Fetches what is new. True if runs that it had may have changed. */
  async update(state) {
    const anew = state.edition !== this.#edition;
    if (!anew && state.runs <= this.timed.length) return false;
    const kept = anew ? [] : this.timed;
    const [added, unreadable] = await Promise.all([
      ask("runs", { skip: kept.length }, 60),
      anew ? ask("unreadable", {}, 60) : this.#unreadable,
    ]);
    [this.timed, this.#unreadable, this.#edition] = [kept.concat(added), unreadable, state.edition];
    this.#all = [...this.timed, ...unreadable].sort((a, b) => a.run - b.run);
    const later = new Map();
    for (const run of this.#all.toReversed().filter((each) => each.kind === "measured")) {
      const slot = `${run.repeat} ${run.label}`;
      run.replacedBy = later.get(slot);
      if (!run.replacedBy) later.set(slot, run.run);
    }
    const list = $("run-list");
    const atEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - 2;
    this.#filter();
    const inUse = this.#chosen || $("find").value || $("runs").matches(":hover, :focus-within");
    if (state.recording && atEnd && !inUse) list.scrollTop = list.scrollHeight;
    this.#sayDamage();
    return anew;
  }

  find(number) {
    return this.#all.find((run) => Number(run.run) === Number(number));
  }

  /** Where it lies on the chart. One with no record lies between its neighbours. */
  placeOf(run) {
    if ("start" in run) return run;
    const [start, end] = [this.find(run.run - 1)?.end, this.find(Number(run.run) + 1)?.start];
    return start < end ? { start, end } : null;
  }

  show(run, query = "") {
    this.#chosen = run?.run;
    if ($("find").value !== query) $("find").value = query;
    this.#filter();
    if (this.#found.includes(run)) this.#activate(this.#found.indexOf(run));
  }

  #filter() {
    this.#found = search(this.#all, $("find").value);
    const [some, all] = [this.#found.length, this.#all.length];
    $("found").textContent = some === all ? counted(all, "run") : `${some} of ${counted(all, "run")}`;
    this.#draw();
  }

  #key(event) {
    const index = this.#found.findIndex((run) => run.run === this.#active);
    const page = Math.max(1, Math.floor($("run-list").clientHeight / rowPixels()));
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    if (event.target !== $("find")) Object.assign(moves, { Home: -Infinity, End: Infinity });
    if (event.key in moves) this.#activate(index + moves[event.key]);
    else if (event.key === "Enter" && this.#found.length) this.onChoose(this.#found[Math.max(index, 0)].run);
    else return;
    event.preventDefault();
  }

  #activate(wanted) {
    const index = Math.max(0, Math.min(wanted, this.#found.length - 1));
    const [list, height] = [$("run-list"), rowPixels()];
    this.#active = this.#found[index]?.run;
    list.scrollTop = Math.min(Math.max(list.scrollTop, (index + 1) * height - list.clientHeight), index * height);
    this.#draw();
  }

  #draw() {
    const [list, height] = [$("run-list"), rowPixels()];
    $("run-rows").style.height = `${this.#found.length * height}px`;
    const first = Math.max(0, Math.floor(list.scrollTop / height) - SPARE_ROWS);
    const shown = this.#found.slice(first, first + Math.ceil(list.clientHeight / height) + 2 * SPARE_ROWS);
    // A row that has not changed stays, since a click is lost if its row goes between press and release.
    const old = new Map([...$("run-rows").children].map((row) => [row.id, row]));
    for (const row of old.values()) row.ariaSetSize = null;
    const made = shown.map((run, index) => this.#row(run, first + index, height));
    const rows = made.map((row) => (row.isEqualNode(old.get(row.id) ?? null) ? old.get(row.id) : row));
    for (const row of old.values()) if (!rows.includes(row)) row.remove();
    rows.forEach((row, index) => {
      row.ariaSetSize = this.#found.length;
      if (!row.isConnected) $("run-rows").insertBefore(row, $("run-rows").children[index] ?? null);
    });
    const active = shown.some((run) => run.run === this.#active) ? `run-${this.#active}` : "";
    for (const each of [list, $("find")]) each.setAttribute("aria-activedescendant", active);
  }

  #row(run, index, height) {
    const status = element("span", "status", run.trace_lost ? `${run.status}, no trace` : run.status);
    const name = element("span", "name", run.name ?? `Run ${numberOf(run.run)}`);
    const details = element("span", "quiet", run.name ? about(run) : run.reason);
    const row = element("div", run.run === this.#active ? "active" : "", name, status, details);
    Object.assign(row, { id: `run-${run.run}`, role: "option", title: [run.name, run.reason].filter(Boolean).join("\n") });
    Object.assign(row, { ariaSelected: run.run === this.#chosen, ariaPosInSet: index + 1 });
    Object.assign(row.dataset, { run: run.run, status: run.trace_lost ? "damaged" : run.status });
    Object.assign(row.style, { top: `${index * height}px`, height: `${height}px` });
    return row;
  }

  #sayDamage() {
    const damaged = this.#all.filter((run) => run.status === "damaged");
    const untraced = this.#all.filter((run) => run.trace_lost);
    const sentences = [
      damaged.length && `${named(damaged)} damaged, and left out of the results.`,
      untraced.length && `${named(untraced)} missing a readable power trace, so the chart has a gap there.`,
    ].filter(Boolean);
    $("damage").hidden = !sentences.length;
    $("damage").textContent = `${sentences.join(" ")} Restore the files from a copy; gatewatt verify names them.`;
  }
}

const rowPixels = () => Math.round(ROW_REMS * parseFloat(getComputedStyle(document.documentElement).fontSize));

function named(runs) {
  const numbers = runs.slice(0, 5).map((run) => numberOf(run.run));
  if (runs.length === 1) return `Run ${numbers[0]} is`;
  const last = runs.length > 5 ? `${runs.length - 5} more` : numbers.pop();
  return `Runs ${numbers.join(", ")} and ${last} are`;
}

export function about(run) {
  const parts = [
    run.repeat && `repeat ${run.repeat}`,
    `run ${numberOf(run.run)}`,
    run.block,
    run.attempt > 1 && `attempt ${run.attempt}`,
    run.replacedBy && `replaced by run ${numberOf(run.replacedBy)}`,
    run.kind !== "measured" && "not counted",
  ];
  return parts.filter(Boolean).join(" · ");
}
