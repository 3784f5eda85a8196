"""Finds the columns that hold each quantity, and their units."""

import re
from dataclasses import replace
from itertools import pairwise

from ..errors import BadInput
from .dates import is_clock, is_date, is_time_of_day
from .hints import Hints
from .notes import Notes, flag, listed
from .numbers import rough_numbers, split_cell
from .table import Table
from .titles import NOT_MEASURED, STATE_WORDS, WORDS, Column, read_title, split_words
from .units import Unit, find_unit, unit_from_flag


def find_columns(table: Table, hints: Hints, notes: Notes) -> dict[str, list[Column]]:
    """For each quantity. The best column of time comes first."""
    chosen = {
        index: quantity
        for quantity, name in hints.columns.items()
        for index in find_title(table, name, f"--{quantity}-column")
    }
    found: dict[str, list[Column]] = {quantity: [] for quantity in WORDS}
    for index in range(len(table.header)):
        column = _read_column(table, index, chosen.get(index))
        if column and (index in chosen or (column.quantity not in hints.columns and _holds_values(table, column))):
            found[column.quantity].append(column)
    if not any(columns for quantity, columns in found.items() if quantity != "time"):
        for column in filter(None, (_by_cells(table, index) for index in range(len(table.header)))):
            found[column.quantity].append(column)
    found["time"] = _rank_times(table, found["time"])
    for quantity, text in hints.units.items():
        found[quantity] = _with_given_unit(table, found[quantity], unit_from_flag(quantity, text), text, notes)
    return found | {"time": _rank_times(table, found["time"])}


def find_title(table: Table, name: str, flag_name: str) -> list[int]:
    found = [index for index, title in enumerate(table.header) if title.lower() == name.strip().lower()]
    if not found:
        raise BadInput(f"{flag_name}: no column is named {name!r}. Give one of {listed(table.header)}")
    return found


def _read_column(table: Table, index: int, chosen: str | None) -> Column | None:
    title = table.header[index]
    column = _read_as(table, index, chosen)
    if not column and table.mostly(is_clock, index):
        return _read_as(table, index, "time")
    if column and column.quantity == "power" and not column.unit:
        energy = _read_as(table, index, "energy")
        if energy and energy.unit and chosen:
            raise BadInput(f"column {title!r} holds energy, not power. Give {flag('energy-column', title)} instead")
        return energy if energy and energy.unit else column
    return column


def _read_as(table: Table, index: int, quantity: str | None) -> Column | None:
    """Its unit is the title's, else the one behind its numbers, or in a column of units beside them."""
    column = read_title(index, table.header[index], quantity)
    if not column:
        return None
    sibling = re.sub(r"(?<![^\W_])[Aa](?![^\W_])", "b", column.title).lower()
    if column.unit == find_unit("A") and sibling != column.title.lower() and sibling in map(str.lower, table.header):
        column = replace(column, unit=None, label=f"{column.label} a".strip())  # "Current A" beside "Current B"
    after = table.header[index + 1 : index + 2]
    if after and {"unit", "units"} & set(split_words(after[0])) and column.quantity != "time":
        column = replace(column, partner=index + 1) if any(map(find_unit, table.cells(index + 1)[:20])) else column
    return replace(column, unit=column.unit or _unit_in_cells(table, column))


def _by_cells(table: Table, index: int) -> Column | None:
    """Grafana's titles are the names of its series, and only the cells have units."""
    columns = (_read_as(table, index, quantity) for quantity in WORDS if quantity != "time")
    return next((column for column in columns if column and column.unit and not NOT_MEASURED & column.words), None)


def _unit_in_cells(table: Table, column: Column) -> Unit | None:
    if column.partner is None:
        units = (parts[1] for parts in map(split_cell, table.cells(column.index)[:20]) if parts)
    else:
        units = map(find_unit, table.cells(column.partner))
    return next((unit for unit in units if unit and unit.quantity == column.quantity), None)


def _holds_values(table: Table, column: Column) -> bool:
    """A column such as "power domain" or "power state" names a quantity, but holds none."""
    if column.unit or column.quantity == "time":
        return True
    return not column.words & STATE_WORDS and any(map(split_cell, table.cells(column.index)))


def _with_given_unit(table: Table, columns: list[Column], unit: Unit, text: str, notes: Notes) -> list[Column]:
    """The flag is for the columns that state no unit. If all state one, it overrides theirs."""
    if unit.quantity == "time":  # for the best column and its like, or else for the counts beside a better date
        alike = [column for column in columns if column.unit == columns[0].unit]
        targets = [column for column in alike if table.mostly(split_cell, column.index)] or alike
    else:
        targets = [column for column in columns if not column.unit] or columns
    for column in targets:
        if _unit_in_cells(table, column) not in (None, unit):
            raise BadInput(f"the cells of column {column.title!r} state their own unit. Drop --{unit.quantity}-unit")
        if column.unit not in (None, unit):
            notes.add(f"--{unit.quantity}-unit {text} overrides the unit of column {column.title!r}")
    return [replace(column, unit=unit) if column in targets else column for column in columns]


def _rank_times(table: Table, columns: list[Column]) -> list[Column]:
    """Best is a rising count with a stated unit, which no change of the clock disturbs. T may be a temperature."""
    dates = [column for column in columns if table.mostly(is_date, column.index)]

    def merit(column: Column) -> tuple[bool, ...]:
        clock = table.mostly(is_clock, column.index)
        numbers = [] if clock else rough_numbers(table.cells(column.index)[:100])
        signs = [later > earlier for earlier, later in pairwise(numbers) if later != earlier]
        ordered = clock or (bool(signs) and not 0.2 < sum(signs) / len(signs) < 0.8)
        named = bool(WORDS["time"] & column.words - {"t"})
        return column not in dates and (clock or bool(numbers)), ordered, bool(column.unit), clock, named

    return [
        replace(column, partner=dates[0].index) if dates and table.mostly(is_time_of_day, column.index) else column
        for column in sorted(columns, key=merit, reverse=True)
    ]
