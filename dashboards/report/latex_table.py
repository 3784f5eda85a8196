"""A table in LaTeX that fits a given width, or says why it cannot."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...testbed.results.formatting import Number
from .latex_text import ems, escaped
from .section import Table
from .widths import COLUMN_INCHES, PAGE_HEIGHT_INCHES, POINTS_PER_INCH
from .wrapping import wrap

_EM_POINTS = {9: 9.25, 8: 8.5}  # Computer Modern's smaller sizes have wider letters
_PADDING_POINTS = 3  # on each side of a column
_TEXT_EMS = (40, 24, 18, 14, 11, 9, 7, 5.5)  # the widths at which text is wrapped, until it fits
_BEFORE_INTERVAL = re.compile(r" (?=± |\()")


@dataclass(frozen=True)
class _Column:
    entries: Sequence[Sequence[str]]  # the lines of each, the heading first
    alignment: str

    @cached_property
    def ems(self) -> float:
        return max(ems(line) for lines in self.entries for line in lines)


@dataclass(frozen=True)
class Layout:
    table: Table
    size: int  # of the type
    parts: Sequence[Sequence[_Column]]  # one above the other, each with the rows' labels
    room_points: float

    @property
    def width_points(self) -> float:
        return max(_points(part, self.size) for part in self.parts)

    @property
    def misfit(self) -> str:
        """Why it does not fit, and what to do. Empty if it does."""
        if self.width_points > self.room_points:
            return (
                f"the table needs {self.width_points:.0f} pt, and has {self.room_points:.0f} pt, since its labels and "
                "one column of values are wider than that. Set it across both columns (table*, and --width page), or "
                "choose fewer factors with `gatewatt table --where`"
            )
        rows = (row for part in self.parts for row in zip(*(column.entries for column in part), strict=True))
        if (lines := sum(max(map(len, row)) for row in rows)) * (self.size + 2) > PAGE_HEIGHT_INCHES * POINTS_PER_INCH:
            return f"the table's {lines} lines are taller than a page. Choose fewer cells with `gatewatt table --where`"
        return ""

    def source(self) -> str:
        """It needs no package. What the numbers are is said under them, so that it is not lost with the caption."""
        about = escaped(" ".join([self.table.caption, *self.table.notes]))
        width = max(self.width_points, min(self.room_points, COLUMN_INCHES * POINTS_PER_INCH) * 0.8)
        return "\n".join(
            [
                f"% {escaped(self.table.caption)}",
                *([f"% It does not fit: {self.misfit}."] if self.misfit else []),
                rf"\begin{{minipage}}{{{width:.1f}pt}}",
                rf"\fontsize{{{self.size}}}{{{self.size + 2}}}\selectfont",
                rf"\setlength{{\tabcolsep}}{{{_PADDING_POINTS}pt}}",
                *(line for part in self.parts for line in _tabular(part, width)),
                rf"\fontsize{{8}}{{9}}\selectfont\raggedright {about}\par",
                "\\end{minipage}\n",
            ]
        )


def lay_out(table: Table, width_inches: float = COLUMN_INCHES) -> Layout:
    """The first that fits of: one line for a row, smaller type, wrapped text, intervals under values, several parts."""
    room = width_inches * POINTS_PER_INCH
    gentle = [(text_ems, False) for text_ems in _TEXT_EMS[:5]]
    columns: list[_Column] = []
    for text_ems, stacked in (*gentle, *((text_ems, True) for text_ems in _TEXT_EMS)):
        columns = list(_columns(table, text_ems, stacked))
        for size in _EM_POINTS:
            if _points(columns, size) <= room:
                return Layout(table, size, [columns], room)
    size = min(_EM_POINTS)
    tries = (list(_columns(table, text_ems, stacked)) for text_ems, stacked in gentle[2:])
    splits = [Layout(table, size, _split(each, table.label_columns, size, room), room) for each in (*tries, columns)]
    # Where nothing fits, the table stays whole: it will have to be set wider anyway.
    return min(
        (each for each in splits if each.width_points <= room),
        key=lambda each: len(each.parts),
        default=Layout(table, size, [columns], room),
    )


def _columns(table: Table, text_ems: float, stacked: bool) -> Iterator[_Column]:
    def lines(entry: str | Number) -> list[str]:
        if isinstance(entry, Number) and entry.value is not None and entry.limit is None:
            return _BEFORE_INTERVAL.split(entry.text, maxsplit=1) if stacked else [entry.text]
        return wrap(str(entry), text_ems, ems)

    for at, heading in enumerate(table.headings):
        entries = [lines(row[at]) for row in table.rows]
        widest = max((ems(line) for each in entries for line in each), default=0)
        top = wrap(heading, max(widest, text_ems / 2), ems)
        yield _Column([top, *entries], "l" if at < table.label_columns else "r")


def _split(columns: Sequence[_Column], label_count: int, size: int, room: float) -> list[list[_Column]]:
    labels = columns[:label_count]
    parts = [list(labels)]
    for column in columns[label_count:]:
        if len(parts[-1]) > len(labels) and _points([*parts[-1], column], size) > room:
            parts.append(list(labels))
        parts[-1].append(column)
    return parts


def _points(columns: Sequence[_Column], size: int) -> float:
    """With a hundredth to spare, for the kerns that widen."""
    return 1.01 * _EM_POINTS[size] * sum(column.ems for column in columns) + 2 * _PADDING_POINTS * (len(columns) - 1)


def _tabular(columns: Sequence[_Column], width: float) -> Iterator[str]:
    def entry(column: _Column, row: int) -> str:
        first, *rest = lines = [escaped(line) for line in column.entries[row]]
        opening = rf"\begin{{tabular}}[{'t' if row else 'b'}]{{@{{}}{column.alignment}@{{}}}}"
        return opening + r"\\".join(lines) + r"\end{tabular}" if rest else first

    alignments = "".join(column.alignment for column in columns)
    yield rf"\begin{{tabular*}}{{{width:.1f}pt}}{{@{{\extracolsep{{\fill}}}}{alignments}@{{}}}}"
    yield r"\hline"
    for row in range(len(columns[0].entries)):
        yield " & ".join(entry(column, row) for column in columns) + r" \\"
        if not row:
            yield r"\hline"
    yield r"\hline"
    yield r"\end{tabular*}\par\smallskip"
