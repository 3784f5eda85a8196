"""The kit's serial port, and the commands that it takes."""

import errno
import fcntl
import os
import re
import select
import termios
import time
from enum import IntEnum

from ..errors import MeterError

_TTY_BUFFER_BYTES = 4095
_MOST_BYTES = 1 << 20
_QUIET_SECONDS = 0.02
_ANSWER_SECONDS = 2
_MOST_READS = 50  # for a wrong device that never stops talking
_DESCRIPTION = re.compile(rb"\bR0:.*\bEND", re.DOTALL)
_FIND_IT = "`ls /dev/serial/by-id` lists the ports. A PPK2 has two: take the first"


class Command(IntEnum):
    START = 0x06
    STOP = 0x07
    OUTPUT = 0x0C
    MILLIVOLTS = 0x0D
    MODE = 0x11
    DESCRIBE = 0x19


MODES = {"ampere": 1, "source": 2}


class Port:
    def __init__(self, path: str) -> None:
        try:
            self._descriptor = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        except OSError as error:
            raise MeterError(_explain(path, error)) from None
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            characters = termios.tcgetattr(self._descriptor)[-1]
            characters[termios.VMIN], characters[termios.VTIME] = 1, 0
            raw = [0, 0, termios.CS8 | termios.CREAD | termios.CLOCAL, 0, termios.B115200, termios.B115200, characters]
            termios.tcsetattr(self._descriptor, termios.TCSANOW, raw)
        except (OSError, termios.error) as error:
            self.close()
            raise MeterError(_explain(path, OSError(*error.args))) from None
        self._poll = select.poll()
        self._poll.register(self._descriptor, select.POLLIN)

    def write(self, *command: int) -> None:
        os.write(self._descriptor, bytes(command))

    def read(self, wait_seconds: float) -> bytes:
        """All that has come, as soon as anything has. Raises OSError once the kit is unplugged."""
        data = b""
        while self._poll.poll(0 if data else wait_seconds * 1000):
            if not (more := os.read(self._descriptor, _TTY_BUFFER_BYTES)):
                raise OSError(errno.ENODEV, os.strerror(errno.ENODEV))
            data += more
            if len(more) < _TTY_BUFFER_BYTES or len(data) > _MOST_BYTES:
                break
        return data

    def close(self) -> None:
        os.close(self._descriptor)


def describe(port: Port) -> dict[str, str]:
    """The kit's calibration and state, by names in lower case."""
    port.write(Command.STOP)  # a program that was killed leaves it streaming
    for _ in range(_MOST_READS):
        if not port.read(_QUIET_SECONDS):
            break
    port.write(Command.DESCRIBE)
    text = b""
    deadline = time.monotonic() + _ANSWER_SECONDS
    while True:
        text += (more := port.read(_ANSWER_SECONDS))
        if not more or _DESCRIPTION.search(text) or time.monotonic() > deadline:
            break
    if not _DESCRIPTION.search(text):
        raise MeterError(f"what is on this port does not answer as a PPK2. {_FIND_IT}")
    lines = (line.partition(":") for line in text.decode("ascii", "replace").lower().splitlines())
    return {name.strip(): value.strip() for name, colon, value in lines if colon}


def start(port: Port, mode: str, volts: float) -> None:
    """The voltage comes first, so that the device never gets one that was left from before."""
    port.write(Command.MILLIVOLTS, *round(volts * 1000).to_bytes(2))
    port.write(Command.MODE, MODES[mode])
    port.write(Command.OUTPUT, 1)
    port.write(Command.START)


def _explain(path: str, error: OSError) -> str:
    if error.errno in (errno.EACCES, errno.EPERM):
        return f"{path} may not be opened by this user. Run `sudo usermod -aG dialout $USER`, and log in again"
    if error.errno in (errno.EBUSY, errno.EWOULDBLOCK):
        return f"another program is using {path}. Close nRF Connect, or whatever `fuser -v {path}` names"
    if error.errno in (errno.ENOTTY, errno.EISDIR):
        return f"{path} is not a serial port. {_FIND_IT}"
    return (
        f"{path} cannot be opened ({error.strerror}). Plug in the kit's DATA/POWER socket and switch it on. {_FIND_IT}"
    )
