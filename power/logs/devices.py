"""Tells the devices of one log apart, and notices when a log mixes them unannounced."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..errors import BadInput
from .columns import find_title
from .dates import is_clock, is_date
from .hints import Hints
from .layout import MAX_CHANNELS, Layout
from .notes import flag, listed
from .numbers import rough_numbers
from .table import EMPTY, Table
from .titles import read_title, split_words
from .turns import CHANNEL_TITLES, DEVICE_WORDS, MAINS_PHASES, are_devices


class Devices:
    def __init__(self, table: Table, layout: Layout, hints: Hints) -> None:
        self._table = table
        self._names: dict[str, str] = {}  # the first spelling of each, by its lower case
        used = [*layout.times, *filter(None, layout.times.values())]
        used += [column for power, product in layout.comparisons for column in (power, *product)]
        taken = {index for column in used for index in (column.index, column.partner)}
        free = [index for index in range(len(table.header)) if index not in taken]
        self.columns = _channel_columns(table, free, hints.channel_column)
        unused = [index for index in free if index not in self.columns]
        # The columns that might name devices too, likeliest first.
        self.suspects = [
            index for index in unused if hints.channel_column != "none" and _may_name_devices(table, index)
        ]
        self.suspects.sort(key=lambda index: (not self._words(index) & DEVICE_WORDS, self._is_numeric(index)))

    def split(self, frame: pd.DataFrame, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray | slice]]:
        """Each device's name, and which of the chosen rows are its own."""
        if not self.columns:
            yield "", slice(None) if rows.all() else rows
            return
        labels = [_labels(frame[index]) for index in self.columns]
        keys = np.zeros(len(frame), np.int64)
        for codes, names in labels:
            keys = pd.factorize(keys * len(names) + codes)[0]
        for key in pd.unique(keys[rows]):
            own = rows & (keys == key)
            name = " ".join(names[codes[own.argmax()]] for codes, names in labels).strip()
            yield self._names.setdefault(name.casefold(), name), own
            if len(self._names) > MAX_CHANNELS:
                raise BadInput(
                    f"column {self._table.header[self.columns[-1]]!r} names over {MAX_CHANNELS} devices. "
                    "Split the log, choose another --channel-column, or give --channel-column none if they are one"
                )

    def check_turns(
        self, frame: pd.DataFrame, rows: np.ndarray | slice, time_ns: np.ndarray, values: np.ndarray
    ) -> None:
        """Refuses rows, supposed to be one device's, that take turns between the values of an unused column."""
        for index in self.suspects:
            if len(frame[index].cat.categories) < 2:
                continue
            codes, names = _labels(frame[index])
            known = np.isfinite(values)
            kept = known & ~np.isin(names, EMPTY)[codes[rows]]
            if 2 * np.count_nonzero(kept) <= np.count_nonzero(known):  # a mostly empty column marks events
                continue
            kept = slice(None) if kept.all() else kept
            codes = codes[rows][kept]
            words = self._words(index) - ({"phase"} if {name.upper() for name in names} <= MAINS_PHASES else set())
            if are_devices(codes, time_ns[kept], values[kept], words, self._is_numeric(index), "0" in names):
                line = frame.index.to_numpy()[rows][kept][np.argmax(codes != codes[0])]
                turns = listed(names[code] for code in pd.unique(codes))
                raise BadInput(
                    f"line {line}: rows take turns between {turns} in column {self._table.header[index]!r}. "
                    f"Give {self._flag(index)} for a channel each, or --channel-column none if they are one device"
                )

    def explain_restart(self, line_before: int, line: int) -> str | None:
        """The remedy, if time starts again in the line because another device's rows begin there."""
        before, after = self._table.rows_at(line_before, line)
        earlier = list(takewhile(lambda row: row != before[: len(row)], self._table.sample))
        for index in self.suspects:
            seen = {row[index].casefold() for row in (before, *earlier)}
            if after[index].casefold() not in seen and (len(seen) == 1 or self._words(index) & DEVICE_WORDS):
                return (
                    f"time starts again where column {self._table.header[index]!r} turns to {after[index]!r}. "
                    f"Give {self._flag(index)} for a channel each"
                )
        return None

    def _flag(self, index: int) -> str:
        return flag("channel-column", ",".join(self._table.header[each] for each in (*self.columns, index)))

    def _words(self, index: int) -> set[str]:
        return set(split_words(self._table.header[index]))

    def _is_numeric(self, index: int) -> bool:
        return _are_numbers(self._table.cells(index))


def _channel_columns(table: Table, free: list[int], choice: str | None) -> list[int]:
    titles = [title.lower() for title in table.header]
    if choice is None:
        return [index for index in free if titles[index] in CHANNEL_TITLES][:1]
    if choice == "none":
        return []
    names = [choice] if choice.strip().lower() in titles else choice.split(",")
    columns = [find_title(table, name, "--channel-column")[0] for name in names]
    if not set(columns) <= set(free):
        raise BadInput(
            f"--channel-column {choice}: that column holds times or samples. Give the column that holds the devices' "
            "names"
        )
    return columns


def _may_name_devices(table: Table, index: int) -> bool:
    """Names, whole numbers, or a few numbers that recur, such as 3.3 and 5. Measurements and times name nothing."""
    cells, title = table.cells(index), table.header[index]
    distinct = set(cells)
    if table.mostly(is_clock, index) or table.mostly(is_date, index):
        return False
    if not _are_numbers(cells) or DEVICE_WORDS & set(split_words(title)):
        return len(distinct) <= max(MAX_CHANNELS, len(cells) // 2)
    if len(distinct) > MAX_CHANNELS:
        return False
    recur = 2 * len(distinct) <= len(cells) and all(earlier != later for earlier, later in pairwise(cells[:20]))
    return not read_title(index, title) and (recur or all(map(str.isdigit, distinct)))


def _are_numbers(cells: list[str]) -> bool:
    return 2 * len(rough_numbers(cells[:20])) > len(cells[:20])


def _labels(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code for each row, and the name for each code. Names that differ only in case are one; an empty cell is ""."""
    spellings = [*(" ".join(normalize("NFKC", str(name)).split()) for name in cells.cat.categories), ""]
    merged, folded = pd.factorize(np.array([name.casefold() for name in spellings], object))
    own = cells.cat.codes.to_numpy()
    names = [""] * len(folded)
    for code in pd.unique(own)[::-1].tolist():
        names[merged[code]] = spellings[code]
    return merged[own], names
