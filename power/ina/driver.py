"""What the INA family has in common: identity, set-up, and reading a conversion."""

from dataclasses import dataclass
from typing import ClassVar

from .. import meters
from ..errors import MeterError
from ..i2c import Registers

CONFIG, SHUNT, BUS, POWER, CURRENT, CALIBRATION = range(6)
TEXAS_INSTRUMENTS = 0x5449
ID_REGISTERS = (0xFE, 0x3E)  # one holds the maker's ID; the next holds the part's, above four bits of revision
PARTS = {0x226: "ina226", 0x227: "ina260", 0x228: "ina228", 0x237: "ina237", 0x238: "ina238", 0x322: "ina3221"}
AVERAGES = (1, 4, 16, 64, 128, 256, 512, 1024)  # by their code, on all but the INA219
SLOWEST = 1.105  # the data sheets let a conversion take a tenth longer than is typical


@dataclass(frozen=True)
class Setting:
    config: int
    shunt_ns: int
    bus_ns: int
    shunt_step: int = 1  # the counts between two values that the ADC can give
    bus_step: int = 1
    calibration: int = 0  # with none, the current and power registers hold no value that could pass for the shunt's
    inputs: int = 1  # which take turns at the ADC

    @property
    def cycle_ns(self) -> int:
        return self.inputs * (self.shunt_ns + self.bus_ns)

    @property
    def longest_cycle_ns(self) -> int:
        return round(self.cycle_ns * SLOWEST)


class ChipReset(Exception):
    """The chip has lost its settings, to a brown-out or to another program."""


class Driver:
    """Current comes from the shunt register: after a brown-out, the current and power registers read a silent zero."""

    chip: ClassVar[str]
    shunt_volts_per_count: ClassVar[float]
    bus_volts_per_count: ClassVar[float]
    full_scale: ClassVar[int]
    settings: ClassVar[dict[str, tuple[Setting, ...]]]  # by mode, fastest first
    # The data sheet's limits.
    current_gain_error: ClassVar[float]
    bus_gain_error: ClassVar[float]
    shunt_offset_volts: ClassVar[float]
    bus_offset_volts: ClassVar[float]

    id_register: ClassVar[int] = ID_REGISTERS[0]
    config_register: ClassVar[int] = CONFIG
    shunt_register: int = SHUNT
    bus_register: int = BUS
    status_register: ClassVar[int | None] = None  # reading it clears the ready flag
    ready_bit: ClassVar[int]
    overflow_bit: ClassVar[int] = 0
    result_bytes: ClassVar[int] = 2
    unused_bits: ClassVar[int] = 0  # at the low end of a result
    reads_per_conversion: ClassVar[int] = 5  # counting one poll that finds nothing
    # Given where no other register could pass for the shunt's, so that it is safe to read without pointing at it.
    reset_config: ClassVar[int | None] = None

    def __init__(self, registers: Registers, setting: Setting) -> None:
        self.registers = registers
        self.setting = setting
        self._status = 0
        self._wanted = self.other_settings() | {self.config_register: setting.config}
        self._original: dict[int, int] = {}

    def other_settings(self) -> dict[int, int]:
        """The values of any registers that are written before the configuration."""
        return {}

    def conversion_ready(self) -> bool:
        assert self.status_register is not None
        self._status = self.registers.read(self.status_register)
        return bool(self._status & self.ready_bit)

    def take_conversion(self) -> tuple[int, int, bool]:
        """Shunt counts, bus counts and whether the chip overflowed. The ready flag is clear afterwards."""
        shunt, bus = self.read_shunt(), self.read_bus()
        if not self.is_configured():
            raise ChipReset
        return shunt, bus, bool(self._status & self.overflow_bit)

    def read_shunt(self) -> int:
        length = self.result_bytes
        return signed(self.registers.read(self.shunt_register, length), length) >> self.unused_bits

    def read_bus(self) -> int:
        return self.bus_counts(self.registers.read(self.bus_register, self.result_bytes))

    def bus_counts(self, word: int) -> int:
        """An open input may read a little under zero."""
        return max(0, signed(word, self.result_bytes)) >> self.unused_bits

    def is_configured(self) -> bool:
        return self.registers.read(self.config_register) == self.setting.config

    def configure(self) -> None:
        """Writes nothing to a chip of another kind."""
        found = identify(self.registers, self.id_register)
        if found != self.chip:
            raise MeterError(_wrong_chip_message(found, self.chip))
        self._original = self._original or {register: self.registers.read(register) for register in self._wanted}
        for register, value in self._wanted.items():
            self.registers.write(register, value)
        try:
            self.verify()
        except ChipReset:
            raise MeterError(
                f"the chip does not keep the settings that an {self.chip.upper()} would. Check the chip's marking and "
                "its supply"
            ) from None

    def verify(self) -> None:
        for register, value in self._wanted.items():
            if register != self.status_register and self.registers.read(register) != value:
                raise ChipReset

    def restore(self) -> None:
        """Puts back the settings that we found, unless the chip no longer has ours."""
        if self._original and self.is_configured():
            for register, value in self._original.items():
                self.registers.write(register, value)


def identify(registers: Registers, likely_id_register: int) -> str | None:
    """The INA219 has no ID, so it is the chip that claims none and has its unused bits clear."""
    config = registers.read(CONFIG)
    # No data sheet says what a register that it does not list holds.
    for register in dict.fromkeys((likely_id_register, *ID_REGISTERS)):
        if registers.read(register) == TEXAS_INSTRUMENTS:
            return PARTS.get(registers.read(register + 1) >> 4)
    return "ina219" if not config & 0xC000 and not registers.read(CALIBRATION) & 1 else None


def signed(word: int, length: int = 2) -> int:
    return word - (1 << 8 * length) if word >> 8 * length - 1 else word


def _wrong_chip_message(found: str | None, wanted: str) -> str:
    if found is None:
        return f"the device at this address is not an {wanted.upper()}. Check the address and the chip's marking"
    cause = f"it is an {found.upper()}, and reading it as an {wanted.upper()} would give wrong values that look right"
    if found in meters.kinds():
        return f"{cause}. Set `chip: {found}` for this sensor, or its `kind` if it has one"
    return f"{cause}. Load the kernel's driver for it, and read that with `kind: hwmon`"
