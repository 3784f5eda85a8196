"""Instructions or cycles on a microcontroller, and what fits in a given flash and RAM."""

from collections.abc import Sequence

from ....dashboards.report.section import Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Number, Row
from ...description import byte_size
from . import shared

BUDGETS = ((4 << 10, 1 << 10), (8 << 10, 2 << 10), (16 << 10, 4 << 10), (32 << 10, 8 << 10), (64 << 10, 32 << 10))


def unit_of(cells: Sequence[Row]) -> str:
    """One folder has one bench, and so only one of the two."""
    return "cycles" if any(cell["cycles"] is not None for cell in cells) else "instructions"


def whole(value: float | None) -> Number:
    return Number("" if value is None else f"{value:,.0f}", value)


def flash_bytes(cell: Row) -> int | None:
    return None if cell["code_bytes"] is None else cell["code_bytes"] + cell["read_only_bytes"]


def ram_bytes(cell: Row) -> int | None:
    """At most: the heap that a context holds is also in the heap's peak."""
    parts = [cell[f"{name}_bytes"] for name in ("writable", "context", "stack", "heap")]
    return None if None in parts else sum(parts)


def section(study: Study) -> Section | None:
    if not (cells := shared.measured_cells(study)):
        return None
    unit, chip = unit_of(cells), cells[0]["chip"] or "device"
    paragraphs = [
        "gatewatt's firmware uses fixed numbers in place of random ones. That is safe only for measuring, and it "
        "leaves out what a real random generator would cost."
    ]
    if model := study.provenance.get("server node", {}).get("microcontroller model"):
        about = (
            f"No board ran: QEMU counted the instructions of firmware for the {chip}. Instructions are neither cycles "
            f"nor joules. Time and energy here are simulated from them, at {model}, so they give the same order."
        )
    elif unit == "cycles":
        about = f"The {chip} counted its own cycles."
    else:
        about = "The device on the serial port is an emulator: it counted instructions, and its times are the host's."
    rows = [
        [
            shared.algorithm(cell),
            shared.implementation(cell),
            study.format_value("size", cell["size"]),
            whole(cell[unit]),
            whole(cell[unit] / cell["size"] if cell["size"] else None),
            whole(cell[f"key_setup_{unit}"]),
        ]
        for cell in cells
    ]
    headings = ["algorithm", "library", "size", "an operation", "a byte", "key set-up"]
    table = Table(unit, f"{unit.capitalize()}.{shared.key(cells)}", headings, rows, label_columns=3)
    return Section(unit.capitalize(), [about, *paragraphs], tables=[table])


def what_fits(study: Study) -> Section | None:
    unit = unit_of(measured := shared.measured_cells(study))
    cells = [cell for cell in shared.largest_of_each(measured) if flash_bytes(cell) and ram_bytes(cell)]
    if not cells:
        return None
    about = (
        "Flash is the code and read-only data that one algorithm alone adds. RAM is its writable data, context, peak "
        "stack and peak heap, without the message. That is an upper bound, since heap that the context holds is in "
        "both. Algorithms share code, so several need less than their sum."
    )

    def best(algorithm: str, flash: int, ram: int) -> str:
        rivals = [cell for cell in cells if cell["algorithm"] == algorithm]
        fitting = [cell for cell in rivals if (flash_bytes(cell) or 0) <= flash and (ram_bytes(cell) or 0) <= ram]
        fastest = min(fitting, key=lambda cell: cell[unit] / (cell["size"] or 1), default=None)
        return shared.implementation(fastest) if fastest else "none"

    names = {cell["algorithm"]: shared.algorithm(cell) for cell in cells}
    choices = Table(
        "fits",
        f"The build with the fewest {unit} that fits in this much spare flash and RAM.{shared.key(cells)}",
        ["algorithm", *(f"{byte_size(flash)} flash, {byte_size(ram)} RAM" for flash, ram in BUDGETS)],
        [[shown, *(best(name, *budget) for budget in BUDGETS)] for name, shown in names.items()],
        label_columns=1 + len(BUDGETS),
    )
    needs = Table(
        "needs",
        f"What each needs, in bytes, for any other budget.{shared.key(cells)}",
        ["algorithm", "library", "flash", "RAM"],
        [
            [shared.algorithm(cell), shared.implementation(cell), whole(flash_bytes(cell)), whole(ram_bytes(cell))]
            for cell in cells
        ],
        label_columns=2,
    )
    return Section("What fits", [about], tables=[choices, needs])
