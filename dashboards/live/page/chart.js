// Draws channels one above the other on one time axis. A point is [time, mean, lowest, highest, gap].

import { colourOf, element } from "./common.js";

export const MARGIN = { l: 52, r: 12, t: 8, b: 30 };
const BETWEEN = 0.05; // of the height, from one channel to the next

export const plotWidth = (node) => Math.max(node.clientWidth - MARGIN.l - MARGIN.r, 50);

/** The server thins to steps of 2^n ns. This n gives a point for every pixel or two. */
export const stepFor = (span, node) => Math.max(0, Math.ceil(Math.log2((span * 1e6) / plotWidth(node))));

let plotly;

/** It takes a second to start, so the page asks for it only once the list of runs is on the screen. */
export const loadPlotly = () =>
  (plotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: "plotly.js", onload: resolve });
    script.onerror = () => ((plotly = null), reject(new Error("Failed to fetch plotly.js")));
    document.head.append(script);
  }));

export async function draw(node, channels, xaxis, { origin = 0, shapes = [] } = {}) {
  await loadPlotly();
  const style = getComputedStyle(node);
  const css = (name) => style.getPropertyValue(name).trim();
  const axis = { gridcolor: css("--grid"), zeroline: false, showline: false, ticklabelstandoff: 6 };
  const names = Object.keys(channels);
  const rangeOf = (points) => {
    const visible = points.filter(([time]) => time - origin >= xaxis.range[0] && time - origin <= xaxis.range[1]);
    return roundRange(visible.length > 4 ? visible : points);
  };
  // Channels share one scale, except those that it would flatten, as a microcontroller's beside a gateway's.
  const own = Object.fromEntries(names.map((name) => [name, rangeOf(channels[name])]));
  const highest = Math.max(...names.filter((name) => channels[name].length).map((name) => own[name][1]));
  const sharing = names.filter((name) => !channels[name].length || own[name][1] >= highest / 20);
  const common = rangeOf(sharing.flatMap((name) => channels[name]));
  const height = (1 - BETWEEN * (names.length - 1)) / names.length;
  const layout = {
    margin: MARGIN,
    width: node.clientWidth,
    height: node.clientHeight,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: css("--quiet"), family: style.fontFamily, size: Math.min(16, 0.85 * parseFloat(style.fontSize)) },
    showlegend: false,
    xaxis: { ...axis, ...xaxis, type: "linear", anchor: "free", position: 0 },
    yaxis: { visible: false },
    shapes: shapes.map((shape) => ({ ...shape, line: { color: css(shape.colour), width: 1 }, layer: "below" })),
  };
  const traces = names.flatMap((name, index) => {
    const colour = css(colourOf(name));
    const suffix = index ? index + 1 : "";
    const top = 1 - index * (height + BETWEEN);
    layout[`yaxis${suffix}`] = {
      ...axis,
      domain: [Math.max(top - height, 0), top],
      range: sharing.includes(name) ? common : own[name],
      exponentformat: "SI",
    };
    return lines(channels[name], origin, colour).map((trace) => ({ ...trace, yaxis: `y${suffix}` }));
  });
  nameChannels(node, names, height + BETWEEN);
  return Plotly.react(node, traces, layout, { staticPlot: true });
}

/** A scale that is rounded, so that it holds still, and never magnifies an idle board's noise. */
function roundRange(points) {
  if (!points.length) return [0, 1];
  const low = points.reduce((least, point) => Math.min(least, point[2]), Infinity);
  const high = points.reduce((most, point) => Math.max(most, point[3]), -Infinity);
  const height = Math.max(high - low, Math.abs(high) / 4, 1e-7);
  const decade = 10 ** Math.floor(Math.log10(height / 8));
  const step = [1, 2, 5, 10].find((factor) => factor * decade >= height / 8) * decade;
  const bottom = Math.floor((low - height / 20) / step) * step;
  return [bottom, Math.ceil((low + height * 1.02) / step) * step];
}

/** Across the top of each plot, since a long name would not fit beside a low one. */
function nameChannels(node, names, share) {
  const labels = names.map((name, index) => {
    const label = element("span", "", `${name}, W`);
    Object.assign(label.style, { top: `${100 * index * share}%`, color: `var(${colourOf(name)})` });
    return label;
  });
  const layer = node.querySelector(".channel-names") ?? node.appendChild(element("div", "channel-names"));
  layer.style.inset = `${MARGIN.t}px ${MARGIN.r}px ${MARGIN.b}px ${MARGIN.l}px`;
  layer.replaceChildren(...labels);
}

function lines(points, origin, colour) {
  const mean = { x: [], y: [] };
  const band = { x: [], y: [] };
  const alone = { x: [], y: [] }; // a line needs two points, and a sample between two gaps is one
  const add = (trace, x, y) => (trace.x.push(x), trace.y.push(y));
  for (const stretch of unbroken(points)) {
    for (const [time, middle, , high] of stretch) {
      add(mean, time - origin, middle);
      add(band, time - origin, high);
      if (stretch.length === 1 || points.length < 150) add(alone, time - origin, middle);
    }
    for (const [time, , low] of stretch.toReversed()) add(band, time - origin, low);
    add(mean, null, null);
    add(band, null, null);
  }
  const line = (width, color) => ({ mode: "lines", line: { width, color, simplify: false } });
  return [
    { ...band, ...line(1, `${colour}40`), fill: "toself", fillcolor: `${colour}30` },
    { ...mean, ...line(1.8, colour) },
    { ...alone, mode: "markers", marker: { size: 4, color: colour } },
  ];
}

function unbroken(points) {
  const stretches = [[]];
  for (const point of points) {
    if (point[4]) stretches.push([]);
    stretches.at(-1).push(point);
  }
  return stretches.filter((stretch) => stretch.length);
}

/** Ticks at round times of the viewer's clock. */
export function clockTicks(start, end, most) {
  const [minute, hour, day] = [60e3, 3600e3, 86400e3];
  const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 10e3, 20e3, 30e3];
  steps.push(...[1, 2, 5, 10, 30].map((n) => n * minute), ...[1, 2, 6, 12].map((n) => n * hour));
  const least = (end - start) / most;
  const step = steps.find((each) => each >= least) ?? Math.ceil(least / day) * day;
  const zone = new Date(start).getTimezoneOffset() * minute;
  const format = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  if (step < minute) format.second = "2-digit";
  if (step < 1e3) format.fractionalSecondDigits = 3;
  if (step >= hour) Object.assign(format, { month: "short", day: "numeric" });
  const tickvals = [];
  for (let time = Math.ceil((start - zone) / step) * step + zone; time <= end; time += step) tickvals.push(time);
  const clock = formatter(format);
  return { tickvals, ticktext: tickvals.map((time) => clock.format(time)) };
}

const formatters = new Map(); // slow to make

function formatter(format) {
  const key = JSON.stringify(format);
  if (!formatters.has(key)) formatters.set(key, new Intl.DateTimeFormat(undefined, format));
  return formatters.get(key);
}
