// Polls the server, and shows what the address asks for. The page recovers by itself from a lost connection.

import { Address, readSpan, spanText } from "./address.js";
import { forgetChosen, showHint, showRun, showStretch } from "./chosen.js";
import { $, ask, isPlainKey } from "./common.js";
import { Replay } from "./replay.js";
import { showResults } from "./results.js";
import { Runs } from "./runs.js";
import { Scope } from "./scope.js";
import { showLost, showStatus } from "./status.js";

const TRACE_PERIOD = 150;
const STATE_PERIOD = 500;
const HIDDEN_STATE_PERIOD = 2000;
const RESULTS_PERIOD = 1500;
const RETRY_PERIOD = 1000;

// The server waits for each viewer before it closes at a campaign's end.
const viewer = Math.random().toString(36).slice(2);
let state = null;
let lost = false;
let hasLastResults = false;
let summedUp = null;

const address = new Address(showView);
const runs = new Runs(chooseRun, (find) => address.note({ find }));
const scope = new Scope(runs, {
  onMove: (view) => (address.note(view), traceLoop.wake()),
  onRun: chooseRun,
  onStretch: (start, end) =>
    address.go({ ...address.view, stretch: spanText(start, end), view: spanText(start, end), span: null }),
});
const replay = new Replay({
  onChoose: (choice) => address.go({ ...address.view, ...choice }),
  onFrame: (frame) => address.note({ frame }),
});

function chooseRun(run) {
  address.go({ find: address.view.find, run: Number(run) });
}

function unchoose() {
  const { find, view, span, run, stretch } = address.view;
  if (stretch) address.go({ ...address.view, stretch: null });
  else if (run) address.go({ find, view, span });
}

function showView(view) {
  if (!state) return;
  const run = view.run && runs.find(view.run);
  const stretch = readSpan(view.stretch);
  if (state.mode !== "capture") {
    runs.show(run, view.find);
    scope.show(view, run && runs.placeOf(run), { run: run?.run, stretch });
    traceLoop.wake();
    if (stretch) showStretch(stretch);
    else if (view.run) showRun(run, view.run);
    else showHint(hint());
  }
  return replay.show(run, state.opening?.file, view);
}

function hint() {
  const choose = state.mode === "campaign" ? "Choose a run for its watts and joules. " : "";
  return $("scope").hidden ? choose : `${choose}Drag across the chart for the energy of any stretch.`;
}

async function updateState() {
  const latest = await ask("state", hasLastResults ? {} : { viewer }, state ? 10 : 120);
  // The same port may come back with another campaign or capture.
  if (state && latest.shows !== state.shows) return location.reload();
  const changed = latest.mode === "campaign" && (await runs.update(latest));
  const [before, wasLost] = [state, lost];
  [state, lost] = [latest, false];
  hasLastResults &&= state.closing;
  if (hasLastResults) leave(); // again, since this request may have crossed the first
  showStatus(state);
  if (state.mode !== "capture") scope.update(state);
  if (!before) return open();
  if (changed || wasLost) forgetChosen();
  if (changed || wasLost || state.recording !== before.recording || !state.extent !== !before.extent)
    showView(address.view);
  if (state.closing) resultsLoop.wake();
}

async function open() {
  address.open(state.shows);
  resultsLoop.wake();
  const { run, capture } = state.opening ?? {};
  if (run && !Object.keys(address.view).length) {
    address.note({ run: Number(run), capture });
    await showView(address.view);
    replay.focus();
  }
}

function loseServer(error) {
  lost = true;
  showLost(error, state, hasLastResults);
  if (scope.state) scope.update({ ...scope.state, recording: false, now: Date.now() });
}

async function updateResults() {
  if (state?.mode !== "campaign" || hasLastResults) return;
  const version = ({ runs, edition }) => `${runs} ${edition}`;
  const current = state;
  if (summedUp !== version(current)) {
    const results = await ask("results", {}, 120);
    showResults(results);
    summedUp = version(results);
  }
  if (current.closing && summedUp === version(current)) {
    await scope.refresh();
    hasLastResults = true;
    leave();
  }
}

const leave = () => fetch(`api/leave?viewer=${viewer}`, { keepalive: true }).catch(console.warn);

/** Repeats an action for ever. `wake` ends the pause between two of them. */
function loop(action, period, onError = console.warn) {
  let [wake, woken] = [() => {}, false];
  (async () => {
    for (;;) {
      const started = performance.now();
      woken = false;
      let pause = RETRY_PERIOD;
      try {
        await action();
        const spent = performance.now() - started;
        pause = Math.max(period() - spent, Math.min(spent, period())); // a slow screen gets time to rest
      } catch (error) {
        onError(error);
      }
      if (!woken) await new Promise((resolve) => setTimeout((wake = resolve), pause));
    }
  })();
  return { wake: () => ((woken = true), wake()) };
}

function setTheme(theme) {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.theme = theme ?? preferred;
}

// A hidden tab asks only whether the campaign has ended.
const stateLoop = loop(updateState, () => (document.hidden ? HIDDEN_STATE_PERIOD : STATE_PERIOD), loseServer);
const resultsLoop = loop(() => (!document.hidden || state?.closing) && updateResults(), () => RESULTS_PERIOD);
const traceLoop = loop(() => document.hidden || scope.refresh(), () => TRACE_PERIOD);
new Worker("tick.js").onmessage = () => document.hidden && stateLoop.wake();

$("theme").onclick = () =>
  setTheme((localStorage.theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
$("unchoose").onclick = unchoose;
matchMedia("(prefers-color-scheme: dark)").onchange = () => setTheme(localStorage.theme);
addEventListener("keydown", (event) => event.key === "Escape" && isPlainKey(event) && unchoose());
addEventListener("resize", () => replay.redraw());
addEventListener("pagehide", leave);
setTheme(localStorage.theme);
