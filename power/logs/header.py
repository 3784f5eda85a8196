"""Finds the table in a log: its delimiter, and its header below any title rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from ..errors import BadInput
from .commas import DECIMALS, join_decimals
from .dates import is_clock, is_date
from .hints import Hints
from .lines import open_text
from .notes import Notes, flag
from .numbers import split_cell
from .table import Rewrite, Row, Table, pad, rewrite, split_row
from .titles import read_title
from .units import find_unit

DELIMITERS = ("\t", ";", ",", "|", " ")
MAX_TITLE_ROWS = 200
SAMPLE_ROWS = 1000
MONITOR_TITLE = "monitor time"
_DATE = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}"
_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?:Z|[-+]\d\d:?\d\d)?"
_STAMP = rf"\[?((?:{_DATE}[ T])?{_TIME})"
# What a serial monitor puts before each line: `10:00:00.000 -> `, `10:00:00.000 > ` or `[2025-03-04 10:00:00] `.
_PREFIX = rf"{_STAMP}(?:\]| ?-?>) ?"
_BARE_PREFIX = rf"{_STAMP}:?[ \t]"  # it looks like a cell, unless the header has one too
_EXAMPLE = flag("columns", "time (s),voltage (V),current (A)")


@dataclass(frozen=True)
class _Header:
    titles: Row
    delimiter: str
    line: int | None
    above_data: int  # how many lines


def find_table(path: Path, hints: Hints, notes: Notes) -> Table:
    file = open_text(path)
    head = file.head()[: MAX_TITLE_ROWS + SAMPLE_ROWS]
    is_bare = not hints.header and all(re.match(_BARE_PREFIX + "(?!-?>)", line) for line in head if line)
    prefix = _BARE_PREFIX if is_bare else _PREFIX
    stamps = [re.match(prefix, line) for line in head]
    stamped = 2 * sum(map(bool, stamps)) > sum(map(bool, head))
    lines = [line[stamp.end() :] if stamped and stamp else line for line, stamp in zip(head, stamps, strict=True)]
    header = _given_header(lines, hints) if hints.header else _own_header(lines, hints)
    titles, delimiter, data = header.titles, header.delimiter, head[header.above_data :]
    rewrites: tuple[Rewrite, ...] = ()
    if stamped:  # the prefix becomes a column
        titles = [MONITOR_TITLE, *titles]
        rewrites += ((re.compile(rf"^(?:{prefix}|(?=.))", re.MULTILINE), rf'"\1"{delimiter}'),)
    if hints.decimal == "," == delimiter:
        titles, joins = join_decimals(titles, [rewrite(line, rewrites) for line in data], notes)
        rewrites += joins
    if delimiter == " " and any(len(split_row(line, " ")) > len(titles) for line in data[:1]):
        rewrites += ((re.compile(rf"(?<!\S)({_DATE} {_TIME})(?!\S)"), r'"\1"'),)  # one title for a date and its time
    rows = [split_row(rewrite(line, rewrites), delimiter) for line in data]
    sample = [row for row in rows if _values(row) > 1] or [row for row in rows if _values(row)]
    if not titles[-1] and any(len(row) > len(titles) for row in sample):
        titles = titles[:-1]  # every line ends in a delimiter, so the last title is no place for a cell too many
    sample = [pad(row, len(titles)) for row in sample]
    return Table(file, delimiter, titles, header.line, header.above_data + 1, sample, rewrites)


def _own_header(lines: list[str], hints: Hints) -> _Header:
    """A title may look like a header too. The real one names the most, and is the nearest above data that fits it."""

    @cache
    def row_at(index: int, delimiter: str) -> Row:
        return split_row(lines[index], delimiter)

    ranked, without_data, data_start = [], None, len(lines)
    for header in _candidates(lines):
        if header.above_data > data_start:
            break
        quantities = _quantities(header.titles, hints)
        measured = bool(quantities - {"time"})
        complete = measured and "time" in quantities
        below = ((index, row_at(index, header.delimiter)) for index in range(header.above_data, len(lines)))
        if complete:
            first = next((index for index, row in below if _values(row) > 1), None)
            without_data, data_start = header, min(first or len(lines), data_start)
        else:  # with less to go by, the data must follow at once
            first, row = next(((index, row) for index, row in below if any(row)), (None, []))
            first = first if _heads(header.titles, row, measured) else None
        if first is not None:
            ranked.append(((not complete, not measured, first, -header.above_data, len(header.titles) == 1), header))
    if ranked:
        return min(ranked, key=lambda pair: pair[0])[1]
    if without_data and (below := next(filter(str.strip, lines[without_data.above_data :]), None)):
        raise BadInput(
            f"it holds no samples that can be read below the header in line {without_data.line}, where it has "
            f"{below.strip()[:60]!r}. Leave in each cell only a number, or a time such as 2024-05-01T12:00:00"
        )
    if without_data:
        raise BadInput(f"it holds no samples below the header in line {without_data.line}. Export the log again")
    raise BadInput(
        f"it has no header in its first {MAX_TITLE_ROWS} lines (line 1 is {lines[0].strip()[:60]!r}). "
        f"Name its columns in order, as in {_EXAMPLE}"
    )


def _heads(titles: Row, row: Row, measured: bool) -> bool:
    """Titles that name a quantity may have more cells below them, as with decimal commas."""
    fits = len(row) >= sum(map(bool, titles)) and (measured or not any(row[len(titles) :]))
    return fits and _values(row) > 0 and not _values(titles)


def _candidates(lines: list[str]) -> Iterator[_Header]:
    for index, line in enumerate(lines[:MAX_TITLE_ROWS]):
        for delimiter in DELIMITERS[:-1] if re.search("[;,|]", line) else DELIMITERS:
            titles = _titles(line.lstrip("#"), delimiter)
            if not any(titles) or _values(titles) > 1:
                continue
            units = _titles(lines[index + 1], delimiter) if index + 1 < len(lines) else []
            if _is_row_of_units(units):
                pairs = zip(titles, pad(units, len(titles)), strict=True)
                titles = [f"{title} ({unit.strip('()[]')})" if unit else title for title, unit in pairs]
            yield _Header(titles, delimiter, index + 1, index + 1 + _is_row_of_units(units))
            if len(titles) > 1 and len(_quantities(titles, Hints())) > 1:
                break


def _given_header(lines: list[str], hints: Hints) -> _Header:
    """The data is the first lines that have a cell for each name. Any header above it is skipped."""
    titles = list(hints.header)
    needed = max(1, min(2, len(_quantities(titles, hints))))
    fits = []
    for delimiter in DELIMITERS:
        rows = [split_row(line, delimiter) for line in lines[: MAX_TITLE_ROWS + 50]]
        data = [index for index, row in enumerate(rows) if _values(row) >= needed]
        fitting = [index for index in data if len(rows[index]) >= len(titles)]
        if fitting:
            merit = len(fitting), len(rows[fitting[-1]]) == len(titles)
            fits.append((merit, _Header(titles, delimiter, None, fitting[0])))
    if not fits:
        last = next((line for line in reversed(lines[:MAX_TITLE_ROWS]) if line.strip()), "")
        raise BadInput(
            f"--columns names {len(titles)} columns, but no row has that many cells with numbers among them "
            f"(one is {last.strip()[:60]!r}). Give --columns one name for each cell"
        )
    if DECIMALS in titles and hints.decimal != ",":
        raise BadInput(f"--columns has a column {DECIMALS!r}. Give --decimal , too")
    return max(fits, key=lambda pair: pair[0])[1]


def _titles(line: str, delimiter: str) -> Row:
    """Where spaces separate the columns, a unit in brackets still belongs to the title before it."""
    if delimiter == " ":
        return [title.replace("\0", " ") for title in split_row(re.sub(r"(?<=\w) (?=[(\[])", "\0", line), " ")]
    return split_row(line, delimiter)


def _quantities(titles: Row, hints: Hints) -> set[str]:
    lowered = {title.lower() for title in titles}
    chosen = {quantity for quantity, name in hints.columns.items() if name.strip().lower() in lowered}
    return chosen | {column.quantity for title in set(titles) if (column := read_title(0, title))}


def _is_row_of_units(row: Row) -> bool:
    units = sum(bool(find_unit(cell.strip("()[]"))) for cell in row)
    return not _values(row) and 2 * units >= max(sum(cell not in ("", "-") for cell in row), 1)


def _values(row: Row) -> int:
    return sum(map(_is_value, row))


@lru_cache(maxsize=4096)
def _is_value(cell: str) -> bool:
    return bool(split_cell(cell) or is_clock(cell) or is_date(cell))
