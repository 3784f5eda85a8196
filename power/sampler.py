"""Records a power trace. On a board it needs only this folder, Python and smbus2."""

import argparse
import math
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import BinaryIO

from .backlog import with_backlog
from .errors import BadInput, MeterError
from .meter import Meter
from .sampling import Clock, open_meters, sample_in_threads
from .sensors import distinct, sensor_from_flag, sensors_from_json, with_default
from .traceformat import MODES, Header

SENSORS_VARIABLE = "GATEWATT_SENSORS"  # a command line can be read by every user, and a key may be a password
_DENSE_NS = 100_000  # records that are closer fill a pipe within seconds


def record(meters: Sequence[Meter], mode: str, out: str, seconds: float) -> None:
    """Until the time is up, a signal comes or the reader of `out` leaves."""
    signals: list[int] = []
    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, lambda got, _: signals.append(got)))
        descriptor = sys.stdout.fileno() if out == "-" else None
        stack.enter_context(redirect_stdout(sys.stderr))  # what a meter prints must stay out of the trace
        readers = stack.enter_context(open_meters(meters, mode))
        boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        header = Header(boot_id, mode, Clock().epoch_offset_ns(), tuple(each.header for each in readers.values()))
        with suppress(BrokenPipeError, ConnectionResetError), _open_output(out, descriptor) as file:

            def write(data: bytes) -> None:
                file.write(data)
                file.flush()

            write(header.encode())
            is_dense = any(channel.period_ns < _DENSE_NS for channel in header.channels)
            with with_backlog(file.fileno()) if is_dense else nullcontext(write) as write_records:
                sample_in_threads(readers, write_records, seconds, lambda: bool(signals))


def refuse_to_overwrite(out: str | Path) -> None:
    if os.path.isfile(out) and os.path.getsize(out):
        raise BadInput(f"{out} exists. Choose another name, or remove it")


def _open_output(out: str, descriptor: int | None) -> BinaryIO:
    if descriptor is None:
        refuse_to_overwrite(out)
        return open(out, "wb")
    if os.isatty(descriptor):
        raise BadInput("a trace is binary. Give --out a file, or send it into a pipe")
    return open(descriptor, "wb", closefd=False)


def add_meter_flags(parser: argparse.ArgumentParser) -> None:
    meters = parser.add_mutually_exclusive_group(required=True)
    meters.add_argument(
        "--sensor",
        action="append",
        metavar="KEY=VALUE,...",
        help="Read this sensor. It takes name, kind (ina219) and the keys of that kind. An INA chip needs "
        "shunt_ohms, and takes bus (0), address (0x40), shunt_tolerance, gain and offset_amps. May be repeated.",
    )
    meters.add_argument(
        "--sensors",
        metavar="JSON",
        help="Read the sensors in this list of objects, which have the keys of --sensor. With -, the list is taken "
        f"from ${SENSORS_VARIABLE}.",
    )
    meters.add_argument(
        "--rapl", action="store_true", help="Read the processor's own energy counters, as the channel `package`."
    )


def chosen_meters(flags: argparse.Namespace) -> tuple[Meter, ...]:
    if flags.sensors == "-":
        return sensors_from_json(os.environ.pop(SENSORS_VARIABLE, ""))
    if flags.sensors is not None:
        return sensors_from_json(flags.sensors)
    return distinct(map(sensor_from_flag, ["kind=rapl"] if flags.rapl else flags.sensor))


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m power.sampler",
        description=__doc__,
        epilog="Example: python3 -m power.sampler --sensor bus=1,shunt_ohms=0.1 --seconds 60 --out board.trace",
    )
    add_meter_flags(parser)
    parser.add_argument(
        "--sampling",
        "--mode",
        choices=MODES,
        default="energy",
        help="With energy, the chip averages its samples. With waveform, it is read as fast as the bus allows.",
    )
    parser.add_argument(
        "--bus-hz", type=int, help="The speed of the I2C bus. Default: from the device tree, or else 100000."
    )
    parser.add_argument("--seconds", type=float, default=math.inf, help="How long to record. Default: until Ctrl-C.")
    parser.add_argument("--out", required=True, metavar="FILE", help="The trace to write, or - for standard output.")
    flags = parser.parse_args()
    if not flags.seconds > 0:
        parser.error("--seconds must be above zero")
    if flags.bus_hz is not None and not 10_000 <= flags.bus_hz <= 3_400_000:
        parser.error("--bus-hz must be from 10000 to 3400000")
    try:
        meters = [with_default(meter, "bus_hz", flags.bus_hz) for meter in chosen_meters(flags)]
        record(meters, flags.sampling, flags.out, flags.seconds)
    except (BadInput, MeterError) as error:
        print(error, file=sys.stderr)
        return error.exit_status
    except OSError as error:
        print(f"{flags.out}: {error.strerror}. The trace is valid as far as it was written", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
