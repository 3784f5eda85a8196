"""Figure 7: power over time, idle and under load."""

from matplotlib.figure import Figure

from ....dashboards.report.lines import COLOURS, DASHES, WIDTH_INCHES, add_legend
from ....dashboards.report.section import Plot, Section
from ....dashboards.report.study import Study
from ....dashboards.report.tables import power_table
from ....testbed.results.formatting import Row, listed, plus_minus
from ..analysis.baseline import Baseline
from .conclusions import RULES, tally, verdict_table


def section(study: Study) -> Section | None:
    baseline: Baseline | None = study.analyses.get("baseline")
    if not baseline:
        return None
    channel = "server" if "server" in study.channels else study.channels[0]
    powers = [
        f"{plus_minus(cell, f'{channel}_watts')} W ({_name(study, cell)})"
        for cell in study.cells
        if cell[f"{channel}_watts"] is not None
    ]
    findings = (
        [f"In total, the {channel} draws {listed(powers, len(powers))} ({study.energy_label})."] if powers else []
    )
    band = "Bands are 95% intervals of the mean over repeats." if study.repeated else study.whiskers
    plot = Plot("paper-figure-07", f"Figure 7. Power during each cell's first run. {band}", _figure(study, baseline))
    return Section(
        "The paper: idle and loaded power",
        [RULES, "How much the power swings is measured as the standard deviation of its one-second means."],
        [*findings, tally(study, baseline.verdicts, " on power")],
        [plot],
        [power_table(study), verdict_table(study, "paper-baseline-conclusions", baseline.verdicts)],
    )


def _name(study: Study, cell: Row) -> str:
    words = study.format_cell(cell, [name for name in study.varied if name != "traffic"])
    return (words or "loaded") if cell["traffic"] else f"{words} idle".strip()


def _figure(study: Study, baseline: Baseline) -> Figure:
    figure = Figure(figsize=(WIDTH_INCHES, 1 + 1.9 * len(study.channels)), layout="constrained")
    panels = figure.subplots(len(study.channels), 1, sharex=True, sharey=True, squeeze=False)[:, 0]
    legend = {}
    for axes, channel in zip(panels, study.channels, strict=True):
        for place, curve in enumerate(baseline.curves):
            style = {"color": COLOURS[place], "linestyle": DASHES[place % len(DASHES)], "linewidth": 1.1}
            marker = "." if len(curve.seconds) < 3 else ""
            if channel not in curve.watts:  # a joined log may lack this run
                continue
            (legend[_name(study, curve.cell)],) = axes.plot(curve.seconds, curve.watts[channel], marker=marker, **style)
            cell = next(cell for cell in study.cells if curve.cell.items() <= cell.items())
            if cell[f"{channel}_watts_low"] is not None:
                ends = (cell[f"{channel}_watts_{end}"] for end in ("low", "high"))
                axes.axhspan(*ends, color=COLOURS[place], alpha=0.15, linewidth=0)
        axes.set_title(channel, size="medium", parse_math=False)
        axes.set_ylabel(f"W ({study.energy_label})", parse_math=False)
        axes.grid(alpha=0.25)
    panels[-1].set(xlabel="seconds", xlim=(0, None))
    add_legend(figure, legend)
    return figure
