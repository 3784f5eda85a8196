"""Reads a column of numbers, and settles its decimal mark."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import BadInput
from .hints import Hints
from .notes import Notes
from .numbers import is_ambiguous, proven_marks, read_number, split_cell
from .table import Table
from .titles import Column
from .units import EXAMPLES


class NumberReader:
    """The column's own cells settle the mark, then the user, then the other columns, then the delimiter's custom."""

    def __init__(self, table: Table, column: Column, hints: Hints, notes: Notes) -> None:
        if not column.unit:
            raise missing_unit(table, column)
        self.column, self.unit = column, column.unit
        self._table, self._given_mark, self._notes = table, hints.decimal, notes
        self.mark = self._choose_mark(table.cells(column.index))  # None while all are whole numbers

    def read(self, cells: pd.Series) -> NDArray[np.float64]:
        """In the column's unit. pandas has converted the cells already, unless one of them is out of the ordinary."""
        if cells.dtype.kind in "iuf":
            return cells.to_numpy(float)
        codes, distinct = pd.factorize(cells)
        texts = list(map(str, distinct.tolist()))
        if not self.mark and re.search("[.,]", "".join(texts)):
            self.mark = self._choose_mark(texts)
        return np.array([*(read_number(text, self.mark or ".", self.unit) for text in texts), np.nan])[codes]

    def _choose_mark(self, cells: Sequence[str]) -> str | None:
        marks = proven_marks(cells)
        if self._given_mark and len(marks) != 1:
            return self._given_mark
        if self._given_mark and self._given_mark not in marks:
            self._notes.add(
                f"--decimal is not applied to column {self.column.title!r}, which plainly has the other mark"
            )
        if len(marks) > 1:
            raise self._ask("has both decimal points and decimal commas")
        marks = marks or self._table.decimal_marks
        if len(marks) == 1:
            return min(marks)
        example = next(filter(is_ambiguous, cells), None)
        if not example:
            return None
        mark, delimiter = re.findall("[.,]", example)[0], self._table.delimiter
        if (mark, delimiter) == (".", ","):
            return mark
        problem = f"has {example}, where the {mark!r} may mark decimals or thousands"
        # Thousands would leave some smaller numbers bare; three fixed decimals leave none.
        fixed = all(mark in cell for cell in cells if split_cell(cell))
        if not ((mark == "." and (fixed or delimiter != ";")) or (mark, delimiter) == (",", ";")):
            raise self._ask(problem)
        other = "," if mark == "." else "."
        self._notes.add(
            f"column {self.column.title!r} {problem}. It is read as decimals. For thousands, give --decimal {other}"
        )
        return mark

    def _ask(self, problem: str) -> BadInput:
        return BadInput(
            f"column {self.column.title!r} {problem}. Give the decimal mark with --decimal . or --decimal ,"
        )


def missing_unit(table: Table, column: Column, examples: str = "") -> BadInput:
    place = f"line {table.header_line}: " if table.header_line else ""
    return BadInput(
        f"{place}column {column.title!r} states no unit. "
        f"Give it with --{column.quantity}-unit ({examples or EXAMPLES[column.quantity]})"
    )
