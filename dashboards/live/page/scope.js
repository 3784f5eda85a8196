// The scrolling power chart. It holds only the points on the screen, and asks only for what is new.

import { readSpan, spanText } from "./address.js";
import { MARGIN, clockTicks, draw, plotWidth, stepFor } from "./chart.js";
import { $, ask, clockTime, isPlainKey } from "./common.js";
import { Pointer } from "./pointer.js";
import { drawRegions } from "./regions.js";

const LIVE_SPAN = 30000;
const SHORTEST_SPAN = 5;
const LONGEST_SPAN = 400 * 86400e3;
const UNSETTLED = 3000; // samples this recent may not have reached the folder when they were first asked for

export class Scope {
  state = null;
  #runs;
  #marks = {}; // the chosen run and stretch
  #span = LIVE_SPAN; // or "all"
  #end = null; // null follows the newest samples
  #lead = 0; // the server's clock less the browser's
  #held = { step: null, start: 0, settled: 0, unread: null, channels: {} }; // all before `unread` is still to come
  #shown = { start: 0, end: 0 };
  #drawn = "";
  #fetched = "";
  #refreshing = Promise.resolve();
  #fetching = new AbortController();
  #pointer;

  /** `onMove` gets the part of the address that holds the view. */
  constructor(runs, { onMove, onRun, onStretch }) {
    this.#runs = runs;
    this.onMove = onMove;
    this.#pointer = new Pointer($("chart"), clockTime, onStretch);
    const actions = {
      earlier: ["ArrowLeft", () => this.#shift(-0.5)],
      later: ["ArrowRight", () => this.#shift(0.5)],
      "zoom-in": ["+", () => this.#zoom(0.5)],
      "zoom-out": ["-", () => this.#zoom(2)],
      measure: ["e", () => onStretch(this.#shown.start, this.#shown.end)],
      pause: [" ", () => this.#pause()],
    };
    for (const [id, [key, action]] of Object.entries(actions)) {
      $(id).onclick = action;
      addEventListener("keydown", (event) => {
        if (event.key !== key || !isPlainKey(event) || !$(id).checkVisibility()) return;
        if (event.target.closest(key === " " ? "#replay, button" : "#replay, #results")) return;
        event.preventDefault();
        action();
      });
    }
    for (const button of document.querySelectorAll("[data-span]")) {
      const span = Number(button.dataset.span) || "all";
      button.onclick = () => this.#move(span, span === "all" ? null : this.#end);
    }
    // Not on a click, since a live chart replaces its regions between press and release.
    $("regions").onpointerup = (event) => {
      const { run, status } = event.target.closest(".region")?.dataset ?? {};
      if (run && status !== "running") onRun(run);
    };
    Object.assign($("regions").style, { left: `${MARGIN.l}px`, right: `${MARGIN.r}px`, bottom: `${MARGIN.b}px` });
  }

  update(state) {
    if (state.recording !== this.state?.recording || state.edition !== this.state?.edition) this.#held.step = null;
    this.state = state;
    this.#lead = state.now - Date.now();
  }

  /** Shows what the address asks for, or else the chosen run with room on both sides. */
  show({ view, span }, place, marks) {
    const margin = place && Math.max((place.end - place.start) / 2, 500);
    const range = readSpan(view) ?? (place && !span && { start: place.start - margin, end: place.end + margin });
    const usual = this.state.recording ? LIVE_SPAN : "all";
    this.#marks = marks;
    if (range) this.#set(range.end - range.start, range.end);
    else this.#set(span === "all" ? span : Number(span) || usual, null);
  }

  /** With no server it draws the points that it holds, and then throws. */
  refresh() {
    return (this.#refreshing = this.#refreshing.catch(() => {}).then(() => this.#refresh()));
  }

  async #refresh() {
    if (!this.state || $("scope").hidden) return;
    const { start, end } = this.#view();
    const steps = Math.floor((end * 1e6) / 2 ** stepFor(end - start, $("chart"))); // a wide view moves seldom
    const { recording, edition } = this.state;
    const data = [steps, this.#span, this.#end, this.#runs.timed.length, recording, edition, $("chart").clientWidth];
    const look = [this.#marks, $("chart").clientHeight];
    const [wantedData, wanted] = [JSON.stringify(data), JSON.stringify([data, look])];
    if (this.#pointer.dragging) return;
    let failure = null;
    try {
      if (wantedData !== this.#fetched) {
        await this.#fetch(start, end);
        [this.#fetched, this.#drawn] = [wantedData, ""];
      } else if (this.#held.unread && this.#held.step !== null && wanted === this.#drawn) {
        await this.#fetchEarlier();
        this.#drawn = "";
      }
    } catch (error) {
      if (error.name === "AbortError") return;
      failure = error;
    }
    // Drawing during a drag would take the stretch from under the pointer.
    if (wanted !== this.#drawn && !this.#pointer.dragging) {
      this.#draw(start, end);
      this.#drawn = wanted;
    }
    if (failure) throw failure;
  }

  #draw(start, end) {
    const { channels, unread } = this.#held;
    const ticks = clockTicks(start, end, Math.max(plotWidth($("chart")) / 130, 2.5));
    $("power").style.setProperty("--channels", Object.keys(channels).length);
    this.#shown = { start, end };
    draw($("chart"), channels, this.#shown, ticks);
    this.#pointer.over(channels, start, end, unread);
    const progress = this.state.recording ? this.state.progress : null;
    drawRegions(this.#shown, this.#runs.timed, progress, { ...this.#marks, unread });
    $("pause").hidden = !this.state.recording;
    $("pause").textContent = this.#end === null ? "Pause" : "Resume";
    for (const button of document.querySelectorAll("[data-span]"))
      button.ariaPressed = button.dataset.span === String(this.#span);
  }

  #set(span, end) {
    const allowed = span === "all" ? span : Math.min(Math.max(span, SHORTEST_SPAN), LONGEST_SPAN);
    if (allowed === this.#span && end === this.#end) return;
    this.#fetching.abort();
    [this.#span, this.#end, this.#fetching] = [allowed, end, new AbortController()];
  }

  #move(span, end) {
    this.#set(span, end);
    this.onMove(end === null ? { view: null, span: this.#span } : { view: spanText(end - this.#span, end), span: null });
  }

  #pause() {
    if (this.#end === null) this.#move(this.#shown.end - this.#shown.start, this.#shown.end);
    else this.#move(this.#span, null);
  }

  #shift(share) {
    const { start, end } = this.#view();
    this.#move(end - start, end + share * (end - start));
  }

  #zoom(factor) {
    const { start, end } = this.#view();
    const following = this.#end === null && this.state.recording;
    this.#move((end - start) * factor, following ? null : (start + end + (end - start) * factor) / 2);
  }

  #view() {
    const now = Date.now() + this.#lead;
    const [first, last] = this.state.extent ?? [now, now];
    // While recording, the edge is the present, so that a silent meter shows as a growing gap.
    const end = this.#end ?? (this.state.recording ? Math.max(now, last) : last);
    return { start: end - (this.#span === "all" ? Math.max(end - first, 1000) : this.#span), end };
  }

  async #fetch(start, end) {
    const step = stepFor(end - start, $("chart"));
    // So that lines reach the edges, also those of a slow meter.
    const slowest = 2 * this.state.slowest_period;
    const beyond = Math.max((end - start) / 50, 2 ** step / 1e6) + Math.min(2 * (end - start), Math.max(slowest, 50));
    const held = this.#held;
    const from = start - beyond;
    const follows = step === held.step && held.start <= start && start <= held.settled && held.settled <= end;
    const answer = await this.#ask(follows ? held.settled : from, end + beyond, step);
    const continues = follows && !answer.partial;
    const channels = {};
    for (const name of new Set([...this.state.channels.map((each) => each.name), ...Object.keys(answer.channels)])) {
      const kept = continues ? (held.channels[name] ?? []) : [];
      channels[name] = kept.filter(([time]) => time >= from && time < answer.start).concat(answer.channels[name] ?? []);
    }
    const newest = Math.min(end, this.state.extent?.[1] ?? start, answer.now);
    const unread = answer.partial ? answer.start : continues && held.unread > from ? held.unread : null;
    this.#held = { step, start, from, channels, unread, settled: Math.max(start, newest - UNSETTLED - slowest) };
  }

  async #fetchEarlier() {
    const held = this.#held;
    const answer = await this.#ask(held.from, held.unread, held.step);
    const channels = { ...held.channels };
    for (const [name, points] of Object.entries(answer.channels))
      channels[name] = points.filter(([time]) => time < held.unread).concat(channels[name] ?? []);
    Object.assign(held, { channels, unread: answer.partial ? answer.start : null });
  }

  #ask(start, end, step) {
    return ask("trace", { start, end, step }, 120, this.#fetching.signal);
  }
}
