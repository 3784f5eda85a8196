"""The registers of one device on a Linux I2C bus."""

import errno
import socket
from fcntl import ioctl
from pathlib import Path
from typing import Any, Protocol

from smbus2 import I2cFunc, SMBus, i2c_msg
from smbus2.smbus2 import I2C_RDWR, I2C_SLAVE, i2c_rdwr_ioctl_data

DEFAULT_HZ = 100_000
READ_BITS = 48  # on the wire, to point at a register and read it
REREAD_BITS = 29  # to read the register already pointed at
NO_ANSWER = (errno.ENXIO, errno.EREMOTEIO)  # a NACK, on an Allwinner and on a Raspberry Pi
EMULATOR_IOCTL = 0x07E7  # the kernel refuses it; the emulator answers with a number for its bus
ADAPTERS = Path("/sys/bus/i2c/devices")
# Up to the Raspberry Pi 4, the bus's clock is divided from the core's, which falls from 500 to 200 MHz at idle.
BCM2835_IDLE_SHARE = 0.4


class Registers(Protocol):
    simulated: bool

    def read(self, register: int, length: int = 2) -> int: ...

    def reread(self) -> int: ...

    def write(self, register: int, value: int) -> None: ...

    def close(self) -> None: ...


class I2cDevice:
    """Builds its messages once, since building one costs several times as much CPU as sending it.

    No call holds more than one read message: given more, Allwinner's driver silently returns stale bytes.
    """

    def __init__(self, bus: int, address: int, claim: bool = True) -> None:
        self._address = address
        self._bus = SMBus()
        self._claim = socket.socket(socket.AF_UNIX)
        try:
            self._bus.open(bus)
            assert self._bus.fd is not None
            self._fd = self._bus.fd
            if not self._bus.funcs & I2cFunc.I2C:
                raise OSError(errno.EOPNOTSUPP, "the adapter speaks only SMBus")
            ioctl(self._fd, I2C_SLAVE, address)  # refused while a kernel driver has the chip
            emulator = self._ask_emulator()
            # Two samplers would take each other's conversions. The kernel frees this name however we end.
            if claim:
                self._claim.bind(f"\0gatewatt-i2c-{emulator}-{bus}-{address}")
        except OSError:
            self.close()
            raise
        self.simulated = emulator > 0
        answer = i2c_msg.read(address, 2)
        self._reread, self._bytes = _call(answer), answer.buf
        self._reads: dict[tuple[int, int], tuple[i2c_rdwr_ioctl_data, Any]] = {}

    def read(self, register: int, length: int = 2) -> int:
        if (register, length) not in self._reads:
            answer = i2c_msg.read(self._address, length)
            self._reads[register, length] = _call(i2c_msg.write(self._address, [register]), answer), answer.buf
        call, buffer = self._reads[register, length]
        if ioctl(self._fd, I2C_RDWR, call) != 2:
            raise _cut_short()
        return int.from_bytes(buffer[:length])

    def reread(self) -> int:
        """Two bytes, of the register that was last pointed at."""
        if ioctl(self._fd, I2C_RDWR, self._reread) != 1:
            raise _cut_short()
        return int.from_bytes(self._bytes[:2])

    def write(self, register: int, value: int) -> None:
        self._bus.i2c_rdwr(i2c_msg.write(self._address, [register, *value.to_bytes(2)]))

    def close(self) -> None:
        self._claim.close()
        self._bus.close()

    def _ask_emulator(self) -> int:
        try:
            return ioctl(self._fd, EMULATOR_IOCTL, 0)
        except OSError:
            return 0


def _call(*messages: Any) -> i2c_rdwr_ioctl_data:
    return i2c_rdwr_ioctl_data.create(*messages)


def _cut_short() -> OSError:
    """An adapter may count the messages that it managed and report no error. The buffer then holds the last answer."""
    return OSError(errno.EIO, "a transfer was cut short")


def read_bus_hz(bus: int, devices: Path = ADAPTERS) -> int:
    """The speed that the device tree gives the bus, or else the standard one."""
    try:
        return int.from_bytes((devices / f"i2c-{bus}/of_node/clock-frequency").read_bytes()[:4]) or DEFAULT_HZ
    except OSError:
        return DEFAULT_HZ


def slowest_hz(bus: int, hz: int) -> int:
    """Timing the bus cannot show this, since the board is busy while the sampler starts."""
    return round(hz * BCM2835_IDLE_SHARE) if _adapter_name(bus).startswith("bcm2835") else hz


def _adapter_name(bus: int) -> str:
    try:
        return (ADAPTERS / f"i2c-{bus}/name").read_text()
    except OSError:
        return ""


def explain(error: OSError, bus: int) -> str:
    """The cause and the remedy."""
    device = f"/dev/i2c-{bus}"
    # The CP2112's driver gives ETIMEDOUT for a NACK too.
    if error.errno in NO_ANSWER or (error.errno == errno.ETIMEDOUT and _adapter_name(bus).startswith("CP2112")):
        return f"nothing answers. Check its power, SDA, SCL and address jumpers (`i2cdetect -y {bus}` lists the bus)"
    match error.errno:
        case errno.ENOENT:
            return (
                f"{device} does not exist. Enable I2C (Armbian: overlays=i2c{bus} in /boot/armbianEnv.txt; Raspberry "
                "Pi: dtparam=i2c_arm=on) and reboot, or correct the bus number (`i2cdetect -l`)"
            )
        case errno.EACCES | errno.EPERM:
            return f"{device} may not be opened. Add this user to the i2c group and log in again"
        case errno.ETIMEDOUT | errno.EAGAIN:
            return (
                f"the bus is locked ({errno.errorcode[error.errno]}): SDA or SCL is held low. "
                "Check for a short, a missing pull-up or an unpowered sensor, then power-cycle the sensors"
            )
        case errno.EBUSY:
            return (
                "a kernel driver has the chip. Unload it (`modprobe -r ina2xx`, ina238 or ina3221), "
                "or read the chip through it with `kind: hwmon`"
            )
        case errno.EADDRINUSE:
            return "another gatewatt sampler is reading it. Stop that recording, campaign or live page"
        case errno.EOPNOTSUPP:
            return f"{device} cannot make plain I2C transfers. Use another adapter (`i2cdetect -l`)"
    return f"{device} failed ({error.strerror}). Check the wiring, and try shorter leads or a slower bus"
