"""Throughput, traffic, and what limited them."""

from collections import Counter

from ....testbed.results.formatting import counted
from .. import charts, tables
from ..section import Section
from ..study import Study

_UNKNOWN_LINK = ". The network link's speed is unknown, so it may have been a limit without being marked"


def section(study: Study) -> Section | None:
    table = tables.work_table(study)
    if not table.rows:
        return None
    speeds = " or ".join(map(str, study.link_mbits))
    link = f", or by the network link if the traffic reached 85% of {speeds} Mbit/s" if speeds else _UNKNOWN_LINK
    paragraphs = [
        f"This shows how fast the work went, and what held it back. A cell is limited by a machine if that used 85% of "
        f"its processor cores{link}. Where the client or the link was the limit, the server could have gone faster, "
        "and its total energy includes time spent waiting."
    ]
    if study.shared_cores and not all(map(study.is_emulated, study.cells)):
        paragraphs.append(
            "On the virtual bench, the server and the client share their cores with each other and with any other "
            "program. When the two fill 85% of the cores together, the busier one is named."
        )
    limits = Counter(cell["limited_by"] for cell in study.cells)
    findings = [
        f"In {count} of {counted(len(study.cells), 'cell')}, marked {mark}, the {limit} limited the throughput, so the "
        "server could have gone faster."
        for limit, mark in tables.MARKS.items()
        if (count := limits[limit])
    ]
    label = f"{study.operation}s per second{study.time_note}"
    figures = charts.plots(study, "throughput", {"": "operations_per_second"}, label) if study.loaded else []
    return Section("Work done", paragraphs, findings, figures, [table])
