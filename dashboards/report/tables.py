"""Tables of cells, for the terminal and the page alike."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

from ...testbed.results.formatting import Number, Row, counted, extent, joule_unit, measured, plain, rounded
from . import words
from .section import Table
from .study import Study

Column = tuple[str, Callable[[Row], str | Number]]

MARKS: dict[str | None, str] = {"client": "†", "link": "‡"}


def energy_columns(study: Study, *, net: bool) -> tuple[dict[str, str], str, float]:
    """Each channel's column of cells.csv, the unit that suits them all, and how many of it make a joule."""
    columns = {channel: f"{channel}_{'net_' if net else ''}joules_per_operation" for channel in study.channels}
    return columns, *joule_unit(extent(cell, column) for cell in study.cells for column in columns.values())


def energy_table(study: Study, *, net: bool, extra: Sequence[Column] = ()) -> Table:
    energies, unit, scale = energy_columns(study, net=net)
    columns: list[Column] = [
        (f"{channel} {unit}", lambda cell, column=column: measured(cell, column, scale))
        for channel, column in energies.items()
    ]
    savings: list[Column] = [(f"{name} saving", partial(_saving, study, name, net)) for name in study.channels]
    caption = f"{'Energy above idle' if net else 'Total energy'} per {study.operation} ({study.energy_label})"
    caption += ", with 95% intervals" if study.repeated else ", from single runs"
    if study.baseline and any(str(show(cell)) for _, show in savings for cell in study.cells):
        caption += f". Savings are against {study.baseline[1]}"
    name = "energy-above-idle" if net else "energy-total"
    return cell_table(study, name, f"{caption}.", [*columns, *savings, *(extra or [_LIMIT]), outlier_column(study)])


def outlier_column(study: Study) -> Column:
    def show(cell: Row) -> str:
        moved = study.comparer.values_of(cell) in study.standings.moved
        return counted(cell["outliers"], "run") + ", enough to change its rank" * moved if cell["outliers"] else ""

    return "outliers", show


def mean_count(study: Study, cell: Row, column: str) -> Number:
    """Bytes or frames: the mean of the repeats, as every other figure is. cells.csv has their median."""
    if not (values := study.repeats(cell, column)):
        return Number("")
    mean = fmean(values)
    return Number(f"{mean:.0f}", int(mean) if mean.is_integer() else mean)


def summary_table(study: Study) -> Table:
    """The one that ends a run. Energy above idle is what a request costs; for idle itself, only the total tells."""
    # A cell with no operations has no energy for one, so its power is shown.
    power = _power(study) if any(run["operations"] == 0 for run in study.runs) else []
    return energy_table(study, net=study.loaded, extra=[*power, *_traffic(study), _RUNS])


def power_table(study: Study) -> Table:
    return cell_table(study, "power", f"Mean power ({study.energy_label}).", [*_power(study), _RUNS])


def work_table(study: Study) -> Table:
    columns: list[Column] = [
        *_traffic(study),
        ("frames", lambda cell: mean_count(study, cell, "frames")),
        ("server CPU %", lambda cell: plain(cell["server_cpu_percent"], 2)),
        ("client CPU %", lambda cell: plain(cell["client_cpu_percent"], 2)),
        ("limited by", lambda cell: cell["limited_by"] or ""),
        ("on the wire", _wire),
        _RUNS,
    ]
    return cell_table(study, "work", f"Throughput, and the traffic of one {study.operation}.", columns)


def error_table(study: Study) -> Table:
    def share(cell: Row, channel: str, kind: str) -> str | Number:
        error, joules = (cell[f"{channel}_{kind}{name}_per_operation"] for name in ("error_joules", "joules"))
        if error is None or not joules:
            return ""
        return Number(f"± {rounded(100 * error / abs(joules), 2)}%", 100 * error / abs(joules))

    columns: list[Column] = [
        (f"{channel}, {words}", lambda cell, channel=channel, kind=kind: share(cell, channel, kind))
        for kind, words in (("", "total"), ("net_", "above idle"))
        for channel in study.channels
    ]
    caption = f"The sensor's worst-case systematic error, in per cent ({study.energy_label})."
    return cell_table(study, "sensor-error", caption, columns)


def limit_key(cells: Sequence[Row]) -> str:
    """What the marks mean, for those that these cells have."""
    limits = {cell.get("limited_by") for cell in cells}
    return " ".join(f"{mark} Limited by the {limit}." for limit, mark in MARKS.items() if limit in limits)


_RUNS: Column = ("runs", lambda cell: f"{cell['runs']}" + (f" (+{cell['failed']} failed)" if cell["failed"] else ""))
_LIMIT: Column = ("limited by", lambda cell: str(cell["limited_by"]) if cell["limited_by"] in MARKS else "")


def _saving(study: Study, channel: str, net: bool, cell: Row) -> Number:
    baseline = study.comparer.baseline_of(values := study.comparer.values_of(cell))
    return words.saving(study.comparer.difference(values, baseline, [channel], net=net) if baseline else None)


def _power(study: Study) -> list[Column]:
    return [
        (f"{channel} W", lambda cell, column=f"{channel}_watts": measured(cell, column)) for channel in study.channels
    ]


def _traffic(study: Study) -> list[Column]:
    if not study.loaded:
        return []
    return [
        (f"{study.operation}s/s{study.time_note}", lambda cell: measured(cell, "operations_per_second")),
        ("bytes", lambda cell: mean_count(study, cell, "wire_bytes")),
    ]


def _wire(cell: Row) -> str:
    version = cell.get("tls_version") and f"TLS {cell['tls_version']}"
    encoding = cell.get("content_encoding") != "identity" and cell.get("content_encoding")  # that is HTTP's for none
    return ", ".join(filter(None, (version, cell.get("cipher_suite"), cell.get("tls_group"), encoding)))


def cell_table(study: Study, name: str, caption: str, columns: Sequence[Column]) -> Table:
    """Columns with nothing in them are left out."""
    shown = ((heading, [show(cell) for cell in study.cells]) for heading, show in columns)
    filled = [(heading, entries) for heading, entries in shown if any(map(str, entries))]
    labels = [(factor, [study.format_value(factor, cell[factor]) for cell in study.cells]) for factor in study.varied]
    headings = [heading for heading, _ in (*labels, *filled)]
    rows = list(zip(*(entries for _, entries in (*labels, *filled)), strict=True))
    return Table(name, caption, headings, rows if filled else [], len(labels))
