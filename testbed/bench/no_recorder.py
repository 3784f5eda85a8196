"""What stands for the recorder when no meter is read. It only dates the runs, for a log to be joined later."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...power.traceformat import Header
from ...workloads.bench import Bench
from ..targets.capabilities import Clock


class NoRecorder:
    header = Header("", "energy", 0, ())

    def __init__(self, bench: Bench) -> None:
        self._time, self._clock = bench.time, bench.require("meter", Clock)
        self.clock_uncertainty_ns: dict[str, int] = {}

    @contextmanager
    def into(self, path: Path) -> Iterator[Header]:
        """Writes no file."""
        epoch_offset_ns = self._time.time_ns() - self._time.monotonic_ns() - self._clock.read_clock().offset_ns
        yield Header("", "energy", epoch_offset_ns, ())

    def restart(self) -> None:
        """There is no sampler to start again."""

    def catch_up(self, time_ns: int | None = None) -> None:
        """There are no samples to wait for."""

    def check(self) -> None:
        """There is no recording to stop."""

    def take_longest_pause(self) -> float:
        return 0.0
