"""Hardware against software, and the size of input from which it pays."""

from collections import Counter
from collections.abc import Sequence

from ....dashboards.report.dots import Dot, dot_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....dashboards.report.words import GRADES
from ....testbed.results.formatting import counted, listed, ratio_with_interval
from ...description import byte_size
from ..analysis import BreakEven
from . import shared

_VERDICTS = {"always": "at every measured size", "never": "at no measured size", "undecided": "not sure"}
_FINDINGS = {
    "always": "surely saves energy at every size",
    "never": "surely costs more at every size",
    "undecided": "makes no sure saving",
}


def section(study: Study) -> Section | None:
    cells = shared.measured_cells(study)
    if not (points := study.analyses.get("break_even")):
        switched = any(cell["switched_off"] for cell in cells)
        about = "No crypto hardware was measured beside software. SIMD, such as NEON, counts as software."
        return Section("Hardware against software", [about]) if switched else None
    engine = any(each.hardware["hardware"] == "engine" for each in points)
    paragraphs = [
        "A gain is the cost in software divided by the cost in hardware, so above 1 the hardware is cheaper. It is "
        "said to pay only where that saving is sure. Vector instructions (SIMD), such as NEON, count as software. The "
        "size from which hardware pays is interpolated between the two measured sizes around it. "
        "Kietzmann et al. (2021) found gains on microcontrollers of 4 to 6 for ciphers on 32 bytes and 20 to 30 on "
        "512, and of 2 to 4 and 5 to 10 for hashes."
    ]
    if not engine:
        paragraphs.append("No crypto engine was measured: the hardware here is the processor's own instructions.")
    elif study.simulated:
        paragraphs.append("Simulated energy follows CPU time, and leaves out what an engine itself draws.")
    rows = [
        [
            *_names(each),
            study.format_value("size", gain["size"]),
            ratio_with_interval(gain, "time"),
            ratio_with_interval(gain, "energy"),
        ]
        for each in points
        for gain in each.gains
    ]
    labels, key = ["algorithm", "hardware", "software"], shared.key([each.hardware for each in points])
    energy = f"energy above idle ({study.energy_label})"
    tables = [
        Table(
            "hardware-pays",
            f"Where hardware saves {energy}.{key}",
            [*labels, "it pays"],
            [[*_names(each), _verdict(each) if study.repeated else GRADES["untested"]] for each in points],
            4,
        ),
        Table("hardware-gains", f"Gains in time and in {energy}.{key}", [*labels, "size", "time", "energy"], rows, 4),
    ]
    panels = {
        title: [
            Dot(
                "{}, {}\nagainst {}".format(*_names(each)),
                study.format_value("size", gain["size"]),
                ratio_with_interval(gain, measure),
            )
            for each in points[: shared.MAX_ROWS]
            for gain in each.gains
        ]
        for title, measure in (("time", "time"), (f"energy ({study.energy_label})", "energy"))
    }
    plot = Plot(
        "hardware-gains", f"Hardware's gain. {study.whiskers}{key}", dot_figure(panels, "software over hardware")
    )
    return Section("Hardware against software", paragraphs, [_finding(study, points)], [plot], tables)


def _names(point: BreakEven) -> tuple[str, str, str]:
    fast, slow = point.hardware, point.software
    return shared.algorithm(fast), shared.implementation(fast), shared.implementation(slow)


def _verdict(point: BreakEven) -> str:
    if point.pays == "from":
        return f"from about {float(f'{point.from_bytes:.2g}'):.0f} B"
    return (
        f"from {byte_size(int(point.from_bytes or 0))}, and perhaps less"
        if point.pays == "by"
        else _VERDICTS[point.pays]
    )


def _finding(study: Study, points: Sequence[BreakEven]) -> str:
    if not study.repeated:
        return (
            "Single runs cannot show for sure whether hardware saves energy. Its gains in "
            f"{counted(len(points), 'comparison')} with software are below."
        )
    tally = Counter(_FINDINGS.get(each.pays, "surely saves energy from some size on") for each in points)
    counts = listed([f"{words} in {count}" for words, count in tally.most_common()])
    return f"Of {counted(len(points), 'comparison')} with software, hardware {counts}."
