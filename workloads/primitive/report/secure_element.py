"""The ATECC608, beside what Kietzmann et al. (2021) measured of it."""

from ....dashboards.report.dots import Dot, dot_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Row, measured
from ..secure_element import ACTIVE_WATTS
from . import shared

# From their sections 5 and 6, which give ranges: each operation's own figure is only in a chart.
_CURVE = ("40 to 80", "700 to 1200")
_SHORT_INPUT = ("", "45 to 130, for its hashes and ciphers")


def section(study: Study) -> Section | None:
    if not (cells := shared.measured_cells(study)):
        return None
    simulated = any(cell["chip"].startswith("simulated") for cell in cells)
    ours = (
        "No chip ran. An emulated one answered Microchip's library, and its time and energy are simulated: each "
        "command takes the longest that the library allows it, on a bus of 100 kHz, and the chip draws "
        f"{ACTIVE_WATTS * 1e3:.0f} mW meanwhile. So a likeness to the published figures proves nothing."
        if simulated
        else "The time includes the bus and the library's polling. The energy is of all that the server's meter sees."
    )
    theirs = (
        "Kietzmann et al. (2021) measured an ATECC608A alone, on a bus of 400 kHz. Their times here are the 2 to 4 "
        "times 20 ms that their text gives."
    )
    time, energy = "ms" + " (simulated)" * simulated, f"µJ above idle ({study.energy_label})"
    amounts = {time: ("seconds_per_operation", 1e3), energy: (shared.energy_column(study), 1e6)}
    rows = [
        [
            *(cell["algorithm"], study.format_value("size", cell["size"]), cell["chip"]),
            *(measured(cell, *amount) for amount in amounts.values()),
            *_published(cell),
        ]
        for cell in cells
    ]
    headings = ["algorithm", "size", "chip", *amounts, "published ms", "published µJ"]
    dots = [Dot(row[0], row[1] or "fixed size", row[3]) for row in rows[: shared.MAX_ROWS]]
    figure = dot_figure({"Secure element": dots}, f"{time}, for an operation")
    return Section(
        "Secure element",
        [ours, theirs],
        figures=[Plot("secure-element-time", f"The secure element's time{' (simulated)' * simulated}.", figure)],
        tables=[Table("secure-element", "An operation in the secure element.", headings, rows, label_columns=3)],
    )


def _published(cell: Row) -> tuple[str, str]:
    if not cell["size"]:
        return _CURVE
    return _SHORT_INPUT if (cell["algorithm"], cell["size"]) == ("sha-256", 32) else ("", "")
