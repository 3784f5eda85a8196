"""Whether any program's processes, descriptors or memory grow during a trial."""

import contextlib
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from tests.processes import command_line, descendants

Footprints = dict[str, np.ndarray]  # each program's processes, descriptors and resident megabytes

# By how much the last quarter of the time may exceed the second. The controller also keeps the record of each run.
_ALLOWED_GROWTH, _ALLOWED_FOR_A_RUN = np.array([1, 5, 10]), np.array([0, 0, 0.01])


def footprints(pid: int) -> Footprints:
    """Of a process and all below it. InfluxDB is not ours."""
    found: Footprints = defaultdict(lambda: np.zeros(3))
    for member in (pid, *(each for each, _ in descendants(pid))):
        with contextlib.suppress(OSError, TypeError):  # it is ending
            status = Path(f"/proc/{member}/status").read_text()
            name, kilobytes = (re.search(field, status)[1] for field in (r"Name:\s*(.*)", r"VmRSS:\s*(\d+)"))
            module = re.search(r"^\S*python\S* .*?-m gatewatt\S*\.(\w+)", command_line(member))
            descriptors = len(list(Path(f"/proc/{member}/fd").iterdir()))
            found[module[1] if module else name] += (1, descriptors, int(kilobytes) / 1000)
    found.pop("influxd", None)
    return found


def stayed_level(levels: dict[str, list[Footprints]], runs: int) -> bool:
    """A leak raises both the lower and the upper quartile. Another mix of cells and faults seldom moves both."""
    print("The lower quartile of processes, descriptors and MB, in each quarter of the time:")
    level = True
    for host, readings in levels.items():
        parts = np.array_split(np.array(readings), 4)
        for program in sorted({program for reading in readings for program in reading}):
            seen = [[reading[program] for reading in part if program in reading] for part in parts]
            quarters = [np.quantile(part, (0.25, 0.75), axis=0) if part else np.zeros((2, 3)) for part in seen]
            # A program that only passes by is not judged, but one that is left behind is soon in every reading.
            if not all(seen) and len(seen[3]) < len(parts[3]):
                continue
            rise = (quarters[3] - quarters[1]).min(axis=0)
            grew = not seen[1] or any(rise > _ALLOWED_GROWTH + _ALLOWED_FOR_A_RUN * runs / 2)
            shown = " | ".join(" ".join(f"{value:4.0f}" for value in lower) for lower, _ in quarters)
            print(f"  {host:10} {program:16} {shown}{'  GREW' * grew}")
            level &= not grew
    return level
