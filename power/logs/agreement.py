"""Compares a log's power column with its volts times amps."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .layout import MAINS_VOLTS, Product
from .notes import Notes, flag
from .titles import Column

TOLERANCE = 0.05
LEAST_POWER_FACTOR = 0.01


class Agreement:
    """Compares means over the whole log, since a meter seldom reads all three at one instant."""

    def __init__(self, power: Column, product: Product, volts: float | None, power_is_used: bool) -> None:
        self._power, self._product, self._volts, self._power_is_used = power, product, volts, power_is_used
        self._sums = np.zeros(3)  # of the power, the product and the voltage
        self._rows = 0
        self._first_line: int | None = None

    def add(self, lines: pd.Index, values: Mapping[int, np.ndarray]) -> None:
        volts = self._volts or values[self._product[1].index]
        with np.errstate(invalid="ignore"):
            columns = np.abs(
                np.broadcast_arrays(values[self._power.index], values[self._product[0].index] * volts, volts)
            )
        known = np.isfinite(columns[0] + columns[1])
        self._sums += columns.sum(axis=1, where=known)
        self._rows += int(known.sum())
        if self._first_line is None and (apart := known & ~np.isclose(columns[0], columns[1], TOLERANCE, 0)).any():
            self._first_line = int(lines[apart][0])

    def report(self, notes: Notes) -> None:
        watts, product, volts = self._sums / max(self._rows, 1)
        # On the mains, watts are volts times amps times the power factor.
        if np.isclose(watts, product, TOLERANCE, 0) or (
            volts >= MAINS_VOLTS and self._power_is_used and LEAST_POWER_FACTOR * product < watts < product
        ):
            return
        used, other = (
            ("the power column", self._product[0]) if self._power_is_used else ("volts times amps", self._power)
        )
        notes.add(
            f"line {self._first_line}: column {self._power.title!r} disagrees with volts times amps, with a mean of "
            f"{watts:.4g} W against {product:.4g} W. The result is from {used}. For the other, give "
            f"{flag(f'{other.quantity}-column', other.title)}{' and no --power-column' * self._power_is_used}"
        )
