"""Emulated meters that the controller's machine reads, each fed with a test host's modelled power."""

import contextlib
import threading
import time
from pathlib import Path

import numpy as np

from benchmarks.witness import Witness, in_background
from gatewatt.power.emulator import Supply
from gatewatt.power.emulator.ppk2 import Ppk2Device, on_pty
from gatewatt.testbed.results.record import Window
from tests.power.plugs import PlugServer

_KIT_VOLTS = 5
_FILE_SECONDS = 0.2
_WITNESS_LAG_NS = 30_000_000  # it has not yet noted the work of the last few milliseconds


class Kit:
    """A PPK2 under a name that stays the same when it is plugged in again, as those in /dev/serial/by-id do."""

    def __init__(self, port: Path, supply: Supply) -> None:
        self._port, self._supply, self._cable = port, supply, contextlib.ExitStack()
        self.sensor = {"kind": "ppk2", "port": str(port), "volts": _KIT_VOLTS}
        self.plug()

    def plug(self) -> None:
        self.device = Ppk2Device(self._signal)
        self._port.symlink_to(self._cable.enter_context(on_pty(self.device)))

    def unplug(self) -> None:
        self._port.unlink()
        self._cable.close()

    def _signal(self, seconds: np.ndarray) -> tuple[float, int]:
        volts, amps = self._supply(round(seconds[0] * 1e9), round(seconds[-1] * 1e9))
        return volts * amps / _KIT_VOLTS, 0


def plug(model: str, witness: Witness, role: str) -> PlugServer:
    began_ns = time.monotonic_ns()
    return PlugServer(model, lambda seconds: witness.joules(role, Window(began_ns, round(seconds * 1e9))))


class SensorFiles:
    """A hwmon device, and a file of watts for a meter's command to print."""

    def __init__(self, folder: Path, witness: Witness, role: str) -> None:
        self._folder, self._witness, self._role = folder, witness, role
        self.working = True
        self.hwmon = {"kind": "hwmon", "path": str(folder)}
        self.command = {"kind": "command", "run": f"while sleep {_FILE_SECONDS}; do cat {folder}/watts; done"}

    def renewing(self) -> contextlib.AbstractContextManager[None]:
        self._folder.mkdir()
        self._write(name="ina226", update_interval=round(_FILE_SECONDS * 1000))

        def renew(done: threading.Event) -> None:
            while not done.wait(_FILE_SECONDS / 4):
                end_ns = time.monotonic_ns() - _WITNESS_LAG_NS
                watts = self._witness.joules(self._role, Window(end_ns - round(_FILE_SECONDS * 1e9), end_ns))
                watts /= _FILE_SECONDS
                if self.working:
                    self._write(power1_input=f"{watts * 1e6:.0f}\n", watts=f"{watts:.4f}\n")
                else:
                    self._write(power1_input="", watts="")

        return in_background(renew)

    def _write(self, **files: object) -> None:
        for name, content in files.items():
            (self._folder / "next").write_text(str(content))
            (self._folder / "next").replace(self._folder / name)
