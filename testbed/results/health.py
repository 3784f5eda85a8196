"""A campaign's drift, clusters of failures and outliers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .cells import by_cell, good
from .clusters import Cluster, clusters
from .drift import Drift, drifts, reference_bounds
from .folder import Folder
from .formatting import Row
from .outliers import Outlier, outliers
from .record import Run
from .rows import run_row


@dataclass(frozen=True)
class Health:
    drifts: Sequence[Drift]
    references: int
    reference_bounds: Mapping[str, float]  # by channel, where the reference cell is under its detection limit
    clusters: Sequence[Cluster]
    outliers: Mapping[str, Outlier]  # by run, on the channel and energy where it stands out most
    uncounted_failures: Sequence[Row]  # attempts that were retried, and reference runs


def health(folder: Folder, runs: Sequence[Run]) -> Health:
    manifest, every_run = folder.manifest, list(folder.runs())
    counted = {run.id for run in runs}
    found = (each for cell in by_cell(manifest, runs).values() for each in outliers(manifest, good(cell)))
    return Health(
        drifts=drifts(manifest, every_run),
        references=sum(run.kind == "reference" for run in every_run),
        reference_bounds=reference_bounds(manifest, every_run),
        clusters=clusters(every_run),
        outliers={each.run: each for each in sorted(found, key=lambda each: abs(each.times - 1))},
        uncounted_failures=[
            run_row(manifest, run) for run in every_run if run.status != "ok" and run.id not in counted
        ],
    )
