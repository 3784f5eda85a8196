"""Figures 8 to 19, and Tables 3 and 4."""

from collections.abc import Iterator, Sequence

from ....dashboards.report.lines import Panel, line_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....dashboards.report.tables import MARKS, limit_key
from ....testbed.results.formatting import Number, Row, extent, percent
from .shared import BASES, SERIES, cells, scaling

_SIDES = ("server", "client")


def compression(study: Study) -> Section | None:
    rows = [row for row in cells(study, clients=16) if row["payload"] >= 256]
    if not any(row["gzip"] for row in rows):
        return None
    figures, tables = [], []
    for side, figure, table in zip(_SIDES, (8, 9), (3, 4), strict=True):
        panels = [
            Panel(f"{server}, {basis}", [row for row in rows if row["server"] == server], f"{side}{suffix}_mwh")
            for server in SERIES["server"]
            for basis, suffix in BASES.items()
        ]
        about = f"The {side}'s energy with and without gzip, for 16 clients and {scaling(study)}."
        figures += _plot(study, figure, about, panels, "payload", _mwh(study, side), second="gzip")
        tables += _gzip_table(study, table, side, rows)
    return Section("The paper: compression", figures=figures, tables=tables) if figures or tables else None


def signatures(study: Study) -> Section | None:
    if not cells(study):
        return None
    figures = sorted((*_by_payload(study), *_by_clients(study)), key=lambda plot: plot.name)
    if not figures:
        return None
    about = f"Energy is measured for each request and scaled to the paper's {scaling(study)}. No gzip is used."
    return Section("The paper: RSA, ECDSA and HTTP", [about], figures=figures)


def _by_payload(study: Study) -> Iterator[Plot]:
    for side, first in zip(_SIDES, (10, 16), strict=True):
        for number, clients in enumerate((2, 16, 128), first):
            rows = cells(study, gzip=False, clients=clients)
            panels = [Panel(basis, rows, f"{side}{suffix}_mwh") for basis, suffix in BASES.items()]
            about = f"The {side}'s energy for {clients} clients and {scaling(study)}."
            yield from _plot(study, number, about, panels, "payload", _mwh(study, side))


def _by_clients(study: Study) -> Iterator[Plot]:
    rows = cells(study, gzip=False, payload=512)
    secure = [row for row in rows if row["security"] != "http"]
    rate = "requests per second"
    yield from _plot(study, 13, "Throughput at 512 B.", [Panel("", rows, "rate")], "clients", rate)
    about = "The same without HTTP. The paper has about 83 a second for RSA, and 200 for ECDSA."
    yield from _plot(study, 14, about, [Panel("", secure, "rate")], "clients", rate)
    for side, number in zip(_SIDES, (15, 19), strict=True):
        panels = [Panel(basis, secure, f"{side}{suffix}_requests_per_mwh") for basis, suffix in BASES.items()]
        label = f"requests per mWh ({study.energy_label})"
        yield from _plot(study, number, f"Requests of 512 B for each of the {side}'s mWh.", panels, "clients", label)


def _plot(
    study: Study, number: int, about: str, panels: Sequence[Panel], x: str, label: str, second: str = "server"
) -> list[Plot]:
    """None without two points to join."""
    panels = [panel for panel in panels if any(extent(row, panel.column) is not None for row in panel.rows)]
    if len({row[x] for panel in panels for row in panel.rows}) < 2:
        return []
    figure = line_figure(study, panels, x, {name: SERIES[name] for name in ("security", second)}, label)
    return [Plot(f"paper-figure-{number:02}", f"Figure {number}. {about} {study.whiskers}", figure)]


def _mwh(study: Study, side: str) -> str:
    return f"{side} mWh ({study.energy_label})"


def _pair(row: Row) -> tuple[object, ...]:
    return row["server"], row["security"], row["payload"]


def _gzip_table(study: Study, number: int, side: str, rows: Sequence[Row]) -> list[Table]:
    """A ratio is marked if either of its cells was limited."""
    limits = {_pair(row): row["limited_by"] for row in rows if row["limited_by"] in MARKS}
    known = [{**row, "limited_by": limits.get(_pair(row))} for row in rows if row[f"{side}_gzip_percent"] is not None]
    entries = [
        [
            *(
                row["server"],
                row["security"],
                study.format_value("payload", row["payload"]),
                MARKS.get(row["limited_by"], ""),
            ),
            Number(f"{row[f'paper_{side}_gzip_percent']:.1f}%", row[f"paper_{side}_gzip_percent"], unit="per cent"),
            *(percent(row, f"{side}{suffix}_gzip_percent") for suffix in BASES.values()),
        ]
        for row in known
    ]
    headings = ["server", "security", "payload", "limit", "paper", *(f"ours, {basis}" for basis in BASES)]
    caption = (
        f"Table {number}. How much more energy gzip costs the {side}, with 16 clients (ours: {study.energy_label})."
    )
    table = Table(f"paper-table-{number}", f"{caption} {limit_key(known)}".strip(), headings, entries, label_columns=4)
    return [table] if entries else []
