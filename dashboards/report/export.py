"""Figures and tables in the forms that a paper or a spreadsheet takes."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from warnings import catch_warnings, filterwarnings

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from ...testbed.results.formatting import Number, markdown_text
from ...testbed.results.modelled import SIMULATED
from ...testbed.results.rows import own_name
from ...testbed.results.spreadsheet import csv_bytes
from .latex_table import Layout, lay_out
from .lines import SINGLE_RUN
from .section import Section, Table
from .study import Study
from .widths import COLUMN_INCHES

ANY_ENERGY_IS_SIMULATED = "Any energy or power here is simulated."

_STYLE: dict[Any, Any] = {
    "svg.hashsalt": "gatewatt",  # the same results give the same bytes
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 9,
    "text.hinting": "no_hinting",  # or the layout measures small text narrower than the files draw it
    "text.parse_math": False,  # users' text stays text
    "text.usetex": False,
    "savefig.bbox": "standard",  # a figure keeps the width that it was made for
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}
# Without dates, so that the same results give the same bytes.
_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": 300},
}
IMAGE_FORMATS = tuple(_SAVING)
_HYPHEN_FOR_MINUS = re.compile(r"(?<![^\s(\[≈])-(?=\.?\d)")
_STAMP_POINTS = 7.5


@contextmanager
def styled() -> Iterator[None]:
    """Figures are made and saved inside this."""
    with matplotlib.rc_context(_STYLE), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box, and the tables have the text
        yield


def labelled(study: Study, sections: Iterable[Section]) -> list[Section]:
    """An export travels without the page, so it says itself if it is simulated, or has no intervals."""

    def table(each: Table) -> Table:
        said = SIMULATED in " ".join([each.caption, *each.headings, *each.notes])
        notes = [*each.notes, ANY_ENERGY_IS_SIMULATED] if study.simulated and not said else each.notes
        return replace(each, notes=notes, meter=each.meter or study.meter)

    sections = [replace(section, tables=[table(each) for each in section.tables]) for section in sections]
    for plot in (plot for section in sections for plot in section.figures):
        texts = " ".join(text.get_text() for text in plot.figure.findobj(Text))
        notes = {
            ANY_ENERGY_IS_SIMULATED: study.simulated and SIMULATED not in texts,
            study.whiskers: not study.repeated and SINGLE_RUN not in texts,
        }
        if stamp := " ".join(note for note, due in notes.items() if due):
            _stamp(plot.figure, stamp)
    return sections


def image(figure: Figure, format: str) -> bytes:
    if layout := figure.get_layout_engine():  # left on, it would draw the figure twice for each file
        layout.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(data := io.BytesIO(), format=format, **_SAVING[format])
    return data.getvalue()


def svg_and_pdf(figure: Figure) -> tuple[bytes, bytes]:
    return image(figure, "svg"), image(figure, "pdf")


def sheet(table: Table) -> list[list[object]]:
    """Headings, then rows. A number comes unrounded, with its interval, its limit and its grade beside it."""
    columns: list[list[object]] = []
    for at, heading in enumerate(table.headings):
        entries = [row[at] for row in table.rows]
        columns.append([heading, *(entry.value if isinstance(entry, Number) else entry for entry in entries)])
        if any(isinstance(entry, Number) and entry.low is not None for entry in entries):
            columns += [
                [f"{heading} {end}", *(getattr(entry, end, None) for entry in entries)] for end in ("low", "high")
            ]
        if any(isinstance(entry, Number) and entry.limit is not None for entry in entries):
            columns.append([f"{heading} below", *(getattr(entry, "limit", None) for entry in entries)])
        if any(isinstance(entry, Number) and entry.grade for entry in entries):
            columns.append([f"{heading} grade", *(getattr(entry, "grade", None) for entry in entries)])
    return [list(row) for row in zip(*columns, strict=True)]


def labelled_sheet(table: Table) -> list[list[object]]:
    """With the meter in each row, and the caption in the first, under a heading that no other table has."""
    headings, *rows = sheet(table)
    about = " ".join([table.caption, *_units(table), *table.notes])
    return [
        [*headings, own_name("meter", table.headings), f"about {table.name}"],
        *([*row, table.meter, None if place else about] for place, row in enumerate(rows)),
    ]


def csv(table: Table) -> bytes:
    """Headings may hold users' text too, so they are written as a row like any other."""
    rows = labelled_sheet(table)
    places = [str(place) for place in range(len(rows[0]))]
    return csv_bytes(places, (dict(zip(places, row, strict=True)) for row in rows), header=False)


def latex(table: Table) -> str:
    """For one column of a two-column paper. The caption is also a comment, for the author to place."""
    return latex_layout(table).source()


def latex_layout(table: Table, width_inches: float = COLUMN_INCHES) -> Layout:
    return lay_out(with_real_minus(table), width_inches)


def markdown(table: Table) -> str:
    def line(entries: Sequence[object]) -> str:
        return f"| {' | '.join(markdown_text(str(entry)) for entry in entries)} |"

    rules = ["---" if at < table.label_columns else "---:" for at in range(len(table.headings))]
    lines = [line(table.headings), line(rules), *map(line, with_real_minus(table).rows)]
    return "\n".join([*lines, "", markdown_text(" ".join([table.caption, *table.notes])), ""])


def real_minus(text: str) -> str:
    return _HYPHEN_FOR_MINUS.sub("−", text)


def with_real_minus(table: Table) -> Table:
    """A label may be a user's, such as the -9 of a command, and stays as it is."""

    def entry(at: int, each: str | Number) -> str | Number:
        if isinstance(each, Number):
            return replace(each, text=real_minus(each.text))
        return each if at < table.label_columns else real_minus(str(each))

    return replace(table, rows=[[entry(at, each) for at, each in enumerate(row)] for row in table.rows])


def _units(table: Table) -> Iterator[str]:
    """A sheet has bare numbers where the page has "48%" or "5 min"."""
    for at, heading in enumerate(table.headings):
        if unit := next(filter(None, (getattr(row[at], "unit", "") for row in table.rows)), None):
            yield f"The column '{heading}' is in {unit}."


def _stamp(figure: Figure, words: str) -> None:
    """In a strip of its own at the top, since legends are at the foot."""
    width, height = figure.get_size_inches()
    strip = 1.6 * _STAMP_POINTS / 72
    figure.set_size_inches(width, height + strip)
    figure.text(0.995, 0.995, words, ha="right", va="top", size=_STAMP_POINTS, color="#444")
    if layout := figure.get_layout_engine():
        layout.set(rect=(0, 0, 1, height / (height + strip)))  # pyright: ignore[reportCallIssue]
