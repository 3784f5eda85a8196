"""Validating the runs' records before anything is derived from them."""

import math
from collections.abc import Iterator, Sequence

from ...power.errors import BadInput
from .folder import MANIFEST, RUN, Folder, damaged
from .record import Manifest, Run


class SoundRuns(Folder):
    """A folder as it is now, without the runs whose records are damaged. If all are, it is refused."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.path, folder.manifest)
        validate_runs(self, [])
        self._sound: list[Run] = []
        self.damaged: dict[str, BadInput] = {}  # by run
        for path in self.run_folders():
            try:
                if run := self.run(path):
                    validate_runs(self, [run])
                    self._sound.append(run)
            except BadInput as damage:
                self.damaged[path.name] = damage
        if self.damaged and not self._sound:  # then the fault is more likely in a file that they share
            raise next(iter(self.damaged.values()))

    def runs(self) -> Iterator[Run]:
        return iter(self._sound)


def validated_runs(folder: Folder) -> list[Run]:
    """The counted runs. Only `verify` goes further, to the raw files and the seals."""
    validate_runs(folder, runs := folder.counted_runs())
    return runs


def validate_runs(folder: Folder, runs: Sequence[Run]) -> None:
    campaign = folder.manifest.campaign
    if not isinstance(campaign.settings.get("repeats"), int) or not all(campaign.factors.values()):
        raise damaged(folder.path / MANIFEST, "its campaign is incomplete")
    for run in runs:
        if fault := next(_faults(folder.manifest, run), None):
            raise damaged(folder.run_folder(run.id) / RUN, fault)


def _faults(manifest: Manifest, run: Run) -> Iterator[str]:
    if run.cell.keys() != manifest.campaign.factors.keys():
        yield f"its factors are not those of {MANIFEST}"
    if run.status != "ok":
        return
    if not run.window or run.window.seconds <= 0:
        yield "a good run without a window"
    if run.operations is None or run.operations < 0:
        yield "a good run without a count of operations"
    if (manifest.own_meters and not run.channels) or not run.channels.keys() <= manifest.meters.keys():
        yield f"its channels are not those of {MANIFEST}"
    yield from (
        f"{name} is not a number" for name in ("wire_bytes", "frames") if isinstance(run.results.get(name), str)
    )
    for record in (*run.channels.values(), *run.nodes.values()):
        yield from (
            f"{name} is {value}"
            for name, value in vars(record).items()
            if isinstance(value, float) and not math.isfinite(value)
        )
