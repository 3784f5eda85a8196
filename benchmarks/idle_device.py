"""Light loads on the virtual bench, against the power model's own joules, which a witness reads without the sensor.

As root, since the witness looks into the bench: .venv/bin/python -m benchmarks.idle_device [WORD]
All cases take about 25 minutes, two at a time. WORD picks those whose name has it.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import yaml

from benchmarks.witness import ROLES, Witness, virtual_hosts
from gatewatt.testbed.results.cells import good, summarise
from gatewatt.testbed.results.folder import Folder
from tests import late_server
from tests.commands import started

UNTIDY = {"untidy": "noise 5 mW, drift 10 mW/h"}
LATE = {
    "files": [late_server.__file__],
    "server": "python3 late_server.py serve {address} {port}",
    "client": "python3 late_server.py send {address} {port} {count}",
    "operations": 100,
    "port": 8100,
}
FORKING = {"client": ["sh", "-c", "head -c 100M /dev/zero | md5sum & head -c 50M /dev/zero | md5sum"]}


def paced(interval_seconds: int, requests: int) -> dict:
    return {"factors": {"clients": 1, "requests": requests, "rate": 1 / interval_seconds}}


CASES = {
    "a request every 10 s, untidy": paced(10, 20) | UNTIDY,
    **{
        f"nothing for {seconds} s, flat": {"command": {"client": f"sleep {seconds}", "deadline": 100}}
        for seconds in (60, 10, 1)
    },
    "a request every 10 s, flat": paced(10, 4),
    "a request every 2 s, untidy": paced(2, 20) | UNTIDY,
    "a request every 2 s, flat": paced(2, 4),
    "a late server, flat": {"command": LATE},
    "a late server, untidy": {"command": LATE} | UNTIDY,
    "a forking client, flat": {"command": FORKING},
}


def witnessed(campaign: dict, folder: Path) -> Witness:
    (folder / "campaign.yml").write_text(yaml.dump(campaign))
    witness = Witness()
    with (
        started("run", folder / "campaign.yml", "--out", folder / "results", "--influx", "off") as controller,
        witness.watching(lambda: virtual_hosts(controller.pid)),
    ):
        controller.wait()
    return witness


def measure(name: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        witness = witnessed(CASES[name], Path(scratch))
        folder = Folder(Path(scratch, "results"))
        runs = folder.counted_runs()
    if not (kept := good(runs)):
        return f"| {name} | failed: {runs[-1].reason} |"
    (cell,), lines = summarise(folder.manifest, runs), []
    for side in ROLES:
        truth = np.mean([witness.net_joules(side, run) / run.operations for run in kept]) * 1e3
        mean, high = (cell[f"{side}_net_joules_per_operation{end}"] * 1e3 for end in ("", "_high"))
        error = f"{mean / truth - 1:+.1%}" if truth > 0.001 else ""
        counts = f"{len(kept)} of {len(runs)} ok, {sum(run.operations for run in kept)} operations"
        limit = cell[f"{side}_detection_limit_joules"] * 1e3
        lines.append(
            f"| {name} | {side} | {truth:z.3f} | {mean:z.3f} ± {high - mean:.3f} | {error} | {limit:.3f} | {counts} |"
        )
    return "\n".join(lines)


def main() -> None:
    print("| Case | Node | True mJ (simulated) | Measured | Error | Detection limit | Runs |")
    print("|---" * 7 + "|")
    with ThreadPoolExecutor(2) as pool:
        for lines in pool.map(measure, [name for name in CASES if " ".join(sys.argv[1:]) in name]):
            print(lines, flush=True)


if __name__ == "__main__":
    main()
