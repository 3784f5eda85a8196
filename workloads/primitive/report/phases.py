"""Key set-up, init, update and final, apart."""

from collections import Counter

from ....dashboards.report.bars import stacked_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import plain, rounded
from . import shared

_PHASES = {"key_setup": "key set-up", "init": "init", "update": "update", "final": "final"}


def section(study: Study) -> Section | None:
    timed = [f"{name}_seconds" for name in (*_PHASES, "overhead")]  # which the user's own firmware need not tell
    if not (cells := [cell for cell in shared.measured_cells(study) if None not in map(cell.get, timed)]):
        return None
    worst = max(cells, key=lambda cell: cell["overhead_seconds"] / cell["seconds_per_operation"] / cell["threads"])
    share = 100 * worst["overhead_seconds"] / worst["seconds_per_operation"] / worst["threads"]
    method = (
        "Each phase is counted once, outside the energy window, and shown as the device's time."
        if shared.on_device(cells)
        else "Each phase is timed on one thread outside the energy window, less the cost of reading the clock, so one "
        "of a few nanoseconds is uncertain by as much."
    )
    about = (
        f"{method} The phases follow each library's own calls: some libraries take the key with every message, and "
        f"some do everything in one call. The measuring code adds {rounded(1e9 * worst['overhead_seconds'], 2)} ns"
        f"{study.time_note} to an operation, at most {rounded(share, 2)}% of one here, and this is not subtracted."
    )
    rows = [
        [
            shared.algorithm(cell),
            shared.implementation(cell),
            study.format_value("size", cell["size"]),
            *(plain(1e6 * cell[f"{name}_seconds"]) for name in (*_PHASES, "overhead")),
        ]
        for cell in cells
    ]
    headings = ["algorithm", "library", "size", *_PHASES.values(), "harness"]
    table = Table("phases", f"Each phase, in µs{study.time_note}.{shared.key(cells)}", headings, rows, label_columns=3)
    sized = [cell for cell in cells if cell["size"]]
    tally = Counter(cell["size"] for cell in sized)
    usual = [size for size, count in tally.items() if 3 * count > max(tally.values())]  # or its panel is nearly empty
    sizes = sorted({min(usual), shared.at_one_size(sized)[0]["size"]}) if sized else []
    panels = {
        study.format_value("size", size): {
            shared.name(cell): [100 * cell[f"{name}_seconds"] / total for name in _PHASES]
            for cell in [cell for cell in sized if cell["size"] == size][: shared.MAX_ROWS]
            if (total := sum(cell[f"{name}_seconds"] for name in _PHASES))
        }
        for size in sizes
    }
    caption = f"Where the time{study.time_note} goes, for one message under a new key.{shared.key(sized)}"
    plots = (
        [Plot("phases", caption, stacked_figure([panels], list(_PHASES.values()), "% of the time"))] if sized else []
    )
    return Section("Phases", [about], figures=plots, tables=[table])
