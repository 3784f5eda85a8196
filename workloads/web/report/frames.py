"""Figures 21 to 23 and Table 6: single requests, as the probes captured them."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure

from ....dashboards.frame_figures import Bars, phases_figure, steps_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....pcap.timing import STEPS
from ....testbed.results.formatting import Number, Row, measured, plain
from .shared import cells

_BAR_EDGE = 0.31  # whiskers run along it, so that it is plain whose they are


def section(study: Study) -> Section | None:
    rows = sorted((row for row in cells(study) if "last_frame" in row), key=lambda row: row["payload"])
    if not rows:
        return None
    whiskers = (
        " Whiskers are 95% intervals for the first data (upper edge) and the last (lower edge)."
        if study.repeated
        else f" {study.whiskers}"
    )
    figures = [
        Plot(
            f"paper-figure-{number}",
            f"Figure {number}. Handshake and payload times with {server}.{whiskers}",
            _figure(study, phases_figure, chosen, ["payload", "security", "gzip"]),
        )
        for number, server in ((21, "apache"), (22, "nginx"))
        if (chosen := [row for row in rows if row["server"] == server])
    ]
    if secure := [row for row in rows if row["security"] != "http" and not row["gzip"]]:
        figure = _figure(study, steps_figure, secure, ["payload", "server", "security"])
        figures.append(Plot("paper-figure-23", f"Figure 23. Time until each step, without gzip.{whiskers}", figure))
    about = (
        "These times and sizes come from captured traffic, so they are real even where the energy is simulated. "
        "Before each run, a few single requests are captured, and their median is that run's value."
    )
    return Section("The paper: frames", [about], figures=figures, tables=[_table(study, rows)])


def _figure(study: Study, draw: Callable[[Bars, str], Figure], rows: Sequence[Row], named_by: Sequence[str]) -> Figure:
    names = [study.format_cell(row, named_by).removeprefix("payload ") for row in rows]
    figure = draw(
        {name: {step: row[step] for step in STEPS if step in row} for name, row in zip(names, rows, strict=True)}, ""
    )
    figure.set_size_inches(8.6, 1.5 + 0.34 * len(rows))
    axes = figure.axes[0]
    for place, row in enumerate(rows):
        for step, nudge in (("first_data", -_BAR_EDGE), ("last_data", _BAR_EDGE)):
            if row.get(f"{step}_high") is not None:
                half_width = 1e3 * (row[f"{step}_high"] - row[step])
                axes.errorbar(1e3 * row[step], place + nudge, xerr=half_width, fmt="k.", ms=4, linewidth=1, capsize=2)
                axes.set_xlim(right=max(axes.get_xlim()[1], 1.02e3 * row[f"{step}_high"]))
    return figure


def _table(study: Study, rows: Sequence[Row]) -> Table:
    entries: list[list[str | Number]] = [
        [
            *(study.format_value(name, row[name]) for name in ("payload", "gzip", "server", "security")),
            *(
                each
                for name in ("wire_bytes", "frames")
                for each in (plain(row[f"paper_{name}"], 1), measured(row, name, digits=1))
            ),
        ]
        for row in sorted(rows, key=lambda row: (row["payload"], row["gzip"]))
    ]
    headings = ["payload", "gzip", "server", "security", "paper bytes", "our bytes", "paper frames", "our frames"]
    return Table("paper-table-6", "Table 6. Bytes and frames on the wire for one request.", headings, entries, 4)
