"""A sensor's gain and offset, from what it reads under known loads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .energy import integrate, rejection_reason
from .errors import BadInput, MeterError
from .quantities import CURRENT, RESISTANCE, parse_quantity
from .trace import Trace

MIN_SAMPLES = 20
MAX_DRIFT = 0.01  # between the quarters of one recording, and of any load from the fitted line
GAINS = (0.8, 1.25)
MAX_TOLERANCE = 0.25


@dataclass(frozen=True)
class KnownLoad:
    """A current known from a better meter or an electronic load, or a resistor."""

    text: str
    amps: float | None = None
    ohms: float | None = None

    @classmethod
    def parse(cls, text: str) -> "KnownLoad":
        amps, ohms = parse_quantity(text, CURRENT), parse_quantity(text, RESISTANCE)
        if amps is not None and 0 <= float(amps) < math.inf:
            return cls(text, amps=float(amps))
        if ohms is not None and 0 < float(ohms) < math.inf:
            return cls(text, ohms=float(ohms))
        raise BadInput(f"--load {text}: give a current or a resistor with its unit, like 0A, 500mA or 10ohm")


@dataclass(frozen=True)
class Point:
    load: KnownLoad
    meter: str
    true_amps: float
    raw_amps: float  # without any calibration that the trace had
    offset_limit_amps: float


@dataclass(frozen=True)
class Calibration:
    gain: float
    offset_amps: float
    shunt_tolerance: float  # what is left unknown of the gain, which takes the place of the shunt's own tolerance


def read_point(trace: Trace, name: str, load: KnownLoad) -> Point:
    header = next((header for header in trace.header.channels if header.name == name), None)
    if not header or not header.budget:
        sensors = (
            ", ".join(each.name for each in trace.header.channels if each.budget) or "none that measures a current"
        )
        raise BadInput(f"there is no sensor {name!r} to calibrate. Give --channel one of {sensors}")
    channel = trace.channels[name]
    valid = ~np.isnan(channel.amps)
    energy = integrate(channel, *(channel.time_ns[[0, -1]] if len(valid) else (0, 0)))
    energy = replace(energy, gap_seconds=0, bridged_seconds=0)  # they do not bias the mean of a steady load
    if load.amps == 0 and energy.mean_watts is not None:  # then the sign of the reading is the offset's
        energy = replace(energy, mean_watts=1.0)
    too_short = energy.samples < MIN_SAMPLES and "it is too short. Record for longer"
    if reason := rejection_reason(energy, channel.limits) or too_short:
        raise MeterError(f"the recording at {load.text} cannot be used: {reason}")
    raw = (channel.amps[valid] - header.offset_amps) / header.gain
    quarters = [float(part.mean()) for part in np.array_split(raw, 4)]
    if np.ptp(quarters) > MAX_DRIFT * abs(raw.mean()) + header.budget.offset_amps:
        raise MeterError(
            f"the load {load.text} was not steady ({min(quarters):.4g} to {max(quarters):.4g} A). "
            "Disconnect the board, let the load warm up, and record again"
        )
    true_amps = float(channel.volts[valid].mean()) / load.ohms if load.ohms else load.amps or 0.0
    return Point(load, header.meter, true_amps, float(raw.mean()), header.budget.offset_amps)


def check_loads(loads: Sequence[KnownLoad]) -> None:
    if all(load.amps == 0 for load in loads):
        raise BadInput("the gain can be found only with a load that draws current. Add one, like --load 500mA")


def fit(points: Sequence[Point], tolerance: float) -> Calibration:
    """One load gives the gain alone. `tolerance` is the fraction to which the loads are known."""
    check_loads([point.load for point in points])
    true, raw = np.array([(point.true_amps, point.raw_amps) for point in points]).T
    limit_amps = points[0].offset_limit_amps
    if np.ptp(true) < true.max() / 2 and len(points) > 1:
        raise BadInput("the loads are too alike to tell gain from offset. Add --load 0A, with nothing connected")
    if len(points) == 1:
        gain, offset, tolerance = true[0] / raw[0], 0.0, tolerance + limit_amps / true[0]
    elif np.ptp(raw) <= limit_amps:
        raise MeterError("the sensor read the same under every load. Check that the load is behind this sensor")
    else:
        gain, offset = np.polyfit(raw, true, 1)
        tolerance *= (true.max() + true.min()) / np.ptp(true)
    if not GAINS[0] <= gain <= GAINS[1]:
        raise MeterError(
            f"the sensor reads {1 / gain:.3g} times the known current, which is far beyond any tolerance. "
            "Check the loads, and shunt_ohms against the shunt's marking (R100 is 0.1, R010 is 0.01)"
        )
    misfit = np.abs(gain * raw + offset - true).max()
    if misfit > MAX_DRIFT * true.max() or abs(offset) > 2 * limit_amps + tolerance * true.max():
        raise MeterError(
            f"the readings fit no working sensor (offset {offset:.3g} A, worst load off by {misfit:.3g} A). "
            "Check each load's value, and that nothing else draws current"
        )
    if tolerance > MAX_TOLERANCE:
        raise BadInput(
            f"these loads determine the gain only to {tolerance:.0%}. Use a larger load, or one with a tighter "
            "tolerance"
        )
    return Calibration(round(float(gain), 5), round(float(offset), 6), round(float(tolerance), 5))
