// The explorer's figure, as SVG at the width that it is shown or saved at, so that its labels are never scaled down.

const COLOURS = ["#2b62a3", "#d9822b", "#4f9462", "#9c3d54", "#7f7f7f", "#4aa3c7", "#8763b8", "#8a7a1e"];
const DASHES = ["none", "6 3", "2 3", "8 3 2 3", "12 4"]; // five, so that a colour comes back with another
const [INK, QUIET, GRID] = ["#1d2430", "#566070", "#e1e5eb"];
const [LINE, LETTER] = [16, 7.2]; // the height of a line of text, and the width of a letter
const [MAX_PANELS, MAX_MARKS, PANEL_WIDTH, PANEL_GAP] = [12, 240, 290, 28];
const WIDE_RANGE = 30; // between panels, past which one scale would flatten the smallest

const colourOf = (level) => COLOURS[((level ?? -1) + COLOURS.length) % COLOURS.length];
const dashOf = (level) => DASHES[((level ?? -1) + DASHES.length) % DASHES.length];
const text = (x, y, words, attributes = {}) => svg("text", { x, y, ...attributes }, words);
const stroke = (x1, y1, x2, y2, colour) => svg("line", { x1, y1, x2, y2, stroke: colour });
const shifted = (x, y, ...children) => svg("g", { transform: `translate(${x} ${y})` }, children);

function wrapped(words, width, letter = LETTER) {
  const most = Math.max(8, Math.floor(width / letter));
  return (words.match(new RegExp(`\\S.{0,${most - 1}}(?=\\s|$)|\\S{1,${most}}`, "gu")) ?? []).map((line) => line.trim());
}

// A cell to which a factor does not apply is drawn beside each of that factor's values.
function panelsOf(cells, factors) {
  const covers = (whole, part) => factors.every((each) => [null, levelOf(whole, each)].includes(levelOf(part, each)));
  const kinds = [...groupBy(cells, (cell) => factors.map((each) => levelOf(cell, each)).join()).values()].map(([cell]) => cell);
  const partial = (kind) => factors.some((each) => levelOf(kind, each) === null);
  return kinds
    .filter((kind) => !partial(kind) || !kinds.some((other) => other !== kind && covers(other, kind)))
    .map((kind) => ({ title: cellName(kind, factors), cells: () => cells.filter((cell) => covers(kind, cell)) }));
}

// It always includes zero, and runs below it only for a mean that is below it.
function valueAxis(means, scale) {
  const known = means.filter(Boolean);
  const most = Math.max(0, ...known.map((mean) => mean.bound ?? mean.high ?? mean.value)) * scale;
  const least = Math.min(0, ...known.map((mean) => mean.value ?? 0)) * scale;
  const rough = (most - least || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough);
  const first = Math.floor(least / step);
  const count = Math.max(1, Math.ceil(most / step) - first);
  const ticks = Array.from({ length: count + 1 }, (_, at) => Number(((first + at) * step).toPrecision(10)));
  const share = (value) => Math.max(0, (value * scale - ticks[0]) / (ticks[count] - ticks[0]));
  const name = (tick) => (Math.abs(tick) >= 1e5 ? tick.toExponential().replace("+", "") : String(tick));
  return { most, share, ticks: ticks.map((tick, at) => ({ share: at / count, name: name(tick) })) };
}

// A mark can be clicked, and says what it is when the pointer rests on it.
function mark(view, cell, ...shapes) {
  const amount = amountText(view.metric.means[cell.index], view.metric);
  return svg("g", { "data-cell": cell.index }, svg("title", {}, `${cellName(cell, view.factors)}: ${amount}`), shapes);
}

const pickOf = (view, cell) => ["A", "B"].filter((_, side) => view.picks[side] === cell).join(" ");

// Colours would repeat, so each bar is named in place of a legend.
function tooManyColours(view) {
  const levels = [...new Set(view.cells.map((cell) => levelOf(cell, view.by)))];
  return new Set(levels.map(colourOf)).size < levels.length;
}

function barPanel(view, cells, axis, width) {
  const [left, span, parts] = [22, width - 44, []];
  const place = (value) => left + span * axis.share(value);
  const named = [view.x, tooManyColours(view) && view.by].filter(Boolean);
  const ordered = [...cells].sort((a, b) => (levelOf(a, view.x) ?? -1) - (levelOf(b, view.x) ?? -1));
  let y = 0;
  for (const [name, members] of groupBy(ordered, (cell) => cellName(cell, named) || (view.x ? `no ${view.x.name}` : ""))) {
    for (const line of wrapped(name, span)) parts.push(text(left + 4, (y += LINE) - 4, line));
    for (const cell of members) {
      const mean = view.metric.means[cell.index];
      const shapes = [svg("rect", { x: 0, y, width, height: LINE, fill: "white", "fill-opacity": 0 })];
      const colour = colourOf(view.by ? levelOf(cell, view.by) : 0);
      if (typeof mean?.value === "number") {
        const [start, end] = [place(0), place(mean.value)].sort((a, b) => a - b);
        shapes.push(svg("rect", { x: start, y: y + 2, width: Math.max(1, end - start), height: 12, rx: 2, fill: colour }));
        const whisker = `M${place(mean.low)} ${y + 5}v6m0 -3H${place(mean.high)}m0 -3v6`;
        if (mean.high !== undefined) shapes.push(svg("path", { d: whisker, stroke: INK, fill: "none" }));
      } else {
        shapes.push(text(left + 4, y + 12, meanText(mean), { fill: colour, "font-style": "italic" }));
      }
      parts.push(mark(view, cell, shapes, pickOf(view, cell) && text(left - 4, y + 12, pickOf(view, cell), { "text-anchor": "end", "font-weight": 700 })));
      y += LINE;
    }
    y += 6;
  }
  const grid = axis.ticks.map(({ share, name }) => [
    stroke(left + span * share, 0, left + span * share, y, GRID),
    text(left + span * share, y + 13, name, { "text-anchor": "middle", fill: QUIET }),
  ]);
  return { height: y + LINE, parts: [grid, parts] };
}

function linePanel(view, cells, axis, width) {
  const left = 10 + LETTER * Math.max(...axis.ticks.map((tick) => tick.name.length));
  const [span, top, height] = [width - left - 36, 14, Math.min(280, 0.55 * width)];
  const number = (cell) => view.x.numbers[levelOf(cell, view.x)];
  const columns = [...groupBy(view.cells, number).values()].map(([cell]) => cell).sort((a, b) => number(a) - number(b));
  const [least, most] = [number(columns[0]), number(columns.at(-1))];
  const stretch = least > 0 && most / least >= 16 ? Math.log : Number;
  const across = (cell) => left + 10 + (span * (stretch(number(cell)) - stretch(least))) / (stretch(most) - stretch(least));
  const up = (value) => top + height * (1 - axis.share(value));
  const parts = axis.ticks.map(({ share, name }) => [
    stroke(left, top + height * (1 - share), left + span + 20, top + height * (1 - share), GRID),
    text(left - 6, top + height * (1 - share) + 4, name, { "text-anchor": "end", fill: QUIET }),
  ]);
  let taken = -Infinity;
  for (const cell of columns) {
    const name = levelText(cell, view.x);
    if (across(cell) - (LETTER * name.length) / 2 < taken) continue;
    parts.push(text(across(cell), top + height + LINE, name, { "text-anchor": "middle", fill: QUIET }));
    taken = across(cell) + (LETTER * name.length) / 2 + 6;
  }
  parts.push(text(left + 10 + span / 2, top + height + 2 * LINE, view.x.name, { "text-anchor": "middle", fill: QUIET }));
  for (const [level, members] of groupBy(cells, (cell) => (view.by ? levelOf(cell, view.by) : 0))) {
    const [colour, points, marks] = [colourOf(level), [], []];
    let pen = "M";
    for (const column of columns) {
      const cell = members.find((each) => number(each) === number(column));
      const mean = cell && view.metric.means[cell.index];
      const known = typeof mean?.value === "number";
      if (known) points.push(`${pen}${across(cell)} ${up(mean.value)}`);
      pen = known ? "L" : "M"; // a cell without a value is a gap in the line
      if (!mean) continue;
      const [x, y] = [across(cell), up(mean.value ?? mean.bound)];
      marks.push(mark(view, cell,
        svg("circle", { cx: x, cy: y, r: 9, fill: "white", "fill-opacity": 0, stroke: pickOf(view, cell) ? INK : "none" }),
        mean.high !== undefined && svg("path", { d: `M${x - 3} ${up(mean.low)}h6m-3 0V${up(mean.high)}m-3 0h6`, stroke: colour, fill: "none" }),
        known ? svg("circle", { cx: x, cy: y, r: 3, fill: colour }) : svg("path", { d: `M${x - 4} ${y}h8l-4 7z`, stroke: colour, fill: "white" }),
        pickOf(view, cell) && text(x + 11, y - 5, pickOf(view, cell), { "font-weight": 700 })));
    }
    parts.push(svg("path", { d: points.join(""), fill: "none", stroke: colour, "stroke-width": 1.5, "stroke-dasharray": dashOf(level) }), marks);
  }
  return { height: top + height + 2 * LINE + 4, parts };
}

function legend(view, cells, lined, width) {
  const keyed = view.by && (lined || !tooManyColours(view)) ? cells : [];
  const levels = [...new Set(keyed.map((cell) => levelOf(cell, view.by)))].sort((a, b) => (a ?? -1) - (b ?? -1));
  let [x, y] = [0, 0];
  const parts = levels.map((level) => {
    const lines = wrapped(view.by.phrases[level] ?? `no ${view.by.name}`, width - 30);
    const room = 44 + LETTER * Math.max(...lines.map((line) => line.length));
    if (x && x + room - 14 > width) [x, y] = [0, y + LINE + 2];
    const look = lined ? { "stroke-width": 2, "stroke-dasharray": dashOf(level) } : { "stroke-width": 10 };
    const key = svg("path", { d: "M0 8h22", stroke: colourOf(level), ...look });
    const entry = shifted(x, y, key, lines.map((line, at) => text(28, 12 + at * LINE, line)));
    [x, y] = [x + (lines.length > 1 ? width : room), y + (lines.length - 1) * LINE];
    return entry;
  });
  return { height: levels.length ? y + LINE + 10 : 0, parts };
}

function figure(view, width) {
  const { metric, x, by } = view;
  const places = new Set(view.cells.map((cell) => levelOf(cell, x)));
  const lined = Boolean(x?.numbers) && places.size >= 3 && !places.has(null);
  const every = panelsOf(view.cells, view.factors.filter((factor) => factor !== x && factor !== by));
  const panels = [];
  let marks = 0;
  for (const panel of every.slice(0, width < 2 * PANEL_WIDTH ? MAX_PANELS / 3 : MAX_PANELS)) {
    const cells = panel.cells();
    if ((marks += cells.length) > MAX_MARKS && panels.length) break;
    panels.push({ title: panel.title, cells });
  }
  const cells = panels.flatMap((panel) => panel.cells);
  const means = cells.map((cell) => metric.means[cell.index]);
  const axisOf = (some) => valueAxis(some.map((cell) => metric.means[cell.index]), metric.scale);
  const reaches = panels.map((panel) => axisOf(panel.cells).most).filter(Boolean);
  const shared = Math.max(...reaches) > WIDE_RANGE * Math.min(...reaches) ? null : axisOf(cells);
  const parts = [];
  let y = 0;
  const write = (words, room, style, left = 0, start = y) =>
    wrapped(words, room, style["font-weight"] ? 1.15 * LETTER : LETTER).reduce((at, line) => {
      parts.push(text(left, at + 12, line, style));
      return at + LINE;
    }, start);
  y = write(capital(metric.label), width, { "font-weight": 700 }) + 8;
  const key = legend(view, cells, lined, width);
  parts.push(shifted(0, y, key.parts));
  y += key.height;
  const fitting = Math.max(1, Math.floor((width + PANEL_GAP) / (PANEL_WIDTH + PANEL_GAP)));
  const across = Math.ceil(panels.length / Math.ceil(panels.length / fitting));
  const each = (width + PANEL_GAP) / across - PANEL_GAP;
  for (let first = 0; first < panels.length; first += across) {
    const row = panels.slice(first, first + across);
    const top = Math.max(...row.map((panel, at) => write(panel.title, each, { "font-weight": 600, fill: QUIET }, at * (each + PANEL_GAP))));
    const drawn = row.map((panel) => (lined ? linePanel : barPanel)(view, panel.cells, shared ?? axisOf(panel.cells), each));
    parts.push(drawn.map((panel, at) => shifted(at * (each + PANEL_GAP), top + 2, panel.parts)));
    y = top + Math.max(...drawn.map((panel) => panel.height)) + LINE;
  }
  const notes = [
    means.some((mean) => mean?.high !== undefined) ? "Whiskers are 95% intervals." : "Single runs, so there are no intervals.",
    lined && means.some((mean) => mean?.bound !== undefined) && "A triangle marks the detection limit that a value is under.",
    !shared && "Each panel has a scale of its own.",
    view.narrowed && `Only ${view.narrowed}.`,
    panels.length < every.length && `These are the first ${panels.length} of ${every.length} panels. Filter the cells to see others.`,
  ];
  y = write(notes.filter(Boolean).join(" "), width, { fill: QUIET });
  const frame = { width, height: y, viewBox: `0 0 ${width} ${y}`, role: "img", "aria-label": metric.label };
  return svg("svg", { ...frame, fill: INK, "font-size": 12, "font-family": "system-ui, sans-serif" }, parts);
}
