"""The pulses workload: a script on one node that is busy for a set CPU time, at a set interval."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..base import Workload, shell_on
from ..bench import ROLES, Bench
from ..factor import Factor
from ..failures import RunFailed
from ..idle import Waiting
from ..logs import LoggedRuns, logged
from ..protocol import QUIET_SECONDS, Execution, Forecast, Load, Program
from ..shell import Shell
from ..values import Cell, Value, choice, count, seconds

if TYPE_CHECKING:
    from ...testbed.results.record import Manifest, Run
    from ..finding import Finding

_LOG = "pulses.log"
_SCRIPT = """
import json, sys, time
busy, interval, quiet, count = map(int, sys.argv[1:])
start, events = time.monotonic_ns() + quiet, []
for due in range(start, start + count * interval, interval):
    time.sleep(max(0, due - time.monotonic_ns()) / 1e9)
    until = time.thread_time_ns() + busy
    while time.thread_time_ns() < until:
        pass
    events.append((due, time.monotonic_ns()))
end = max(start + count * interval, time.monotonic_ns())
time.sleep((end + quiet - time.monotonic_ns()) / 1e9)
print(json.dumps({"start_ns": start, "end_ns": end, "events": events}))
"""


class Pulses(Workload):
    name = "pulses"
    operation = "pulse"
    needs = shell_on()
    factors = (
        Factor("node", "server", choice(*ROLES, "none"), aliases=("role",)),
        Factor("busy", 0.02, seconds(0.0001, 60), unit="s", with_unit=True),
        Factor("interval", 0.5, seconds(0.01, 3600), unit="s", with_unit=True),
        Factor("pulses", 4, count(1, 10_000)),
    )

    def resolve(self, cell: Cell, factors: Mapping[str, Sequence[Value]]) -> Cell:
        return {**cell, "busy": None} if cell["node"] == "none" else cell

    def programs(self, cells: Sequence[Cell] | None) -> dict[str, list[Program]]:
        return {role: [Program("python3", "python3")] for role in ROLES}

    def unsupported_cells(self, bench: Bench, cells: Sequence[Cell], wildcards: Set[str]) -> list[str | None]:
        usable = ("none", *bench.having(Shell, bench.metered or bench.measured))
        return [
            None if cell["node"] in usable else f"the bench has no metered {cell['node']} to load" for cell in cells
        ]

    @property
    def cells_depend_on_bench(self) -> bool:
        """`plan` need not open a bench, since most can run them all."""
        return False

    def forecast(self, cell: Cell) -> Forecast:
        each_seconds = max(float(cell["interval"] or 0), float(cell["busy"] or 0))
        return Forecast(int(cell["pulses"] or 0) * each_seconds, file_bytes=2000, light=cell["node"] == "none")

    def prepare(self, bench: Bench, cell: Cell, seed: int, folder: Path) -> AbstractContextManager[Load]:
        batch, interval_seconds = int(cell["pulses"] or 0), float(cell["interval"] or 0)
        if cell["node"] == "none":
            return nullcontext(Waiting(bench.time, batch, seconds_each=interval_seconds))
        role = str(cell["node"])
        node = bench.shell(role)
        node.put("pulses.py", _SCRIPT.encode())
        runs = LoggedRuns("the pulses' script", node, {}, folder / _LOG)
        return nullcontext(_PulseLoad(runs, role, float(cell["busy"] or 0), interval_seconds, batch))

    def recompute(self, cell: Cell, folder: Path, counts: Sequence[int]) -> dict[str, Value | None]:
        if cell["node"] == "none":
            return {"operations": sum(counts)}
        loads = logged(folder / _LOG)[-len(counts) :]
        return {"operations": sum(len(json.loads(printed)["events"]) for _, printed in loads)}

    def check_meters(self, manifest: "Manifest", runs: Sequence["Run"]) -> Iterable["Finding"]:
        from .analysis import judge

        return judge(manifest, runs)


@dataclass(frozen=True)
class _PulseLoad:
    runs: LoggedRuns
    role: str
    busy_seconds: float
    interval_seconds: float
    batch: int
    probe_first = False
    may_defer = False

    def probe(self) -> dict[str, Value | None]:
        return {}

    def run(self, count: int, deadline_seconds: float) -> Execution:
        times_ns = (str(round(each * 1e9)) for each in (self.busy_seconds, self.interval_seconds, QUIET_SECONDS))
        finished = self.runs.run(["python3", "-I", "pulses.py", *times_ns, str(count)], deadline_seconds)
        if finished.status:
            raise RunFailed(f"the pulses' script failed: {finished.error_summary}")
        done = json.loads(finished.stdout)
        events = tuple(map(tuple, done["events"]))
        return Execution(len(events), self.role, done["start_ns"], done["end_ns"], QUIET_SECONDS, events)
