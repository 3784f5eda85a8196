"""A sensor that a kernel driver reads, such as a Jetson's, through the files of /sys/class/hwmon.

    server: {kind: hwmon, device: ina3221, input: 1}

`device` is what its `name` file holds. Where two have one name, give `path` in its place: a folder such as
/sys/bus/i2c/devices/1-0040, since the N of hwmonN changes between boots. `input` is the N of powerN_input, or else of
currN_input and inN_input. The kernel does not say how exact a sensor is, so there is no error budget.
"""

import os
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ..errors import BadInput, MeterError
from ..limits import Limits
from ..meter import Key, Meter, Reader, Sampling, sensor_called
from ..traceformat import MAX_COUNTS, ChannelHeader, Flag, max_step_ns

SENSORS = Path("/sys/class/hwmon")
SHORTEST_PERIOD_NS = 10_000_000
TIMED_READS = 3
# The INA3221's driver lists the sum of its currents as a fourth, beside a shunt's microvolts.
MOST_INPUTS = {"ina3221": 3}


@dataclass(frozen=True)
class Hwmon(Meter):
    path: str | None = None
    device_: str | None = None
    input: Annotated[int, Key("the N of powerN_input or currN_input, from 1", 1, 999)] = 1

    if_duplicated = "give each its own input"
    limits = Limits(
        if_zero="this input reads no power; check `input`, and that the device is powered through it",
        if_faulty="check the sensor's wiring, and what `dmesg` says of its driver",
    )

    def __post_init__(self) -> None:
        if (self.path is None) == (self.device_ is None):
            raise BadInput(
                f"{sensor_called(self.name)}: hwmon needs either device or path, and not both. "
                f"`grep . {SENSORS}/*/name` lists the devices"
            )

    @property
    def location(self) -> str:
        return f"{self.path or self.device_}, input {self.input}"

    def sample_seconds(self, mode: str) -> None:
        """The driver's `update_interval` decides."""

    def open(self, sampling: Sampling) -> AbstractContextManager[Reader]:
        try:
            return nullcontext(HwmonReader(self, sampling))
        except PermissionError as error:
            raise MeterError(
                f"{error.filename} may not be read. To allow it until the next boot, run `sudo chmod a+r "
                f"{error.filename}`"
            ) from None
        except (OSError, ValueError) as error:
            raise MeterError(
                f"it cannot be read ({error}). Check that this input is enabled, then {self.limits.if_faulty}"
            ) from None

    def folder(self) -> Path:
        if self.path:
            place = Path(self.path)
            names = [name for pattern in ("hwmon/hwmon*/name", "hwmon[0-9]*/name") for name in place.glob(pattern)]
            found = [name.parent for name in names] or [place] * place.is_dir()
            missing = f"there is no folder {place}. Correct the path, or load the sensor's driver"
        else:
            root = Path(os.environ.get("GATEWATT_HWMON") or SENSORS)
            present = {folder: _text(folder / "name") for folder in sorted(root.glob("*"))}
            found = [folder for folder, name in present.items() if name.lower() == str(self.device_).lower()]
            listed = ", ".join(sorted(set(present.values()))) or "none"
            missing = f"{root} has no device of this name. Load its driver, or choose another (it has {listed})"
        if len(found) > 1:
            places = " or ".join(re.sub(r"/hwmon/hwmon\d+$", "", str(folder.resolve())) for folder in found)
            raise MeterError(f"{len(found)} sensors match. Give one as `path`, with no `device`: {places}")
        if not found:
            raise MeterError(missing)
        return found[0]


class HwmonReader(Reader):
    """Records hold microwatts, or else milliamps and millivolts."""

    def __init__(self, meter: Hwmon, sampling: Sampling) -> None:
        self._meter, self.now = meter, sampling.now
        folder = meter.folder()
        self._chip, self._names = _text(folder / "name"), _files_of_input(folder, meter.input)
        self._folder: Path | None = folder
        self._interval_ns = int(_text(folder / "update_interval") or 0) * 1_000_000
        # A read may wait for a slow bus, or for the chip's next conversion.
        period_ns = max(SHORTEST_PERIOD_NS, self._interval_ns, 2 * min(self._read_ns() for _ in range(TIMED_READS)))
        has_volts = len(self._names) > 1
        header = ChannelHeader(
            name=meter.name,
            meter=meter.kind if folder.resolve().is_relative_to("/sys") else "simulated",
            chip=meter.kind,
            period_ns=period_ns,
            watch_ns=None,
            max_step_ns=max_step_ns(period_ns),
            amps_per_count=1e-3 * has_volts,
            volts_per_count=1e-3 * has_volts,
            watts_per_count=1e-6 * (not has_volts),
            source={"device": self._chip, "label": _label(folder, meter.input), "files": list(self._names)},
            limits=meter.limits,
        )
        super().__init__(sampling, header)

    def read(self) -> None:
        before_ns = self.now()
        self.due_ns = before_ns + self.header.period_ns
        try:
            counts = self._read_counts()
        except (OSError, ValueError, MeterError):
            self._folder = None  # it may come back under another number
            self.fault(Flag.NO_ANSWER)
            return
        after_ns = self.now()
        if after_ns - before_ns > self.header.max_step_ns:  # too late to tell when it was measured
            self.fault(Flag.STALLED)
        elif max(map(abs, counts)) > MAX_COUNTS:
            self.fault(Flag.CLIPPED)
        else:  # a value is half of the driver's interval old, on average
            self.sample((before_ns + after_ns - self._interval_ns) // 2, counts[0], max([0, *counts[1:]]))

    def _read_counts(self) -> list[int]:
        if self._folder is None:
            self._folder = self._meter.folder()
            if _text(self._folder / "name") != self._chip:
                raise MeterError("another device has taken its number")
        return [int((self._folder / name).read_bytes()) for name in self._names]

    def _read_ns(self) -> int:
        before_ns = self.now()
        self._read_counts()
        return self.now() - before_ns


def _files_of_input(folder: Path, number: int) -> tuple[str, ...]:
    """The driver's own power comes first, since only the driver knows which voltage belongs to a current."""
    present, inputs = os.listdir(folder), {}
    for each in sorted({int(digits) for name in present for digits in re.findall(r"^(?:power|curr)(\d+)_", name)}):
        choices = (f"power{each}_input",), (f"power{each}_average",), (f"curr{each}_input", f"in{each}_input")
        files = next((names for names in choices if set(names) <= set(present)), None)
        if files and each <= MOST_INPUTS.get(_text(folder / "name"), each):
            inputs[each] = files
    if not inputs:
        raise MeterError(f"{folder} shows no power, and no current with its voltage. Choose another device")
    if number not in inputs:
        listed = ", ".join(f"{each} {_label(folder, each)}".strip() for each in inputs)
        raise MeterError(f"{folder} has no such input. Choose one of {listed}")
    return inputs[number]


def _label(folder: Path, number: int) -> str:
    return next(filter(None, (_text(folder / f"{kind}{number}_label") for kind in ("power", "curr", "in"))), "")


def _text(path: Path) -> str:
    """Empty for a file that the driver does not have."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
