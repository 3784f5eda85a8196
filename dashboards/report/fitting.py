"""Laying a table out so that it fits a printed page: in smaller type, and then with its columns split into parts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .section import Table

MAX_ROWS = 2000

# Widths are in ems of DejaVu Sans, the widest font that a browser is likely to choose.
_CHARACTER, _PADDING = 0.68, 1.0
_LONG_WORD = 24  # characters, past which a word may be broken across lines
_SHORT_TEXT = 10
_LONG_WIDTH = 10  # of a column with such a word: see `.long` in style.css
# How wide a table may be at each size of type in print.css, within the margins of an A4 page.
_SIZES = {"roomy": 60, "tight": 69, "tightest": 80}
_WIDEST = max(_SIZES.values())
_VERDICTS = ("supported", "contradicted")


class Entry(NamedTuple):
    tag: str
    text: str
    classes: str
    rest: str  # in a row's first entry, its other labels, which a narrow screen shows there


class Part(NamedTuple):
    """Some of a table's columns. Each part repeats the labels of the rows."""

    headings: Sequence[Entry]
    rows: Sequence[Sequence[Entry]]
    size: str


def parts(table: Table) -> Iterator[Part]:
    rows = [[str(entry) for entry in row] for row in (table.headings, *table.rows[:MAX_ROWS])]
    columns, labels = list(zip(*rows, strict=True)), range(table.label_columns)
    letters = [max(map(_unbroken, column)) for column in columns]
    long = {at for at, count in enumerate(letters) if count > _LONG_WORD}
    widths = [_LONG_WIDTH if at in long else _PADDING + _CHARACTER * count for at, count in enumerate(letters)]
    sentences = [
        any(len(text) > _LONG_WORD and not _starts_as_number(text) for text in column[1:]) for column in columns
    ]

    def entry(row: Sequence[str], at: int) -> Entry:
        text, label, heading = row[at], at in labels, row is rows[0]
        classes = {
            "label": label and heading,
            "words": not label and sentences[at],
            "wrap": not heading and (at in long or " " in text) and not _is_whole(text),
            "long": at in long,
            **{verdict: text == verdict for verdict in _VERDICTS},
        }
        rest = ", ".join(filter(None, row[: len(labels)])).removeprefix(text) if label and at == 0 else ""
        return Entry("th" if label or heading else "td", text, " ".join(filter(classes.get, classes)), rest)

    splits = (_split(widths, len(labels), most) for most in range(_WIDEST // 2, _WIDEST + 1))
    for group in min(splits, key=len):  # the most even of those with the fewest parts
        width = sum(widths[at] for at in group)
        headings, *body = ([entry(row, at) for at in group] for row in rows)
        yield Part(headings, body, next((size for size, most in _SIZES.items() if width <= most), "tightest crowded"))


def _split(widths: Sequence[float], labels: int, most: float) -> list[list[int]]:
    groups = [list(range(labels))]
    for at in range(labels, len(widths)):
        if len(groups[-1]) > labels and sum(widths[each] for each in (*groups[-1], at)) > most:
            groups.append(list(range(labels)))
        groups[-1].append(at)
    return groups


def _is_whole(text: str) -> bool:
    """Such as "above idle", "1.23 ± 0.04" or "48% (44 to 52)", which is never broken across lines."""
    return len(text) <= (_LONG_WORD if _starts_as_number(text) else _SHORT_TEXT)


def _starts_as_number(text: str) -> bool:
    return text.lstrip("-−+± ")[:1].isdigit()


def _unbroken(text: str) -> int:
    return len(text) if _is_whole(text) else max(map(len, text.split()), default=0)
