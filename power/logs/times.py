"""Reads a log's time column, and finds what its times count from."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import BadInput
from .dates import DAY, NO_TIME, SECOND, DateReader, is_clock, is_date, lacks_seconds
from .hints import Hints
from .log import Clock
from .notes import Notes, flag
from .numbers import rough_numbers
from .table import Table, column_cells
from .titles import STAMP_WORDS, UNIX_WORDS, Column
from .units import Unit
from .values import NumberReader, missing_unit

UNIX_SECONDS = (1e9, 4e9)  # the years 2001 to 2096
LIKELY_YEARS = range(2015, 2040)
SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2099
SPREADSHEET_1970 = 25_569
MAX_SECONDS = 4e9
UNIX_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class _UnixTime:
    unit: str
    start: datetime
    step_seconds: float

    @property
    def is_likely(self) -> bool:
        """A counter of milliseconds or microseconds, taken for seconds, has longer steps."""
        return self.start.year in LIKELY_YEARS and self.step_seconds < 2


class CountReader(NumberReader):
    """Times written as numbers. `DateReader` has the same two methods."""

    _first: float | None = None

    def read_times(self, cells: pd.Series) -> NDArray[np.int64]:
        counts = self.read(cells)
        known = np.isfinite(counts)
        if not known.any():
            return np.full(len(counts), NO_TIME)
        self._first = float(counts[known][0]) if self._first is None else self._first
        grain_ns = self._grain_ns()
        counts = counts - self._first
        counts[~known] = 0
        if (far := np.abs(counts) > MAX_SECONDS / self.unit.factor).any():
            raise BadInput(
                f"line {cells.index[far][0]}: its time is over a century from the first. "
                "Correct the line, or give the right unit with --time-unit"
            )
        counts *= self.unit.factor * SECOND / grain_ns
        time_ns = np.rint(counts, out=counts).astype(np.int64) * grain_ns
        time_ns[~known] = NO_TIME
        return time_ns

    def origin(self) -> tuple[Clock, int]:
        first, grain_ns = self._first or 0, self._grain_ns()
        clock, seconds = Clock.ELAPSED, first * self.unit.factor
        if self.unit.factor * SECOND == DAY and SPREADSHEET_DAYS[0] <= first < SPREADSHEET_DAYS[1]:
            clock, seconds = Clock.LOCAL, (first - SPREADSHEET_1970) * self.unit.factor
        elif UNIX_SECONDS[0] < seconds < UNIX_SECONDS[1]:
            clock = Clock.UTC
        return clock, round(seconds * (SECOND / grain_ns)) * grain_ns if abs(seconds) < MAX_SECONDS else 0

    def _grain_ns(self) -> int:
        return 1000 if abs(self._first or 0) * self.unit.factor > 1e6 else 1  # a float holds a date to the microsecond


TimeReader = CountReader | DateReader


def time_reader(table: Table, column: Column, hints: Hints, notes: Notes) -> TimeReader:
    cells = [cell for cell in column_cells(table.sample_frame, column)[:100] if cell.strip()]
    clocks = [cell for cell in cells if is_clock(cell) or is_date(cell)]
    if 2 * len(clocks) > len(cells):
        if lacks_seconds(clocks[0]) and not column.unit:
            raise BadInput(
                f"column {column.title!r}: {clocks[0]} may be H:MM or M:SS. Say which with --time-unit min or s"
            )
        return DateReader(clocks[0], 60 if column.unit and column.unit.factor > 1 else 1)
    counts = np.array(rough_numbers(table.cells(column.index)))
    if not len(counts):
        raise BadInput(
            f"column {column.title!r} holds no time that can be read, such as 1.5, 0:00:01 or 2024-05-01T12:00:00"
            f"{f' (it starts with {cells[0][:40]!r})' if cells else ''}. Choose another with --time-column, "
            "or give the time between rows with --interval"
        )
    if not column.unit:
        column = replace(column, unit=_guess_unit(table, column, counts, notes))
    elif "time" not in hints.units:
        _check_unit(column, column.unit, counts, notes)
    return CountReader(table, column, hints, notes)


def wall_clock(table: Table, main: Column, others: list[Column], hints: Hints, notes: Notes) -> tuple[Clock, int]:
    """Dates a count of elapsed time from another column, if one has a date or a time of day. Gives the shift too."""
    for other in others:
        with suppress(BadInput):
            (_, own_ns), (clock, wall_ns) = (_sample_times(table, column, hints) for column in (main, other))
            both = (own_ns != NO_TIME) & (wall_ns != NO_TIME)
            if clock is Clock.ELAPSED or not both.any():
                continue
            own, wall = (np.ptp(time_ns[both]) / SECOND for time_ns in (own_ns, wall_ns))
            if wall > 0 and abs(own - wall) > 0.1 * wall + 2:
                notes.add(
                    f"the first rows last {own:g} s by column {main.title!r}, which is used, but {wall:g} s by "
                    f"{other.title!r}. Give --time-unit, or {flag('time-column', other.title)}"
                )
            return clock, int(wall_ns[both][0] - own_ns[both][0])
    return Clock.ELAPSED, 0


def _sample_times(table: Table, column: Column, hints: Hints) -> tuple[Clock, NDArray[np.int64]]:
    reader = time_reader(table, column, hints, Notes())
    time_ns = reader.read_times(column_cells(table.sample_frame, column))
    clock, shift_ns = reader.origin()
    return clock, np.where(time_ns == NO_TIME, NO_TIME, time_ns + shift_ns)


def _guess_unit(table: Table, column: Column, counts: np.ndarray, notes: Notes) -> Unit:
    """A counter since power-on can be as large as Unix time, so a doubtful guess is reported."""
    unix, named = _as_unix_time(counts), UNIX_WORDS & column.words
    if not unix or not (named or unix.step_seconds < 600):
        days = SPREADSHEET_DAYS[0] <= counts.min() <= counts.max() < SPREADSHEET_DAYS[1]
        raise missing_unit(table, column, "d for a spreadsheet's day numbers, or s, ms or us" if days else "")
    if not (named or (STAMP_WORDS & column.words and unix.is_likely)):
        notes.add(
            f"column {column.title!r} is read as Unix time in {unix.unit}, from {unix.start:%Y-%m-%d}, with rows "
            f"{unix.step_seconds:.3g} s apart. If it is a counter, give its unit with --time-unit"
        )
    return Unit("time", UNIX_UNITS[unix.unit])


def _check_unit(column: Column, unit: Unit, counts: np.ndarray, notes: Notes) -> None:
    unix = _as_unix_time(counts)
    if unix and UNIX_UNITS[unix.unit] != unit.factor and (unix.is_likely or counts.min() * unit.factor > MAX_SECONDS):
        notes.add(
            f"column {column.title!r} is read in the unit that it states, but looks like Unix time in another. "
            f"If it is, give --time-unit {unix.unit}"
        )


def _as_unix_time(counts: np.ndarray) -> _UnixTime | None:
    """Unix time shows its unit by its size."""
    for unit, factor in UNIX_UNITS.items():
        low, high = counts.min() * factor, counts.max() * factor
        if UNIX_SECONDS[0] < low <= high < UNIX_SECONDS[1]:
            return _UnixTime(unit, datetime.fromtimestamp(low, UTC), (high - low) / max(len(np.unique(counts)) - 1, 1))
    return None
