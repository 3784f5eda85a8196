"""A table whose rows and columns are the factors that its author chose."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ....testbed.results.cells import columns as as_columns
from ....testbed.results.formatting import Number, below, measured, ratio_with_interval
from .. import export
from ..section import Table
from ..widths import read_length
from .amounts import Amount
from .choice import Choice
from .files import format_of, write
from .panels import Key, facets_of
from .quantities import Quantity, bracketed
from .selection import Entry, Selection
from .table_picture import picture

if TYPE_CHECKING:
    import pandas as pd

_NOT_RUN = Number("–")


@dataclass(frozen=True, repr=False)
class ChosenTable:
    table: Table  # for people: its headings are short, and its caption says the rest
    sheet: Table  # for programs: each heading says all
    width_inches: float

    @property
    def frame(self) -> "pd.DataFrame":
        """The CSV's rows."""
        import pandas as pd

        headings, *rows = export.labelled_sheet(self.sheet)
        return pd.DataFrame(rows, columns=headings)

    def latex(self) -> str:
        return export.latex_layout(self.table, self.width_inches).source()

    def markdown(self) -> str:
        return export.markdown(self.table)

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """Gives a warning if it does not fit."""
        if (format := format_of(path)) in ("csv", "md"):
            write(path, export.csv(self.sheet) if format == "csv" else self.markdown().encode())
            return []
        layout = export.latex_layout(self.table, self.width_inches)
        write(path, layout.source().encode() if format == "tex" else picture(layout, format))
        return [layout.misfit] if layout.misfit else []

    __repr__ = _repr_markdown_ = markdown


def make_table(choice: Choice, rows: Sequence[str], columns: Sequence[str], width: str = "column") -> ChosenTable:
    """Any other factor that varies gets rows. So do several channels or metrics, unless the columns are free."""
    selection, quantities = choice.selection, choice.quantities
    rows, columns = choice.factors(rows=rows, columns=columns)
    others = selection.others([*rows, *columns])
    entries, rows = _by_row(selection, rows, columns, others), [*rows, *others]
    across = selection.keys(columns)
    names = dict(zip(quantities, _short_names(quantities), strict=True))

    def number(quantity: Quantity, row: Key, column: Key) -> Number:
        entry = entries[row].get(column)
        return _number(choice.amounts[quantity][entry], quantity, bool(choice.baseline)) if entry else _NOT_RUN

    def labels(row: Key) -> list[str]:
        return list(map(selection.label_of, rows, row))

    def heading(column: Key) -> str:
        return ", ".join(map(selection.name_of, columns, column))

    down, one_unit = list(entries), len({each.unit for each in quantities}) == 1
    sheet = Table(
        "this table",
        choice.caption(),
        [
            *rows,
            *(
                ": ".join(filter(None, (heading(column), f"{each.metric.channel} {each.label}".strip())))
                for each in quantities
                for column in across
            ),
        ],
        [[*labels(row), *(number(each, row, column) for each in quantities for column in across)] for row in down],
        len(rows),
        list(choice.notes([*rows, *columns], "Brackets give" if choice.baseline else "± gives", "The word about")),
        "+".join(dict.fromkeys(filter(None, (each.source for each in quantities)))),
    )
    if not columns:
        ratio = "ratio" if choice.baseline else ""
        table = replace(
            sheet, headings=[*rows, *(bracketed(names[each], ratio or each.shown_unit) for each in quantities)]
        )
    else:
        named = len(quantities) > 1
        kind = "channel" if all(name == each.metric.channel for each, name in names.items()) else "quantity"
        table = replace(
            sheet,
            headings=[
                *[kind] * named,
                *rows,
                *(bracketed(heading(each), quantities[0].unit * one_unit) for each in across),
            ],
            rows=[
                [
                    *[bracketed(names[each], each.shown_unit * (not one_unit))] * named,
                    *labels(row),
                    *(number(each, row, column) for column in across),
                ]
                for each in quantities
                for row in down
            ],
            label_columns=named + len(rows),
        )
    if any(entry is _NOT_RUN for row in table.rows for entry in row):
        table = replace(table, notes=[*table.notes, f"{_NOT_RUN} marks a cell that was not run."])
    return ChosenTable(table, sheet, read_length("--width", width))


def _by_row(
    selection: Selection, rows: Sequence[str], columns: Sequence[str], others: Sequence[str]
) -> dict[Key, dict[Key, Entry]]:
    groups: dict[Key, list[Entry]] = {key: [] for key in selection.keys(rows)}
    for entry in selection.entries:
        groups[entry.key(rows)].append(entry)
    return {
        (*key, *rest): found
        for key, group in groups.items()
        for rest, found in facets_of(selection, group, columns, others).items()
    }


def _short_names(quantities: Sequence[Quantity]) -> list[str]:
    """Just what tells them apart."""
    if len({each.words for each in quantities}) == 1 and all(each.metric.channel for each in quantities):
        return [each.metric.channel for each in quantities]
    return [f"{each.metric.channel} {each.words}".strip() for each in quantities]


def _number(amount: Amount, quantity: Quantity, is_ratio: bool) -> Number:
    if amount.limit is not None:
        return Number(below(amount.limit / quantity.scale), limit=amount.limit)
    if not (estimate := amount.estimate):
        return Number(amount.gap)
    if amount.is_baseline:
        return Number("1", 1)
    number = (ratio_with_interval if is_ratio else measured)(as_columns("amount", estimate), "amount")
    if amount.lacks_interval and not is_ratio:  # a ratio says so already
        return replace(number, text=f"about {number.text}")
    if estimate.low == estimate.high and not is_ratio and not quantity.metric.drifts:  # a count, equal in every run
        return replace(number, text=f"{estimate.value:.12g}" if estimate.value % 1 == 0 else number.text)
    return number
