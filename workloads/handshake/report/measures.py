"""Estimated cycles set against measured time and energy, as in section 3.2.6 of the thesis."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from ....dashboards.report.lines import COLOURS, MARKERS, WIDTH_INCHES, add_legend, draw_limits, plain_logarithmic
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Row, extent, measured, plain, upper_limit, withheld
from .shared import SIDES, THESIS, by_level, prices_of

_MEASURES = ("thesis_cycles", "seconds", "joules")


def section(study: Study) -> Section | None:
    if not (prices := prices_of(study)):
        return None
    costs, energy = prices.costs, f"energy ({study.energy_label})"
    metered = any(extent(row, "server_joules") is not None for row in costs)
    paragraphs = [
        "If cycles are a fair guide, then their ratios match those of time and energy. The CPU time is that of the "
        "handshake alone, including the kernel's part. The energy is that of a whole connection, above idle, with a "
        f"payload of {prices.payload_bytes} B. It therefore includes the network and TCP, so cheap handshakes cost "
        "more energy than their cycles suggest."
    ]
    if prices.conditions:
        paragraphs.append(f"The sections on the thesis use only the runs with {prices.conditions}.")
    if study.simulated:
        paragraphs.append("Simulated energy is modelled from CPU time and traffic, so it is not an independent check.")
    ratios = Table(
        "ratios",
        "The server's cost over the client's, by each measure.",
        ["level", "key exchange", "cycles, thesis", "cycles", "CPU time", energy],
        [
            [
                row["level"],
                row["key_exchange"],
                *(plain(row[f"{name}_ratio"]) for name in ("thesis_cycles", "cycles", "seconds")),
                withheld(row, "joules_ratio") or plain(row["joules_ratio"]),
            ]
            for row in costs
        ],
        label_columns=2,
    )
    amounts = Table(
        "handshake-time",
        f"CPU time for a handshake, and {energy} for a connection. {study.whiskers.replace('Whiskers are', 'With')}",
        ["level", "key exchange", *(f"{side} {unit}" for unit in ("ms", "mJ") for side in SIDES)],
        [
            [
                row["level"],
                row["key_exchange"],
                *(measured(row, f"{side}_{name}", 1e3) for name in _MEASURES[1:] for side in SIDES),
            ]
            for row in costs
        ],
        label_columns=2,
    )
    orders = Table(
        "rank-correlations",
        f"Rank correlation of the key exchanges' cycles with those of {THESIS}, with CPU time and with energy.",
        ["level", "side", "cycles, thesis", "CPU time", energy],
        [[row["level"], row["side"], *(plain(row[name], 2) for name in _MEASURES)] for row in prices.correlations],
        label_columns=2,
    )
    plots = [by_level("handshake-time", f"A handshake's CPU time. {study.whiskers}", costs, "seconds", "ms", 1e3)]
    labels = {"seconds": "CPU time, ms"}
    if metered:
        labels["joules"] = f"mJ above idle ({study.energy_label})"
        caption = f"A connection's {energy}. {study.whiskers}"
        plots.append(by_level("handshake-energy", caption, costs, "joules", labels["joules"], 1e3))
    caption = "Each key exchange and level. On the line, a cost is in the same proportion to its cycles as the dearest."
    plots.append(Plot("cycles-against-measures", caption, _scatter(costs, labels)))
    tables = [table for table in (ratios, orders, amounts) if table.rows]
    return Section("Cycles against time and energy", paragraphs, figures=plots, tables=tables)


def _scatter(costs: Sequence[Row], labels: dict[str, str]) -> Figure:
    figure = Figure(figsize=(WIDTH_INCHES, 3.4), layout="constrained")
    legend, key = {}, {}
    for axes, (measure, label) in zip(figure.subplots(1, len(labels), squeeze=False)[0], labels.items(), strict=True):
        everything = []
        for side, colour, marker in zip(SIDES, COLOURS, MARKERS, strict=False):
            rows = [row for row in costs if (row[f"{side}_{measure}"] or 0) > 0]
            points = [(row[f"{side}_cycles"] / 1e6, 1e3 * row[f"{side}_{measure}"]) for row in rows]
            across, up = [x for x, _ in points], [y for _, y in points]
            legend[side] = axes.scatter(across, up, s=14, c=colour, marker=marker, alpha=0.8)
            everything += points
            bounds = [(row, limit) for row in costs if (limit := upper_limit(row, f"{side}_{measure}"))]
            cycles = [row[f"{side}_cycles"] / 1e6 for row, _ in bounds]
            key |= draw_limits(axes, cycles, [1e3 * limit for _, limit in bounds], colour)
        if everything:
            (least, _), (most, dearest) = min(everything), max(everything)
            axes.plot([least, most], [dearest * least / most, dearest], color="0.5", linewidth=0.7, zorder=0)
        axes.set(xscale="log", yscale="log", xlabel="million estimated cycles", ylabel=label)
        for axis in (axes.xaxis, axes.yaxis):
            plain_logarithmic(axis)
        axes.grid(alpha=0.25)
    add_legend(figure, legend | key)
    return figure
