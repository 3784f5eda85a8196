"""Other intervals than the campaign's: when staying connected stops paying, and what the radio then spends."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from ....dashboards.report.section import Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Number, joule_unit, listed, with_unit
from ....testbed.results.statistics import Estimate
from ..analysis.staying import OF_SESSION, BreakEven
from .shared import mean_of, name_of

_INTERVALS = {"1 s": 1, "10 s": 10, "1 min": 60, "10 min": 600, "1 h": 3600}
_TOLD = "10 s"
_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"))
_RIVALS = {"full": "a new connection", "resumed": "a resumed session"}
_ASSUMED, _LAID_OUT = "*", "§"


def staying_connected(study: Study) -> Section | None:
    found: Sequence[BreakEven] = study.analyses["break_evens"]
    if not found:
        return None
    measures = {
        f"client's energy ({study.energy_label})": [
            _interval(each.energy, "" if each.ping_energy_measured else _ASSUMED) for each in found
        ],
        "bytes": [_interval(each.bytes, "" if each.ping_bytes_measured else _LAID_OUT) for each in found],
        "radio's energy (modelled)": [_interval(each.radio, "") for each in found],
    }
    measures = {label: numbers for label, numbers in measures.items() if any(map(str, numbers))}
    labels = [
        (name_of(study, each.kept, OF_SESSION), study.format_value("keepalive", each.kept["keepalive"]), each.rival)
        for each in found
    ]
    rows = [(*label, *(numbers[row] for numbers in measures.values())) for row, label in enumerate(labels)]
    caption = "The longest interval between readings at which staying connected pays"
    caption += ", with 95% intervals." if study.repeated else ", from single runs."
    table = Table("staying-connected", caption, ["connection", "keep-alive", "against", *measures], rows, 3)
    findings = list(_findings(study, found, measures))
    return Section("When staying connected stops paying", list(_about(found)), findings, tables=[table])


def radio(study: Study) -> Section | None:
    if not (costs := study.analyses["radio_costs"]):
        return None
    joules = {
        label: [[float(cost.joules(seconds)) for cost in repeats] for _, repeats in costs]
        for label, seconds in _INTERVALS.items()
    }
    unit, scale = joule_unit(repeats[0] for repeats in joules[_TOLD])
    rows = [
        (name_of(study, cell), *(mean_of(each[row], scale) for each in joules.values()))
        for row, (cell, _) in enumerate(costs)
    ]
    caption = f"The radio's modelled {unit} for one reading and its keep-alives, by the interval between readings."
    about = (
        "This keeps each reading's traffic as it was captured, and changes only the silence after it. A radio stays "
        "awake for a while after it sends, which is called its tail. If the tail outlasts the interval, the radio "
        "never sleeps, whatever the protocol. At longer intervals, every reading and every "
        "keep-alive pays for a wake-up and a whole tail. What the radio draws asleep is left out."
    )
    by_radio = defaultdict(list)
    for (cell, _), repeats in zip(costs, joules[_TOLD], strict=True):
        by_radio[cell["radio"]].append(fmean(repeats))
    amounts = [
        f"{' to '.join(dict.fromkeys(with_unit([min(means), max(means)], 'J')))} on {name}"
        for name, means in by_radio.items()
    ]
    finding = f"With a reading every {_TOLD}, each would cost the radio {', and '.join(amounts)} (modelled)."
    table = Table("radio-by-interval", caption, ["reading", *(f"every {label}" for label in _INTERVALS)], rows)
    return Section("The radio at other intervals (modelled)", [about], [finding], tables=[table])


def _about(found: Sequence[BreakEven]) -> Iterator[str]:
    yield (
        "Staying connected saves opening and closing a connection for each reading. In return, it costs a keep-alive "
        "message after each stretch of silence. When readings are far enough apart, the keep-alives cost more than is "
        "saved. Sending them less often moves that point out in proportion. "
        "This assumes that the server and every router between keep the connection open. "
        "An entry is empty where an energy was under its detection limit, or was not measured."
    )
    if any(each.energy and not each.ping_energy_measured for each in found):
        yield (
            f"{_ASSUMED} A keep-alive's energy was not detected, and is taken to be that of a reading on the open "
            "connection. It is usually less, so staying connected may pay for longer. To measure it, give keep-alive "
            "cells two intervals, one shorter and one longer than keepalive."
        )
    if not all(each.ping_bytes_measured for each in found):
        yield f"{_LAID_OUT} No keep-alive was sent, so its bytes are worked out from the protocol's format, over IPv4."


def _findings(study: Study, found: Sequence[BreakEven], measures: Mapping[str, Sequence[Number]]) -> Iterator[str]:
    groups = defaultdict(list)
    for row, each in enumerate(found):
        groups[each.kept["keepalive"], each.rival].append(row)
    for (keepalive, rival), rows in groups.items():
        parts = []
        for label, numbers in measures.items():
            if seconds := [value for row in rows if (value := numbers[row].value) is not None]:
                rough = "roughly " * any(_ASSUMED in numbers[row].text for row in rows)
                span = " to ".join(dict.fromkeys(map(_time, (min(seconds), max(seconds)))))
                parts.append(f"{rough}{span} for the {label}")
        if keepalive and parts:
            yield (
                f"Staying connected, with a keep-alive message every {study.format_value('keepalive', keepalive)}, is "
                f"cheaper than {_RIVALS[rival]} for each reading while the readings are close enough together. The "
                f"longest such interval is {listed(parts)}."
            )


def _interval(seconds: Estimate | None, mark: str) -> Number:
    if not seconds:
        return Number("")
    parts = (seconds.value, seconds.low, seconds.high)
    value, low, high = ("" if each is None else _time(each) for each in parts)
    words = {0: "never pays", math.inf: "always pays"}.get(seconds.value, value)
    ends = "" if low == high else f" ({low} to {high})"
    return Number(f"{words}{ends} {mark}".strip(), *parts, unit="seconds")


def _time(seconds: float) -> str:
    if seconds == math.inf:
        return "any length"
    size, unit = next(((size, unit) for size, unit in _UNITS if seconds >= 2 * size), (1, "s"))
    return f"{seconds / size:.3g} {unit}"
