"""Whether a run that is `ok` is also right."""

import math
import pickle
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.witness import Witness
from gatewatt.power.trace import read_trace
from gatewatt.testbed.bench.inventory import read_inventory
from gatewatt.testbed.results.energy import read_events
from gatewatt.testbed.results.folder import TRACE, Folder
from gatewatt.testbed.results.record import Run, Window
from gatewatt.testbed.views.destination import open_destination
from tests.commands import gatewatt
from tests.dashboards.influx.servers import ask

# Beyond these shares, total energy may be off by what the meter cannot resolve, and energy above idle by its run's
# detection limit.
TOTAL_ERROR, NET_ERROR, LATENCY_ERROR = 0.02, 0.05, 0.1
# The network is silent for longer than this on both sides of a window. A device sends one reading shortly before.
_WEB_SILENT_NS, _DEVICE_SILENT_NS = 100_000_000, 25_000_000
_SHORTEST_WAIT_SECONDS = 0.3
_LONG_IDLE_SECONDS = 2


def good_runs(out: Path) -> list[Run]:
    """Also verifies the folder, and prints why the other runs failed."""
    print(gatewatt("verify", out).stderr, end="")
    runs = list(Folder(out).runs())
    good = [run for run in runs if run.status == "ok"]
    print(f"{len(runs)} runs, {len(good)} ok. The others:")
    reasons = Counter(re.sub(r"\d+(\.\d+)?", "N", run.reason)[:110] for run in runs if run.status != "ok")
    for reason, count in reasons.most_common():
        print(f"  {count:3} {reason}")
    assert good, "no run is ok"
    return good


def none_wrong(complaints: Iterator[tuple[Run, str]]) -> bool:
    wrong = set()
    for run, complaint in complaints:
        print(f"WRONG {run.id} {list(run.cell.values())}: {complaint}")
        wrong.add(run.id)
    print(f"{len(wrong)} are ok and wrong.")
    return not wrong


def against_witness(out: Path, witness: Witness, roles: dict[str, str]) -> Iterator[tuple[Run, str]]:
    """`roles` says whose power each channel shows."""
    out.with_suffix(".witness").write_bytes(pickle.dumps(witness))  # to look into a wrong run without another trial
    cells = defaultdict(list)
    for run in good_runs(out):
        cells[tuple(run.cell.values())].append(run)
    errors = defaultdict(list)
    steady_watts = cache(witness.steady_watts)  # the runs of a cell share their pooled windows
    for alike in cells.values():
        for run in alike:
            yield from ((run, complaint) for complaint in _traffic(run, witness, alike))
            idle = _waits(Folder(out).run_folder(run.id)) or idle_windows(run, alike)
            for channel, role in roles.items():
                watts = statistics.median(steady_watts(role, window) for window in idle)
                for kind, found, true, allowed in _energies(run, channel, witness, role, watts):
                    errors[channel, kind].append((abs(found / true - 1), allowed / true))
                    if not abs(found - true) <= allowed:
                        yield run, f"{channel}, {kind}: {found:.5f} J, but truly {true:.5f} ± {allowed:.5f} J"
    print("| Channel | Energy | Runs | Median error | Largest error | Median allowed |\n|---|---|--:|--:|--:|--:|")
    for (channel, kind), pairs in sorted(errors.items()):
        error, allowed = np.transpose(pairs)
        shares = " | ".join(f"{each:.2%}" for each in (np.median(error), max(error), np.median(allowed)))
        print(f"| {channel} | {kind} | {len(pairs)} | {shares} |")


def idle_windows(run: Run, alike: list[Run]) -> list[Window]:
    """Standing work drifts, so a run's own are best. Short ones show a timer's ticks too coarsely, and are pooled."""
    if run.idle_window.seconds >= _LONG_IDLE_SECONDS:
        return [run.idle_window, run.idle_after_window]
    return [each.idle_window for each in alike]


def _waits(folder: Path) -> list[Window]:
    """Those between a sparse load's events. They show a server's standing work far better than a short idle window."""
    events = read_events(folder).tolist()
    waits = (Window(end_ns, start_ns) for (_, end_ns), (start_ns, _) in pairwise(events))
    return [wait for wait in waits if wait.seconds > _SHORTEST_WAIT_SECONDS]


def _energies(
    run: Run, channel: str, witness: Witness, role: str, standing_watts: float
) -> Iterator[tuple[str, float, float, float]]:
    """Each one's kind, its value, its true value, and by how much the two may differ."""
    result = run.channels[channel]
    total, net = witness.joules(role, run.window), witness.net_joules(role, run, standing_watts)
    if result.joules is not None:
        one_sample = net / result.samples
        yield "total", result.joules, total, TOTAL_ERROR * total + (result.resolution_joules or 0) + one_sample
    if result.net_joules is not None:
        kind = "above idle, sparse" if result.events else "above idle"
        yield kind, result.net_joules, net, NET_ERROR * net + result.detection_limit_joules


def _traffic(run: Run, witness: Witness, alike: list[Run]) -> Iterator[str]:
    if run.cell.get("session") != "keep-alive" and run.cell.get("protocol") != "coap":
        silent_ns = _DEVICE_SILENT_NS if "protocol" in run.cell else _WEB_SILENT_NS
        connections = witness.during("connections", run.window, silent_ns)
        if not abs(connections - run.operations) < 0.5:
            yield f"{run.operations} operations, but {connections:.0f} connections"
    if "protocol" not in run.cell:
        sent = witness.during("bytes sent", run.window, _WEB_SILENT_NS)
        if not sent >= run.operations * (run.cell["payload"] or 1):
            yield f"{run.operations} operations, but the server sent only {sent:.0f} B"
    elif run.cell["rtt"] and not run.cell["loss"]:
        latency, usual = run.results["latency_seconds"], statistics.median(r.results["latency_seconds"] for r in alike)
        if not math.isclose(latency, usual, rel_tol=LATENCY_ERROR):
            yield f"a latency of {latency:.4f} s, where the link gives {usual:.4f} s"


def against_calm(runs: list[Run], calm: list[Run]) -> Iterator[tuple[Run, str]]:
    """An emulated device's work is the same to the instruction every time."""
    expected = {tuple(run.cell.values()): (run.operations, run.modelled) for run in calm}
    for run in runs:
        if (run.operations, run.modelled) != (true := expected[tuple(run.cell.values())]):
            yield run, f"{run.operations} operations and {run.modelled}, where an undisturbed run has {true}"


def influxdb_holds_the_samples(out: Path, inventory: Path, channel: str) -> bool:
    """Ctrl-C does not wait for InfluxDB, so the last moments may be missing."""
    traces = (read_trace(path) for run in Folder(out).run_folders() if (path := run / TRACE).is_file())
    channels = (trace.channels[channel] for trace in traces)
    times_ns = np.concatenate([each.time_ns[np.isfinite(each.watts)] for each in channels])
    late = np.count_nonzero(times_ns.max() - times_ns < 2e9)
    with open_destination(None, read_inventory(inventory).monitor) as destination:
        (held,) = ask(destination.database, f"SELECT count(watts) FROM power WHERE channel = '{channel}'")
    print(f"InfluxDB holds {held['count']} of {len(times_ns)} samples, of which {late} are from the last two seconds.")
    return len(times_ns) - late <= held["count"] <= len(times_ns)
