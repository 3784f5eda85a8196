"""A table in LaTeX that fits a given width, or says why it cannot."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product

from ...testbed.results.formatting import Number
from .latex_text import ems, escaped
from .section import Table
from .widths import COLUMN_INCHES, POINTS_PER_INCH
from .wrapping import wrap

_EM_POINTS = {9: 9.25, 8: 8.5}  # by the type's size: Computer Modern's smaller sizes have wider letters
_PADDING_POINTS = 3  # on each side of a column
_MOST_POINTS_HIGH = 480  # with its note and a caption, this fits a page of LaTeX's article
_TEXT_EMS = (40, 24, 16, 12, 9, 7, 5.5)  # the widths at which wrapping text is tried
_BEFORE_INTERVAL = re.compile(r" (?=± |\()")


@dataclass(frozen=True)
class Column:
    entries: Sequence[Sequence[str]]  # the lines of each, the heading first
    alignment: str

    @cached_property
    def ems(self) -> float:
        return max(ems(line) for lines in self.entries for line in lines)


@dataclass(frozen=True)
class Part:
    """One tabular. A table that is too wide has several, one above the other, each with the rows' labels."""

    columns: Sequence[Column]
    size: int

    @property
    def width_points(self) -> float:
        """With a hundredth to spare, for the kerns that widen."""
        text = 1.01 * _EM_POINTS[self.size] * sum(column.ems for column in self.columns)
        return text + 2 * _PADDING_POINTS * (len(self.columns) - 1)

    @cached_property
    def row_points(self) -> list[int]:
        lines = [max(map(len, row)) for row in zip(*(column.entries for column in self.columns), strict=True)]
        spacing = 2 * (max(lines[1:], default=1) > 1)
        return [count * (self.size + 2) + spacing for count in lines]

    @property
    def height_points(self) -> int:
        return sum(self.row_points) + 5

    def pieces(self) -> Iterator["Part"]:
        """None is taller than a page, and each has the headings."""
        starts, height = [1], self.row_points[0]
        for row, points in enumerate(self.row_points[1:], 1):
            if (height := height + points) > _MOST_POINTS_HIGH and row > starts[-1]:
                starts, height = [*starts, row], self.row_points[0] + points
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            columns = [replace(each, entries=[each.entries[0], *each.entries[start:end]]) for each in self.columns]
            yield Part(columns, self.size)

    def source(self, width: float) -> Iterator[str]:
        def entry(column: Column, row: int) -> str:
            first, *rest = lines = [escaped(line) for line in column.entries[row]]
            opening = rf"\begin{{tabular}}[{'t' if row else 'b'}]{{@{{}}{column.alignment}@{{}}}}"
            return opening + r"\\".join(lines) + r"\end{tabular}" if rest else first

        alignments = "".join(column.alignment for column in self.columns)
        spaced = any(len(lines) > 1 for column in self.columns for lines in column.entries[1:])
        yield rf"\begin{{tabular*}}{{{width:.1f}pt}}{{@{{\extracolsep{{\fill}}}}{alignments}@{{}}}}"
        for row in range(len(self.row_points)):
            if row < 2 or spaced:
                yield r"\hline" if row < 2 else r"\noalign{\vskip 2pt}"
            yield " & ".join(entry(column, row) for column in self.columns) + r" \\"
        yield r"\hline"
        yield r"\end{tabular*}\par\smallskip"


@dataclass(frozen=True)
class Layout:
    about: Sequence[str]  # the caption, and then the notes
    parts: Sequence[Part]
    room_points: float

    @property
    def width_points(self) -> float:
        return max(part.width_points for part in self.parts)

    @property
    def height_points(self) -> float:
        return sum(part.height_points for part in self.parts)

    @property
    def misfit(self) -> str:
        """Why it does not fit, and what to do. Empty if it does."""
        if self.width_points > self.room_points:
            return (
                f"the table needs {self.width_points:.0f} pt and has {self.room_points:.0f} pt, since its labels and "
                "one column of values are wider than that. Set it across both columns (table*, with --width page), "
                "or choose fewer factors with gatewatt table --where"
            )
        if (pieces := len(self._pages)) > 1:
            return (
                f"the table is taller than a page, so it is in {pieces} pieces, which need to be outside a float. "
                "For one piece, use gatewatt table with --width page, or with fewer cells (--where, --channel)"
            )
        return ""

    def source(self) -> str:
        """It needs no package. What the numbers are is said under them, so that it is not lost with the caption."""
        width = max(self.width_points, 0.9 * min(self.room_points, COLUMN_INCHES * POINTS_PER_INCH))
        size = self.parts[0].size
        lines = [f"% {escaped(self.about[0])}", *([f"% It does not fit: {self.misfit}."] if self.misfit else [])]
        for number, page in enumerate(self._pages):
            lines += [
                *[r"\par\bigskip"] * bool(number),
                rf"\noindent\begin{{minipage}}{{{width:.1f}pt}}",
                rf"\fontsize{{{size}}}{{{size + 2}}}\selectfont\setlength{{\tabcolsep}}{{{_PADDING_POINTS}pt}}",
                *(line for part in page for line in part.source(width)),
                rf"\fontsize{{8}}{{9}}\selectfont\raggedright {escaped(' '.join(self.about))}\par",
                r"\end{minipage}%",
            ]
        return "\n".join([*lines, ""])

    @cached_property
    def _pages(self) -> list[list[Part]]:
        pages: list[list[Part]] = [[]]
        for piece in (piece for part in self.parts for piece in part.pieces()):
            if pages[-1] and sum(each.height_points for each in (*pages[-1], piece)) > _MOST_POINTS_HIGH:
                pages.append([])
            pages[-1].append(piece)
        return pages


def lay_out(table: Table, width_inches: float = COLUMN_INCHES) -> Layout:
    """As it is, if that fits. Otherwise the shortest of the ways to make it fit, or else whole and narrow."""
    about, room = [table.caption, *table.notes], width_inches * POINTS_PER_INCH
    plain = _columns(table, _TEXT_EMS[0], stacked=False)
    for size in _EM_POINTS:
        if (part := Part(plain, size)).width_points <= room:
            return Layout(about, [part], room)
    size, fitting = min(_EM_POINTS), []
    forms = [(table, 1.0), *([(_with_one_label(table), 1.4)] if table.label_columns > 2 else [])]
    for (form, awkwardness), text_ems, stacked in product(forms, _TEXT_EMS, (False, True)):
        layout = Layout(about, _split(_columns(form, text_ems, stacked), form.label_columns, size, room), room)
        if layout.width_points <= room:
            fitting.append((layout.height_points * awkwardness * (1 + len(layout.parts) / 8), layout))
    if not fitting:
        return Layout(about, [Part(_columns(table, _TEXT_EMS[3], stacked=True), size)], room)
    return min(fitting, key=lambda each: each[0])[1]


def _with_one_label(table: Table) -> Table:
    """Many columns of labels become one that can wrap."""

    def joined(row: Sequence[str | Number]) -> list:
        return [", ".join(str(each) or "–" for each in row[: table.label_columns]), *row[table.label_columns :]]

    return replace(table, headings=joined(table.headings), rows=list(map(joined, table.rows)), label_columns=1)


def _columns(table: Table, text_ems: float, stacked: bool) -> list[Column]:
    """If `stacked`, an interval goes under its value."""

    def lines(entry: str | Number) -> list[str]:
        if isinstance(entry, Number) and entry.value is not None and entry.limit is None:
            return _BEFORE_INTERVAL.split(entry.text, maxsplit=1) if stacked else [entry.text]
        return _wrapped(str(entry), text_ems)

    columns = []
    for at, heading in enumerate(table.headings):
        entries = [lines(row[at]) for row in table.rows]
        widest = max((ems(line) for each in entries for line in each), default=0)
        top = _wrapped(heading, max(widest, text_ems / 3))
        columns.append(Column([top, *entries], "l" if at < table.label_columns else "r"))
    return columns


@lru_cache(maxsize=1 << 14)
def _wrapped(text: str, text_ems: float) -> list[str]:
    return wrap(text, text_ems, ems)


def _split(columns: Sequence[Column], label_count: int, size: int, room: float) -> list[Part]:
    labels = columns[:label_count]
    parts = [list(labels)]
    for column in columns[label_count:]:
        if len(parts[-1]) > len(labels) and Part([*parts[-1], column], size).width_points > room:
            parts.append(list(labels))
        parts[-1].append(column)
    return [Part(part, size) for part in parts]
