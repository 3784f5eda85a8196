"""Chooses the columns that give a log's time and power."""

import re
from dataclasses import dataclass
from statistics import median

from ..errors import BadInput
from .columns import find_columns
from .hints import Hints
from .notes import Notes, flag, listed
from .numbers import rough_numbers, split_cell
from .table import Table
from .titles import NOT_MEASURED, STATE_WORDS, Column, read_title, split_words
from .values import missing_unit

MAINS_VOLTS = 90
MAX_CHANNELS = 256
_LIKE_POWER = re.compile("pow|pwr|watt|consum|draw|leistung|puissance|potencia|potenza", re.IGNORECASE)

Product = tuple[Column, ...]  # power, energy, current alone, or current and voltage


@dataclass(frozen=True)
class Layout:
    sources: dict[str, Product]  # for each channel's name
    times: dict[Column, Column | None]  # the time of each column of a source; None with --interval
    other_times: list[Column]
    comparisons: list[tuple[Column, Product]]  # a power column, and the current and voltage that should agree with it
    has_other_values: bool  # so a row may be there for another column's sake


def find_layout(table: Table, hints: Hints, notes: Notes) -> Layout:
    found = find_columns(table, hints, notes)
    products = _choose_products(table, found, hints, notes)
    used = [column for product in products for column in product]
    for column in used:
        if not column.unit:
            raise missing_unit(table, column)
    if len(products) > MAX_CHANNELS:
        raise BadInput(f"it has over {MAX_CHANNELS} channels. Choose one with --{used[0].quantity}-column")
    names = [product[0].label or "power" for product in products]
    if len(set(names)) < len(names):
        names = [f"{product[0].title} (column {product[0].index + 1})" for product in products]
    times = found["time"]
    own_times = _assign_times(used, times, hints)
    shared = len(set(own_times.values())) == 1
    comparisons = _comparisons(found, used, hints) if shared else []
    _note_unused_power(table, [*used, *(power for power, _ in comparisons)], hints, notes)
    numeric = {index for index in range(len(table.header)) if table.mostly(split_cell, index)}
    return Layout(
        sources=dict(zip(names, products, strict=True)),
        times=own_times,
        other_times=[column for column in times if column not in own_times.values()],
        comparisons=comparisons,
        has_other_values=len(numeric - {column.index for column in times} | {column.index for column in used}) > 1,
    )


def _choose_products(table: Table, found: dict[str, list[Column]], hints: Hints, notes: Notes) -> list[Product]:
    powers, currents, voltages, energies = (found[name] for name in ("power", "current", "voltage", "energy"))
    mains = any(_is_mains(table, column) for column in voltages) or (hints.volts or 0) >= MAINS_VOLTS
    stated = bool(currents and voltages) and all(column.unit for column in currents + voltages) and not mains
    asked_for_current = "current" in hints.columns or hints.volts
    asked_for_energy = "energy" in hints.columns or "energy" in hints.units or hints.energy_kind
    if "power" in hints.columns and powers:
        return [(column,) for column in powers]
    if asked_for_energy or (energies and not (powers or (currents and (voltages or hints.volts)))):
        if not energies:
            raise BadInput(f"no column names an energy. Give --energy-column one of {listed(table.header)}")
        return [(column,) for column in energies]
    if currents and (asked_for_current or not powers or (stated and not any(column.unit for column in powers))):
        if mains:
            notes.add(
                "on the mains, volts times amps can be far above the power. If the log has a column in watts, give "
                "it as --power-column"
            )
        if hints.volts:
            return [(column,) for column in currents]
        return [_with_voltage(column, voltages) for column in currents]
    if not powers:
        raise BadInput(
            f"no column names a power, current or energy among {listed(table.header)}. "
            "Choose one with --power-column, --current-column or --energy-column"
        )
    return [(column,) for column in powers]


def _is_mains(table: Table, voltage: Column) -> bool:
    numbers = rough_numbers(table.cells(voltage.index)[:20])
    return bool(numbers) and MAINS_VOLTS <= median(numbers) * (voltage.unit.factor if voltage.unit else 1) < 500


def _with_voltage(current: Column, voltages: list[Column]) -> Product:
    if not voltages:
        raise BadInput(f"column {current.title!r} has no voltage beside it. Give the supply's voltage with --volts")
    if not (voltage := _match(current, voltages, "load", "", "bus")):
        titles = listed(column.title for column in voltages)
        raise BadInput(f"which of {titles} goes with {current.title!r}? Choose with --voltage-column")
    return current, voltage


def _match(column: Column, others: list[Column], *usual_labels: str) -> Column | None:
    """The only other column, or the one with the same label. V1 goes with I1, and Vout with Iout."""
    for label in (_subscript(column), *usual_labels):
        same = [other for other in others if _subscript(other) == label]
        if len(same) == 1:
            return same[0]
    return others[0] if len(others) == 1 else None


def _subscript(column: Column) -> str:
    symbols = (word for word in sorted(column.words) if re.fullmatch("[vi](in|out|bus|cc)", word))
    return re.sub(r"^[viup](?=\d|(in|out|bus|cc)$)", "", column.label or next(symbols, ""))


def _comparisons(found: dict[str, list[Column]], used: list[Column], hints: Hints) -> list[tuple[Column, Product]]:
    pairs = []
    powers, currents, voltages = (
        [each for each in found[name] if each.unit] for name in ("power", "current", "voltage")
    )
    for power in powers:
        current = _match(power, currents)
        if current and _match(current, powers) == power and (power in used or current in used):
            if hints.volts:
                pairs.append((power, (current,)))
            elif voltage := _match(current, voltages, "load", "", "bus"):
                pairs.append((power, (current, voltage)))
    return pairs


def _note_unused_power(table: Table, seen: list[Column], hints: Hints, notes: Notes) -> None:
    if {"power", "energy"} & set(hints.columns):
        return
    for index, title in enumerate(table.header):
        column = read_title(index, title)
        likely = column.quantity == "power" if column else _LIKE_POWER.search(title)
        excluded = (NOT_MEASURED | STATE_WORDS) & set(split_words(title))
        if likely and not excluded and table.mostly(split_cell, index) and all(index != each.index for each in seen):
            unit = "" if column and column.unit else " and --power-unit"
            notes.add(
                f"column {title!r} may be power, but is not used. To use it, give {flag('power-column', title)}{unit}"
            )


def _assign_times(used: list[Column], times: list[Column], hints: Hints) -> dict[Column, Column | None]:
    """One time column serves all, unless each measured column has its own just before it."""
    if hints.interval_seconds:
        return dict.fromkeys(used)
    if not times:
        raise BadInput(
            "no column names a time. Give the time between rows, as in --interval 100ms, or choose with --time-column"
        )
    before = {time.index + 1: time for time in times}
    own = len(used) > 1 and all(column.index in before for column in used)
    own = own and len({before[column.index].unit for column in used}) == 1
    return {column: before[column.index] if own else times[0] for column in used}
