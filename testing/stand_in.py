"""A meter's hardware, in simulated time: a minute of recording takes milliseconds, and its energy is known."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pytest

from ..power.meter import Meter, Reader, Sampling
from ..power.sampling import Clock, sample
from ..power.trace import Channel, decode
from ..power.traceformat import Header

START_NS = 100 * 10**9


class SimulatedTime(Clock):
    """The real readers and sampling loop, on a clock that moves only when they wait."""

    def __init__(self, mode: str = "energy", seed: int = 0) -> None:
        self.time_ns, self.offset_ns = START_NS, 10**18
        self.chance = random.Random(seed)
        self.mode = mode
        self.script: list[tuple[float, Callable[[], object]]] = []
        self.readers: list[Reader] = []

    def now(self) -> int:
        return self.time_ns

    def sleep(self, seconds: float) -> None:
        self.advance(round(seconds * 1e9) + self.chance.randrange(5_000, 80_000))

    def epoch_offset_ns(self) -> int:
        return self.offset_ns

    def advance(self, nanoseconds: int) -> None:
        self.time_ns += nanoseconds
        while self.script and self.script[0][0] <= self.time_ns:
            self.script.pop(0)[1]()

    def at(self, seconds: float, action: Callable[[], object]) -> None:
        self.script = sorted([*self.script, (START_NS + seconds * 1e9, action)], key=lambda entry: entry[0])

    def record(self, seconds: float) -> Mapping[str, Channel]:
        self.header = Header("boot", self.mode, self.offset_ns, tuple(reader.header for reader in self.readers))
        self.data = b"".join(sample(self.readers, self, seconds, lambda: False))
        return decode(self.header, self.data).channels


class StandIn(SimulatedTime):
    """Subclass it to answer as the hardware would under a steady load of `watts`, and to fail while not `plugged`.

    A meter that reads a clock must use `Sampling.now`, which is this object's `now`.
    """

    volts, amps = 4.992, 0.4  # values that an INA219 can give at every resolution
    watts = volts * amps

    def __init__(self, folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        super().__init__()
        self.folder, self.monkeypatch, self.plugged = folder, monkeypatch, True
        self.keys: dict[str, Any] = {}  # which replace those of the entry in the meter's docstring

    def plug(self, plugged: bool) -> None:
        self.plugged = plugged

    def connected(self) -> AbstractContextManager[object]:
        """Holds for a whole test. Override it to start a server or write a file, and to set `keys`."""
        return nullcontext()

    @contextmanager
    def reading(self, meter: Meter, sampling: Sampling) -> Iterator[Reader]:
        with meter.open(sampling) as reader:
            self.readers = [reader]
            yield reader
