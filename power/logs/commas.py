"""Logs in which the comma both separates the cells and marks decimals, so that one number looks like two."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import combinations, count, islice, pairwise

from ..errors import BadInput
from .notes import Notes, flag
from .numbers import rough_numbers
from .table import Rewrite, Row, split_row
from .titles import read_title

DECIMALS = "decimals"  # in --columns, the cell that holds the decimals of the one before it
MAX_READINGS = 2000
ROWS_TRIED = 50
_ANY = r'("[^"\n]*"|[^,"\n]*)'
_FILLED = r'("[^"\n]*"|[^,"\n]+)'
_SPLIT = r'( *[-+]?(?:0|[1-9]\d*)|[^,"\n]*:\d\d),(\d+(?:[eE][-+]?\d+)? ?[^\W\d_]* *)'


def join_decimals(titles: Row, lines: list[str], notes: Notes) -> tuple[Row, tuple[Rewrite, ...]]:
    """The header, and the rewrite that quotes each number which its decimal comma has split."""
    if DECIMALS in titles:
        marked = [index for index, title in enumerate(titles) if title == DECIMALS]
        split = [index - 1 - earlier for earlier, index in enumerate(marked)]
        titles = [title for title in titles if title != DECIMALS]
        return titles, (_join(titles, split),)
    data = [line for line in lines if re.search(r"(^|,) *[-+]?\d+ *(,|$)", line)]
    wide = [line for line in data if len(split_row(line, ",")) > len(titles)][:ROWS_TRIED]
    for surplus in range(max((len(split_row(line, ",")) - len(titles) for line in wide), default=0), 0, -1):
        choices = list(islice(combinations(range(len(titles)), surplus), MAX_READINGS))
        fitting = [split for split in choices if _fits(_join(titles, split)[0], wide, len(titles))]
        if fitting and len(choices) < MAX_READINGS:
            return titles, (_join(titles, _likeliest(fitting, titles, data[:ROWS_TRIED], notes)),)
    return titles, ()


def _likeliest(fitting: list[tuple[int, ...]], titles: Row, lines: list[str], notes: Notes) -> tuple[int, ...]:
    """Time should rise from row to row, and a measured value is likelier to have decimals than any other."""
    quantities = list(map(_quantity, titles))

    def merit(split: tuple[int, ...]) -> tuple[bool, int]:
        pattern, replacement = _join(titles, split)
        rows = [split_row(pattern.sub(replacement, line), ",") for line in lines]
        time = quantities.index("time") if "time" in quantities else len(titles)
        times = rough_numbers(row[time] for row in rows if time < min(len(row), len(titles)))
        rising = all(earlier < later for earlier, later in pairwise(times))
        return rising, sum(quantities[index] not in (None, "time") for index in split)

    best, *others = sorted(fitting, key=merit, reverse=True)
    if others and merit(others[0]) == merit(best):
        raise BadInput(
            f"in {lines[0].strip()[:60]!r} it is not clear which commas mark decimals. "
            f"Give {_as_flag(titles, best)} or {_as_flag(titles, others[0])}"
        )
    if others:
        names = " and ".join(repr(titles[index]) for index in best)
        notes.add(
            f"decimal commas are read in {names}. If they are in other columns, say so as in "
            f"{_as_flag(titles, others[0])}"
        )
    return best


def _fits(pattern: re.Pattern[str], lines: list[str], width: int) -> bool:
    """The last line may be cut off, and others may be wide only because they end in commas."""
    unmatched = [line for line in lines[:-1] or lines if not pattern.fullmatch(line)]
    return any(map(pattern.fullmatch, lines)) and not any(any(split_row(line, ",")[width:]) for line in unmatched)


def _join(titles: Row, split: Collection[int]) -> Rewrite:
    cells, groups = [], count(1)
    for index in range(len(titles)):
        cells.append(rf'"\g<{next(groups)}>,\g<{next(groups)}>"' if index in split else rf"\g<{next(groups)}>")
    wholes = [_FILLED if _quantity(title) else _ANY for title in titles]
    pattern = ",".join(_SPLIT if index in split else whole for index, whole in enumerate(wholes))
    return re.compile(rf"^{pattern},*$", re.MULTILINE), ",".join(cells)


@lru_cache
def _quantity(title: str) -> str | None:
    return column.quantity if (column := read_title(0, title)) else None


def _as_flag(titles: Row, split: Collection[int]) -> str:
    return flag("columns", ",".join(title + f",{DECIMALS}" * (index in split) for index, title in enumerate(titles)))
