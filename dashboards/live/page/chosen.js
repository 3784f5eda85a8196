// The watts and joules of the chosen run, or of a stretch of the chart.

import { $, ask, clockTime, colourOf, counted, element, numberOf, quantity, reasonFor } from "./common.js";
import { about } from "./runs.js";

let shown = null;

/** Has the next call ask the server again. */
export const forgetChosen = () => (shown = null);

export function showHint(text) {
  shown = null;
  head("", text);
}

export function showRun(run, number) {
  if (!run) return head(`Run ${numberOf(number)}`, "", problem("This folder has no such run.")), forgetChosen();
  if (!run.name) return head(`Run ${numberOf(run.run)}`, run.status, problem(run.reason)), forgetChosen();
  const failure = run.status === "failed" ? [problem(`This run failed, so it has no energy: ${run.reason}`)] : [];
  load([run.name, about(run), ...failure], "run", { run: run.run }, (found) => {
    const work = found.operations ? `${counted(found.operations, found.operation)} in ` : "";
    if (found.seconds) $("chosen-about").append(` · ${work}${quantity(found.seconds, "s")}`);
    const each = found.channels.some((channel) => channel.each_below || channel.each_joules);
    const columns = [
      ["mean power", (channel) => quantity(channel.watts, "W")],
      ["energy", (channel) => quantity(channel.joules, "J")],
      found.has_load && ["idle power", (channel) => quantity(channel.idle_watts, "W")],
      found.has_load && ["above idle", (channel) => channel.below ?? quantity(channel.net_joules, "J")],
      each && [`above idle per ${found.operation}`, (one) => one.each_below ?? quantity(one.each_joules, "J")],
    ];
    const notes = [
      found.status === "ok" && found.reason,
      found.channels.some((channel) => channel.below) && "Energy under the run's detection limit is given as a bound.",
      ...found.notes,
    ];
    return [...found.problems.map(problem), ...table(found.channels, columns), ...notes.filter(Boolean).map(note)];
  });
}

export function showStretch({ start, end }) {
  const title = `Stretch of ${quantity((end - start) / 1000, "s")}`;
  load([title, `${clockTime(start)} to ${clockTime(end)} · with idle power`], "energy", { start, end }, (found) => {
    const columns = [
      ["mean power", (channel) => quantity(channel.watts, "W")],
      ["energy", (channel) => (channel.joules === null ? "no samples" : quantity(channel.joules, "J"))],
      ["samples", (channel) => `${channel.samples}`],
      ["gaps", (channel) => (channel.gap_seconds ? quantity(channel.gap_seconds, "s") : "none")],
    ];
    const measured = found.channels.filter((channel) => channel.joules !== null);
    const gaps = measured.filter((channel) => channel.gap_seconds);
    const faults = [...new Set(gaps.map((channel) => channel.faults).filter(Boolean))].join(", ");
    const few = measured.filter((channel) => channel.few_samples);
    const names = (channels) => channels.map((channel) => channel.name).join(", ");
    const gapNote = `Gaps${faults && ` (${faults})`} are left out for ${names(gaps)}.`;
    return [
      ...table(found.channels, columns),
      ...(gaps.length ? [problem(`${gapNote} The energy and the mean cover only the time that has samples.`)] : []),
      ...(few.length ? [note(`There are few samples of ${names(few)} here, so that energy is only rough.`)] : []),
    ];
  });
}

async function load(heading, route, query, render) {
  const wanted = JSON.stringify(query);
  if (wanted === shown) return;
  shown = wanted;
  // The panel keeps its height meanwhile, so that the chart above it does not jump.
  $("chosen").style.minHeight = `${$("chosen").offsetHeight}px`;
  head(...heading);
  const found = await ask(route, query, 300).catch((error) => ({ error }));
  if (wanted !== shown) return;
  head(...heading);
  $("chosen-body").append(...(found.error ? [note(reasonFor(found.error))] : render(found)));
  $("chosen").style.minHeight = "";
  if (found.error) forgetChosen();
}

function head(title, details, ...body) {
  $("chosen-title").textContent = title;
  $("chosen-title").hidden = $("unchoose").hidden = !title;
  $("chosen-about").textContent = details;
  $("chosen-simulated").hidden = true;
  $("chosen-body").replaceChildren(...body);
  if (!shown) $("chosen").style.minHeight = "";
}

const problem = (text) => element("p", "problem", text);
const note = (text) => element("p", "quiet", text);

function table(channels, wanted) {
  if (!channels.length) return [];
  $("chosen-simulated").hidden = !channels.some((channel) => channel.meter === "simulated");
  const columns = wanted.filter(Boolean);
  const rows = channels.map((channel) => {
    const name = element("th", "channel", channel.name, " ", element("span", "quiet", channel.meter));
    name.style.setProperty("--colour", `var(${colourOf(channel.name)})`);
    const cells = columns.map(([title, value]) => {
      const cell = element("td", "", value(channel));
      cell.dataset.title = title; // shown on a phone, which has no room for a row of headings
      return cell;
    });
    return element("tr", "", name, ...cells);
  });
  const heading = element("tr", "", ...["channel", ...columns.map(([title]) => title)].map((title) => element("th", "", title)));
  return [element("table", "", element("thead", "", heading), element("tbody", "", ...rows))];
}
