// The ratio of two cells, as `ratio_between` in testbed/results/pairs.py gives it. Each function here mirrors the one of
// the same name in testbed/results/statistics.py, which explains it. A browser test holds the two together.
// A repeat is {value, round, block}. An estimate is {value, low, high}, and has no ends if it has no interval.

const sum = (values) => values.reduce((total, value) => total + value, 0);
const average = (values) => sum(values) / values.length;
const valuesOf = (repeats) => repeats.map((repeat) => repeat.value);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const byBlock = (repeats) => groupBy(repeats, (repeat) => repeat.block);

function incompleteBeta(a, b, x) {
  let total = 0;
  for (let k = 0, term = 1 / a; term > total * 1e-15; term *= ((a + b + k) / (a + 1 + k)) * x, k++) total += term;
  return x ** a * (1 - x) ** b * total;
}

// Student's quantile, by bisection. It is computed here since Welch's degrees of freedom are not whole numbers.
function tValue(freedom, among = 1) {
  const tails = (t) => incompleteBeta(freedom / 2, 0.5, freedom / (freedom + t * t));
  const whole = tails(2) + incompleteBeta(0.5, freedom / 2, 4 / (freedom + 4));
  let [low, high] = [1.9, 1e12];
  while (high / low > 1 + 1e-12) {
    const middle = Math.sqrt(low * high);
    if (tails(middle) / whole > 0.05 / among) low = middle;
    else high = middle;
  }
  return high;
}

function wider(first, second) {
  const halfWidth = (mean) => tValue(mean.freedom) * Math.sqrt(mean.variance);
  return halfWidth(second) > halfWidth(first) ? second : first;
}

function mean(values, stage) {
  const [count, value] = [values.length, average(values)];
  const variance = sum(values.map((each) => (each - value) ** 2)) / (count * Math.max(1, count - 1));
  const student = { value, variance, freedom: count - 1 };
  if (!(1 < stage && stage < count)) return student;
  const first = mean(values.slice(0, stage));
  return wider(student, { value, variance: (first.variance * stage) / count, freedom: first.freedom });
}

function meanOfBlocks(repeats, stage) {
  const blocks = [...byBlock(repeats).values()];
  if (blocks.length === 1) return mean(valuesOf(repeats), stage);
  const between = mean(blocks.map((block) => average(valuesOf(block))));
  return wider(between, { ...mean(valuesOf(repeats)), value: between.value });
}

const excludesOne = (ratio, rounding = 1e-9) => ratio?.low > 1 + rounding || ratio?.high < 1 - rounding;

function noNarrower(between, pooled) {
  if (between?.low === undefined || pooled?.low === undefined) return between;
  const [value, halfWidth] = [between.value, (pooled.high - pooled.low) / 2];
  return { value, low: Math.min(between.low, value - halfWidth), high: Math.max(between.high, value + halfWidth) };
}

function fieller(pairs, stage, among) {
  const count = pairs.length;
  const bottom = mean(pairs.map(([, second]) => second));
  if (bottom.value <= 0) return null;
  const value = average(pairs.map(([first]) => first)) / bottom.value;
  const residuals = pairs.map(([first, second]) => first - value * second);
  const spread = mean(residuals, stage);
  const tSquared = tValue(spread.freedom, among) ** 2;
  const scale = bottom.value ** 2 - tSquared * bottom.variance;
  if (scale <= 0) {
    if (Math.min(...pairs.flat()) <= 0) return { value };
    const logs = mean(pairs.map(([first, second]) => Math.log(first / second)), stage);
    const factor = Math.exp(Math.min(50, tValue(logs.freedom, among) * Math.sqrt(logs.variance)));
    return { value, low: value / factor, high: value * factor };
  }
  const shared = sum(residuals.map((each, at) => each * (pairs[at][1] - bottom.value)));
  const lean = (tSquared * shared) / (count * (count - 1));
  const halfWidth = Math.sqrt(lean ** 2 + scale * tSquared * spread.variance);
  return { value, low: value - (lean + halfWidth) / scale, high: value - (lean - halfWidth) / scale };
}

function pairedRatio(pairs, stage, among) {
  const blocks = [...groupBy(pairs, ([top]) => top.block).values()];
  if (blocks.length === 1) return fieller(pairs.map(valuesOf), stage, among);
  const means = blocks.map((block) => [0, 1].map((side) => average(block.map((pair) => pair[side].value))));
  return noNarrower(fieller(means, null, among), fieller(pairs.map(valuesOf), null, among));
}

function difference(first, second) {
  const variance = first.variance + second.variance;
  const spread = first.variance ** 2 / first.freedom + second.variance ** 2 / second.freedom;
  const most = 2 * Math.min(first.freedom, second.freedom);
  return { value: first.value - second.value, variance, freedom: spread ? Math.min(variance ** 2 / spread, most) : most };
}

function ratioOfMeans(top, bottom, among) {
  if (bottom.value <= 0) return null;
  const value = top.value / bottom.value;
  if (!top.freedom || !bottom.freedom) return { value };
  const welch = difference(top, { ...bottom, variance: value ** 2 * bottom.variance });
  if (!welch.variance) return { value, low: value, high: value };
  const tSquared = tValue(welch.freedom, among) ** 2;
  const scale = bottom.value ** 2 - tSquared * bottom.variance;
  if (scale <= 0) return { value };
  const halfWidth = Math.sqrt(tSquared * (top.value ** 2 * bottom.variance + scale * top.variance));
  const centre = top.value * bottom.value;
  return { value, low: (centre - halfWidth) / scale, high: (centre + halfWidth) / scale };
}

function ratioWithin(blocks, among) {
  if (blocks.length === 1) return ratioOfMeans(mean(blocks[0][0]), mean(blocks[0][1]), among);
  const means = blocks.map((sides) => sides.map(average));
  const between = fieller(means, null, among);
  if (means.some(([, bottom]) => bottom <= 0)) return between;
  const levelled = (side) => mean(blocks.flatMap((sides, at) => sides[side].map((each) => each / means[at][1])));
  return noNarrower(between, ratioOfMeans(levelled(0), levelled(1), among));
}

function ratio(tops, bottoms, stage, among) {
  const [upper, lower] = [byBlock(tops), byBlock(bottoms)];
  const shared = [...upper.keys()].filter((block) => lower.has(block));
  if (!shared.length || byBlock([...tops, ...bottoms]).size === 1) {
    return ratioOfMeans(meanOfBlocks(tops, stage), meanOfBlocks(bottoms, stage), among);
  }
  return ratioWithin(shared.map((block) => [upper.get(block), lower.get(block)].map(valuesOf)), among);
}

function differ(firsts, seconds, stage, among) {
  if (byBlock([...firsts, ...seconds]).size > 1) return excludesOne(ratio(firsts, seconds, null, among), 0);
  const scale = Math.min(...valuesOf([...firsts, ...seconds])) > 0 ? Math.log : Number;
  const welch = difference(...[firsts, seconds].map((repeats) => mean(valuesOf(repeats).map(scale), stage)));
  return Math.abs(welch.value) > tValue(welch.freedom, among) * Math.sqrt(welch.variance);
}

function paired(tops, bottoms) {
  const others = new Map(bottoms.map((repeat) => [repeat.round, repeat]));
  return tops.filter((top) => others.has(top.round)).map((top) => [top, others.get(top.round)]);
}

function ratioBetween(tops, bottoms, stage, among) {
  const pairs = paired(tops, bottoms);
  return pairs.length > 1 ? pairedRatio(pairs, stage, among) : ratio(tops, bottoms, stage, among);
}
