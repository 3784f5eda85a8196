"""`gatewatt power record`."""

import math
import os
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ....power.errors import BadInput
from ...messages import say
from ..options import BenchOption, MeterOption, read_time
from ..output import Format, FormatOption
from .energy import print_summary


class Sampling(StrEnum):
    energy = "energy"
    waveform = "waveform"


SensorOption = Annotated[
    list[str] | None,
    typer.Option(
        "--sensor",
        metavar="KEY=VALUE,...",
        help="Read this sensor on this machine, in place of a bench. It takes name, kind and the keys of that kind, "
        "as in kind=ina226,bus=1,shunt_ohms=0.01. May be repeated.",
    ),
]


def record(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The trace to write.")],
    seconds: Annotated[
        str | None, typer.Option(metavar="TIME", help="How long to record, such as 10 or 5min. Default: until Ctrl-C.")
    ] = None,
    sampling: Annotated[
        Sampling,
        typer.Option(
            case_sensitive=False,
            help="With energy, the chip averages its samples. With waveform, it is read as fast as the bus allows.",
        ),
    ] = Sampling.energy,
    bench: BenchOption = None,
    meter: MeterOption = None,
    sensor: SensorOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Record a trace from a bench's meters, and print its energy.

    \b
    Example:
      gatewatt power record --seconds 10 --out idle.trace
    """
    from ....power.summary import summarise

    record_trace(out, read_time("--seconds", seconds) if seconds else math.inf, sampling, bench, meter, sensor)
    print_summary(summarise(out), format)


def record_trace(
    out: Path, seconds: float, sampling: Sampling, bench: str | None, meter: str | None, sensors: list[str] | None
) -> None:
    from ....power import sampler
    from ....power.sensors import distinct, sensor_from_flag

    sampler.refuse_to_overwrite(out)
    if out.exists() and not out.is_file():
        raise BadInput(f"--out {out} is not a plain file. Name a new one")
    if not os.access(out.parent, os.W_OK):
        raise BadInput(f"--out {out}: the folder {out.parent} is missing, or may not be written to")
    if sensors and (bench or meter):
        raise BadInput("--sensor is read by this machine, with no bench. Drop it, or drop --bench and --meter")
    announcement = f"Recording for {seconds:g} s." if seconds < math.inf else "Recording until Ctrl-C."
    if sensors:
        described = distinct(map(sensor_from_flag, sensors))
        say(announcement)
        sampler.record(described, sampling.value, str(out.absolute()), seconds)
        return

    from ...bench.opening import open_bench
    from ...bench.recorder import Recorder

    with (
        open_bench(bench, meter, purpose="gatewatt power record") as opened,
        Recorder(opened, sampling.value) as recorder,
        recorder.into(out),
        suppress(KeyboardInterrupt),
    ):
        say(announcement)
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.2))
            recorder.check()
        recorder.catch_up()
