"""Converts one device's columns into channels of watts, in which NaN marks each gap.

A column may hold millions of samples, so the arrays are changed in place, and each is let go once it has served.
"""

from dataclasses import dataclass

import numpy as np

from .counters import looks_like_total, mean_watts
from .devices import Devices
from .gaps import BLOCK, long_steps, usual_step_ns, with_midpoints
from .hints import Hints
from .layout import Layout, Product
from .log import LogChannel
from .notes import Notes, flag
from .outliers import check_outliers
from .series import Series, in_order, multiply, note_missing, on_own_clock
from .titles import Column, read_title, split_words

MAX_WATTS = 1e9
NO_LIMIT_NS = np.iinfo(np.int64).max
QUANTITY_NAMES = {name: name for name in ("power", "current", "voltage", "energy", "temperature", "factor")}
QUANTITY_NAMES |= {"kwh": "energy"}


@dataclass(frozen=True)
class Converter:
    layout: Layout
    devices: Devices
    hints: Hints
    notes: Notes

    def channels(self, device: str, columns: dict[Column, Series]) -> dict[str, LogChannel]:
        """Empties `columns`."""
        for column in columns:
            columns[column] = self._mark_missing(column, columns[column])
        channels, sources = {}, self.layout.sources
        # Several currents may share one voltage, so each channel has its own references.
        pending = {label: [columns[column] for column in product] for label, product in sources.items()}
        columns.clear()
        for label, product in sources.items():
            name = f"{device} {label}".strip() if len(sources) > 1 else device or label
            if _is_other_quantity(device, product[0]):
                self.notes.add(f"{name} is left out, since its name shows that it is not a {product[0].quantity}")
            else:
                channels[name] = self._channel(name, product, pending.pop(label))
        return channels

    def _mark_missing(self, column: Column, series: Series) -> Series:
        series = on_own_clock(series, self.hints.hold) if self.layout.has_other_values else series
        series.values[np.isinf(series.values)] = np.nan
        if column.quantity != "energy":  # a running total loses nothing
            note_missing(series, column, "which is a gap", self.notes)
        return series

    def _channel(self, name: str, product: Product, columns: list[Series]) -> LogChannel:
        is_energy, hold, max_gap = product[0].quantity == "energy", self.hints.hold, self.hints.max_gap_seconds
        if is_energy:
            series = mean_watts(self._in_order(columns.pop()), product[0], self.hints, self.notes)
        else:
            series = self._watts(name, product[0], columns)
        check_outliers(name, series, self.hints.drop_outliers, self.notes)
        period_ns = usual_step_ns(series.time_ns)
        if hold:
            self._hold(series, period_ns)
        time_ns, watts = series.time_ns, series.values
        del series
        pauses = np.empty(0, int) if is_energy or hold else long_steps(time_ns, max_gap)
        if len(pauses):
            time_ns = with_midpoints(time_ns, pauses)
            watts = np.insert(watts, pauses + 1, np.nan)
        unknown, flags = (np.broadcast_to(value, time_ns.shape) for value in (np.nan, np.uint16(0)))
        return LogChannel(
            name=name,
            meter="log",
            time_ns=time_ns,
            watts=watts,
            volts=unknown,
            amps=unknown,
            flags=flags,
            period_ns=period_ns,
            max_step_ns=NO_LIMIT_NS,
            counter=is_energy or hold,
            pauses=() if max_gap else tuple((pauses + 1 + np.arange(len(pauses))).tolist()),
        )

    def _watts(self, name: str, first: Column, columns: list[Series]) -> Series:
        series = columns.pop(0)
        if columns and not np.array_equal(series.time_ns, columns[0].time_ns):
            series = multiply(self._in_order(series), self._in_order(columns.pop()), self.hints)
        else:
            if first.quantity == "current":
                np.multiply(
                    series.values, columns.pop().values if columns else self.hints.volts or np.nan, series.values
                )
            series = self._in_order(series)
        overload = (series.values > MAX_WATTS) | (series.values < -MAX_WATTS)
        self.notes.add_lines(
            series.lines[overload], f"{name} is over a gigawatt, which is taken for an overload and treated as a gap"
        )
        series.values[overload] = np.nan
        if first.quantity == "power" and _may_be_energy(first, series):
            remedy = flag("energy-column", first.title)
            self.notes.add(f"{name} is read as power, but looks like energy. If it is, give {remedy} instead")
        return series

    def _in_order(self, series: Series) -> Series:
        return in_order(series, self.hints, self.notes, self.devices.explain_restart)

    def _hold(self, series: Series, period_ns: int) -> None:
        """Moves each value to the end of its step, which is where a counter's channel has it."""
        series.values[1:] = series.values[:-1]
        pauses = long_steps(series.time_ns, self.hints.max_gap_seconds) + 1
        if self.hints.max_gap_seconds:
            series.values[pauses] = np.nan
        elif len(pauses) and np.isclose(np.diff(series.time_ns[:BLOCK]), period_ns, rtol=0.2).mean() > 0.9:
            self.notes.add_lines(
                series.lines[pauses],
                "the rows are evenly spaced, but pause before this one. The value is held through the pause. To "
                "treat it as a gap, give --max-gap",
            )


def _is_other_quantity(device: str, column: Column) -> bool:
    """A home automation system exports all its sensors in one column: plug_power, plug_energy, plug_voltage."""
    named = [QUANTITY_NAMES[word] for word in split_words(device) if word in QUANTITY_NAMES]
    return bool(named) and named[-1] != column.quantity and not read_title(column.index, column.title)


def _may_be_energy(power: Column, series: Series) -> bool:
    titled = read_title(power.index, power.title)
    if titled and titled.unit:
        return False
    return bool(titled and titled.quantity == "energy") or looks_like_total(series.values)
