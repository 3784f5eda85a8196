"""Register-level models, written from the data sheets and sharing nothing with the drivers that they test."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

# (start_ns, end_ns) -> the mean volts and amps over that past interval of CLOCK_MONOTONIC
Supply = Callable[[int, int], tuple[float, float]]

CONFIG, SHUNT, BUS, POWER, CURRENT, CALIBRATION, MASK_ENABLE = range(7)
SHUNT_ON, BUS_ON, CONTINUOUS = 1, 2, 4


class Chip(ABC):
    """Converts shunt and bus in turn. A conversion is computed only when a transfer reads it."""

    reset_config: ClassVar[int]
    identity: dict[int, int]
    shunt_register: ClassVar[int] = SHUNT

    def __init__(
        self,
        supply: Supply,
        shunt_ohms: float = 0.1,
        *,
        clock_error: float = 0.0,
        gain_error: float = 0.0,
        offset_volts: float = 0.0,
    ) -> None:
        self.supply = supply
        self.shunt_ohms = shunt_ohms
        self.clock_error = clock_error
        self.gain_error = gain_error
        self.offset_volts = offset_volts
        self.repeated_reads = 0  # of the shunt register
        self._started_ns: int | None = None
        self.power_on(None)

    def power_on(self, now_ns: int | None) -> None:
        """Also what a brown-out does. With no time given, the chip has been on for a while when first addressed."""
        self.pointer = self.calibration = self.shunt = self.bus = self.current = self.power = 0
        self.overflow = self._shunt_seen = False
        self._configure(self.reset_config, now_ns)

    def write(self, data: bytes, now_ns: int) -> None:
        if data:
            self.pointer = data[0]
        if len(data) < 3:
            return
        self._catch_up(now_ns)
        value = int.from_bytes(data[1:3])
        if self.pointer == CONFIG and value & 0x8000:
            self.power_on(now_ns)
        else:
            self._store(value, now_ns)

    def read(self, length: int, now_ns: int) -> bytes:
        self._catch_up(now_ns)
        if self.pointer == self.shunt_register:
            self.repeated_reads += self._shunt_seen
            self._shunt_seen = True
        width = self._register_bytes()
        return ((self._load() % 256**width).to_bytes(width) + b"\xff" * length)[:length]

    def _register_bytes(self) -> int:
        return 2

    def _mode(self) -> int:
        return self.config & 7

    def _configure(self, config: int, now_ns: int | None) -> None:
        self.config, self.ready, self._started_ns, self._conversions = config, False, now_ns, 0
        shunt_us, bus_us = self._conversion_us()
        scale = 1000 * (1 + self.clock_error)
        self._shunt_ns = round(shunt_us * scale) if self._mode() & SHUNT_ON else 0
        self._cycle_ns = self._shunt_ns + (round(bus_us * scale) if self._mode() & BUS_ON else 0)

    def _catch_up(self, now_ns: int) -> None:
        if not self._cycle_ns:
            return
        if self._started_ns is None:
            self._started_ns = now_ns - self._cycle_ns
        done = (now_ns - self._started_ns) // self._cycle_ns
        if not self._mode() & CONTINUOUS:
            done = min(done, 1)
        if done > self._conversions:
            self._conversions = done
            start_ns = self._started_ns + (done - 1) * self._cycle_ns
            volts, amps = self.supply(start_ns, start_ns + (self._shunt_ns or self._cycle_ns))
            if self._mode() & SHUNT_ON:
                self.shunt = self._sense(amps)
            if self._mode() & BUS_ON:
                self.bus = self._bus_counts(volts)
            self._multiply()
            self.ready, self._shunt_seen = True, False

    def _sense(self, amps: float) -> int:
        return self._shunt_counts(amps * self.shunt_ohms * (1 + self.gain_error) + self.offset_volts)

    def _set_products(self, current_divisor: int, power_divisor: int) -> None:
        current = int(self.shunt * self.calibration / current_divisor)
        self.current = limit(current, -32768, 32767)
        power = abs(self.current) * self.bus // power_divisor
        self.power = min(power, 0xFFFF)
        self.overflow = (current, power) != (self.current, self.power)

    def _load(self) -> int:
        values = (self.config, self.shunt, self.bus, self.power, self.current, self.calibration)
        return values[self.pointer] if self.pointer < len(values) else self.identity.get(self.pointer, 0)

    @abstractmethod
    def _store(self, value: int, now_ns: int) -> None: ...

    @abstractmethod
    def _conversion_us(self) -> tuple[int, int]: ...

    @abstractmethod
    def _shunt_counts(self, volts: float) -> int: ...

    @abstractmethod
    def _bus_counts(self, volts: float) -> int: ...

    @abstractmethod
    def _multiply(self) -> None: ...


class Ina219Chip(Chip):
    reset_config = 0x399F
    identity = {}  # noqa: RUF012

    def _store(self, value: int, now_ns: int) -> None:
        if self.pointer == CONFIG:
            self._configure(value & 0x3FFF, now_ns)
        elif self.pointer == CALIBRATION:
            self.calibration = value & 0xFFFE

    def _load(self) -> int:
        if self.pointer == BUS:
            return self.bus << 3 | self.ready << 1 | self.overflow
        if self.pointer == POWER:
            self.ready = False
        return super()._load()

    def _adc(self, shift: int) -> tuple[int, int]:
        """Microseconds for a result, and the counts between two results."""
        code = self.config >> shift & 0xF
        return (532 << (code & 7), 1) if code & 8 else ((84, 148, 276, 532)[code & 3], 8 >> (code & 3))

    def _conversion_us(self) -> tuple[int, int]:
        return self._adc(3)[0], self._adc(7)[0]

    def _shunt_counts(self, volts: float) -> int:
        step, top = self._adc(3)[1], 4000 << (self.config >> 11 & 3)
        return limit(round(volts / 10e-6 / step) * step, -top, top)

    def _bus_counts(self, volts: float) -> int:
        step = self._adc(7)[1]
        return limit(round(volts / 4e-3 / step) * step, 0, 8000 if self.config & 0x2000 else 4000)

    def _multiply(self) -> None:
        self._set_products(4096, 5000)


class Ina226Chip(Chip):
    reset_config = 0x4127
    identity = {0xFE: 0x5449, 0xFF: 0x2260}  # noqa: RUF012

    def _store(self, value: int, now_ns: int) -> None:
        if self.pointer == CONFIG:
            self._configure(value & 0x0FFF | 0x4000, now_ns)
        elif self.pointer == CALIBRATION:
            self.calibration = value & 0x7FFF

    def _load(self) -> int:
        if self.pointer == MASK_ENABLE:
            ready, self.ready = self.ready, False
            return ready << 3 | self.overflow << 2
        return super()._load()

    def _conversion_us(self) -> tuple[int, int]:
        times = (140, 204, 332, 588, 1100, 2116, 4156, 8244)
        averages = (1, 4, 16, 64, 128, 256, 512, 1024)[self.config >> 9 & 7]
        return times[self.config >> 3 & 7] * averages, times[self.config >> 6 & 7] * averages

    def _shunt_counts(self, volts: float) -> int:
        return limit(round(volts / 2.5e-6), -32768, 32767)

    def _bus_counts(self, volts: float) -> int:
        return limit(round(volts / 1.25e-3), 0, 32767)

    def _multiply(self) -> None:
        self._set_products(2048, 20000)


class Ina260Chip(Ina226Chip):
    """Its shunt is inside, so the second register counts 1.25 mA. There is nothing to calibrate."""

    reset_config = 0x6127
    identity = {0xFE: 0x5449, 0xFF: 0x2270}  # noqa: RUF012

    def __init__(self, supply: Supply, **errors: float) -> None:
        super().__init__(supply, 0.002, **errors)

    def _store(self, value: int, now_ns: int) -> None:
        if self.pointer == CONFIG:
            self._configure(value & 0x0FFF | 0x6000, now_ns)

    def _multiply(self) -> None:
        power = abs(self.shunt) * self.bus // 6400  # in steps of 10 mW
        self.power, self.overflow = min(power, 0xA3D7), power > 0xA3D7


def limit(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))
