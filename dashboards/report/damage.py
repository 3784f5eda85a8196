"""Making a report although raw files are missing or damaged, and saying which."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ...power.errors import BadInput
from ...testbed.results.cells import good
from ...testbed.results.folder import TRACE, Folder
from ...testbed.results.formatting import listed
from ...testbed.results.record import Run

Result = TypeVar("Result")

_MOST_RETRIES = 5  # each reads the raw files again


def missing_traces(folder: Folder, runs: Sequence[Run]) -> Iterator[str]:
    recorded = (run for run in good(runs) if TRACE in run.files)
    if names := [run.id for run in recorded if not (folder.run_folder(run.id) / TRACE).is_file()]:
        yield (
            f"the meter's raw readings ({TRACE}) are missing for run{'s' * (len(names) > 1)} {listed(names)}. The "
            "energy that was recorded at the time is used, but nobody can check it again until the files are restored"
        )


def despite_damage(
    analyse: Callable[[Folder, Sequence[Run]], Result], folder: Folder, runs: Sequence[Run], notices: list[str]
) -> Result:
    """Analyses the runs whose files can be read or, if many cannot, none. `notices` is told."""
    faults: list[str] = []
    for _ in range(_MOST_RETRIES + 1):
        try:
            result = analyse(folder, runs)
        except (BadInput, OSError) as error:
            if not (spoilt := next((run for run in runs if f"{folder.run_folder(run.id)}/" in str(error)), None)):
                raise
            faults.append(_fault(folder, spoilt, error))
            runs = [run for run in runs if run is not spoilt]
        else:
            notices += (f"{each}, so the sections that read raw files leave that run out" for each in faults)
            return result
    notices.append(f"{faults[0]}, as are files of other runs, so the sections that read raw files are left out")
    return analyse(folder, [])


def _fault(folder: Folder, run: Run, error: Exception) -> str:
    home = folder.run_folder(run.id)
    name = str(error).partition(f"{home}/")[2].split()[0].rstrip("':,")
    return f"the file runs/{run.id}/{name} is {'damaged' if (home / name).exists() else 'missing'}"
