"""Memory, and energy against it."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from ....dashboards.report.bars import stacked_figure
from ....dashboards.report.lines import COLOURS, MARKERS, WIDTH_INCHES, add_legend, plain_logarithmic
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Number, Row
from . import shared

_RUNNING = {"context_bytes": "context", "stack_bytes": "peak stack", "heap_bytes": "peak heap"}
_LINKED = {"code_bytes": "code", "read_only_bytes": "read-only", "writable_bytes": "writable"}
_TOTALS = {"in a static link": tuple(_LINKED), "of context and stack": ("context_bytes", "stack_bytes")}
_ON_LINUX = (
    "A static link takes whole object files from Debian's builds, and whatever they need of the C library, "
    "so a build of your own can be much smaller. What the kernel uses cannot be seen from here."
)
_IN_FIRMWARE = (
    "Each library is configured for the one algorithm, and linked with what it needs of the C library; unused "
    "sections are dropped. Code and read-only data are in flash."
)


def section(study: Study) -> Section | None:
    cells = [cell for cell in shared.at_one_size(shared.measured_cells(study)) if cell["context_bytes"] is not None]
    if not cells:
        return None
    about = (
        "The context is the memory that a key occupies between operations, including any on the heap. The peak heap "
        "counts that part again. "
    ) + (_IN_FIRMWARE if shared.on_device(cells) else _ON_LINUX)
    columns = _RUNNING | _LINKED
    rows = [
        [
            shared.algorithm(cell),
            shared.implementation(cell),
            *("" if cell[column] is None else Number(str(cell[column]), cell[column]) for column in columns),
        ]
        for cell in cells
    ]
    table = Table(
        "memory", f"Memory, in bytes.{shared.key(cells)}", ["algorithm", "library", *columns.values()], rows, 2
    )
    plots = []
    if linked := [cell for cell in cells if cell["code_bytes"] is not None]:
        parts = {shared.name(cell): [cell[column] / 1024 for column in _LINKED] for cell in linked[: shared.MAX_ROWS]}
        figure = stacked_figure([{"": parts}], list(_LINKED.values()), "KiB added to a static link")
        plots.append(Plot("static-link", f"What each adds to a static link.{shared.key(linked)}", figure))
    for family, group in shared.families(linked).items():
        if group := [cell for cell in group if (cell[shared.energy_column(study)] or 0) > 0]:
            size = f" on {study.format_value('size', group[0]['size'])}" if group[0]["size"] else ""
            caption = (
                f"{shared.FAMILY_WORDS[family]}{size}: energy against memory. Low and left is best.{shared.key(group)}"
            )
            plots.append(Plot(f"{family}-energy-memory", caption, _scatter(study, group)))
    return Section("Memory", [about], figures=plots, tables=[table])


def _scatter(study: Study, cells: Sequence[Row]) -> Figure:
    names = list(dict.fromkeys(map(shared.name, cells)))
    algorithms, libraries = (
        list(dict.fromkeys(map(name, cells))) for name in (shared.algorithm, shared.implementation)
    )
    figure = Figure(figsize=(WIDTH_INCHES, 3.2 + 0.07 * len(names)), layout="constrained")
    legend = {}
    for axes, (words, columns) in zip(figure.subplots(1, 2, sharey=True), _TOTALS.items(), strict=True):
        for cell in cells:
            # Colour tells libraries apart where they are compared, and otherwise helps the markers.
            shape = shade = names.index(shared.name(cell))
            if len(names) > len(algorithms) + 1:
                shape, shade = algorithms.index(shared.algorithm(cell)), libraries.index(shared.implementation(cell))
            style = {"color": COLOURS[shade % len(COLOURS)], "marker": MARKERS[shape % len(MARKERS)], "linestyle": ""}
            place = (max(1, sum(cell[column] for column in columns)) / 1024, 1e6 * cell[shared.energy_column(study)])
            (legend[shared.name(cell)],) = axes.plot(
                *place, **style, fillstyle="full" if shade < len(COLOURS) else "none"
            )
        axes.set(xscale="log", yscale="log", xlabel=f"KiB {words}")
        for axis in (axes.xaxis, axes.yaxis):
            plain_logarithmic(axis)
        axes.grid(alpha=0.25)
    figure.axes[0].set_ylabel(f"µJ above idle ({study.energy_label})")
    add_legend(figure, legend)
    return figure
