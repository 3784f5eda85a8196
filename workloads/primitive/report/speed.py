"""Time and energy, for an operation and for a byte."""

from collections.abc import Iterator, Sequence

from ....dashboards.report.dots import Dot, dot_figure
from ....dashboards.report.lines import Panel, line_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Row, below, counted, energy, extent, measured, upper_limits
from . import shared

_MIN_POINTS_FOR_LINES, _MAX_LINES = 4, 14


def section(study: Study) -> Section | None:
    if not (cells := shared.measured_cells(study)):
        return None
    each, per_byte = shared.energy_column(study), shared.energy_column(study, "byte")
    about = (
        "One operation handles one message from start to finish (init, update and final), with a key that is already "
        "set up. The cost of a byte is that divided by the message's size, before any padding that ECB or CBC adds. "
        "Every implementation's answers were checked before it was timed. With several threads, the time is the "
        "elapsed time divided by the operations of all of them."
    )
    amounts = (("seconds_per_operation", 1e6), (each, 1e6), ("seconds_per_byte", 1e9), (per_byte, 1e9))
    rows = [
        [
            *(
                shared.algorithm(cell),
                shared.implementation(cell),
                study.format_value("size", cell["size"]),
                cell["hardware"],
            ),
            *(measured(cell, column, scale) for column, scale in amounts),
        ]
        for cell in cells
    ]
    headings = ["algorithm", "library", "size", "hardware", "µs", "µJ", "ns a byte", "nJ a byte"]
    caption = f"Time{study.time_note}, and energy above idle ({study.energy_label}).{shared.key(cells)}"
    groups = shared.families(cells)
    return Section(
        "Time and energy",
        [about],
        [finding for family, group in groups.items() for finding in _extremes(study, family, group)],
        [plot for family, group in groups.items() for plot in _plots(study, family, group)],
        [Table("primitives", caption, headings, rows, label_columns=4)],
    )


def _extremes(study: Study, family: str, cells: Sequence[Row]) -> Iterator[str]:
    column = shared.energy_column(study)
    alike = shared.at_one_size(cells)
    ranked = sorted((cell for cell in alike if cell[column] is not None), key=lambda it: it[column])
    ends, limits = ranked[:1] + ranked[1:][-1:], upper_limits(alike, column)
    if len(ends) > 1 or limits:
        costs = " to ".join(f"{energy(cell, column)} ({shared.name(cell)})" for cell in ends)
        bounded = f"{below(max(limits))} in {counted(len(limits), 'cell')}" if limits else ""
        parts = ["from " * (len(ends) > 1) + costs, bounded]
        size = f" on {study.format_value('size', alike[0]['size'])}" if alike[0]["size"] else ""
        words = f"{shared.FAMILY_WORDS[family]}{size} cost {', and '.join(filter(None, parts))}"
        yield f"{words}, above idle ({study.energy_label}).{shared.key(ends)}"


def _plots(study: Study, family: str, cells: Sequence[Row]) -> Iterator[Plot]:
    names = list(dict.fromkeys(map(shared.name, cells)))
    lined = len({cell["size"] for cell in cells}) >= _MIN_POINTS_FOR_LINES and len(names) <= _MAX_LINES
    joules = f"J above idle ({study.energy_label})"
    quantities = (("time", "seconds", f"s{study.time_note}"), ("energy", f"{study.channels[0]}_net_joules", joules))
    for quantity, stem, unit in quantities:
        if all(extent(cell, f"{stem}_per_operation") is None for cell in cells):
            continue
        title = f"{shared.FAMILY_WORDS[family]}: {quantity}" + study.time_note * (quantity == "time")
        if lined:
            rows = [{**cell, "name": shared.name(cell)} for cell in cells]
            panels = [
                Panel(f"for {words}", rows, f"{stem}_per_{per}")
                for words, per in (("an operation", "operation"), ("a byte", "byte"))
            ]
            figure = line_figure(study, panels, "size", {"name": names}, f"n{unit}", scale=1e9, logarithmic=True)
        else:
            shown = [cell for cell in cells if shared.name(cell) in names[: shared.MAX_ROWS]]
            dots = [
                Dot(
                    shared.name(cell),
                    study.format_value("size", cell["size"]),
                    measured(cell, f"{stem}_per_operation", 1e6),
                )
                for cell in shown
            ]
            sizes = [study.format_value("size", size) for size in sorted({cell["size"] or 0 for cell in shown}) if size]
            figure = dot_figure({title: dots}, f"µ{unit}, for an operation", order=sizes)
        cut = f" The first {shared.MAX_ROWS} of {len(names)} rows." if len(names) > shared.MAX_ROWS else ""
        yield Plot(f"{family}-{quantity}", f"{title}. {study.whiskers}{cut}{shared.key(cells)}", figure)
