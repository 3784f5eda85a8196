"""Stand-ins for the meters on USB, on the network and behind a program, in simulated time."""

import errno
import os
from contextlib import contextmanager
from functools import partial

from gatewatt.power.emulator.ppk2 import Ppk2Device
from gatewatt.power.errors import MeterError
from gatewatt.power.meters import command, ppk2, sigrok
from gatewatt.testing import StandIn
from tests.power.plugs import PlugServer
from tests.power.rig import MS, START, VOLTS
from tests.power.stand_ins import WATTS


class Kit(StandIn):
    """Stands where the PPK2's Port does."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.keys = {"volts": VOLTS}
        self.device = Ppk2Device(lambda seconds: (WATTS / VOLTS, 0))
        self.monkeypatch.setattr(ppk2, "Port", self.connect)

    def connect(self, path):
        if not self.plugged:
            raise MeterError(f"{path} is missing; plug it in")
        return self

    def write(self, *command):
        self.device.receive(bytes(command), self.time_ns / 1e9)

    def read(self, wait_seconds):
        self.device.run_until(self.time_ns / 1e9)
        if not self.device.unsent:
            self.sleep(min(wait_seconds, 0.005, self.device.next_block_at() - self.time_ns / 1e9))
            self.device.run_until(self.time_ns / 1e9)
        if not self.plugged:
            raise OSError(errno.EIO, "unplugged")
        data, self.device.unsent = bytes(self.device.unsent), bytearray()
        return data

    def close(self):
        pass


class Printer(StandIn):
    """Stands where a Program does. It prints `text(seconds)` every 10 ms, which waits in a buffer while `holding`."""

    has_ended, last_error = False, ""

    def __init__(self, module, text, *arguments):
        super().__init__(*arguments)
        self.time_ns = self.printed_ns = START - 320 * MS  # it is watched for that long as it opens
        self.text, self.holding = text, False
        self.monkeypatch.setattr(module, "Program", lambda argv, **options: self)
        self.monkeypatch.setenv("PATH", os.devnull)  # or a real program would look for the instrument

    def lines(self, wait_seconds=0):
        self.advance(10 * MS * bool(wait_seconds))
        times_ns = () if self.holding else range(self.printed_ns + 10 * MS, self.time_ns + 1, 10 * MS)
        self.printed_ns += 10 * MS * len(times_ns)
        texts = (self.text((time_ns - START) / 1e9) for time_ns in times_ns if self.plugged)
        return [line for text in texts for line in text.splitlines()]

    def close(self):
        pass


class Socket(StandIn):
    def __init__(self, model, *arguments):
        super().__init__(*arguments)
        self.server = PlugServer(model, lambda seconds: WATTS * seconds, now=lambda: self.time_ns / 1e9)
        self.keys = {"url": self.server.url, "interval": 0.02}

    def plug(self, plugged):
        self.server.override = None if plugged else lambda *request: None

    @contextmanager
    def reading(self, meter, sampling):
        with self.server, super().reading(meter, sampling) as reader:
            yield reader


STAND_INS = {
    "ppk2": Kit,
    "command": partial(Printer, command, lambda seconds: f"{WATTS:.4f}"),
    "sigrok": partial(Printer, sigrok, lambda seconds: f"V1: {VOLTS} V DC\nI1: 400.0 mA DC"),
    "shelly": partial(Socket, "shelly"),
    "tasmota": partial(Socket, "tasmota"),
}
