"""An emulated Power Profiler Kit II, behind a pseudo-terminal."""

import os
import select
import threading
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..priority import wake_promptly

# From times on the monotonic clock, in seconds, to the amps and the logic inputs at each: arrays, or constants.
Signal = Callable[[NDArray[np.floating]], tuple[Any, Any]]

BLOCK_SAMPLES = 512
_ARGUMENT_BYTES = {0x0C: 1, 0x0D: 2, 0x11: 1}
_RANGE_TOPS_AMPS = (50e-6, 500e-6, 5e-3, 50e-3)
_CALIBRATION = {
    "R": (1003.4, 101.6, 10.24, 0.962, 0.0558),
    "GS": (0, 110.0, 20.0, 2.5, 0.08),
    "GI": (1, 0.97, 0.96, 0.95, 0.94),
    "O": (112.9, 75.4, 64.7, 50.2, 87.2),
    "S": (4e-8, 6e-7, 3e-6, 6e-5, 2e-3),
    "I": (-1e-7, -1e-6, 3e-5, -3e-4, -9e-3),
    "UG": (1, 1, 1, 1, 1),
}


class Ppk2Device:
    """It sends whole blocks, and drops those that do not fit in its buffer."""

    def __init__(self, signal: Signal, buffer_bytes: int = 1 << 16, fast_by: float = 0) -> None:
        self.signal, self.calibration = signal, dict(_CALIBRATION)
        self.millivolts, self.mode, self.output = 4200, 2, False
        self.powered_at: list[int] = []  # each voltage that the device has been given
        self.unsent = bytearray()
        self.damage: Callable[[bytes], bytes] = lambda block: block
        self._buffer_bytes, self._sample_seconds = buffer_bytes, 1e-5 / (1 + fast_by)
        self._commands = b""
        self._started: float | None = None
        self._count = 0

    def receive(self, data: bytes, seconds: float) -> None:
        self._commands += data
        while self._commands and len(self._commands) >= (length := 1 + _ARGUMENT_BYTES.get(self._commands[0], 0)):
            code, argument = self._commands[0], int.from_bytes(self._commands[1:length])
            self._commands = self._commands[length:]
            self._obey(code, argument, seconds)
            if self.output and self.mode == 2 and self.powered_at[-1:] != [self.millivolts]:
                self.powered_at.append(self.millivolts)

    def next_block_at(self) -> float:
        return np.inf if self._started is None else self._started + (self._count + BLOCK_SAMPLES) * self._sample_seconds

    def run_until(self, seconds: float) -> None:
        while self._started is not None and self.next_block_at() <= seconds:
            numbers = self._count + np.arange(BLOCK_SAMPLES)
            self._count += BLOCK_SAMPLES
            if len(self.unsent) >= self._buffer_bytes:
                continue
            amps, logic = self.signal(self._started + (numbers + 0.5) * self._sample_seconds)
            readings = self._digitise(np.broadcast_to(amps, BLOCK_SAMPLES) * self.output)
            words = readings | numbers % 64 << 18 | np.asarray(logic, np.int64) << 24
            self.unsent += self.damage(words.astype("<u4").tobytes())

    def _obey(self, code: int, argument: int, seconds: float) -> None:
        if code == 0x06:
            self._started, self._count = seconds, 0
        elif code == 0x07:
            self._started = None
            self.unsent.clear()
        elif code == 0x0C:
            self.output = bool(argument)
        elif code == 0x0D:
            self.millivolts = argument
        elif code == 0x11:
            self.mode = argument
        elif code == 0x19:
            terms = (f"{name}{i}: {value:.9f}" for name, row in self.calibration.items() for i, value in enumerate(row))
            state = (f"VDD: {self.millivolts}", "HW: 1", f"mode: {self.mode}", "IA: 56", "Simulated: 1")
            self.unsent += "\n".join(["Calibrated: 0", *terms, *state, "END\n"]).encode()

    def _digitise(self, amps: NDArray[np.float64]) -> NDArray[np.int64]:
        ranges = np.searchsorted(_RANGE_TOPS_AMPS, amps)
        ohms, curve, gain, offset, by_volt, leak, _ = np.array(list(self.calibration.values()))[:, ranges]
        net = amps - by_volt * self.millivolts / 1000 - leak
        raw_amps = 2 * net / (gain + np.sqrt(gain**2 + 4 * curve * net))
        counts = np.rint((raw_amps * ohms * 163840 / 1.8 + offset) / 4)
        return np.clip(counts, 0, 16383).astype(np.int64) | ranges << 14


@contextmanager
def on_pty(device: Ppk2Device) -> Iterator[str]:
    """Gives the port's path. Leaving unplugs the kit."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    done = threading.Event()

    def serve() -> None:
        wake_promptly()  # a real kit never waits for the host's scheduler
        while not done.is_set():
            wait_seconds = min(max(device.next_block_at() - time.monotonic(), 0), 0.05)
            if select.select([ours], [ours] * bool(device.unsent), [], wait_seconds)[0]:
                device.receive(os.read(ours, 4096), time.monotonic())
            device.run_until(time.monotonic())
            with suppress(BlockingIOError):
                del device.unsent[: os.write(ours, device.unsent)]

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield os.ttyname(theirs)
    finally:
        done.set()
        thread.join()
        os.close(ours)
        os.close(theirs)
