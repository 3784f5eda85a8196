// The heading, the campaign's progress, and each channel's latest reading.

import { $, Refusal, colourOf, duration, element } from "./common.js";

const PHASES = {
  prepare: "Preparing",
  probe: "Checking the cell",
  rest: "Resting",
  load: "Measuring",
  record: "Recording",
};
const STATES = { running: "Running", paused: "Paused", stopped: "Stopped", finished: "Finished" };

function showLink(state, text) {
  $("link").dataset.state = document.body.dataset.link = state;
  if ($("link").textContent !== text) $("link").textContent = text;
}

/** It is left alone while it says the same, so that its command can be selected and copied. */
function showNotice(kind, text = "", command = "") {
  $("notice").hidden = !text;
  $("notice").dataset.kind = kind;
  if ($("notice").textContent !== text + command)
    $("notice").replaceChildren(text, command && element("code", "", command));
}

/** The server's end is no fault once the page has a campaign's last results. */
export function showLost(error, state, expected) {
  console.warn(error);
  if (expected) return;
  if (error instanceof Refusal) {
    showLink("lost", "cannot be read");
    return showNotice("warning", error.message);
  }
  showLink("lost", "no connection, trying again");
  const remedy = state?.reopen ? " If its command has ended, open it again with " : "";
  showNotice("warning", `The page's server does not answer.${remedy}`, state?.reopen ?? "");
}

export function showStatus(state) {
  const meters = state.meters ?? [];
  const simulated = meters.includes("simulated");
  document.title = `${state.title}${simulated ? " (simulated)" : ""} · gatewatt`;
  $("title").textContent = state.title;
  $("simulated").hidden = !simulated;
  const origin = state.blocks ? `merged from ${state.blocks} folders` : state.bench && `${state.bench} bench`;
  const kinds = state.metered === false ? ["no meter"] : meters.filter((meter) => meter !== "simulated");
  $("about").textContent = [origin, ...kinds].filter(Boolean).join(" · ");
  $("grafana").hidden = !state.grafana;
  if (state.grafana) $("grafana").href = state.grafana;
  const ending = state.progress?.state === "finished" ? "finished" : "stopped";
  const link = state.closing ? ending : state.recording ? "live" : "recorded";
  showLink(link, link);
  if (state.closing)
    showNotice(ending, `The campaign has ${ending}. To go on browsing its runs, open it again with `, state.reopen);
  else showNotice("");
  if (state.mode === "capture") return;
  $("centre").hidden = false;
  $("side").hidden = state.mode !== "campaign";
  $("results-title").textContent = state.progress && ending !== "finished" ? "Results so far" : "Results";
  $("scope").hidden = !state.extent;
  $("no-trace").hidden = Boolean(state.extent);
  $("no-trace").textContent = whyNoTrace(state);
  $("tiles").hidden = !state.progress && !state.recording;
  $("campaign").hidden = !state.progress;
  if (state.progress) showProgress(state.progress, state.extent);
  $("tiles").replaceChildren($("campaign"), ...(state.recording ? state.channels.map(reading) : []));
  const layout = {
    "with-tiles": !$("tiles").hidden,
    "with-tall-tiles": $("tiles").children.length > 1 || state.progress?.state === "running",
    "with-side": !$("side").hidden,
    "no-trace": !state.extent,
  };
  for (const [name, applies] of Object.entries(layout)) $("main").classList.toggle(name, applies);
}

function whyNoTrace({ metered, recording, runs }) {
  if (!metered) return "No meter is read, so there is no power to draw. A log that you join will be drawn here.";
  if (recording && !runs) return "Waiting for the first samples…";
  return "No run has a power trace. An emulated device leaves none, since its energy is simulated from its instructions.";
}

function showProgress(progress, extent) {
  const running = progress.state === "running";
  const recorded = extent && new Date(extent[0]).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  $("campaign").dataset.state = progress.state;
  $("phase").textContent = (running && PHASES[progress.phase]) || STATES[progress.state];
  $("cell").textContent = $("cell").title =
    progress.message || (progress.name && `${progress.name}${progress.repeat ? ` · repeat ${progress.repeat}` : ""}`) || (recorded ? `Recorded from ${recorded}` : "");
  $("left").textContent = running ? `${duration(progress.seconds_left)} left` : "";
  Object.assign($("progress"), { max: Math.max(progress.total, 1), value: progress.done });
  $("count").textContent =
    `${progress.done} of ${progress.total} runs` + (progress.failed ? `, ${progress.failed} failed` : "");
}

function power(watts) {
  const size = Math.abs(watts);
  if (size >= 0.1 || !size) return `${watts.toFixed(2)} W`;
  return size >= 1e-3 ? `${(watts * 1e3).toFixed(2)} mW` : `${(watts * 1e6).toFixed(1)} µW`;
}

const rate = (hertz) => (hertz >= 10 ? Math.round(hertz) : Number(hertz.toPrecision(2)));

function reading(channel) {
  const known = typeof channel.watts === "number";
  const details = known
    ? [channel.volts && `${channel.volts.toFixed(2)} V`, `${rate(channel.rate_hz)} samples/s`, channel.faults]
    : ["no samples", channel.faults];
  const tile = element(
    "div",
    "card tile reading",
    element("div", "row", element("h2", "", channel.name), element("span", "quiet", channel.meter)),
    element("output", "", known ? power(channel.watts) : "–"),
    element("div", "quiet", details.filter(Boolean).join(" · ")),
  );
  tile.style.setProperty("--colour", `var(${colourOf(channel.name)})`);
  return tile;
}
