"""The sampler beside pi-ina219 and Adafruit's driver: two emulated INA219s at 100 kHz, with wire time on.

Run: .venv/bin/python benchmarks/power_sampler.py [SECONDS]
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from gatewatt.power.emulator import EmulatedBus, Ina219Chip, preload_environment
from gatewatt.power.energy import integrate
from gatewatt.power.trace import read_trace

ADDRESSES = (0x40, 0x41)
ROUNDS = 3
# The peers get our scheduling priority, and keep nothing of what they read.
PEER_LOOP = """
from gatewatt.power.priority import wake_promptly
wake_promptly()
while True:
    for chip in chips:
        {sample}
"""
PI = f"""
from ina219 import INA219
chips = [INA219(0.1, busnum=0, address=address) for address in {ADDRESSES}]
for chip in chips:
    chip.configure(gain=INA219.GAIN_8_320MV)
"""
ADAFRUIT = f"""
from adafruit_blinka.microcontroller.generic_linux.i2c import I2C
from adafruit_ina219 import INA219
bus = I2C(0)
bus.try_lock, bus.unlock = lambda: True, lambda: None
chips = [INA219(bus, address) for address in {ADDRESSES}]
"""
# By name: the program, and the register that it reads once for each sample.
PEERS = {
    "pi-ina219": (PI + PEER_LOOP.format(sample="chip.voltage(), chip.current(), chip.power()"), 4),
    "Adafruit": (ADAFRUIT + PEER_LOOP.format(sample="chip.bus_voltage, chip.current, chip.power"), 4),
    "Adafruit, shunt alone": (ADAFRUIT + PEER_LOOP.format(sample="chip.shunt_voltage"), 1),
}


class CountingChip(Ina219Chip):
    """Counts the reads of one register, and how many of them met a new conversion."""

    def __init__(self, register: int) -> None:
        super().__init__(self._supply)
        self.register, self.reads, self.fresh, self._new = register, 0, 0, False

    def read(self, length: int, now_ns: int) -> bytes:
        answer = super().read(length, now_ns)
        if self.pointer == self.register:
            self.reads, self.fresh, self._new = self.reads + 1, self.fresh + self._new, False
        return answer

    def _supply(self, start_ns: int, end_ns: int) -> tuple[float, float]:
        self._new = True
        return 5.0, 0.4


@dataclass(frozen=True)
class Result:
    fresh_hz: float  # of the slower sensor
    repeated_share: float
    cpu_us: float
    megabytes: float


def measure(folder: Path, words: list[str], register: int, seconds: float, hz: int = 100_000) -> Result:
    """Leaves out the program's start."""
    chips = [CountingChip(register) for _ in ADDRESSES]
    with (
        EmulatedBus(folder, chips=dict(zip(ADDRESSES, chips, strict=True)), hz=hz, wire_time=True),
        subprocess.Popen([sys.executable, *words], env=os.environ | preload_environment(folder)) as program,
    ):

        def counters() -> list[float]:
            threads = Path(f"/proc/{program.pid}/task").glob("*/schedstat")
            cpu_ns = sum(int(thread.read_text().split()[0]) for thread in threads)
            return [time.monotonic(), cpu_ns, sum(chip.reads for chip in chips), *(chip.fresh for chip in chips)]

        try:
            while chips[-1].reads < 20:
                if program.poll() is not None:
                    sys.exit("a program ended early")
                time.sleep(0.05)
            before = counters()
            time.sleep(seconds)
            elapsed, cpu_ns, reads, *fresh = (new - old for new, old in zip(counters(), before, strict=True))
            peak_kib = int(Path(f"/proc/{program.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        finally:
            program.terminate()
    repeated = 1 - sum(chip.fresh for chip in chips) / sum(chip.reads for chip in chips)
    return Result(min(fresh) / elapsed, repeated, cpu_ns / 1000 / reads, peak_kib * 1024 / 1e6)


def ours(folder: Path, mode: str, seconds: float, hz: int = 100_000) -> Result:
    (folder / "trace").unlink(missing_ok=True)
    words = ["-m", "gatewatt.power.sampler", "--sampling", mode, "--bus-hz", str(hz), "--out", str(folder / "trace")]
    words += [f"--sensor=name={address},address={address},shunt_ohms=0.1" for address in ADDRESSES]
    return measure(folder, words, 1, seconds, hz)


def main(folder: Path, seconds: float) -> None:
    rounds = [
        {"gatewatt waveform": ours(folder, "waveform", seconds)}
        | {name: measure(folder, ["-c", code], register, seconds) for name, (code, register) in PEERS.items()}
        for _ in range(ROUNDS)
    ]
    print(f"{'median of ' + str(ROUNDS):24}fresh/s each  repeats (worst)  CPU µs a sample")
    rate, cpu = {}, {}
    for name in rounds[0]:
        rate[name] = median(each[name].fresh_hz for each in rounds)
        cpu[name] = median(each[name].cpu_us for each in rounds)
        repeated = max(each[name].repeated_share for each in rounds)
        print(f"{name:24}{rate[name]:12.0f}{repeated:17.2%}{cpu[name]:17.1f}")
    print(
        f"rate: {rate['gatewatt waveform'] / max(rate['pi-ina219'], rate['Adafruit']):.1f}× the better peer (target 4)"
    )
    print(f"CPU: {cpu['gatewatt waveform'] / cpu['pi-ina219']:.2f} of pi-ina219's (target 0.25)")

    for mode, hz in (("energy", 100_000), ("energy", 400_000), ("waveform", 400_000)):
        result = ours(folder, mode, seconds, hz)
        channel = read_trace(folder / "trace").channels[str(ADDRESSES[0])]
        energy = integrate(channel, channel.time_ns[0], channel.time_ns[-1])
        print(
            f"{mode} at {hz // 1000} kHz: {energy.rate_hz:.0f}/s each, coverage {energy.coverage:.1%}, "
            f"{energy.missed_samples} missed, {result.repeated_share:.2%} repeats, {result.cpu_us:.0f} µs a sample"
        )
    short, long = (ours(folder, "waveform", length).megabytes for length in (seconds, 10 * seconds))
    print(f"peak memory: {short:.1f} MB after {seconds:g} s, {long:.1f} MB after {10 * seconds:g} s (target 25)")
    print(f"load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), float(sys.argv[1]) if sys.argv[1:] else 3)
