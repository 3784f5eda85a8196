"""`gatewatt power calibrate`."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ....power.errors import BadInput
from ...messages import say
from ..options import BenchOption, read_option, read_time
from ..output import Format, FormatOption, print_rows
from .record import Sampling, SensorOption, record_trace


def calibrate(
    load: Annotated[
        list[str],
        typer.Option(
            metavar="LOAD[=TRACE]",
            help="A known current or resistor, such as 0A, 500mA or 10ohm. Give it once for each load. Unless you "
            "name a trace recorded with that load, you are asked to connect it.",
        ),
    ],
    channel: Annotated[str, typer.Option(metavar="CHANNEL", help="The channel whose sensor to calibrate.")] = "server",
    tolerance: Annotated[str, typer.Option(metavar="PERCENT", help="The tolerance of the known loads.")] = "1%",
    seconds: Annotated[str, typer.Option(metavar="TIME", help="How long to record each load.")] = "3",
    bench: BenchOption = None,
    sensor: SensorOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Find a sensor's gain and offset, from known loads.

    The loads take the place of the board. It prints the keys to add to the inventory.

    \b
    Example:
      gatewatt power calibrate --bench inventory.yml --channel server --load 0A --load 10ohm
    """
    from ....power.calibration import KnownLoad, check_loads, fit, read_point
    from ....power.trace import read_trace
    from ....workloads.values import share

    load_error = read_option("--tolerance", tolerance, share(0, 0.5))
    load_seconds = read_time("--seconds", seconds)
    loads = [(KnownLoad.parse(text), path) for text, _, path in (each.partition("=") for each in load)]
    check_loads([known for known, _ in loads])
    points = []
    for known, path in loads:
        with tempfile.TemporaryDirectory() as scratch:
            if not path:
                say(f"Connect {known.text} to sensor {channel}, in place of the board, and press Enter.")
                try:
                    input()
                except EOFError:
                    raise BadInput(
                        f"standard input ended before you confirmed that {known.text} is connected. Run this in a "
                        f"terminal, or give --load {known.text}=TRACE."
                    ) from None
                record_trace(path := Path(scratch, "load.trace"), load_seconds, Sampling.energy, bench, None, sensor)
            points.append(read_point(read_trace(path), channel, known))
    result = asdict(fit(points, load_error))
    meter = "simulated" if any(point.meter == "simulated" for point in points) else points[0].meter
    print_rows(("channel", "meter", *result), [{"channel": channel, "meter": meter, **result}], format)
    # YAML takes 1e-05 for text, so no exponents.
    entries = ", ".join(f"{key}: {value:.6f}" for key, value in result.items())
    say(f"In the inventory, add to gatewatt_sensors.{channel}: {entries}")
