"""Reads each sensor for a moment and prints, as JSON, what it finds and what is wrong."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass

from .errors import BadInput, MeterError
from .meter import Meter, Reader
from .sampler import add_meter_flags, chosen_meters
from .sampling import Clock, open_meters, sample
from .traceformat import FAULTS, RECORD, Flag
from .wording import sentence

SECONDS = 0.1
ATTEMPTS = 10  # a busy machine may leave a moment without samples


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    problem: str | None = None
    volts: float | None = None
    amps: float | None = None
    watts: float | None = None
    meter: str | None = None


def check(meter: Meter) -> Finding:
    try:
        with open_meters([meter], "energy") as readers:
            samples = _first_samples(readers[meter])
    except MeterError as error:
        return Finding(meter.name, False, str(error))
    header, limits = readers[meter].header, meter.limits
    if not samples:
        return Finding(meter.name, False, f"{meter}: it answered, but gave no sample. {sentence(limits.if_faulty)}")
    _, first, second, _, _ = (sum(column) / len(samples) for column in zip(*samples, strict=True))
    if any(flags & Flag.CLIPPED for *_, flags in samples):
        problem = f"{meter}: the current is past its range. {sentence(limits.if_clipped)}"
        return Finding(meter.name, False, problem, volts=second * header.volts_per_count or None, meter=header.meter)
    watts, volts, amps = header.scale(first, second)
    within_offset = header.budget and amps is not None and abs(amps) <= header.budget.offset_amps
    problem = limits.problem(volts, 0 if within_offset else watts)
    return Finding(meter.name, not problem, problem and f"{meter}: {problem}", volts, amps, watts, header.meter)


def _first_samples(reader: Reader) -> list[tuple[int, ...]]:
    seconds = max(SECONDS, reader.header.period_ns / 1e9 / 4)  # so that the attempts span over two periods
    for _ in range(ATTEMPTS):
        records = RECORD.iter_unpack(b"".join(sample([reader], Clock(), seconds, lambda: False)))
        if samples := [record for record in records if record[-1] & FAULTS in (0, Flag.CLIPPED)]:
            return samples
    return []


def main() -> int:
    """Exits 0 whenever it has printed its findings, good or bad."""
    parser = argparse.ArgumentParser(prog="python3 -m power.check", description=__doc__)
    add_meter_flags(parser)
    try:
        meters = chosen_meters(parser.parse_args())
    except BadInput as error:
        print(error, file=sys.stderr)
        return error.exit_status
    with redirect_stdout(sys.stderr):  # what a meter prints must stay out of the JSON
        findings = [asdict(check(meter)) for meter in meters]
    print(json.dumps(findings, indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(main())
