"""How far the runs can be trusted: failures, rests, outliers and drift."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from ....testbed.results.drift import Drift
from ....testbed.results.formatting import Number, Row, below, counted, rounded
from ....testbed.results.health import Health
from ....testbed.results.outliers import Outlier
from ....testbed.results.statistics import FEWEST_FOR_OUTLIERS, MANY_FOR_OUTLIERS, missed_share
from ..lines import COLOURS, DASHES, WIDTH_INCHES, add_legend
from ..section import Plot, Section, Table
from ..study import Study


def runs(study: Study) -> Section | None:
    health: Health | None = study.analyses.get("health")
    if not health or not study.runs:
        return None
    noted = [
        *((run, "failed; left out", run["reason"]) for run in study.failed_runs),
        *((run, "failed; not a counted run", run["reason"]) for run in health.uncounted_failures),
        *((run, "kept", _outlier(study, run, each)) for run in study.runs if (each := health.outliers.get(run["run"]))),
        *((run, "kept", run["reason"]) for run in study.runs if run["reason"] and run["status"] == "ok"),
        *((run, "kept", "it began before the bench was idle again") for run in study.unrested_runs),
    ]
    rows = [
        *([name, "", "", "damaged; left out", reason] for name, reason in study.damaged.items()),
        *([run["run"], study.format_cell(run, study.varied), str(run["repeat"]), *words] for run, *words in noted),
    ]
    table = Table("noted-runs", "Runs to know about.", ["run", "cell", "repeat", "status", "reason"], rows, 5)
    paragraphs = [_failures(study, health), _outliers(study, health)]
    if fewest := min((cell["runs"] for cell in study.cells if cell["runs"] > 1), default=0):
        paragraphs.append(
            f"A few repeats can miss an occasional slow run, and the intervals then do not allow for it. Even if "
            f"{missed_share(fewest):.0%} of all runs were slow, {fewest} repeats would miss them one time in twenty."
        )
    return Section("Failed and doubtful runs", paragraphs, tables=[table] if rows else [])


def _failures(study: Study, health: Health) -> str:
    failed, uncounted = len(study.failed_runs), len(health.uncounted_failures)
    text = f"{failed or 'None'} of the {counted(len(study.runs), 'counted run')} failed. A failed run enters no figure."
    return text + f" Among earlier attempts and reference runs, {uncounted} failed." * bool(uncounted)


def _outliers(study: Study, health: Health) -> str:
    counts = [cell["runs"] for cell in study.cells if cell["runs"]]
    tested = sum(count >= FEWEST_FOR_OUTLIERS for count in counts) if study.channels else 0
    about = "An outlier is a run whose energy lies far from that of the other repeats of its cell."
    if not tested:
        return f"{about} None could be looked for, since that takes the energy of {FEWEST_FOR_OUTLIERS} good runs."
    found = f"This campaign has {counted(len(health.outliers), 'outlier')}." if health.outliers else "None was found."
    if untested := len(counts) - tested:
        found += f" {untested} of {len(counts)} cells could not be tested, for lack of {FEWEST_FOR_OUTLIERS} good runs."
    return (
        f"{about} {found} To count, a run's energy, in total or above idle, must be 3.5 robust standard deviations and "
        f"20% from the median. With fewer than {MANY_FOR_OUTLIERS} runs, it must also be over twice or under half the "
        "median. Outliers stay in every mean, because they did happen."
    )


def _outlier(study: Study, run: Row, outlier: Outlier) -> str:
    kind = "energy above idle" if outlier.net else "total energy"
    text = f"an outlier: the {kind} of {study.subject(outlier.channel)} is {rounded(outlier.times, 2)} times the median"
    if ranks := study.standings.moved.get(study.comparer.values_of(run)):
        kept, trimmed = (f"rank {rank}" if rank else "no rank" for rank in ranks)
        text += f". It changes the ranking: its cell has {kept}, and would have {trimmed} without outliers"
    return text


def drift(study: Study) -> Section | None:
    health: Health | None = study.analyses.get("health")
    if not health or not health.references:
        return None
    if not health.drifts:
        about = f"It takes 3 good reference runs to tell whether the bench changed over time; {health.references} ran."
        return Section("Drift", [about])
    first = health.drifts[0]
    cell = study.format_cell(first.cell, study.varied)
    about = (
        "Drift is a slow change in the bench itself, such as warming up. To look for it, one reference cell"
        f"{f' ({cell})' * bool(cell)} was run {counted(health.references, 'time')} along the way. Its energy was "
        "tested for a trend, and for a slow rise and fall. The cells run in a new order in every round, so drift adds "
        "noise but favours none of them."
    )
    rows = [[each.channel, _kind(each), _change(each), "yes" if each.shown else "no"] for each in health.drifts]
    caption = f"Change from the first reference run to the last ({study.energy_label}); the intervals hold together."
    table = Table("drift", caption, ["channel", "energy", "change", "drift shown"], rows, label_columns=2)
    plot = Plot("drift", "Each reference run against their mean.", _figure(study, health.drifts))
    untested = [
        f"Its energy above idle on {study.subject(channel)} is {below(bound)} ({study.energy_label}), so only the "
        "total is tested."
        for channel, bound in health.reference_bounds.items()
    ]
    return Section("Drift", [f"{about} {drift_verdict(health.drifts)}", *untested], figures=[plot], tables=[table])


def drift_verdict(drifts: Sequence[Drift]) -> str:
    if any(each.shown for each in drifts):
        return "The bench drifted."
    hidden_percent = max(max(-each.low_percent, each.high_percent) for each in drifts)
    if hidden_percent >= 100:
        return "These runs are too few, or differ too much, to tell whether the bench drifted."
    return f"No drift stands out from the noise, though one of up to {math.ceil(hidden_percent)}% could hide in it."


def _kind(drift: Drift) -> str:
    return "above idle" if drift.net else "total"


def _change(drift: Drift) -> Number:
    ends = (drift.change_percent, drift.low_percent, drift.high_percent)
    return Number("{:+z.1f}% ({:+z.1f} to {:+z.1f})".format(*ends), *ends, unit="per cent")


def _figure(study: Study, drifts: Sequence[Drift]) -> Figure:
    figure = Figure(figsize=(WIDTH_INCHES, 3), layout="constrained")
    axes = figure.add_subplot()
    unit, seconds = ("hours", 3600) if drifts[0].seconds[-1] > 3 * 3600 else ("minutes", 60)
    legend = {}
    for each in drifts:
        place = list(study.channels).index(each.channel)
        (legend[f"{each.channel}, {_kind(each)}: {_change(each)}"],) = axes.plot(
            [second / seconds for second in each.seconds],
            each.percents,
            color=COLOURS[place % len(COLOURS)],
            linestyle=DASHES[not each.net],
            linewidth=1,
            marker="os^"[place % 3],
            markersize=3,
        )
    axes.axhline(0, color="black", linewidth=0.5)
    axes.set_xlabel(f"{unit} from the start")
    axes.set_ylabel(f"% from the mean\n({study.energy_label})", parse_math=False)
    add_legend(figure, legend)
    return figure
