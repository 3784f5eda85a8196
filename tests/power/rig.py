"""Known loads, and two ways to record them: in simulated time, and by the real program on an emulated bus."""

import json
import os
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np

from gatewatt.power import emulator, meters
from gatewatt.power.emulator import Adapter, preload_environment
from gatewatt.power.energy import integrate, rejection_reason
from gatewatt.power.meter import Sampling
from gatewatt.power.meters.ina219 import Ina219
from gatewatt.power.trace import Channel
from gatewatt.testing.stand_in import START_NS, SimulatedTime

MS = 1_000_000
SECOND = 1000 * MS
START = START_NS
VOLTS = 4.992  # a value that the bus ADC can give at every resolution
SERVER = Ina219("server", 0, 0x40, 0.1)
CLIENT = Ina219("client", 0, 0x41, 0.1)


CHIPS = {
    kind: getattr(emulator, f"{kind.title()}Chip")
    for kind in ("ina219", "ina226", "ina228", "ina238", "ina260", "ina3221")
}


def as_kind(sensor, kind):
    own_shunt = {"shunt_ohms": 0.002, "shunt_tolerance": 0.0} if kind == "ina260" else {}
    return meters.find(kind)(**asdict(sensor) | own_shunt)


def rejection(energy):
    """Why a run on an INA chip would fail."""
    return rejection_reason(energy, Ina219.limits)


class Load:
    """A supply whose exact charge is known. `charge(t)` gives coulombs, up to `t` seconds after START."""

    def __init__(self, charge, volts=VOLTS):
        self.charge, self.volts = charge, volts

    def __call__(self, start_ns, end_ns):
        return self.volts, self.joules(start_ns, end_ns) / self.volts / ((end_ns - start_ns) / 1e9)

    def joules(self, start_ns, end_ns):
        return self.volts * (self.charge((end_ns - START) / 1e9) - self.charge((start_ns - START) / 1e9))


def constant(amps=0.4, volts=VOLTS):
    return Load(lambda t: amps * t, volts)


def square(period, duty=0.5, low=0.2, high=0.7):
    return Load(lambda t: low * t + (high - low) * (t // period * period * duty + min(t % period, period * duty)))


def ramp(period=2.0, low=0.1, high=0.7):
    return Load(lambda t: low * t + (high - low) * (t // period * period + (t % period) ** 2 / period) / 2)


def pulses(starts, lengths, low=0.2, high=0.7):
    """Times in seconds after START."""
    edges = np.column_stack((starts, np.add(starts, lengths))).ravel()
    raised = np.column_stack((np.cumsum(lengths) - lengths, np.cumsum(lengths))).ravel()
    return Load(lambda t: low * t + (high - low) * float(np.interp(t, edges, raised)))


def bursts(seconds, seed=1):
    chance = np.random.default_rng(seed)
    count = round(seconds * 10)
    return pulses(np.arange(count) / 10 + chance.uniform(0, 0.05, count), chance.uniform(0.002, 0.04, count))


class Simulation(SimulatedTime):
    """The real drivers on an emulated bus."""

    def __init__(self, chips, sensors=(SERVER,), mode="energy", hz=100_000, board="allwinner", seed=0, latency_ns=0):
        super().__init__(mode, seed)
        self.bus = Adapter(chips, hz, wire_time=True, board=board, now=self.now)
        self.bus.latency_ns = latency_ns
        self.readers = [
            replace(sensor, bus_hz=hz).reader(
                Sampling(mode, index, len(sensors), self.now, tuple(sensors)), Wires(self, sensor.address)
            )
            for index, sensor in enumerate(sensors)
        ]

    def run(self, seconds):
        for reader in self.readers:
            reader.start()
        return self.record(seconds)

    def save(self, path):
        path.write_bytes(self.header.encode() + self.data)
        return path


class Wires:
    """Stands where I2cDevice does."""

    simulated = True

    def __init__(self, simulation, address):
        self.simulation, self.address = simulation, address

    def read(self, register, length=2):
        return self._transfer(bytes([register]), length)

    def reread(self):
        return self._transfer(2)

    def write(self, register, value):
        self._transfer(bytes([register]) + value.to_bytes(2))

    def close(self):
        pass

    def _transfer(self, *contents):
        simulation = self.simulation
        simulation.advance(simulation.chance.randrange(5_000, 20_000))
        try:
            return int.from_bytes(simulation.bus.transfer([(self.address, content) for content in contents]))
        finally:
            simulation.advance(max(0, simulation.bus.busy_until_ns - simulation.time_ns) + 10_000)


def whole(channel):
    return integrate(channel, channel.time_ns[0], channel.time_ns[-1])


def channel_of(seconds, watts, max_step=1.5, flags=None, volts=5.0, **rest):
    watts = np.array(watts, float)
    volts = np.where(np.isnan(watts), np.nan, volts)
    flags = np.array(flags or [0] * len(watts), np.uint16)
    time_ns = np.rint(np.array(seconds, float) * 1e9).astype(np.int64)
    return Channel("server", "ina219", time_ns, watts, volts, watts / volts, flags, SECOND, int(max_step * 1e9), **rest)


def board_command(module, *flags, sensors=(SERVER,)):
    described = ["--sensors", json.dumps([sensor.entry() for sensor in sensors])] if sensors else []
    return [sys.executable, "-m", f"gatewatt.power.{module}", *described, *map(str, flags)]


def on_bus(folder):
    return os.environ | preload_environment(folder)


def run_on_bus(folder, command, **options):
    return subprocess.run(command, env=on_bus(folder), capture_output=True, text=True, timeout=120, **options)
