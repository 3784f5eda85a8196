"""As root: .venv/bin/python -m benchmarks.stress MINUTES DIR. Exits 1 if a run is `ok` and wrong."""

import os
import random
import re
import signal
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np

from gatewatt.power.trace import read_trace
from gatewatt.testbed.bench.inventory import read_inventory
from gatewatt.testbed.results.folder import TRACE, Folder
from gatewatt.testbed.views.destination import open_destination
from tests.commands import gatewatt, progress, started, wait_for
from tests.dashboards.influx.servers import ask
from tests.hosts.bench import HostBench, fresh_bench, provision

from .faults import FAULTS
from .witness import Witness, footprint

MOST_ERROR = 0.02
PHASES = ("load", "load", "load", "prepare", "probe", "rest")


def inject(bench: HostBench, out: Path, deadline: float, counts: Counter) -> None:
    rng = random.Random(1)
    while time.monotonic() < deadline:
        time.sleep(rng.uniform(5, 25))
        fault, phase = rng.choice(FAULTS), rng.choice(PHASES)
        wait_for(lambda phase=phase: progress(out).get("phase") == phase, seconds=600)
        time.sleep(rng.uniform(0, 1) if phase == "load" else 0)
        fault(bench, rng)
        counts[fault.__name__] += 1


def judge(folder: Folder, witness: Witness, meter_offset_ns: int) -> int:
    runs = list(folder.runs())
    good = [run for run in runs if run.status == "ok"]
    print(f"{len(runs)} runs, {len(good)} ok. The others:")
    reasons = Counter(re.sub(r"\d+(\.\d+)?", "N", run.reason)[:110] for run in runs if run.status != "ok")
    for reason, count in reasons.most_common():
        print(f"  {count:3} {reason}")
    windows = [(run.window.start_ns - meter_offset_ns, run.window.end_ns - meter_offset_ns) for run in good]
    wrong, worst = 0, 0.0
    for run, (*joules, connections, sent) in zip(good, witness.accounts(windows), strict=True):
        error = max(abs(channel.joules / true - 1) for channel, true in zip(run.channels.values(), joules, strict=True))
        worst = max(worst, error)
        if error > MOST_ERROR or round(connections) != run.operations or sent < run.operations * run.cell["payload"]:
            wrong += 1
            print(f"WRONG {run.id}: {error:.1%} off; {run.operations} requests, {connections:.0f} connections")
    large = Counter((run.cell["clients"], run.cell["payload"]) for run in good)
    print(f"ok runs by clients and payload: {dict(large)}")
    print(f"{wrong} are ok and wrong. The largest error in joules is {worst:.2%}.")
    return wrong


def samples_differ(folder: Folder, inventory: Path) -> bool:
    """Ctrl-C does not wait for InfluxDB, so the last moments may be missing."""
    traces = (read_trace(path) for run in folder.run_folders() if (path := run / TRACE).is_file())
    times_ns = [each.time_ns[np.isfinite(each.watts)] for trace in traces for each in trace.channels.values()]
    ages_ns = max(map(np.max, filter(len, times_ns))) - np.concatenate(times_ns)
    recorded, late = len(ages_ns), np.count_nonzero(ages_ns < 2e9)
    with open_destination(None, read_inventory(inventory).monitor) as destination:
        (held,) = ask(destination.database, "SELECT count(watts) FROM power")
    print(f"InfluxDB holds {held['count']} of {recorded} samples, of which {late} are from the last two seconds.")
    return not recorded - late <= held["count"] <= recorded


def show_levels(levels: dict[str, list]) -> None:
    print("Median processes, descriptors and MB during rests, in each quarter of the time:")
    for name, readings in levels.items():
        quarters = (np.median(part, axis=0) for part in np.array_split(np.array(readings), 4))
        print(f"  {name:10}", " | ".join(" ".join(f"{value:4.0f}" for value in quarter) for quarter in quarters))


def main(minutes: float, out: Path) -> int:
    os.environ["XDG_STATE_HOME"] = f"{out}-state"
    faults: Counter[str] = Counter()
    with fresh_bench() as bench:
        inventory, witness = bench.inventory(), Witness(bench)
        provision(inventory)
        witness.start()
        campaign = Path(__file__).with_name("campaign.yml")
        with started("run", campaign, "--bench", inventory, "--out", out) as controller:
            injector = threading.Thread(target=inject, args=(bench, out, time.monotonic() + 60 * minutes, faults))
            injector.start()
            watched = {"controller": controller, "server": bench.server, "client": bench.client, "meter": bench.meter}
            levels: dict[str, list] = {name: [] for name in watched}
            while injector.is_alive():
                assert controller.poll() is None, controller.said()[-2000:]
                if (now := progress(out)).get("phase") == "rest" and now["cell"]["server"] == "nginx":
                    for name, process in watched.items():
                        levels[name].append(footprint(process.pid))
                time.sleep(1)
            time.sleep(60)  # for the last fault to pass
            controller.send_signal(signal.SIGINT)
            assert controller.wait(120) == 130 and "Traceback" not in controller.said(), controller.said()[-2000:]
        witness.done.set()
        print(f"{faults.total()} faults: {dict(faults)}. Load average {os.getloadavg()[2]:.1f}.")
        failed = judge(Folder(out), witness, bench.meter.number * 3600 * 10**9)
        show_levels(levels)
        failed += samples_differ(Folder(out), inventory)
    print(gatewatt("verify", out).stderr, end="")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), Path(sys.argv[2]).absolute()))
