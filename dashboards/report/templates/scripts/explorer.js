// The explorer's controls and its table. Every change reads the controls into a view, and draws that view.

const [SHOWN_ROWS, SAVED_WIDTH] = [50, 720];

const part = (id) => document.getElementById(`explorer-${id}`);

function show(id, ...children) {
  part(id).replaceChildren();
  filled(part(id), {}, children);
}

// One entry of the list of measures serves every channel, so its key leaves the channel out.
const kindOf = ({ name, channel }) => (channel ? `:${name.slice(channel.length + 1)}` : name);

function offer(select, names, chosen) {
  select.replaceChildren(...names.map(([value, name]) => html("option", { value, selected: value === chosen }, name)));
}

function indexed(data) {
  for (const list of [data.factors, data.cells]) list.forEach((each, index) => (each.index = index));
  return data;
}

function fillControls(data, factors) {
  const channels = [...new Set(data.metrics.map((metric) => metric.channel))].filter(Boolean);
  offer(part("channel"), channels.map((channel) => [channel, channel]));
  part("channel").closest("label").hidden = !channels.length;
  offer(part("metric"), [...new Map(data.metrics.map((metric) => [kindOf(metric), metric.title]))]);
  const lined = (factor) => factor.numbers?.length >= 3 && data.cells.every((cell) => levelOf(cell, factor) !== null);
  const longest = factors.filter(lined).sort((a, b) => b.numbers.length - a.numbers.length);
  const leading = factors.find((each) => each.leading);
  const many = (factor) => factor.texts.length > COLOURS.length; // too many for series, here and in `gatewatt plot`
  const x = longest[0] ?? factors.find(many) ?? leading ?? factors[0];
  const by = [leading, ...factors].find((each) => each && each !== x && !many(each));
  const names = factors.map((factor) => [factor.index, factor.name]);
  offer(part("x"), names, x?.index);
  offer(part("by"), [["", "none"], ...names], by?.index);
  for (const id of ["x", "by"]) part(id).closest("label").hidden = factors.length < 2;
  part("filters").closest("details").hidden = part("command").parentElement.hidden = !factors.length;
  show("filters", factors.map((factor) =>
    html("fieldset", { "data-factor": factor.index }, html("legend", {}, factor.name),
      factor.texts.map((name, level) => html("label", {}, html("input", { type: "checkbox", value: level }), name)))));
}

// A factor with no value ticked is not filtered. Nor is a cell to which the factor does not apply.
function readView(data, factors, picks) {
  const alike = data.metrics.filter((metric) => kindOf(metric) === part("metric").value);
  const ticked = (factor) => [...part("filters").querySelectorAll(`[data-factor="${factor.index}"] :checked`)];
  const filters = factors
    .map((factor) => ({ factor, levels: ticked(factor).map((box) => Number(box.value)) }))
    .filter(({ levels }) => levels.length);
  const texts = ({ factor, levels }) => levels.map((level) => factor.texts[level]);
  const lists = (values) => (values.some((value) => /[,/]/.test(value)) ? values : [values.join(",")]);
  return {
    factors,
    picks,
    metric: alike.find((metric) => metric.channel === part("channel").value) ?? alike[0],
    x: data.factors[part("x").value],
    by: data.factors[part("by").value],
    cells: data.cells.filter((cell) => filters.every(({ factor, levels }) => [null, ...levels].includes(levelOf(cell, factor)))),
    narrowed: filters.map((filter) => `${filter.factor.name} ${texts(filter).join(" or ")}`).join("; "),
    where: filters.flatMap((filter) => lists(texts(filter)).map((list) => `${filter.factor.name}=${list}`)),
  };
}

function columnsOf({ factors, metric }) {
  const mean = (cell) => metric.means[cell.index];
  return [
    ...factors.map((factor) => ({
      name: factor.name,
      kind: "label",
      text: (cell) => levelText(cell, factor),
      key: (cell) => (factor.numbers ?? factor.texts)[levelOf(cell, factor)],
    })),
    // What is under its detection limit has no rank, so it goes last with what was not measured.
    { name: metric.label, kind: "n", text: (cell) => meanText(mean(cell), metric.scale), key: (cell) => mean(cell)?.value },
    { name: "runs", kind: "n", text: runsText, key: (cell) => cell.rounds.length },
  ];
}

function sorted(view, order) {
  const key = columnsOf(view)[order.column]?.key;
  if (!key) return view.cells;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const missing = (value) => value === null || value === undefined;
  return [...view.cells].sort((one, other) => {
    const [a, b] = [key(one), key(other)];
    if (missing(a) || missing(b)) return missing(a) - missing(b);
    return order.sign * (typeof a === "string" ? compare(a, b) : a - b);
  });
}

// Rows before `first` are there already.
function drawTable(view, order, count, first = 0) {
  const [columns, cells] = [columnsOf(view), sorted(view, order)];
  const heading = (column, at) =>
    html("th", { scope: "col", class: column.kind, "aria-sort": at === order.column && (order.sign > 0 ? "ascending" : "descending") },
      html("button", { type: "button", value: at }, column.name));
  const pick = (cell, side) => html("td", { class: "picker" }, html("label", {}, html("input", {
    type: "radio", name: `pick-${side}`, value: cell.index, checked: view.picks[side] === cell,
    "aria-label": `${"AB"[side]}: ${cellName(cell, view.factors)}`,
  })));
  const row = (cell) => html("tr", {}, pick(cell, 0), pick(cell, 1),
    html("td", { class: "name" }, cellName(cell, view.factors)),
    columns.map((column) => html("td", { class: column.kind }, column.text(cell))));
  const headings = html("tr", {}, ["A", "B"].map((side) => html("th", { scope: "col", class: "picker" }, side)),
    html("th", { scope: "col", class: "name" }, "cell"), columns.map(heading));
  if (!first) show("table", html("thead", {}, headings), html("tbody"));
  part("table").tBodies[0].append(...cells.slice(first, count).map(row));
  show("count", cells.length > count ? `The first ${count} of ${cells.length} cells.` : `${counted(cells.length, "cell")}.`);
  part("more").hidden = cells.length <= count;
}

function sheet(view, order) {
  const { factors, metric } = view;
  const name = metric.label;
  const scaled = (number) => (typeof number === "number" ? Number((number * metric.scale).toPrecision(10)) : null);
  const numbers = (mean) => ["value", "low", "high", "bound"].map((each) => scaled(mean?.[each]));
  return [
    [...factors.map((factor) => factor.name), name, `${name} low`, `${name} high`, `${name} below`, "runs", "failed"],
    ...sorted(view, order).map((cell) => [
      ...factors.map((factor) => levelText(cell, factor)), ...numbers(metric.means[cell.index]), cell.rounds.length, cell.failed,
    ]),
  ];
}

function plotCommand({ x, by, where, metric }) {
  const options = [["--x", x?.name], ["--by", by?.name], ...where.map((each) => ["--where", each]), ["--metric", metric.name]];
  return command("plot", ".", options.filter(([, value]) => value), "--out", "figure.pdf");
}

function savedFigure(view) {
  const drawn = figure({ ...view, picks: [] }, SAVED_WIDTH);
  const [width, height] = [SAVED_WIDTH + 24, Number(drawn.getAttribute("height")) + 24];
  const paper = svg("rect", { width, height, fill: "white" });
  return new XMLSerializer().serializeToString(svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, paper, shifted(12, 12, drawn)));
}

async function explore() {
  const data = indexed(await unpacked(part("data").textContent).json());
  const factors = data.factors.filter((factor) => factor.varied);
  const [picks, order] = [[null, null], { column: null, sign: 1 }];
  let [view, rows, width] = [null, SHOWN_ROWS, 0];

  const drawFigure = (wanted = part("figure").clientWidth) => {
    width = wanted;
    show("figure", view.cells.length ? figure(view, width) : html("p", {}, "No cell has these values. Untick a filter."));
  };
  const drawPair = () => {
    show("pair", comparison(data, view));
    part("pair").classList.toggle("empty", picks.includes(null));
    drawFigure();
  };
  const draw = () => {
    const before = view;
    view = readView(data, factors, picks);
    if (view.x && view.x === view.by) {
      // The other control takes the factor that the changed one had.
      const other = before.x === view.x ? ["x", before.by ?? factors.find((each) => each !== view.x)] : ["by", before.x];
      part(other[0]).value = other[1].index;
      view = readView(data, factors, picks);
    }
    if (view.metric.channel) part("channel").value = view.metric.channel;
    part("channel").disabled = !view.metric.channel;
    part("svg").disabled = !view.cells.length;
    drawTable(view, order, (rows = SHOWN_ROWS));
    show("command", plotCommand(view));
    drawPair();
  };

  part("controls").addEventListener("change", draw);
  part("table").addEventListener("change", ({ target }) => {
    picks[Number(target.name.at(-1))] = data.cells[target.value];
    drawPair();
  });
  part("table").addEventListener("click", ({ target }) => {
    if (!target.matches("th button")) return;
    const column = Number(target.value);
    Object.assign(order, { column, sign: column === order.column ? -order.sign : 1 });
    drawTable(view, order, (rows = SHOWN_ROWS));
    part("table").querySelector("[aria-sort] button").focus();
  });
  part("figure").addEventListener("click", ({ target }) => {
    const cell = data.cells[target.closest("[data-cell]")?.dataset.cell];
    if (!cell) return;
    picks.splice(0, 2, ...(picks[0] && !picks[1] ? [picks[0], cell] : [cell, null]));
    for (const box of part("table").querySelectorAll("input")) box.checked = picks[box.name.at(-1)]?.index === Number(box.value);
    drawPair();
  });
  part("more").addEventListener("click", () => {
    const first = rows;
    drawTable(view, order, (rows += SHOWN_ROWS), first);
    part("table").tBodies[0].rows[first].querySelector("input").focus();
  });
  part("svg").addEventListener("click", () => save(`${view.metric.name}.svg`, savedFigure(view)));
  part("csv").addEventListener("click", () => save(`${view.metric.name}.csv`, csvText(sheet(view, order))));

  fillControls(data, factors);
  document.getElementById("explorer").hidden = part("link").hidden = false;
  draw();
  new ResizeObserver(() => part("figure").clientWidth !== width && drawFigure()).observe(part("figure"));
  addEventListener("beforeprint", () => drawFigure(SAVED_WIDTH));
  addEventListener("afterprint", () => drawFigure());
}

if (document.getElementById("explorer")) explore();
