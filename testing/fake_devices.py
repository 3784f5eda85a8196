"""The fake bench's clock, boards and meter, which exist only as numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..power.trace import RECORDS
from ..power.traceformat import ChannelHeader, Flag, Header
from ..testbed.bench.virtual.untidy import Untidiness
from ..testbed.results.record import ClockReading, NodeRecord
from ..testbed.targets.capabilities import Counters
from ..testbed.targets.connection import Fault
from ..workloads.bench import Target

SECOND = 10**9
IDLE_WATTS, CORE_WATTS, VOLTS = 1.2, 0.5, 5.0
MESSAGE_JOULES = 0.0003
PERIOD_NS = 9_044_000  # an INA219's, with two of them on a bus of 100 kHz
LATENCY_NS = 40_000_000  # from the meter to the disk
SIDES = ("server", "client")


class FakeClock:
    def __init__(self) -> None:
        self.now_ns = 1000 * SECOND
        self.listeners: list[Callable[[], None]] = []

    def monotonic_ns(self) -> int:
        return self.now_ns

    def time_ns(self) -> int:
        return self.now_ns + 1_800_000_000 * SECOND

    def sleep(self, seconds: float) -> None:
        self.now_ns += round(seconds * SECOND)
        for listener in self.listeners:
            listener()


class Board(Target):
    """A target with a clock and usage. Every answer costs it energy. Its clock is `ahead_ns` off."""

    def __init__(self, name: str, clock: FakeClock, ahead_ns: int) -> None:
        self.name, self.clock, self.ahead_ns = name, clock, ahead_ns
        self.cores, self.settings = 4, {}
        self.celsius: Callable[[], float | None] = lambda: None
        self.extra_watts: Callable[[np.ndarray], Any] = lambda seconds: 0  # of the controller's clock
        self.steal_share = self.other_share = self.pauses = 0
        self.reachable = True
        self.message_times_ns = []
        self.busy_until_ns = 0
        self._ours, self._work = [], []  # (start, end, joules)
        self._ticks, self._ticked_ns = np.zeros(3), clock.now_ns

    def work(self, start_ns: int, joules: float) -> None:
        """On one core, after whatever it still has to do."""
        start_ns = max(start_ns, self.busy_until_ns)
        self.busy_until_ns = start_ns + round(joules / CORE_WATTS * SECOND)
        if joules and self._work and self._work[-1][1] == start_ns:
            start_ns, _, earlier = self._work.pop()
            joules += earlier
        self._work += [(start_ns, self.busy_until_ns, joules)] * bool(joules)

    def message(self) -> None:
        self.message_times_ns.append(self.clock.now_ns)
        self._ours.append((self.clock.now_ns, self.clock.now_ns + 200_000, MESSAGE_JOULES))
        self.clock.now_ns += 200_000

    def joules_until(self, times_ns: Sequence[int] | np.ndarray, ours: bool = True) -> np.ndarray:
        total = np.zeros(len(times_ns))
        for spans in filter(None, (self._work, self._ours if ours else [])):
            starts, ends, joules = np.array(spans).T
            reached = np.cumsum(joules)
            edges = np.column_stack([starts, ends]).ravel()
            total += np.interp(times_ns, edges, np.column_stack([reached - joules, reached]).ravel())
        return total

    def describe(self) -> NodeRecord:
        return NodeRecord(self.name)

    def quiet(self, seconds: float) -> AbstractContextManager[None]:
        self._answer()
        return nullcontext()

    def monotonic_ns(self) -> int:
        return self._answer() + self.ahead_ns

    def read_clock(self) -> ClockReading:
        return ClockReading(self._answer(), self.ahead_ns, uncertainty_ns=100_000, epoch_offset_ns=0)

    def read_usage(self) -> Counters:
        now_ns = self._answer()
        shares = np.array([self.other_share, self.steal_share, 1 - self.other_share - self.steal_share])
        self._ticks += shares * (now_ns - self._ticked_ns) * 4 / 1e7
        self._ticked_ns = now_ns
        cpu_ns = round(self.joules_until([now_ns], ours=False)[0] / CORE_WATTS * SECOND)
        other, stolen, idle = self._ticks
        ticks = {"busy_ticks": other + cpu_ns / 1e7, "idle_ticks": idle - cpu_ns / 1e7, "stolen_ticks": stolen}
        return Counters(now_ns + self.ahead_ns, cpu_ns, self.celsius(), pauses=self.pauses, machine_cores=4, **ticks)

    def _answer(self) -> int:
        if not self.reachable:
            raise Fault(f"lost the connection to {self.name}")
        self.message()
        return self.clock.now_ns - 100_000


class FakeRecorder:
    """Writes the boards' power as an INA219 would count it, as the clock goes on."""

    def __init__(self, clock: FakeClock, boards: Mapping[str, Board], untidiness: Untidiness) -> None:
        channels = (
            ChannelHeader(name, "simulated", "ina219", PERIOD_NS, PERIOD_NS, 50_000_000, 1e-4, 4e-3) for name in SIDES
        )
        self.header = Header("boot", "energy", 0, tuple(channels))
        self.lost = lambda seconds: np.zeros(len(seconds), bool)  # which samples the sampler never takes
        self.sides = SIDES  # the channels that it writes
        self.unplugged = False
        self.killed = False  # the sampler, for the rest of this run
        self.longest_pause = 0.0
        self.clock_uncertainty_ns = {}
        self._clock, self._boards, self._untidiness = clock, boards, untidiness
        self._random = np.random.default_rng(untidiness.seed)
        self._phases = self._random.random(len(SIDES))
        self._started_ns = self._next_ns = clock.now_ns
        self._file: BinaryIO | None = None
        clock.listeners.append(self._write)

    @contextmanager
    def into(self, path: Path) -> Iterator[Header]:
        self.killed = False
        with path.open("wb", buffering=0) as self._file:
            self._file.write(self.header.encode())
            try:
                yield self.header
            finally:
                self._file = None
        self.check()

    def check(self) -> None:
        if self.killed:
            raise Fault("the sampler stopped")

    def catch_up(self, time_ns: int) -> None:
        due_ns = time_ns - self._boards["meter"].ahead_ns + LATENCY_NS + 2 * PERIOD_NS
        self._clock.sleep(max(0, due_ns - self._clock.now_ns) / SECOND)

    def take_longest_pause(self) -> float:
        seconds, self.longest_pause = self.longest_pause, 0.0
        return seconds

    def restart(self) -> None:
        if self.unplugged:
            raise Fault("the sensor does not answer")

    def _write(self) -> None:
        edges_ns = np.arange(self._next_ns, self._clock.now_ns - LATENCY_NS, PERIOD_NS)
        if len(edges_ns) < 2 or not self._file or self.killed:
            return
        self._next_ns, seconds = edges_ns[-1], edges_ns[1:] / SECOND
        for name in self.sides:
            index, board = SIDES.index(name), self._boards[name]
            joules = board.joules_until(edges_ns) + self._burst_joules(edges_ns, self._phases[index])
            watts = IDLE_WATTS + np.diff(joules) * SECOND / PERIOD_NS + board.extra_watts(seconds)
            watts += self._untidiness.drift_watts_per_hour * (edges_ns[1:] - self._started_ns) / (3600 * SECOND)
            watts += self._random.normal(0, self._untidiness.noise_watts, len(watts))
            records = np.zeros(len(watts), RECORDS)
            records["time_ns"] = edges_ns[1:] - PERIOD_NS // 2 + self._boards["meter"].ahead_ns
            records["first"], records["second"], records["channel"] = np.rint(watts / VOLTS / 1e-4), VOLTS / 4e-3, index
            records["flags"] = Flag.NO_ANSWER * self.unplugged
            self._file.write(records[~self.lost(seconds)].tobytes())

    def _burst_joules(self, times_ns: np.ndarray, phase: float) -> np.ndarray:
        periods = (times_ns - self._started_ns) / SECOND / self._untidiness.burst_period_seconds + phase
        return np.floor(periods) * self._untidiness.burst_joules
