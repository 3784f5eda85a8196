// Each cell's energy so far, as the server has worked it out.

import { $, PREFIXES, colourOf, counted, element } from "./common.js";

const ROWS_AT_ONCE = 100; // more are added as the table is scrolled, since thousands would slow the whole page

export function showResults({ cells, channels, meters, operation, has_load: hasLoad }) {
  const measure = hasLoad ? "energy" : "power"; // with no load there is nothing above idle
  const estimates = cells.flatMap((cell) => Object.values(cell[measure])).filter(Boolean);
  const largest = Math.max(0, ...estimates.map((each) => each.limit ?? each.mean));
  const [scale, prefix] = PREFIXES.find(([size]) => largest >= size * (hasLoad ? 10 : 1)) ?? PREFIXES.at(-1);
  // A measured channel beside a simulated one must not pass for it, nor the reverse.
  const mixed = new Set(Object.values(meters)).size > 1;
  const titles = channels.map((name) => (mixed ? `${name} (${meters[name]})` : name));
  const simulated = !mixed && meters[channels[0]] === "simulated" ? ", simulated" : "";
  const what = hasLoad ? `${prefix}J above idle per ${operation}` : `${prefix}W`;
  const note = channels.length
    ? `${what}${simulated}; mean ± 95% interval`
    : "No meter is read. Add your meter's log with gatewatt join, once the campaign has ended.";
  $("results-note").textContent = cells.length ? note : "No run has ended yet.";
  const row = (cell) => {
    const rate = cell.per_second && `${figure(cell.per_second)}/s${cell.emulated ? " (simulated)" : ""}`;
    const details = [counted(cell.runs, "run"), cell.failed && `${cell.failed} failed`, rate];
    const name = element("td", "", cell.name, element("div", "quiet", details.filter(Boolean).join(" · ")));
    const figures = channels.map((channel) => energy(channel, cell[measure][channel], scale, largest));
    figures.forEach((figure, index) => (figure.dataset.title = titles[index]));
    return element("tr", "", name, ...figures);
  };
  const shown = Math.max($("cells").tBodies[0]?.rows.length ?? 0, ROWS_AT_ONCE);
  const body = element("tbody", "", ...cells.slice(0, shown).map(row));
  $("cells").parentNode.onscroll = ({ target }) => {
    if (target.scrollTop + 2 * target.clientHeight >= target.scrollHeight)
      body.append(...cells.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(row));
  };
  const heading = element("tr", "", ...["cell", ...titles].map((name) => element("th", "", name)));
  $("cells").classList.toggle("wide", channels.length > 2);
  $("side").style.setProperty("--channels", channels.length);
  $("cells").replaceChildren(...(cells.length ? [element("thead", "", heading), body] : []));
}

const figure = (value) => (Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(3));

// Rounded up in the mean's last digit, as in the report, so that it never looks more precise than it is.
function halfWidth(margin, mean) {
  const decimals = (figure(mean).split(".")[1] ?? "").length;
  return (Math.ceil((margin * 10 ** decimals).toFixed(6)) / 10 ** decimals).toFixed(decimals);
}

function energy(channel, estimate, scale, largest) {
  if (!estimate) return element("td", "energy quiet", "–");
  const { mean, margin, below } = estimate;
  if (below) return element("td", "energy", below, element("div", "quiet", "detection limit"));
  const share = (value) => Math.min(Math.max(value / (1.1 * largest), 0), 1) * 100;
  const [fill, whisker] = [element("b"), element("i")];
  fill.style.width = `${share(mean)}%`;
  if (margin)
    Object.assign(whisker.style, { left: `${share(mean - margin)}%`, right: `${100 - share(mean + margin)}%` });
  const interval = element("span", "quiet", margin === null ? "" : ` ± ${halfWidth(margin / scale, mean / scale)}`);
  const cell = element(
    "td",
    "energy",
    element("strong", "", figure(mean / scale)),
    interval,
    element("div", "bar", fill, whisker),
  );
  cell.style.setProperty("--colour", `var(${colourOf(channel)})`);
  return cell;
}
