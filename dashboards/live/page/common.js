// Whatever comes from the server enters the page as text, through these helpers, and never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export class Refusal extends Error {}

export async function ask(route, query = {}, seconds = 10, cancel = null) {
  const response = await fetch(`api/${route}?${new URLSearchParams(query)}`, {
    signal: AbortSignal.any([AbortSignal.timeout(seconds * 1000), cancel].filter(Boolean)),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

export const reasonFor = (error) =>
  error instanceof Refusal ? error.message : "This needs the page's server, which is not running. See the top of the page.";

/** Whether a key is meant for the page, and not for the browser or a field. */
export const isPlainKey = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select"));

const channelOrder = ["server", "client"];

/** The name of the CSS variable that holds a channel's colour. */
export function colourOf(channel) {
  if (!channelOrder.includes(channel)) channelOrder.push(channel);
  return `--channel-${channelOrder.indexOf(channel) % 8}`;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A run's number without the zeros of its folder's name. */
export const numberOf = (run) => run.replace(/^0+(?=\d)/, "");

export const PREFIXES = [
  [1, ""],
  [1e-3, "m"],
  [1e-6, "µ"],
  [1e-9, "n"],
];

/** Such as "12.34 mJ". What is not known is a dash, and never a zero. */
export function quantity(value, unit, digits = 4) {
  if (typeof value !== "number") return "–";
  if (!value) return `0 ${unit}`;
  const [size, prefix] = PREFIXES.find(([size]) => Math.abs(value.toPrecision(digits)) >= size) ?? PREFIXES.at(-1);
  const scaled = value / size;
  return `${Math.abs(scaled) >= 10 ** (digits - 1) ? scaled.toFixed(0) : scaled.toPrecision(digits)} ${prefix}${unit}`;
}

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3, hourCycle: "h23" };
let clock;

export const clockTime = (time) =>
  (clock ??= new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...CLOCK })).format(time);

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
