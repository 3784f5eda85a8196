"""Dates a program's readings by when they arrive, and believes only those that arrive one by one."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median, median_low
from typing import Annotated, ClassVar

from ..errors import MeterError
from ..meter import Key, Meter, Reader, Sampling
from ..polled import WattsReader, watts_header
from ..traceformat import ChannelHeader, Flag
from ..wording import sentence
from .program import Program

_FIRST_SECONDS = 15  # for its first reading, and for each of the next few
_LEAST_ARRIVALS, _LEAST_WATCH_NS = 4, 300_000_000
_LEAST_PERIOD_SECONDS = 0.005
_TOGETHER_NS = 20_000_000
_BURST_SECONDS = 0.08  # lines that come together, and further apart than this, have waited in a buffer
_MOST_LINES_A_SECOND = 20_000
_LONGEST_LOOK_NS = 25_000_000


@dataclass(frozen=True)
class Reading:
    watts: float  # NaN for a line that should have been a reading
    step_watts: float = 0  # of its last digit


JUNK = Reading(math.nan)
Parser = Callable[[str], Reading | None]  # None for a line that is only a part of a reading, or is about another thing


@dataclass(frozen=True)
class PrintedMeter(Meter):
    interval: Annotated[float | None, Key("the seconds between its readings, from 0.005 to 60", 0.005, 60)] = field(
        default=None, kw_only=True
    )

    watts_per_count: ClassVar[float] = 1e-6

    @abstractmethod
    def start(self) -> Program: ...

    @abstractmethod
    def parser(self) -> Parser:
        """For one run of the program. It may raise MeterError, to refuse what that prints."""

    @property
    def is_simulated(self) -> bool:
        return False

    def sample_seconds(self, mode: str) -> float | None:
        return self.interval

    @contextmanager
    def open(self, sampling: Sampling) -> Iterator[Reader]:
        parse = self.parser()
        with closing(self.start()) as program:
            arrivals = self._first_arrivals(program, parse, sampling)
            seconds = max(self._line_seconds(arrivals), _LEAST_PERIOD_SECONDS)
            header = watts_header(
                self,
                self.interval if self.interval and seconds < 1.5 * self.interval else seconds,
                self.watts_per_count,
                meter="simulated" if self.is_simulated else self.kind,
                resolution_watts=min(each.step_watts for _, readings in arrivals for each in readings),
            )
            yield _PrintedReader(sampling, header, program, parse)

    def _first_arrivals(self, program: Program, parse: Parser, sampling: Sampling) -> list[tuple[int, list[Reading]]]:
        """They show its pace. A title, or anything else that is no reading, may come first."""
        arrivals: list[tuple[int, list[Reading]]] = []
        seconds, heard_ns, last_line = _FIRST_SECONDS + 2 * (self.interval or 0), sampling.now(), ""
        least = 2 if self.interval and self.interval > 1 else _LEAST_ARRIVALS
        while len(arrivals) < least or arrivals[-1][0] - arrivals[0][0] < _LEAST_WATCH_NS:
            if program.has_ended or sampling.now() - heard_ns > seconds * 1e9:
                raise MeterError(self._silence(program, bool(arrivals), last_line, seconds))
            lines = program.lines(wait_seconds=0.1)
            last_line = lines[-1] if lines else last_line
            if readings := [each for each in map(parse, lines) if each and each is not JUNK]:
                heard_ns = sampling.now()
                if not arrivals or heard_ns - arrivals[-1][0] >= _TOGETHER_NS:
                    arrivals.append((heard_ns, []))
                arrivals[-1][1].extend(readings)
                if sum(len(each) for _, each in arrivals) > _MOST_LINES_A_SECOND * max(1, _seconds(arrivals)):
                    raise MeterError(
                        "its program prints faster than any meter can read. Print each reading once, as it is taken"
                    )
        return arrivals

    def _line_seconds(self, arrivals: Sequence[tuple[int, list[Reading]]]) -> float:
        apart_seconds = median((later[0] - earlier[0]) / 1e9 for earlier, later in pairwise(arrivals))
        together = median_low(len(readings) for _, readings in arrivals[:-1])
        if together > 1 and apart_seconds > _BURST_SECONDS:
            raise MeterError(
                f"its readings come {together} at a time, so their times are unknown. Print one number for each "
                "reading, and flush each line in every program of a pipe (`stdbuf -oL`, `awk -W interactive`)"
            )
        return apart_seconds / together

    def _silence(self, program: Program, had_readings: bool, last_line: str, seconds: float) -> str:
        said = program.last_error or ("" if had_readings else last_line)
        quoted = f" (it said {said[-300:]!r})" if said else ""
        if program.has_ended and had_readings:
            return f"its program ended{quoted}. It must keep printing, as `while sleep 1. Do PROGRAM. Done` does"
        if program.has_ended:
            return f"its program ended without a reading{quoted}. {sentence(self.limits.if_faulty)}"
        return (
            f"its program printed no reading for {seconds:g} s{quoted}. {sentence(self.limits.if_faulty)} "
            "If it is slower than that, give its interval"
        )


def _seconds(arrivals: Sequence[tuple[int, list[Reading]]]) -> float:
    return (arrivals[-1][0] - arrivals[0][0]) / 1e9


class _PrintedReader(WattsReader):
    def __init__(self, sampling: Sampling, header: ChannelHeader, program: Program, parse: Parser) -> None:
        super().__init__(sampling, header)
        self._program, self._parse = program, parse
        self._heard_ns = self._looked_ns = self._complained_ns = self.now()

    def read(self) -> None:
        header, looked_ns = self.header, self._looked_ns
        readings = [each for each in map(self._reading, self._program.lines()) if each]
        now_ns = self._looked_ns = self.now()
        self.due_ns = now_ns + min(header.period_ns // 2, _LONGEST_LOOK_NS)
        after_silence = now_ns - self._heard_ns > header.max_step_ns
        if not readings:
            if after_silence and now_ns - self._complained_ns > max(header.period_ns, _LONGEST_LOOK_NS):
                self._complained_ns = now_ns
                self.fault(Flag.NO_ANSWER)
            return
        self._heard_ns = now_ns
        if JUNK in readings:
            self.fault(Flag.GARBLED)
        elif now_ns - looked_ns > header.max_step_ns:
            self.fault(Flag.STALLED)
        elif after_silence:  # it may have waited in a buffer
            self.fault(Flag.STALE)
        else:
            self.sample_watts((looked_ns + now_ns) // 2, fmean(each.watts for each in readings))

    def _reading(self, line: str) -> Reading | None:
        try:
            return self._parse(line)
        except MeterError:
            return JUNK
