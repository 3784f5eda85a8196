// Draws channels one above the other on one time axis. A point is [time, mean, lowest, highest, gap].

import { PREFIXES, colourOf, element } from "./common.js";

export const MARGIN = { l: 52, r: 12, t: 8, b: 30 };
const BETWEEN = 0.05; // of the height, from one channel to the next
const HALF_LETTER = 4; // pixels

export const plotWidth = (node) => Math.max(node.clientWidth - MARGIN.l - MARGIN.r, 50);

/** The server thins to steps of 2^n ns. This n gives a point for every pixel or two. */
export const stepFor = (span, node) => Math.max(0, Math.ceil(Math.log2((span * 1e6) / plotWidth(node))));

/** `ticks` are pairs of a time and its label, and `marks` pairs of a time and the channel whose colour it takes. */
export function draw(node, channels, { start, end }, ticks, marks = []) {
  const [width, height] = [plotWidth(node), Math.max(node.clientHeight - MARGIN.t - MARGIN.b, 50)];
  const x = (time) => +(((time - start) / (end - start)) * width).toFixed(2);
  const names = Object.keys(channels);
  const share = (1 - BETWEEN * (names.length - 1)) / names.length;
  const ranges = scales(channels, start, end);
  const plots = names.map((name, index) => {
    const group = svg("g", { transform: `translate(0 ${index * (share + BETWEEN) * height})` });
    group.style.color = `var(${colourOf(name)})`;
    group.append(...plot(channels[name], ranges[name], x, ticks, width, share * height));
    return group;
  });
  const fitting = ticks.filter(([time, label]) => x(time) + label.length * HALF_LETTER < width + MARGIN.r);
  const labels = fitting.map(([time, label]) => svg("text", { class: "time", x: x(time), y: height + 16 }, label));
  const strokes = marks.map(([time, name]) => {
    const mark = svg("path", { class: "mark", d: `M${x(time)} ${height}v-10` });
    mark.style.color = `var(${colourOf(name)})`;
    return mark;
  });
  const whole = svg("g", { transform: `translate(${MARGIN.l} ${MARGIN.t})` }, ...plots, ...strokes, ...labels);
  const picture = node.querySelector("svg") ?? node.appendChild(svg("svg", { role: "img" }));
  picture.ariaLabel = `The power of ${names.join(", ")} over time`;
  picture.replaceChildren(whole);
  nameChannels(node, names, share + BETWEEN);
  node.drawn = { channels, range: [start, end] }; // for tests and benchmarks
}

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Channels share one scale, except those that it would flatten, as a microcontroller's beside a gateway's. */
function scales(channels, start, end) {
  const rangeOf = (points) => {
    const visible = points.filter(([time]) => time >= start && time <= end);
    return roundRange(visible.length > 4 ? visible : points);
  };
  const names = Object.keys(channels);
  const own = Object.fromEntries(names.map((name) => [name, rangeOf(channels[name])]));
  const highest = Math.max(...names.filter((name) => channels[name].length).map((name) => own[name][1]));
  const sharing = names.filter((name) => !channels[name].length || own[name][1] >= highest / 20);
  const common = rangeOf(sharing.flatMap((name) => channels[name]));
  return Object.fromEntries(names.map((name) => [name, sharing.includes(name) ? common : own[name]]));
}

/** One channel's grid, band, line and scale. */
function plot(points, [bottom, top], x, ticks, width, height) {
  const y = (watts) => +(((top - watts) / (top - bottom)) * height).toFixed(2);
  const through = (stretch, column) => stretch.map((point) => `${x(point[0])} ${y(point[column])}`).join("L");
  const stretches = unbroken(points);
  const dotted = stretches.filter((stretch) => stretch.length === 1 || points.length < 150); // one point makes no line
  const levels = roundNumbers(bottom, top, Math.max(height / 30, 5)); // which gives at least two
  const paths = {
    grid: [...ticks.map(([time]) => `M${x(time)} 0v${height}`), ...levels.map((watts) => `M0 ${y(watts)}h${width}`)],
    spread: stretches.map((stretch) => `M${through(stretch, 3)}L${through(stretch.toReversed(), 2)}Z`),
    mean: stretches.map((stretch) => `M${through(stretch, 1)}`),
    dots: dotted.flat().map(([time, mean]) => `M${x(time)} ${y(mean)}h0`),
  };
  const drawn = Object.entries(paths).map(([kind, parts]) => svg("path", { class: kind, d: parts.join("") }));
  const largest = Math.max(Math.abs(bottom), Math.abs(top));
  const [size, prefix] = largest >= 0.1 ? PREFIXES[0] : (PREFIXES.find(([size]) => largest >= size) ?? PREFIXES.at(-1));
  const label = (watts) => (watts ? `${+(watts / size).toPrecision(6)}${prefix}` : "0");
  return [
    svg("svg", { width, height }, ...drawn), // which cuts off what lies outside it
    ...levels.map((watts) => svg("text", { class: "level", x: -7, y: y(watts) }, label(watts))),
  ];
}

const roundStep = (least) => {
  const decade = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find((factor) => factor * decade >= least) * decade;
};

export function roundNumbers(low, high, most) {
  const step = roundStep((high - low) / most);
  const [first, last] = [Math.ceil(low / step - 1e-6), Math.floor(high / step + 1e-6)];
  return Array.from({ length: last - first + 1 }, (_, index) => +((first + index) * step).toPrecision(12));
}

/** A scale that is rounded, so that it holds still, and never magnifies an idle board's noise. */
function roundRange(points) {
  if (!points.length) return [0, 1];
  const low = points.reduce((least, point) => Math.min(least, point[2]), Infinity);
  const high = points.reduce((most, point) => Math.max(most, point[3]), -Infinity);
  const height = Math.max(high - low, Math.abs(high) / 4, 1e-7);
  const step = roundStep(height / 8);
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
  const times = [];
  for (let time = Math.ceil((start - zone) / step) * step + zone; time <= end; time += step) times.push(time);
  const clock = formatter(format);
  return times.map((time) => [time, clock.format(time)]);
}

const formatters = new Map(); // slow to make

function formatter(format) {
  const key = JSON.stringify(format);
  if (!formatters.has(key)) formatters.set(key, new Intl.DateTimeFormat(undefined, format));
  return formatters.get(key);
}
