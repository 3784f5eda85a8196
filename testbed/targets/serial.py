"""A microcontroller on a serial port, which OpenOCD flashes."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ...power.errors import BadInput
from ...workloads.bench import NodeRecord, Target
from ...workloads.failures import RunFailed
from ...workloads.firmware.boards import Board
from ...workloads.firmware.building import Image
from ...workloads.firmware.line import Line
from ...workloads.values import Value

BAUD = 115_200

_OPENOCD, _OPENOCD_SECONDS = "openocd", 120
_NO_SERVERS = ("gdb_port disabled", "telnet_port disabled", "tcl_port disabled")


@contextmanager
def open_line(port: str, baud: int) -> Iterator[Line]:
    try:
        descriptor = os.open(port, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
    except PermissionError:
        raise RunFailed(f"this user may not open {port}. Add it to the group dialout, and log in again") from None
    except OSError as error:
        raise RunFailed(f"the serial line was pulled, or is not at {port}: {error.strerror}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            tty.setraw(descriptor)
            settings = termios.tcgetattr(descriptor)
            settings[tty.IFLAG] = settings[tty.OFLAG] = 0
            settings[tty.CFLAG] = termios.CS8 | termios.CLOCAL | termios.CREAD
            settings[tty.ISPEED] = settings[tty.OSPEED] = getattr(termios, f"B{baud}")
            termios.tcsetattr(descriptor, termios.TCSAFLUSH, settings)
        except BlockingIOError:
            raise RunFailed(f"{port} is in use by another program. Close that program") from None
        except termios.error:
            raise RunFailed(
                f"{port} is not a serial port. Look for the device's port under /dev/serial/by-id"
            ) from None
        # A pseudo-terminal takes a speed, and ignores it.
        yield Line(descriptor, None if os.ttyname(descriptor).startswith("/dev/pts/") else baud)
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class SerialDevice(Target):
    """Without a `board` it is never flashed or reset, and runs the user's own firmware."""

    name: str
    port: str
    target: str
    board: Board | None = None
    baud: int = BAUD
    probe: str = ""  # the debug probe's serial number, where there are several
    firmware: str = ""
    settings: dict[str, Value] = field(default_factory=dict)
    emulated = False

    def describe(self) -> NodeRecord:
        hardware = {"core": self.target} | ({"board": self.board.name, "chip": self.board.chip} if self.board else {})
        return NodeRecord(self.name, dict(hardware), settings={"baud": self.baud, **self.settings})

    def why_not(self, capability: type) -> str:
        return f"{self.name} is a microcontroller, and this needs to run Linux programs there"

    def check(self) -> None:
        """Before a campaign starts, when a wrong port is bad input and not yet a failed run."""
        if self.board and not shutil.which(_OPENOCD):
            raise BadInput(f"this machine lacks OpenOCD, which flashes {self.name}. Install the package openocd.")
        try:
            with open_line(self.port, self.baud):
                pass
        except RunFailed as failure:
            raise BadInput(f"{self.name}: {failure}. Its gatewatt_port names the port.") from None

    def board_for(self, target: str) -> Board | None:
        return self.board if self.is_a(target) else None

    def is_a(self, target: str) -> bool:
        return target == self.target

    def software(self) -> dict[str, str]:
        if not self.firmware:
            return {}
        return {"own firmware": f"sha256:{hashlib.sha256(Path(self.firmware).read_bytes()).hexdigest()[:16]}"}

    @contextmanager
    def boot(self, image: Image | None) -> Iterator[Line]:
        with open_line(self.port, self.baud) as line:  # first, since its lock also keeps others from flashing
            if path := image.path if image else self.firmware:
                word = re.sub(r"[^\w/.-]", r"\\\g<0>", str(path))  # for Tcl
                self._openocd(f"program {word} preverify verify reset exit")
            elif self.board:
                self._openocd("init", "reset run", "exit")
            line.discard()
            yield line

    def _openocd(self, *commands: str) -> None:
        assert self.board
        setup = [*_NO_SERVERS, *([f"adapter serial {self.probe}"] if self.probe else [])]
        argv = [_OPENOCD, "-f", self.board.openocd, *(word for each in (*setup, *commands) for word in ("-c", each))]
        try:
            done = subprocess.run(argv, capture_output=True, text=True, errors="replace", timeout=_OPENOCD_SECONDS)
        except subprocess.TimeoutExpired:
            raise RunFailed(f"OpenOCD did not finish in {_OPENOCD_SECONDS} s. Replug {self.name}") from None
        if done.returncode:
            cause = next(reversed(re.findall(r"(?m)^Error: *(.+)", done.stderr)), f"exit status {done.returncode}")
            raise RunFailed(f"OpenOCD cannot reach {self.name} ({cause}). Check its USB cable and its supply")
