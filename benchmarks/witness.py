"""What really happened on a bench, noted without the sensors, the agents or the load generators. It needs root."""

import bisect
import contextlib
import math
import mmap
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gatewatt.power.priority import wake_promptly
from gatewatt.testbed.bench.virtual.constants import RECEIVING
from gatewatt.testbed.bench.virtual.model import IDLE_WATTS, PowerModel
from gatewatt.testbed.results.record import Run, Window
from tests.processes import command_line, descendants

ROLES = ("server", "client")
_STEP_SECONDS = 0.01
_TAPER_STEPS = 100
_MARGIN_NS = 25_000_000  # most clients are quiet for twice this on both sides of a window


@dataclass(frozen=True)
class Hosts:
    """A power model, and a process in each of the hosts that it watches."""

    model: PowerModel
    pids: dict[str, int]

    def totals(self) -> dict[str, float]:
        """The server's own count of connections can run 1% high, so the client's is taken."""
        names, values = re.findall(r"Tcp: (.*)", Path(f"/proc/{self.pids['client']}/net/snmp").read_text())
        interfaces = Path(f"/proc/{self.pids['server']}/net/dev").read_text().splitlines()[2:]
        return {
            **{role: self.model.work_joules(role) for role in ROLES},
            "connections": int(values.split()[names.split().index("ActiveOpens")]),
            "bytes sent": sum(int(line.partition(":")[2].split()[8]) for line in interfaces),
        }


def virtual_hosts(controller_pid: int) -> Hosts | None:
    """Those of the controller's virtual bench, once its sampler runs."""
    commands = {pid: command_line(pid) for pid, _ in sorted(descendants(controller_pid), key=lambda key: int(key[1]))}
    if not any("power.sampler" in command for command in commands.values()):
        return None
    pids = dict(zip(ROLES, (pid for pid, command in commands.items() if command == "sleep infinity"), strict=False))
    receiving = {}
    for role, pid in pids.items():
        with open(f"/proc/{pid}/root{RECEIVING.format(role)}", "rb") as file:
            receiving[role] = memoryview(mmap.mmap(file.fileno(), 8, prot=mmap.PROT_READ)).cast("q")
    return Hosts(PowerModel(pids, receiving=receiving), pids) if len(pids) == len(ROLES) else None


@contextlib.contextmanager
def in_background(work: Callable[[threading.Event], None]) -> Iterator[None]:
    """`work` must return once its event is set."""
    thread = threading.Thread(target=work, args=(done := threading.Event(),))
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Witness:
    """Keeps running totals: each role's joules above idle, the client's connections and the server's bytes.

    `meter_ahead_ns` is how far the clock of the campaign's meter is ahead of this machine's.
    """

    def __init__(self, meter_ahead_ns: int = 0) -> None:
        self._meter_ahead_ns = meter_ahead_ns
        self._rows: list[tuple[int, dict[str, float]]] = []

    def watching(self, find: Callable[[], Hosts | None]) -> contextlib.AbstractContextManager[None]:
        """`find` is asked again whenever the hosts have gone. The totals are unknown until it answers."""

        def watch(done: threading.Event) -> None:
            wake_promptly()
            while not done.wait(0.1):
                with contextlib.suppress(OSError, ValueError):
                    hosts = find()
                    while hosts and not done.wait(_STEP_SECONDS):
                        self._note(hosts.totals())
                self._note({})

        return in_background(watch)

    def total(self, name: str, time_ns: float) -> float:
        after = bisect.bisect_left(self._rows, time_ns, key=lambda row: row[0])
        if after in (0, len(self._rows)):
            return self._rows[-bool(after)][1].get(name, math.nan) if self._rows else math.nan
        (start_ns, first), (end_ns, second) = self._rows[after - 1 : after + 1]
        share = (time_ns - start_ns) / (end_ns - start_ns)
        return (1 - share) * first.get(name, math.nan) + share * second.get(name, math.nan)

    def during(self, name: str, window: Window, margin_ns: int = 0) -> float:
        return self.total(name, window.end_ns + margin_ns) - self.total(name, window.start_ns - margin_ns)

    def joules(self, role: str, window: Window) -> float:
        return IDLE_WATTS * window.seconds + self.during(role, window)

    def steady_watts(self, role: str, window: Window) -> float:
        """The work that never stops. The edges count least, since they may just catch or miss a tick of a timer."""
        edges_ns = np.linspace(window.start_ns, window.end_ns, _TAPER_STEPS + 1)
        steps_joules = np.diff([self.total(role, edge_ns) for edge_ns in edges_ns])
        return float(np.average(steps_joules, weights=np.hanning(_TAPER_STEPS))) * _TAPER_STEPS / window.seconds

    def net_joules(self, role: str, run: Run, standing_watts: float = 0) -> float:
        """The server's is all that it did from the load's start on, wherever the method ended its own window.

        `standing_watts` is the work that never stops, such as that of a board's own sampler.
        """
        assert run.window and run.idle_after_window
        # The method leaves out the start-up and exit of our generator, which touch the window unless it is paced.
        crowded = role == "client" and run.cell.get("generator") == "builtin" and not run.cell["rate"]
        margin_ns = 0 if crowded else _MARGIN_NS
        end_ns = run.window.end_ns - round((run.tail_seconds or 0) * 1e9) + margin_ns
        if role == "server" and run.cell.get("session") != "keep-alive":  # closing that is no part of the load
            end_ns = run.idle_after_window.end_ns
        span = Window(run.window.start_ns - margin_ns, end_ns)
        return self.during(role, span) - standing_watts * span.seconds

    def _note(self, totals: dict[str, float]) -> None:
        self._rows.append((time.monotonic_ns() + self._meter_ahead_ns, totals))
