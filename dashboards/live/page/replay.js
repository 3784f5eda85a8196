// Plays one connection as a ladder between client and server, beside the power drawn meanwhile.

import { MARGIN, draw, plotWidth, roundNumbers, stepFor } from "./chart.js";
import { $, ask, colourOf, element, isPlainKey, numberOf, quantity, reasonFor } from "./common.js";
import { Pointer } from "./pointer.js";

const FITTED_MILLISECONDS = 6000;
const CAPTURES = { probe: "probe", capture: "whole load" };
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity };

export class Replay {
  #loaded = null; // the query that names the ladder
  #ladder = null;
  #power = null;
  #range = [0, 1];
  #length = 0; // in the connection's own milliseconds
  #frame = 0; // by its index, since frames can share a time
  #position = 0;
  #animation = null;
  #pointer = new Pointer($("frames-chart"), (time) => `${(time - this.#ladder.start).toFixed(3)} ms`);

  /** `onChoose` gets a capture or a connection, and `onFrame` a frame's number. */
  constructor({ onChoose, onFrame }) {
    this.onFrame = onFrame;
    $("capture").onchange = () => onChoose({ capture: $("capture").value, connection: null, frame: null });
    $("connection").onchange = () => onChoose({ connection: $("connection").value, frame: null });
    $("play").onclick = () => (this.#animation === null ? this.#play() : this.#pick(this.#frame));
    $("previous-frame").onclick = () => this.#step(-1);
    $("next-frame").onclick = () => this.#step(1);
    $("to-replay").onclick = () => this.focus();
    $("cursor").style.bottom = `${MARGIN.b}px`;
    addEventListener("keydown", (event) => {
      const ours = event.target.closest("#replay") || $("centre").hidden;
      if (!(event.key in STEPS) || !isPlainKey(event) || !ours || $("stage").hidden) return;
      event.preventDefault();
      this.#step(STEPS[event.key]);
    });
  }

  focus() {
    $("replay").scrollIntoView({ block: "nearest" });
    $($("stage").hidden ? "replay" : "ladder").focus({ preventScroll: true });
  }

  /** One of a run's captures, or the file that the command named. */
  async show(run, file, { capture, connection = "0", frame }) {
    const choices = (run?.captures ?? []).map((name) => new Option(CAPTURES[name], name));
    if (file) choices.push(new Option(file, "file"));
    $("capture").replaceChildren(...choices);
    $("capture").value = choices.some((each) => each.value === capture) ? capture : (run?.captures?.at(-1) ?? "file");
    const name = run && !capture && !run.captures?.length ? "" : $("capture").value;
    const ofRun = run && name !== "file";
    if (!name) $("capture").value = "";
    $("replay").hidden = !run && !file;
    $("replay-controls").hidden = !choices.length;
    $("to-replay").hidden = !run || !name;
    $("replay-title").textContent = ofRun ? `Replay of run ${numberOf(run.run)}` : "Replay";
    if (!name) return this.#say(run?.captures ? "This run has no capture." : "This run's capture cannot be shown.");
    const query = { ...(ofRun && { run: run.run, capture: name }), connection };
    if (JSON.stringify(query) !== this.#loaded && !(await this.#load(query, ofRun && run))) return;
    if ($("stage").hidden) return;
    this.#stop();
    this.#goTo(Number.isInteger(Number(frame)) ? frame - 1 : Infinity);
  }

  redraw() {
    if (!this.#power || $("stage").hidden) return;
    const [{ frames, start }, power, range] = [this.#ladder, this.#power, this.#range];
    const marks = frames.slice(0, 200).map((frame) => [start + frame.at, frame.from_client ? "client" : "server"]);
    const ticks = roundNumbers(...range, Math.max(plotWidth($("frames-chart")) / 70, 3)).map((at) => [start + at, `${at} ms`]);
    $("beside").style.setProperty("--channels", Object.keys(power).length);
    this.#mark(this.#frame, this.#position);
    this.#pointer.over(power, start + range[0], start + range[1]);
    draw($("frames-chart"), power, { start: start + range[0], end: start + range[1] }, ticks, marks);
  }

  #say(text) {
    this.#stop();
    this.#loaded = null;
    $("replay-note").textContent = text;
    $("ladder").replaceChildren();
    $("replay-simulated").hidden = true;
    this.#enable(false);
  }

  #enable(enabled) {
    $("stage").hidden = !enabled;
    for (const id of ["play", "previous-frame", "next-frame"]) $(id).disabled = !enabled;
  }

  async #load(query, run) {
    const sameCapture = this.#loaded && JSON.stringify({ ...JSON.parse(this.#loaded), connection: query.connection });
    const wanted = JSON.stringify(query);
    if (sameCapture !== wanted) {
      this.#say("Reading the capture…");
      $("connection").hidden = true;
    }
    this.#loaded = wanted;
    try {
      const ladder = await ask("ladder", query, 300);
      const length = ladder.frames.reduce((latest, frame) => Math.max(latest, frame.at), 0);
      const around = Math.max(length / 5, 10);
      const span = { start: ladder.start - 2 * around, end: ladder.start + length + 2 * around };
      const step = Math.max(0, stepFor(length + 2 * around, $("replay")) + 1);
      const power = ladder.start === null ? {} : (await ask("trace", { ...span, step }, 120)).channels;
      if (wanted !== this.#loaded) return false;
      this.#stop();
      [this.#ladder, this.#length, this.#range] = [ladder, length, [-around, length + around]];
      const channels = Object.entries(power).sort(([a], [b]) => colourOf(a).localeCompare(colourOf(b)));
      this.#power = channels.some(([, points]) => points.length) ? Object.fromEntries(channels) : null;
      this.#fill(query, run);
      this.redraw();
      return true;
    } catch (error) {
      if (wanted === this.#loaded) this.#say(reasonFor(error));
      return false;
    }
  }

  #fill({ connection, capture }, run) {
    const { connections, frames, warnings, client, server, start, uncertainty } = this.#ladder;
    const notes = [
      run && placeInRun(run, capture, start, start + this.#length),
      this.#power && `Frames are placed on the power trace to within ${uncertainty.toFixed(2)} ms.`,
      run && !this.#power && "There are no power samples of this moment.",
      ...warnings.map((warning) => `Note: ${warning}.`),
    ];
    $("replay-note").textContent = notes.filter(Boolean).join(" ");
    $("connection").replaceChildren(...connections.map(([number, name]) => new Option(`${number}: ${name}`, number)));
    $("connection").value = connection;
    $("connection").hidden = false;
    this.#enable(true);
    $("beside").hidden = !this.#power;
    $("replay-simulated").hidden = !this.#power || $("simulated").hidden;
    $("client").replaceChildren("client ", element("small", "", client));
    $("server").replaceChildren("server ", element("small", "", server));
    $("ladder").replaceChildren(...frames.map((frame, index) => this.#rung(frame, index)));
  }

  #rung(frame, index) {
    const rung = element(
      "li",
      frame.from_client ? "from-client" : "from-server",
      element("span", "quiet", `${frame.at.toFixed(3)} ms`),
      element("div", "rails", element("div", "arrow", frame.label)),
      element("span", "quiet", `${frame.bytes} B`),
    );
    return Object.assign(rung, { id: `frame-${index + 1}`, role: "option", onclick: () => this.#pick(index) });
  }

  #play() {
    const { frames } = this.#ladder;
    let position = this.#frame === frames.length - 1 ? 0 : this.#position;
    let before = null;
    const advance = (now) => {
      const speed = $("speed").value === "fit" ? this.#length / FITTED_MILLISECONDS : Number($("speed").value);
      position = Math.min(position + (now - (before ?? now)) * speed, this.#length);
      before = now;
      if (position >= this.#length) return this.#pick(frames.length - 1);
      this.#mark(Math.max(frames.findLastIndex((frame) => frame.at <= position), 0), position);
      this.#reveal();
      this.#animation = requestAnimationFrame(advance);
    };
    $("play").textContent = "Pause";
    this.#animation = requestAnimationFrame(advance);
  }

  /** From the last frame, the next is the first: a ladder opens whole, at its end. */
  #step(by) {
    this.#pick(by === 1 ? (this.#frame + 1) % this.#ladder.frames.length : this.#frame + by);
  }

  #pick(index) {
    this.#stop();
    this.#goTo(index);
    this.#reveal();
    this.onFrame(this.#frame + 1);
  }

  #goTo(index) {
    const { frames } = this.#ladder;
    const frame = Math.min(Math.max(index, 0), frames.length - 1);
    this.#mark(frame, frames[frame].at);
    if (index !== Infinity) this.#reveal();
  }

  #mark(current, position) {
    [this.#frame, this.#position] = [current, position];
    [...$("ladder").children].forEach((rung, index) => {
      rung.classList.toggle("ahead", index > current);
      rung.classList.toggle("current", index === current);
      rung.ariaSelected = index === current;
    });
    $("ladder").setAttribute("aria-activedescendant", `frame-${current + 1}`);
    const [start, end] = this.#range;
    $("cursor").style.left = `${MARGIN.l + ((position - start) / (end - start)) * plotWidth($("frames-chart"))}px`;
  }

  /** Scrolls the ladder alone, and never the page. */
  #reveal() {
    const [list, rung] = [$("ladder"), $("ladder").children[this.#frame]];
    const lowest = rung.offsetTop + 2 * rung.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), rung.offsetTop - rung.offsetHeight);
  }

  #stop() {
    cancelAnimationFrame(this.#animation);
    this.#animation = null;
    $("play").textContent = "Play";
  }
}

function placeInRun(run, capture, start, end) {
  const probe = capture === "probe" ? "This is the probe, which checks the cell. " : "";
  if (!run.has_window || !start) return probe.trim();
  const outside = (milliseconds, side) =>
    `${probe}It lies ${quantity(milliseconds / 1000, "s", 2)} ${side} the run's window, so its energy is not counted.`;
  if (end < run.start) return outside(run.start - end, "before");
  if (start > run.end) return outside(start - run.end, "after");
  return `${probe}It lies ${start < run.start || end > run.end ? "partly " : ""}inside the run's window.`;
}
