"""A bench supply, power meter or multimeter that sigrok-cli reads.

server: {kind: sigrok, driver: "scpi-pps:conn=tcp-raw/192.0.2.7/5555", channels: "V1,I1"}

`driver`, `channels` and `config` are sigrok-cli's own options. `volts` is for a meter that gives only the current.
`interval` is the seconds between its readings. Without it, they are timed when the meter starts.
"""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from ..errors import MeterError
from ..limits import Limits
from ..meter import Key, Reader, Sampling
from ..printed.meter import JUNK, Parser, PrintedMeter, Reading
from ..printed.program import Program
from ..quantities import last_digit

_LINE = re.compile(r"(?P<channel>[^:]+): (?P<number>\S+) (?P<prefix>[pnµumk]?)(?P<unit>[VAW])(?P<flags> .*)?")
_POWERS_OF_TEN = {"p": -12, "n": -9, "µ": -6, "u": -6, "m": -3, "": 0, "k": 3}
_NOT_LIVE = {"HOLD", "MAX", "MIN", "REL"}
_SCAN_SECONDS = 3
_CHOOSE = "Choose those of one output with `channels`, such as V1,I1"


@dataclass(frozen=True)
class Sigrok(PrintedMeter):
    driver: Annotated[str, Key("a driver with its options, such as rdtech-um:conn=/dev/rfcomm0", free_text=True)]
    channels: Annotated[str | None, Key("sigrok's names for them, such as V1,I1", free_text=True)] = None
    config: Annotated[str | None, Key("sigrok's settings, such as samplerate=100", free_text=True)] = None
    volts: Annotated[float | None, Key("the device's supply voltage, above zero", 0.001, 1000)] = None

    notice = "sigrok does not state its meter's error; see the instrument's manual."
    packages = ("sigrok-cli",)
    groups = ("dialout", "plugdev")
    watts_per_count = 1e-7
    limits = Limits(
        if_clipped="a sigrok meter is recorded up to 214 W, so read this one with `kind: command`",
        if_faulty="check that the instrument is on, that no other program has it, that this user may open its port, "
        "and that `sigrok-cli --driver DRIVER --scan` finds it",
    )

    @property
    def location(self) -> str:
        given = {"driver": self.driver, "channels": self.channels, "config": self.config, "volts": self.volts}
        return ", ".join(f"{key} {value}" for key, value in given.items() if value is not None)

    @property
    def is_simulated(self) -> bool:
        return self.driver.partition(":")[0] == "demo"

    @contextmanager
    def open(self, sampling: Sampling) -> Iterator[Reader]:
        try:
            with super().open(sampling) as reader:
                yield reader
        finally:
            # sigrok-cli 0.7.2 exits before it unlocks the instrument's front panel. A scan ends by unlocking it.
            with suppress(OSError, subprocess.TimeoutExpired):
                scan = ["sigrok-cli", f"--driver={self.driver}", "--scan"]
                subprocess.run(scan, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SCAN_SECONDS)

    def start(self) -> Program:
        options = {"driver": self.driver, "channels": self.channels, "config": self.config, "output-format": "analog"}
        given = [f"--{name}={value}" for name, value in options.items() if value]
        try:
            return Program(["sigrok-cli", *given, "--continuous"], ends_on_a_key=True)
        except OSError:
            raise MeterError("sigrok-cli is not installed. Run `sudo apt install sigrok-cli`") from None

    def parser(self) -> Parser:
        return _Rounds(self.volts).reading


class _Rounds:
    """sigrok prints each channel in turn. The first round shows which there are; each later one is a reading."""

    def __init__(self, volts: float | None) -> None:
        self._volts = volts
        self._channels: dict[str, str] = {}  # by unit
        self._needed: set[str] = set()
        self._values: dict[str, Decimal | None] = {}

    def reading(self, line: str) -> Reading | None:
        if not (found := _LINE.fullmatch(line)):
            return None
        unit, channel, flags = found["unit"], found["channel"], set((found["flags"] or "").split())
        if self._channels.get(unit, channel) != channel:
            raise MeterError(f"both {self._channels[unit]} and {channel} are in {unit}. {_CHOOSE}")
        if unit in self._channels and not self._needed:
            self._needed = self._choose()
        self._channels[unit] = channel
        if unit not in self._needed:
            return None
        if flags & _NOT_LIVE:
            raise MeterError(f"the meter shows {(flags & _NOT_LIVE).pop()}, and no live reading. Switch that off")
        if "AC" in flags and unit != "W":
            raise MeterError("AC volts times amps are not watts. Use a meter that gives watts, or measure DC")
        is_number = re.fullmatch(r"-?\d{1,12}(\.\d+)?", found["number"])  # an overload is `inf`
        self._values[unit] = Decimal(found["number"]).scaleb(_POWERS_OF_TEN[found["prefix"]]) if is_number else None
        return self._take() if self._values.keys() == self._needed else None

    def _choose(self) -> set[str]:
        for units in ({"W"}, {"V", "A"}, {"A"} if self._volts else None):
            if units and units <= self._channels.keys():
                return units
        if "A" in self._channels:
            raise MeterError("it gives the current alone. State the supply's voltage with `volts`")
        raise MeterError("it gives neither watts nor amps. Check `channels`, and what the meter is set to")

    def _take(self) -> Reading:
        values, self._values = self._values, {}
        main, volts = values.get("W", values.get("A")), values.get("V", 1 if "W" in values else self._volts)
        if main is None or volts is None:
            return JUNK
        return Reading(float(main) * float(volts), last_digit(main) * abs(float(volts)))
