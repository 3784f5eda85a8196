"""Known loads through the emulated chip, smbus2, the sampler and integration, on the real clock.

Run: .venv/bin/python -m benchmarks.power_accuracy
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

from gatewatt.power.emulator import EmulatedBus, Ina219Chip
from gatewatt.power.energy import integrate
from gatewatt.power.steps import profile_steps
from gatewatt.power.trace import Channel, read_trace
from tests.power import rig

SECONDS = 10
ENERGY_PERIOD = 0.009044  # with two sensors at 100 kHz


def record(load: rig.Load, mode: str) -> tuple[Channel, int]:
    """The server's channel, and how much later than the load's own clock it runs."""
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        flags = ("--sampling", mode, "--seconds", SECONDS + 1, "--out", trace)
        shift_ns = time.monotonic_ns() + rig.SECOND - rig.START
        chips = {0x40: Ina219Chip(lambda start, end: load(start - shift_ns, end - shift_ns))}
        with EmulatedBus(scratch, chips=chips | {0x41: Ina219Chip(rig.constant())}, hz=100_000, wire_time=True):
            rig.run_on_bus(scratch, rig.board_command("sampler", *flags, sensors=(rig.SERVER, rig.CLIENT)), check=True)
        return read_trace(trace).channels["server"], shift_ns


def energy_errors() -> None:
    loads = {"constant": rig.constant(), "square": rig.square(0.2), "ramp": rig.ramp(), "burst": rig.bursts(SECONDS)}
    loads |= {f"square at {ratio} of the rate": rig.square(ENERGY_PERIOD / ratio) for ratio in (0.99, 1, 1.01)}
    window = rig.START, rig.START + SECONDS * rig.SECOND
    for name, load in loads.items():
        channel, shift_ns = record(load, "energy")
        energy = integrate(channel, window[0] + shift_ns, window[1] + shift_ns)
        error = (energy.joules or np.nan) / load.joules(*window) - 1
        print(f"{name:28}{error:+8.3%}  {energy.missed_samples} missed, gaps {energy.gap_seconds:.3f} s")


def pulse_errors() -> None:
    starts = 0.04 * np.arange(SECONDS * 25 - 1) + np.random.default_rng(1).uniform(0, 0.005, SECONDS * 25 - 1)
    for length in (0.002, 0.005, 0.010, 0.020):
        channel, shift_ns = record(rig.pulses(starts, np.full(len(starts), length)), "waveform")
        events = (rig.START + shift_ns + (starts[:, None] + [0, length]) * 1e9).astype(np.int64).tolist()
        profile = profile_steps(channel, ["pulse", "end"], events, 0.2 * rig.VOLTS)
        error = profile.steps[0].net_joules / (0.5 * rig.VOLTS * length) - 1
        print(
            f"{f'{length * 1000:g} ms pulse, above idle':28}{error:+8.1%}  {profile.events} events, "
            f"{profile.events_in_gaps} left out, resolution {(profile.resolution_seconds or 0) * 1000:.2f} ms"
        )


if __name__ == "__main__":
    energy_errors()
    pulse_errors()
    print(f"load average: {os.getloadavg()[0]:.1f}")
