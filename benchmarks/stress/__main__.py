"""As root: .venv/bin/python -m benchmarks.stress MINUTES DIR [BENCH ...]

The benches run side by side. It exits with 1 if a run is `ok` and wrong, or if processes, descriptors or memory grow.
"""

import contextlib
import multiprocessing
import os
import sys
from pathlib import Path

from .benches import BENCHES


def stress(name: str, minutes: float, folder: Path) -> None:
    os.environ["XDG_STATE_HOME"] = str(folder / f"{name}-state")
    with (folder / f"{name}.txt").open("w", buffering=1) as findings, contextlib.redirect_stdout(findings):
        sys.exit(not BENCHES[name](folder / name, minutes))


def main(minutes: float, folder: Path, names: list[str]) -> int:
    folder.mkdir(parents=True)
    processes = {name: multiprocessing.Process(target=stress, args=(name, minutes, folder)) for name in names}
    for process in processes.values():
        process.start()
    for name, process in processes.items():
        process.join()
        print(f"## {name}: {'FAILED' if process.exitcode else 'passed'}\n{(folder / f'{name}.txt').read_text()}")
    return any(process.exitcode for process in processes.values())


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), Path(sys.argv[2]).absolute(), sys.argv[3:] or list(BENCHES)))
