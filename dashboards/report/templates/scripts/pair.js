// What can be said of two cells, and when there is no ratio to give: see `Judge` in testbed/results/verdict.py.

const isExact = (ratio) => ratio.high - ratio.low <= 1e-9 * Math.abs(ratio.value);

function repeatsOf(metric, cell) {
  return metric.repeats[cell.index]
    .map((value, at) => ({ value, round: cell.rounds[at], block: cell.blocks[at] }))
    .filter((repeat) => repeat.value !== null);
}

// Cell `b` over cell `a`, as one of `among` pairs whose intervals hold together. If there is no ratio, `reason` says why.
function judge(data, metric, a, b, among = 1) {
  const [tops, bottoms] = [repeatsOf(metric, b), repeatsOf(metric, a)];
  const means = [a, b].map((cell) => metric.means[cell.index]);
  const sides = (test) => ["A", "B"].filter((_, side) => test(means[side])).join(" and ");
  if (means.includes(null)) return { reason: `No good run of ${sides((mean) => !mean)} gave this measure.` };
  if (a.emulated.includes(metric.channel) !== b.emulated.includes(metric.channel)) {
    return { reason: `The ${metric.channel} is an emulated device in only one of them, so their energies come from unrelated models.` };
  }
  const faint = sides((mean) => mean.value === null);
  if (faint) return { reason: `The energy of ${faint} is under the detection limit, where it cannot be told from noise.` };
  const nothing = !metric.channel && [...tops, ...bottoms].every((repeat) => !repeat.value);
  const ratio = nothing ? { value: 1, low: 1, high: 1 } : ratioBetween(tops, bottoms, data.ratioStage, among * data.looks);
  if (!ratio) return { reason: "The value of A is not above zero." };
  const resolved = Math.abs(means[0].value - means[1].value) > Math.hypot(...means.map((mean) => mean.limit ?? 0));
  const margin = Math.max(...[a, b].map((cell) => metric.margins[cell.index] ?? Infinity));
  const grade = gradeOf(data, tops, bottoms, ratio, resolved, Math.max(2, a.rivals, b.rivals), margin);
  return { ratio, grade, rounds: paired(tops, bottoms).length };
}

// The report's one rule for "sure": see `difference` in testbed/results/sure.py.
function gradeOf(data, tops, bottoms, ratio, resolved, rivals, margin) {
  if (Math.min(tops.length, bottoms.length) < 2) return "untested";
  if (!resolved || !excludesOne(ratio)) return "unclear";
  if (!tops.some((top) => bottoms.some((bottom) => bottom.block === top.block))) return "likely";
  const tests = ((3 * rivals * (rivals - 1)) / 2) * data.looks;
  const agrees = average(valuesOf(tops)) < average(valuesOf(bottoms)) === ratio.value < 1;
  const survives = differ(tops, bottoms, data.firstStage, tests) || excludesOne(ratioBetween(tops, bottoms, data.ratioStage, tests));
  const beyondNoise = Math.abs(Math.log(ratio.value)) > margin * Math.sqrt(1 / tops.length + 1 / bottoms.length);
  return agrees && (beyondNoise || survives) ? "sure" : "likely";
}

// If `gatewatt compare --between` can compare the two cells: the factor, and how many pairs it then compares at once.
function between(data, a, b) {
  const differences = (one, other) =>
    data.factors.filter((factor) => {
      const [first, second] = [one.levels[factor.index], other.levels[factor.index]];
      return first !== second && first !== null && second !== null;
    });
  const [factor, another] = differences(a, b);
  if (!factor || another) return null;
  const [olds, news] = [a, b].map((side) => data.cells.filter((cell) => levelOf(cell, factor) === levelOf(side, factor)));
  const rest = data.factors.filter((each) => each !== factor && each.texts.length > 1).map((each) => each.index);
  const alike = (one, other) => rest.every((at) => one[at] === other[at] || one[at] === null || other[at] === null);
  return { factor, pairs: sum(olds.map((old) => news.filter((each) => alike(old.levels, each.levels)).length)) };
}

function verdict({ ratio, grade }) {
  const percent = 100 * Math.abs(ratio.value - 1);
  const decimals = Math.abs(percent - 100) <= 0.5 ? 2 : Number(percent < 10); // so that a saving is never rounded to 100%
  const change = `B is ${percent.toFixed(decimals)}% ${ratio.value > 1 ? "higher" : "lower"} than A`;
  if (grade === "sure") return ["Sure.", `${change}.`];
  if (grade === "likely") return ["Likely.", `${change}. But it fails the stricter test, so chance could still explain it.`];
  if (grade === "untested") return ["Untested.", "One run gives no interval, so this could be chance."];
  if (ratio.low === undefined) return ["Unclear.", "The runs vary too much to give an interval."];
  if (excludesOne(ratio)) return ["Unclear.", "The difference is under the detection limit."];
  if (isExact(ratio)) return ["Equal.", "They gave the same value in every round."];
  return ["Unclear.", "The interval includes 1, so the two may be equal."];
}

function comparison(data, view) {
  const { metric, picks } = view;
  const sides = picks.map((cell, side) =>
    html("p", { class: "side" }, html("b", { class: "pick" }, "AB"[side]), cell
      ? html("span", {}, `${cellName(cell, view.factors)}: `, html("b", {}, amountText(metric.means[cell.index], metric)))
      : html("span", { class: "quiet" }, "Pick a cell in the table, or click it in the figure.")));
  const [a, b] = picks;
  if (!a || !b) return sides;
  if (a === b) return [sides, html("p", {}, "A and B are the same cell. Pick two different ones.")];
  const found = judge(data, metric, a, b);
  const subject = html("p", { class: "quiet" }, capital(metric.label));
  if (!found.ratio) return [subject, sides, html("p", {}, html("b", {}, "There is no ratio. "), found.reason)];
  const { ratio } = found;
  const [word, why] = verdict(found);
  const method = found.rounds > 1
    ? `The ratio comes from the ${found.rounds} rounds in which both cells ran, so slow drift cancels. It can show a difference even where the whiskers overlap.`
    : found.grade !== "untested" && "These cells ran in different rounds, so drift between those rounds would look like a difference.";
  return [
    subject,
    sides,
    html("p", { class: "ratio" }, "B ÷ A = ", html("b", {}, ratio.value.toFixed(ratioDecimals(ratio))),
      ratio.low !== undefined && !isExact(ratio) && [" ", html("span", {}, `(95% interval ${intervalText(ratio)})`)]),
    html("p", {}, html("b", { class: found.grade === "sure" ? "sure" : "unsure" }, word), ` ${why} `, html("a", { href: "#sure", class: "screen" }, "How this is judged")),
    method && html("p", { class: "quiet" }, method),
    inTheTerminal(data, metric, a, b),
  ];
}

const compareCommand = (metric, factor, a, b) =>
  command("compare", ".", "--between", `${factor.name}=${levelText(a, factor)},${levelText(b, factor)}`, "--metric", metric.name);

function inTheTerminal(data, metric, a, b) {
  const found = between(data, a, b);
  if (!found) return null;
  const { factor, pairs } = found;
  const { ratio } = judge(data, metric, a, b, pairs);
  const wider = pairs > 1 && ratio.low !== undefined && !isExact(ratio);
  return [
    html("p", { class: "quiet" }, wider
      ? `This command compares ${pairs} such pairs at once. It widens their intervals so that all hold together, and this one becomes ${intervalText(ratio)}.`
      : "This command gives the same ratio."),
    html("pre", {}, compareCommand(metric, factor, a, b)),
  ];
}
