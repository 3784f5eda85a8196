// Numbers and names as the rest of the report shows them: see testbed/results/formatting.py.

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const decimalsFor = (value, digits) =>
  value ? Math.min(9, Math.max(0, digits - 1 - Math.floor(Math.log10(Math.abs(value))))) : 0;

// The half-width is rounded up, so that a mean never looks more precise than it is.
function meanText(mean, scale) {
  if (!mean || mean.value === null) return mean?.text ?? "no result";
  const [value, halfWidth] = [mean.value * scale, (mean.high - mean.value) * scale];
  if (mean.high === undefined) return value.toFixed(decimalsFor(value, 3));
  const decimals = decimalsFor(Math.max(Math.abs(value), halfWidth), 3);
  const steps = Math.ceil(Number((halfWidth * 10 ** decimals).toFixed(4)));
  return value.toFixed(decimals) + (steps ? ` ± ${(steps / 10 ** decimals).toFixed(decimals)}` : "");
}

const amountText = (mean, metric) =>
  `${meanText(mean, metric.scale)} ${typeof mean?.value === "number" ? metric.unit : ""}`.trim();

const ratioDecimals = (ratio) => Math.max(2, decimalsFor(ratio.value, 2));

function intervalText(ratio) {
  const decimals = ratioDecimals(ratio);
  const outwards = (round, end) => (round(Number((end * 10 ** decimals).toFixed(6))) / 10 ** decimals).toFixed(decimals);
  return `${outwards(Math.floor, ratio.low)} to ${outwards(Math.ceil, ratio.high)}`.replaceAll("-", "−");
}

const levelOf = (cell, factor) => (factor ? cell.levels[factor.index] : null);
const levelText = (cell, factor) => factor.texts[levelOf(cell, factor)] ?? "";
const cellName = (cell, factors) =>
  factors.map((factor) => factor.phrases[levelOf(cell, factor)]).filter(Boolean).join(", ");
const runsText = (cell) => `${cell.rounds.length}${cell.failed ? ` (+${cell.failed} failed)` : ""}`;
