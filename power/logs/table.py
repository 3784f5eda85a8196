"""A log's table, which pandas parses a block at a time."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import BadInput
from .lines import MAX_LINE, TextFile
from .notes import Notes
from .numbers import proven_marks
from .titles import Column

EMPTY = ["", "-", "NaN", "nan", "-nan", "NA", "<NA>", "N/A", "n/a", "#N/A", "null", "NULL", "None", "undefined"]

Row = list[str]
Rewrite = tuple[re.Pattern[str], str]


@dataclass(frozen=True)
class Table:
    file: TextFile
    delimiter: str
    header: Row
    header_line: int | None  # None if the user named the columns
    first_line: int  # of the data
    sample: list[Row]  # the first rows of data, each as wide as the header
    rewrites: tuple[Rewrite, ...] = ()  # they turn the lines into plain CSV

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.sample if row[column]]

    def mostly(self, test: Callable[[str], object], column: int) -> bool:
        """Do most of the column's first cells pass the test?"""
        cells = self.cells(column)[:5]
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    @cached_property
    def sample_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.sample, dtype=object)

    @cached_property
    def decimal_marks(self) -> set[str]:
        return proven_marks({cell for row in self.sample for cell in row})

    def blocks(self, last_used: int, notes: Notes) -> Iterator[tuple[range, str]]:
        """The data as plain CSV, without a last line that was cut off."""
        for lines, text in self.file.blocks(self.first_line):
            text = rewrite(text, self.rewrites)
            if not text.endswith("\n"):
                *above, last = (split_row(line, self.delimiter) for line in text.rsplit("\n", 21)[-21:])
                if _is_truncated(last, above or self.sample[:-1][-20:], last_used):
                    notes.add(f"line {lines[-1]} looks cut off, and is left out")
                    lines, text = lines[:-1], text[: text.rfind("\n") + 1]
            if lines:
                yield lines, text

    def parse(self, lines: range, text: str, decimal: str, types: Mapping[int, str]) -> tuple[pd.DataFrame, np.ndarray]:
        """The rows, indexed by line, and for each whether it has more cells than the header."""
        try:
            frame, wide = self._parse_rows(text, decimal, types)
            starts = lines if len(frame) == len(lines) else self._row_starts(lines, text)
            return frame.set_axis(range(len(self.header)), axis="columns").set_axis(starts), wide
        except ValueError:  # from the parser, or because its rows do not match the lines
            line = self._row_starts(lines, text)[-1]
            raise BadInput(f"line {line} or one near it has a stray quote. Remove the quote") from None

    def rows_at(self, *wanted: int) -> list[Row]:
        """Reads single lines again, for a message."""
        found = {}
        for lines, text in self.file.blocks(self.first_line):
            found |= {line: text.split("\n")[line - lines.start] for line in wanted if line in lines}
            if lines.stop > max(wanted):
                break
        rows = (split_row(rewrite(found[line], self.rewrites), self.delimiter) for line in wanted)
        return [pad(row, max(len(row), len(self.header))) for row in rows]

    def _parse_rows(self, text: str, decimal: str, types: Mapping[int, str]) -> tuple[pd.DataFrame, np.ndarray]:
        width, first = len(self.header), text[:MAX_LINE].partition("\n")[0]
        if len(split_row(first, self.delimiter)) <= width:
            with suppress(pd.errors.ParserError):  # pandas refuses a row that is too wide, unless it is the first
                frame = self._read_csv(text, width, types, decimal=decimal)
                return frame, np.zeros(len(frame), bool)
        # This is slower. One more column takes the first byte of any cell too many.
        types = {**types, width: "S1"}
        frame = self._read_csv(text, width + 1, types, decimal=decimal, usecols=range(width + 1))
        return frame, frame.pop(str(width)).to_numpy("S1").view(np.uint8) > ord(" ")

    def _read_csv(self, text: str, width: int, types: Mapping[int, str], **options: Any) -> pd.DataFrame:
        names = self.delimiter.join(f'"{index}"' for index in range(width))
        return pd.read_csv(
            io.BytesIO(f"{names}\n{text}".encode()),
            sep=r"\s+" if self.delimiter == " " else self.delimiter,
            dtype=dict(types),
            index_col=False,
            na_values={str(index): [""] if types.get(index) == "category" else EMPTY for index in range(width)},
            keep_default_na=False,  # a device may be named NA
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **options,
        )

    def _row_starts(self, lines: range, text: str) -> list[int]:
        """The first line of each row, where quoted cells hold line breaks."""
        odd_quotes = [line.count('"') % 2 for line in text.split("\n")[: len(lines)]]
        inside = np.cumsum([0, *odd_quotes[:-1]]) % 2
        return np.array(lines)[inside == 0].tolist()


def column_cells(frame: pd.DataFrame, column: Column) -> pd.Series:
    """A column's cells, with the date before a time, or the unit behind a value, where those have their own column."""
    cells = frame[column.index]
    if column.partner is None:
        return cells
    partner = frame[column.partner].fillna("")
    return (partner + " " + cells if column.quantity == "time" else cells + " " + partner).where(cells != "", "")


def split_row(line: str, delimiter: str) -> Row:
    line = " ".join(line.split()) if delimiter == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def pad(row: Row, width: int) -> Row:
    return (row + [""] * width)[:width]


def rewrite(text: str, rewrites: tuple[Rewrite, ...]) -> str:
    for pattern, replacement in rewrites:
        text = pattern.sub(replacement, text)
    return text


def _is_truncated(last: Row, above: list[Row], last_used: int) -> bool:
    """Treat an unterminated last line as truncated if it lacks a cell, or its last cell is shorter than those above."""
    index = len(last) - 1
    above = [row for row in above if _names(row[:index]) == _names(last[:index])] or above  # the same device's
    cells = [row[index] for row in above if len(row) > index >= 0 and row[index]]
    if not any(last) or index > last_used or not cells:
        return False
    cell = last[index]
    if index < last_used or not cell:
        return True
    if re.search("[.,]", cell):
        return len(_decimals(cell)) < min(len(_decimals(other)) for other in cells) or cell[-1] in ".,"
    return len(cell) < len(re.split("[.,]", cells[-1])[0]) or all(map(_decimals, cells))


def _names(row: Row) -> Row:
    return [cell for cell in row if cell[:1].isalpha()]


def _decimals(cell: str) -> str:
    return re.split("[.,]", cell)[-1] if re.search("[.,]", cell) else ""
