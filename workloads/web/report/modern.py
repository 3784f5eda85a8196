"""Today's TLS: sessions side by side, keys at equal strength, post-quantum algorithms, and the cost of a day."""

from collections.abc import Iterable, Mapping, Sequence

from ....dashboards.report.bars import bar_figure
from ....dashboards.report.lines import Panel, line_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....dashboards.report.tables import mean_count
from ....dashboards.report.words import at_most
from ....testbed.results.formatting import Number, Row, energy, extent, joule_unit, listed, measured, multiplied

_DAY_SECONDS = 86_400
_MAX_BARS, _MAX_GROUPS, _MAX_FINDINGS = 36, 4, 4
_FAMILIES = {"rsa": "RSA", "ecdsa": "ECDSA", "ed25519": "Ed25519", "ml": "ML-DSA"}


def per_day(study: Study) -> Section | None:
    cells = [cell for cell in _cells(study) if cell.get("rate")]
    if not cells:
        return None
    headings = [f"{channel} J/day{kind}" for channel in study.channels for kind in ("", ", above idle")]
    days = [[amount for channel in study.channels for amount in _day(cell, channel)] for cell in cells]
    names = [study.format_cell(cell, list(dict.fromkeys([*study.varied, "rate"]))) for cell in cells]
    findings = [
        f"A day of {name} costs the {study.channels[0]} {total} J, of which the part above idle is {net}"
        f"{' J' if net.limit is None else ''} ({study.energy_label})."
        for name, (total, net, *_) in zip(names, days, strict=True)
    ]
    about = (
        "A gateway is idle for most of its life. This table takes each run that sent requests at a fixed rate (per "
        "second), and keeps its mean power up for a whole day."
    )
    rows = [[name, *amounts] for name, amounts in zip(names, days, strict=True)]
    table = Table("joules-per-day", f"Joules per day ({study.energy_label}).", ["cell", *headings], rows)
    return Section("Joules per day", [about], at_most(findings, _MAX_FINDINGS), tables=[table])


def sessions(study: Study) -> Section | None:
    cells = _cells(study)
    kinds = [kind for kind in study.factors.get("session", ()) if any(cell["session"] == kind for cell in cells)]
    if len(kinds) < 2:
        return None
    unit, scale = _unit(study, cells)
    groups = [
        (name, {cell["session"]: cell for cell in group}) for name, group in _alike(study, cells, "session").items()
    ]
    rows = [
        [name, channel, *(measured(found[kind], column, scale) if kind in found else "" for kind in kinds)]
        + [mean_count(study, found[kind], "wire_bytes") if kind in found else "" for kind in kinds]
        for name, found in groups
        if len(found) > 1
        for channel, column in _columns(study).items()
    ]
    about = (
        "The handshake that opens a secure connection is costly, and there are two ways to save on it. A full session "
        "makes a new connection and a whole handshake for each request. A resumed session makes a new connection, but "
        "shows a ticket in place of the certificates; TLS 1.3 still exchanges a key, and TLS 1.2 does not. A "
        "connection that is kept alive shares one handshake among all of a client's requests."
    )
    headings = ["cell", "channel", *(f"{kind} {unit}" for kind in kinds), *(f"{kind} bytes" for kind in kinds)]
    table = Table("sessions", f"{_label(study, unit)}, and bytes on the wire.", headings, rows, label_columns=2)
    return Section("Sessions", [about], tables=[table]) if rows else None


def strengths(study: Study) -> Section | None:
    cells = [{**cell, "key": _family(cell), "bits of strength": cell["strength_bits"]} for cell in _secured(study)]
    cells.sort(key=lambda cell: cell["strength_bits"])
    ties = {
        (name, bits): tied
        for name, group in _alike(study, cells, "security").items()
        for bits in dict.fromkeys(cell["strength_bits"] for cell in group)
        if len(tied := [cell for cell in group if cell["strength_bits"] == bits]) > 1
    }
    if not ties:
        return None
    unit, scale = _unit(study, cells)
    families = {"key": list(dict.fromkeys(cell["key"] for cell in cells))}
    figures = []
    for number, (name, group) in enumerate(list(_alike(study, cells, "security").items())[:_MAX_GROUPS], 1):
        panels = [Panel(channel, group, column) for channel, column in _columns(study).items()]
        label = _label(study, unit)
        figure = line_figure(study, panels, "bits of strength", families, label, scale=scale, same_scale=True)
        caption = f"{label}{f', for {name}' if name else ''}. {study.whiskers}"
        figures.append(Plot(f"strengths{f'-{number}' if number > 1 else ''}", caption, figure))
    channel, column = next(iter(_columns(study).items()))
    findings = [
        f"With keys of {bits} bits' strength{f' ({name})' if name else ''}, a request costs {study.subject(channel)} "
        + listed([f"{energy(cell, column)} with {cell['security']}" for cell in tied], len(tied))
        + "."
        for (name, bits), tied in ties.items()
    ]
    about = (
        "It is only fair to compare keys that are equally hard to break. The strength here is that of the "
        "certificate's key, in bits, as NIST rates it. The key exchange and the cipher have strengths of their own."
    )
    table = _cost_table(study, "strengths", cells, {"bits": "strength_bits", "bytes": "wire_bytes"})
    return Section("At equal strength", [about], at_most(findings, _MAX_FINDINGS), figures, [table])


def post_quantum(study: Study) -> Section | None:
    cells = _secured(study)
    if not any(_family(cell) == "ML-DSA" or "MLKEM" in (cell["tls_group"] or "") for cell in cells):
        return None
    about = (
        "X25519MLKEM768 protects today's traffic from a later quantum computer, and ML-DSA protects the server's "
        "identity from one. Both send far more than what they replace, which matters most on a slow or costly link."
    )
    cells = [{**cell, "wire_bytes": round(mean_count(study, cell, "wire_bytes").value or 0)} for cell in cells]
    smallest, largest = (end(cells, key=lambda cell: cell["wire_bytes"]) for end in (min, max))
    ends = [f"{cell['wire_bytes']} bytes ({study.format_cell(cell, study.varied)})" for cell in (smallest, largest)]
    findings = [f"The traffic of one request ranges from {ends[0]} to {ends[1]}."] if smallest is not largest else []
    exact = [{**cell, "wire_bytes_high": None, "limited_by": None} for cell in cells[:_MAX_BARS]]
    figure = bar_figure(study, exact, {"": "wire_bytes"}, "bytes on the wire per request", 1)
    plot = Plot("post-quantum", "Bytes on the wire for one request, both directions together.", figure)
    table = _cost_table(study, "post-quantum", cells, {"bytes": "wire_bytes", "frames": "frames"})
    return Section("Post-quantum", [about], findings, [plot], [table])


def _cells(study: Study) -> list[Row]:
    """Those with requests that were measured."""
    return [
        cell for cell in study.cells if all(extent(cell, column) is not None for column in _columns(study).values())
    ]


def _secured(study: Study) -> list[Row]:
    return [cell for cell in _cells(study) if cell.get("strength_bits")]


def _alike(study: Study, cells: Iterable[Row], but: str) -> dict[str, list[Row]]:
    """Groups of cells that differ in one factor alone, by what they share."""
    groups: dict[str, list[Row]] = {}
    for cell in cells:
        groups.setdefault(study.format_cell(cell, [name for name in study.varied if name != but]), []).append(cell)
    return groups


def _cost_table(study: Study, name: str, cells: Sequence[Row], counts: Mapping[str, str]) -> Table:
    unit, scale = _unit(study, cells)
    rows = [
        [
            study.format_cell(cell, study.varied or ["security"]),
            *(mean_count(study, cell, column) for column in counts.values()),
            *(measured(cell, column, scale) for column in _columns(study).values()),
        ]
        for cell in cells
    ]
    headings = ["cell", *counts, *(f"{channel} {unit}" for channel in study.channels)]
    return Table(name, f"{_label(study, unit)}.", headings, rows)


def _day(cell: Row, channel: str) -> tuple[Number, Number]:
    net = multiplied(cell, f"{channel}_net_joules_per_operation", cell["rate"] * _DAY_SECONDS)
    return measured(cell, f"{channel}_watts", _DAY_SECONDS), net


def _columns(study: Study) -> dict[str, str]:
    return {channel: f"{channel}_net_joules_per_operation" for channel in study.channels}


def _unit(study: Study, cells: Sequence[Row]) -> tuple[str, float]:
    return joule_unit(extent(cell, column) for cell in cells for column in _columns(study).values())


def _label(study: Study, unit: str) -> str:
    return f"{unit} per request, above idle ({study.energy_label})"


def _family(cell: Row) -> str:
    return _FAMILIES[cell["security"].partition("-")[0]]
