"""The report's section on the link: what each cell asked for, beside what was seen."""

from statistics import median

from ....dashboards.report.section import Section, Table
from ....dashboards.report.study import Study
from ....workloads.description import quantity
from ...results.formatting import Row
from .factors import FACTORS, link_of

_HEADINGS = ("rtt", "seen rtt", "loss", "seen loss", "down / up", "seen down / up", "frames", "queue drops")


def section(study: Study) -> Section:
    keys = {each.name: study.description.own_name(each.name) for each in FACTORS}
    keys = {name: key for name, key in keys.items() if study.description.factor(key).condition}
    groups: dict[tuple, list[Row]] = {tuple(cell[key] for key in keys.values()): [] for cell in study.cells}
    for run in study.runs:
        if run["status"] == "ok" and run.get(study.description.own_name("link_frames")):
            groups[tuple(run[key] for key in keys.values())].append(run)
    labels = ["link"] if "link" in keys else []
    rows = [
        [*(str(named[name]) for name in labels), *_row(study, named, runs)]
        for values, runs in groups.items()
        if runs and (named := dict(zip(keys, values, strict=True)))
    ]
    caption = "What was asked of the link, and what was seen: medians of the good runs, and all their frames together."
    paragraph = (
        "A slower network was imitated by adding delay and loss, and by limiting the bandwidth. The table checks that "
        "this worked. Before each run, test packets measured the round-trip time (rtt) and the bandwidth from end to "
        "end, and lost packets were counted throughout. Total energy includes the time spent waiting for this link. "
        "That wait does not mark a cell as limited by the bench's own network."
    )
    tables = [Table("link", caption, [*labels, *_HEADINGS], rows, len(labels))] if rows else []
    return Section("The link", [paragraph], tables=tables)


def _row(study: Study, named: Row, runs: list[Row]) -> list[str]:
    def seen(column: str) -> list[float]:
        return [run[key] for run in runs if run[key := study.description.own_name(column)] is not None]

    def shown(column: str, unit: str) -> str:
        return quantity(float(f"{median(found):.3g}"), unit) if (found := seen(column)) else ""

    asked, frames = link_of({each.name: each.default for each in FACTORS} | dict(named)), seen("link_frames")
    loss = sum(share * count for share, count in zip(seen("seen_loss"), frames, strict=True)) / sum(frames)
    rates = (asked.down_bits_per_second, asked.up_bits_per_second)
    return [
        quantity(asked.rtt_seconds, "s"),
        shown("seen_rtt_seconds", "s"),
        quantity(asked.loss, "share"),
        quantity(float(f"{loss:.3g}"), "share"),
        " / ".join(quantity(rate, "bit/s") for rate in rates if rate) or "unlimited",
        " / ".join(filter(None, (shown(f"seen_{way}_bits_per_second", "bit/s") for way in ("down", "up")))),
        str(sum(frames)),
        str(sum(seen("link_overflows"))),
    ]
