"""The flags that say how to read another meter's log, for every command that reads one."""

import csv
import inspect
import math
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...power.errors import BadInput
from .options import read_time

if TYPE_CHECKING:
    from ...power.logs import Hints


def with_log_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command these flags in place of its parameter `hints`."""
    flags = inspect.signature(_hints).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "hints"]

    @wraps(command)
    def flagged(**given: Any) -> None:
        hints = _hints(**{name: given.pop(name) for name in flags})
        command(**given, hints=hints)

    flagged.__signature__ = inspect.Signature([*own, *flags.values()])  # pyright: ignore[reportAttributeAccessIssue]
    flagged.__annotations__ = {each.name: each.annotation for each in (*own, *flags.values())}
    return flagged


class EnergyKind(StrEnum):
    total = "total"
    step = "step"


def _column(quantity: str) -> object:
    return typer.Option(metavar="NAME", help=f"The log's column of {quantity}, if its name does not show which it is.")


def _unit(quantity: str, examples: str) -> object:
    return typer.Option(
        metavar="UNIT", help=f"The log's unit of {quantity}, if it states none or a wrong one: {examples}."
    )


def _given(**flags: str | None) -> dict[str, str]:
    return {quantity: text for quantity, text in flags.items() if text}


def _read_interval(text: str) -> float:
    """It stands for a log's time column, so it is read like a cell of one, down to nanoseconds."""
    from ...power.logs.numbers import read_number
    from ...power.logs.units import Unit

    seconds = read_number(text, ".", Unit("time", 1))
    if not 1e-9 <= seconds < math.inf:
        raise BadInput(f"--interval {text}: give a time above zero, such as 2s, 100ms or 10us")
    return seconds


def _split_names(names: str) -> tuple[str, ...]:
    """People write the names with commas, or with the semicolons of their log."""
    delimiter = ";" if ";" in names else ","
    return tuple(name.strip() for name in next(csv.reader([" ".join(names.split())], delimiter=delimiter)))


def _hints(
    time_unit: Annotated[str | None, _unit("time", "s, ms, us, ns, min, h, d")] = None,
    power_unit: Annotated[str | None, _unit("power", "W, mW, uW, kW")] = None,
    current_unit: Annotated[str | None, _unit("current", "A, mA, uA")] = None,
    voltage_unit: Annotated[str | None, _unit("voltage", "V, mV")] = None,
    energy_unit: Annotated[str | None, _unit("energy", "J, mJ, uJ, Wh, kWh")] = None,
    time_column: Annotated[str | None, _column("time")] = None,
    power_column: Annotated[str | None, _column("power")] = None,
    current_column: Annotated[str | None, _column("current")] = None,
    voltage_column: Annotated[str | None, _column("voltage")] = None,
    energy_column: Annotated[str | None, _column("energy")] = None,
    energy_kind: Annotated[
        EnergyKind | None,
        typer.Option(
            case_sensitive=False,
            help="Whether the log's energy column is a running total, or the energy of each row's own step.",
        ),
    ] = None,
    channel_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that says which device a row is from, or 'none'.")
    ] = None,
    header: Annotated[
        str | None,
        typer.Option(
            "--columns",
            metavar="NAMES",
            help="The names of all the log's columns, in order, as in 'time (s),power (W)'.",
        ),
    ] = None,
    interval: Annotated[
        str | None, typer.Option(metavar="TIME", help="The time between the log's rows, in place of a time column.")
    ] = None,
    hold: Annotated[
        bool, typer.Option("--hold", help="Let each value last until the next row, for a meter that logs only changes.")
    ] = False,
    drop_outliers: Annotated[
        bool,
        typer.Option("--drop-outliers", help="Treat the spikes and negative samples that are warned about as gaps."),
    ] = False,
    volts: Annotated[
        float | None, typer.Option(metavar="NUMBER", help="The supply's voltage, for a log of current alone.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar=".|,", help="The log's decimal mark, if a number such as 1,234 is ambiguous.")
    ] = None,
    max_gap: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Treat the time between two rows as a gap if it is longer than this."),
    ] = None,
) -> "Hints":
    from ...power.logs import Hints

    if decimal not in (None, ".", ","):
        raise BadInput(f"--decimal {decimal}: this is not a decimal mark. Give '.' or ','.")
    if volts is not None and not 0 < volts < math.inf:
        raise BadInput(f"--volts {volts:g}: give a number above zero")
    if interval and time_column:
        raise BadInput("--interval takes the place of a time column. Drop it, or drop --time-column")
    if energy_column and (power_column or current_column):
        raise BadInput("--energy-column takes the place of power and current. Give only one of their flags")
    return Hints(
        columns=_given(
            time=time_column, power=power_column, current=current_column, voltage=voltage_column, energy=energy_column
        ),
        units=_given(time=time_unit, power=power_unit, current=current_unit, voltage=voltage_unit, energy=energy_unit),
        volts=volts,
        decimal=decimal,
        max_gap_seconds=read_time("--max-gap", max_gap) if max_gap else None,
        header=_split_names(header) if header else (),
        channel_column=channel_column,
        energy_kind=energy_kind.value if energy_kind else None,
        interval_seconds=_read_interval(interval) if interval else None,
        hold=hold,
        drop_outliers=drop_outliers,
    )
