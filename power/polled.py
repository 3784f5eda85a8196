"""The base class of a slow meter, which is asked for its watts now and then."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

from .errors import MeterError
from .meter import Meter, Reader, Sampling
from .traceformat import MAX_COUNTS, ChannelHeader, Flag, max_step_ns
from .wording import sentence

# What `read` may raise when the meter is away, or its answer is garbled or lacks the value.
_READ_ERRORS = (MeterError, OSError, ValueError, LookupError)


class Stale(MeterError):
    """The meter answers, but with an old reading."""


class PolledMeter(Meter):
    period_seconds: ClassVar[float] = 1.0  # no shorter than a read takes, or than the meter needs for a new value
    resolution_watts: ClassVar[float] = 1e-6  # the step between its readings, which bounds the detection limit

    @abstractmethod
    def read(self) -> float:
        """The watts now. It may block, but needs a timeout of its own."""

    def sample_seconds(self, mode: str) -> float:
        return self.period_seconds

    @contextmanager
    def open(self, sampling: Sampling) -> Iterator[Reader]:
        try:
            self.read()
        except MeterError:
            raise
        except _READ_ERRORS as error:
            raise MeterError(f"it cannot be read ({error}). {sentence(self.limits.if_faulty)}") from None
        yield PolledReader(sampling, watts_header(self, self.period_seconds, self.resolution_watts), self.read)


def watts_header(meter: Meter, period_seconds: float, watts_per_count: float, /, **others: Any) -> ChannelHeader:
    """For a meter that gives watts alone."""
    period_ns = round(period_seconds * 1e9)
    header = ChannelHeader(meter.name, meter.kind, meter.kind, period_ns, None, max_step_ns(period_ns))
    return replace(header, watts_per_count=watts_per_count, limits=meter.limits, **others)


class WattsReader(Reader):
    def sample_watts(self, time_ns: int, watts: float) -> None:
        if abs(counts := watts / self.header.watts_per_count) > MAX_COUNTS:
            self.fault(Flag.CLIPPED)
        else:
            self.sample(time_ns, round(counts))


class PolledReader(WattsReader):
    def __init__(self, sampling: Sampling, header: ChannelHeader, read_watts: Callable[[], float]) -> None:
        super().__init__(sampling, header)
        self._read_watts = read_watts

    def read(self) -> None:
        before_ns = self.now()
        self.due_ns = before_ns + self.header.period_ns
        try:
            watts = self._read_watts()
        except _READ_ERRORS as error:
            self.fault(Flag.STALE if isinstance(error, Stale) else Flag.NO_ANSWER)
            return
        after_ns = self.now()
        if math.isnan(watts):
            self.fault(Flag.NO_ANSWER)
        elif after_ns - before_ns > self.header.max_step_ns:  # too late to tell when it was measured
            self.fault(Flag.STALLED)
        else:
            self.sample_watts((before_ns + after_ns) // 2, watts)
