"""One pass over a log's rows, which leaves only the arrays that its channels need."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import BadInput
from .agreement import Agreement
from .dates import NO_TIME, SECOND
from .devices import Devices
from .hints import Hints
from .layout import Layout
from .notes import Notes, flag
from .numbers import UNREADABLE
from .series import Series
from .table import Table, column_cells
from .times import CountReader, time_reader
from .titles import Column
from .values import NumberReader

OVERLOAD = 1e25  # instruments write 9.9e37
HEAP_BYTES = 24 << 20
NO_MARK = "\x01"  # as the decimal mark, it makes pandas convert whole numbers only


@dataclass
class _Track:
    """One device's rows on one clock. Arrays of the standard library grow in place, so nothing is held twice."""

    lines: "array[int]" = field(default_factory=lambda: array("I"))
    time_ns: "array[int]" = field(default_factory=lambda: array("q"))
    values: "defaultdict[Column, array[float]]" = field(default_factory=lambda: defaultdict(lambda: array("d")))


def _extend(target: "array[Any]", values: np.ndarray) -> None:
    target.frombytes(values.view(np.uint8).data)


class Rows:
    def __init__(self, table: Table, layout: Layout, hints: Hints, notes: Notes) -> None:
        self._table, self._layout, self._hints, self._notes = table, layout, hints, notes
        self.devices = Devices(table, layout, hints)
        self._times = list(dict.fromkeys(layout.times.values()))
        self.clocks = {time: time_reader(table, time, hints, notes) for time in self._times if time}
        used = list(layout.times)
        self._readers = {column.index: NumberReader(table, column, hints, notes) for column in used}
        self._agreements = []
        for power, product in layout.comparisons:
            with suppress(BadInput):  # a column that is read only to compare must not stop the log
                unread = [column for column in (power, *product) if column.index not in self._readers]
                self._readers |= {column.index: NumberReader(table, column, hints, Notes()) for column in unread}
                self._agreements.append(Agreement(power, product, hints.volts, power_is_used=power in used))
        self._tracks: defaultdict[str, defaultdict[Column | None, _Track]] = defaultdict(lambda: defaultdict(_Track))

    def read(self) -> None:
        # Once glibc has freed this much, it keeps each block's memory for the next, which saves a fifth of the time.
        np.empty(HEAP_BYTES, np.uint8)
        last_used = max(column.index for column in (*self._layout.times, *self.clocks))
        for lines, text in self._table.blocks(last_used, self._notes):
            frame, wide = self._table.parse(lines, text, *self._types())
            values = {index: self._read_values(frame, reader) for index, reader in self._readers.items()}
            for time in self._times:
                self._store(frame, wide, time, {column: values[column.index] for column in self._columns_on(time)})
            for agreement in self._agreements:
                agreement.add(frame.index, values)
        for agreement in self._agreements:
            agreement.report(self._notes)

    def take(self, shift_ns: int) -> Iterator[tuple[str, dict[Column, Series]]]:
        """Each device's columns. The arrays are handed over, so that they can be freed."""
        for device in list(self._tracks):
            yield device, self._take_device(device, shift_ns)

    def _take_device(self, device: str, shift_ns: int) -> dict[Column, Series]:
        tracks, columns = self._tracks.pop(device), {}
        for time in self._times:
            track = tracks[time]
            lines, time_ns = np.frombuffer(track.lines, np.uint32), np.frombuffer(track.time_ns, np.int64)
            time_ns += shift_ns + (self.clocks[time].origin()[1] if time else 0)
            columns |= {
                column: Series(lines, time_ns, np.frombuffer(track.values[column])) for column in self._columns_on(time)
            }
        return columns

    def _columns_on(self, time: Column | None) -> list[Column]:
        return [column for column, own in self._layout.times.items() if own == time]

    def _types(self) -> tuple[str, dict[int, str]]:
        """The decimal mark for pandas, and the columns that it should not convert."""
        numbers = [*self._readers.values(), *(each for each in self.clocks.values() if isinstance(each, CountReader))]
        if self._table.delimiter == ",":
            decimal = "."
        else:
            decimal = next((reader.mark for reader in numbers if reader.mark), NO_MARK)
        text = [reader.column for reader in numbers if reader.mark not in (None, decimal) or reader.column.partner]
        text += [time for time, reader in self.clocks.items() if not isinstance(reader, CountReader)]
        types = {index: "object" for each in text for index in (each.index, each.partner) if index is not None}
        return decimal, types | dict.fromkeys([*self.devices.columns, *self.devices.suspects], "category")

    def _read_values(self, frame: pd.DataFrame, reader: NumberReader) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = reader.read(column_cells(frame, reader.column)) * reader.unit.factor
        values[np.abs(values) > OVERLOAD] = UNREADABLE
        return values

    def _store(
        self, frame: pd.DataFrame, wide: np.ndarray, time: Column | None, values: dict[Column, np.ndarray]
    ) -> None:
        lines = frame.index.to_numpy(np.uint32)
        time_ns = self.clocks[time].read_times(column_cells(frame, time)) if time else lines.astype(np.int64)
        rows = time_ns != NO_TIME if time else self._is_filled(frame, None)
        if time and not rows.all():
            filled = self._is_filled(frame[~rows], time)
            self._notes.add_lines(lines[~rows][filled], "no time can be read, so the line is left out")
        first_values = next(iter(values.values()))
        if (wide := wide & (rows if time else np.isfinite(first_values))).any():  # a comment may have any width
            raise self._too_wide(int(lines[wide.argmax()]))
        for device, own in self.devices.split(frame, rows):
            self.devices.check_turns(frame, own, time_ns[own], first_values[own])
            track = self._tracks[device][time]
            own_ns = time_ns[own] if time else self._count_off(len(track.lines), len(lines[own]))
            _extend(track.lines, lines[own])
            _extend(track.time_ns, own_ns)
            for column, cells in values.items():
                _extend(track.values[column], cells[own])

    def _is_filled(self, frame: pd.DataFrame, time: Column | None) -> np.ndarray:
        """Is there anything in each row? Where columns have their own times, the others' cells do not count."""
        if time and len(self.clocks) > 1:
            frame = frame[[column.index for column in (time, *self._columns_on(time))]]
        return frame.notna().any(axis="columns").to_numpy()

    def _count_off(self, earlier: int, count: int) -> np.ndarray:
        interval_ns = (self._hints.interval_seconds or 0) * SECOND
        if (earlier + count) * interval_ns > 2**62:
            raise BadInput("the rows would span over a century. Give a shorter --interval")
        return np.rint(np.arange(earlier, earlier + count) * interval_ns).astype(np.int64)

    def _too_wide(self, line: int) -> BadInput:
        header = self._table.header
        (row,) = self._table.rows_at(line)
        columns = flag("columns", ",".join(header + ["other"] * (len(row) - len(header))))
        remedy = f"Name them all, as in {columns}"
        if self._table.delimiter == "," and re.search(r"\d,\d", ",".join(row)):
            remedy = (
                f"If its numbers have decimal commas, give --decimal , and otherwise name them all, as in {columns}"
            )
            if self._hints.decimal == ",":
                remedy = "It is not clear which commas mark decimals, so export the log with semicolons or tabs"
        return BadInput(f"line {line} has {len(row)} cells, but the header has {len(header)}. {remedy}")
