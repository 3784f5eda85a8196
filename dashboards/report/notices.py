"""What a reader must know before trusting the numbers, for the top of the page and for the terminal."""

from collections.abc import Iterator

from ...testbed.results.clusters import Cluster
from ...testbed.results.detection import remedy
from ...testbed.results.formatting import below, counted, listed, rounded, upper_limits
from ...testbed.results.health import Health
from . import words
from .study import Study

_MAX_CLUSTERS = 3


def warnings(study: Study) -> Iterator[str]:
    """The gravest first."""
    yield from _damage(study)
    if len(study.runs) + len(study.damaged) < study.planned_runs:
        yield f"the results are partial: {len(study.runs)} of {study.planned_runs} runs are done, so they may change"
    if study.failed_runs:
        yield (
            f"of {counted(len(study.runs), 'run')}, {len(study.failed_runs)} failed. Failed runs are left out, and "
            "running the campaign again retries them"
        )
    yield from _failures_of_the_cheapest(study)
    yield from _outliers(study, health := study.analyses["health"])
    if any(cell["includes_capture"] for cell in study.cells):
        yield "the client also recorded the network traffic, and its energy includes that work"
    if study.unrested_runs:
        yield (
            f"{counted(len(study.unrested_runs), 'run')} began before the bench was idle again, so earlier work may "
            "count in the energy; raise max_rest_seconds"
        )
    yield from _undetected(study)
    yield from study.analyses.get("cautions", ())
    yield from (_cluster(study, cluster) for cluster in health.clusters[:_MAX_CLUSTERS])
    if more := health.clusters[_MAX_CLUSTERS:]:
        yield f"failed or throttled runs cluster in {counted(len(more), 'more place')} as well"
    if shown := [drift for drift in health.drifts if drift.shown]:
        worst = max(shown, key=lambda drift: max(drift.percents) - min(drift.percents))
        yield (
            f"the bench drifted: when the same work was measured again along the way, the energy of "
            f"{study.subject(worst.channel)} ({'above idle' if worst.net else 'total'}) moved between "
            f"{min(worst.percents):+z.1f}% and {max(worst.percents):+z.1f}% of its mean"
        )


def _damage(study: Study) -> Iterator[str]:
    if study.damaged:
        several = len(study.damaged) > 1
        yield (
            f"the {'records of runs' if several else 'record of run'} {listed(list(study.damaged))} "
            f"{'are' if several else 'is'} damaged, so this report leaves {'them' if several else 'it'} out. "
            "runs.csv and cells.csv were not rebuilt, and may differ from this page. `gatewatt verify` names each "
            "damaged file; restore it from a copy"
        )
    yield from study.unread


def _failures_of_the_cheapest(study: Study) -> Iterator[str]:
    for first in (ranking.first.entry for ranking in study.standings.rankings[:1] if ranking.ranked):
        if failed := [run for run in study.failed_runs if study.comparer.values_of(run) in first.cells]:
            yield (
                f"the cheapest choice itself failed in {len(failed)} of its "
                f"{len(failed) + len(study.comparer.runs_of(first.cells))} runs. Find out why before you rely on it"
            )


def _outliers(study: Study, health: Health) -> Iterator[str]:
    """Those that could mislead: by changing a rank, or by being twice or half the usual energy."""
    standings = study.standings
    runs = [run for run in study.runs if run["run"] in health.outliers]
    moving = [run for run in runs if study.comparer.values_of(run) in standings.moved]
    grave = moving or [run for run in runs if not 0.5 < health.outliers[run["run"]].times < 2]
    if not grave:
        return
    worst = max(grave, key=lambda run: abs(health.outliers[run["run"]].times - 1))
    name, outlier = study.format_cell(worst, study.varied), health.outliers[worst["run"]]
    text = (
        f"run {worst['run']}{f' ({name})' * bool(name)} is an outlier: {study.subject(outlier.channel)} took "
        f"{rounded(outlier.times, 2)} times its usual energy"
        + (f". It is one of {len(runs)} outliers, which are all counted" if len(runs) > 1 else ", and is counted")
    )
    kept = standings.rankings[0].ranked if standings.rankings else []
    trimmed = standings.without_outliers.ranked if standings.without_outliers else []
    if kept and trimmed and kept[0].entry != trimmed[0].entry:
        text += f". Without outliers the answer changes: {words.named(study, trimmed[0].entry)} would be the cheapest"
    elif moving:
        text += ". Without outliers the ranking changes, though not the answer"
    yield text


def _undetected(study: Study) -> Iterator[str]:
    for channel in study.channels if study.loaded else ():
        nets = [study.comparer.series([values], [channel], net=True).net for values in study.comparer.groups]
        if limits := upper_limits(study.cells, f"{channel}_net_joules_per_operation"):
            size = f" ({below(max(limits))} per {study.operation}, {study.energy_label})" * any(limits)
            yield (
                f"the work added too little energy to detect on {study.subject(channel)} in {len(limits)} of "
                f"{counted(len(study.cells), 'configuration')}{size}. An energy under this detection limit enters no "
                f"ratio. {remedy(nets)}"
            )
        if negative := sum(bool(net and net.negative) for net in nets):
            yield (
                f"{study.subject(channel)} drew clearly less power during the work than at rest in "
                f"{counted(negative, 'configuration')}. Work saves no energy, so check the meter, and that the bench "
                "was idle between runs"
            )


def _cluster(study: Study, cluster: Cluster) -> str:
    where = f"with {cluster.factor} {study.format_value(cluster.factor, cluster.value)}" if cluster.factor else None
    return (
        f"failed or throttled runs cluster: {cluster.failed} of {cluster.runs} "
        f"{where or f'between {10 * (cluster.value - 1)}% and {10 * cluster.value}% of the way through'}, against "
        f"{cluster.failed_elsewhere} of {cluster.runs_elsewhere} others, so the good runs there may not be typical"
    )
