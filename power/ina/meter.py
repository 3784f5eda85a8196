"""An INA chip with a shunt, on a Linux I2C bus."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Annotated, ClassVar

from ..errors import MeterError
from ..i2c import I2cDevice, Registers, explain, read_bus_hz, slowest_hz
from ..limits import Limits
from ..meter import Key, Meter, Reader, Sampling
from ..traceformat import Budget, ChannelHeader, max_step_ns
from .bus_timing import BusTiming
from .driver import Driver, Setting
from .readers import ChipReader, EnergyReader, TimedReader, WaveformReader, fastest

_ADDRESS = "from 0x40 to 0x4f (64 to 79). `i2cdetect` prints hexadecimal, so its 41 is 0x41"
_SHUNT = "a number of ohms above zero, without a unit. A shunt marked R100 is 0.1"
TOLERANCE = Key("a fraction up to 0.25, such as 0.01 or 1%", 0, 0.25, percent=True)


@dataclass(frozen=True)
class InaMeter(Meter):
    """Calibrated amps are `gain` × the measured amps + `offset_amps`."""

    bus: Annotated[int, Key("the N of /dev/i2c-N", 0, 2**20, flag_default=0)]
    address: Annotated[int, Key(_ADDRESS, 0x40, 0x4F, flag_default=0x40)]
    shunt_ohms: Annotated[float, Key(_SHUNT, 1e-5, 1e4)]
    shunt_tolerance: Annotated[float, TOLERANCE] = 0.01
    gain: Annotated[float, Key("from 0.5 to 2, as `power calibrate` gives it", 0.5, 2)] = 1.0
    offset_amps: Annotated[float, Key("from -1 to 1, as `power calibrate` gives it", -1, 1)] = 0.0
    bus_hz: Annotated[int | None, Key("from 10000 to 3400000", 10_000, 3_400_000)] = None  # else the device tree's

    driver: ClassVar[type[Driver]]
    if_duplicated = "give them different addresses: bridging a module's A0 jumper moves it to 0x41"
    limits = Limits(
        min_volts=2.0,  # a floating ground reads about 1 V, and no gateway runs on that
        sag_volts=4.75,  # 5 V less 5%
        if_low_volts="the sensor's ground is floating, or the board is off; "
        "join the grounds of sensor, meter node and board, with the shunt in the positive lead",
        if_negative="the sensor is wired backwards; swap Vin+ and Vin-",
        if_zero="no current flows through the shunt; power the board through the sensor's Vin+ and Vin- alone",
        if_sagging="use shorter and thicker wires, a smaller shunt, or a supply of 5.1 to 5.25 V",
        if_clipped="fit a smaller shunt, and check that the shunt is not open",
        if_faulty="check the sensor's wiring",
    )

    @property
    def location(self) -> str:
        return f"bus {self.bus}, address {self.address:#x}"

    @property
    def device(self) -> str:
        return f"{self.shared_bus}/{self.address:#x}"

    @property
    def shared_bus(self) -> str:
        return f"i2c-{self.bus}"

    @contextmanager
    def open(self, sampling: Sampling) -> Iterator[Reader]:
        with ExitStack() as stack:
            try:
                device = I2cDevice(self.bus, self.address, self._claims_chip(sampling))
                registers = stack.enter_context(closing(device))
                reader = stack.enter_context(closing(self.reader(sampling, registers)))
                reader.start()
            except OSError as error:
                raise MeterError(explain(error, self.bus)) from None
            yield reader

    def reader(self, sampling: Sampling, registers: Registers) -> ChipReader:
        hz = slowest_hz(self.bus, self.bus_hz or read_bus_hz(self.bus))
        timing = BusTiming.measure(registers, hz, sampling.sharing, sampling.now)
        reader_class, setting = self._plan(sampling, timing)
        driver = self._make_driver(registers, setting)
        header = self._header(driver, timing, reader_class.period_ns(setting, timing, sampling.mode))
        return reader_class(sampling, header, driver, timing)

    def _claims_chip(self, sampling: Sampling) -> bool:
        """False where another channel of this sampler has done so."""
        return True

    def _plan(self, sampling: Sampling, timing: BusTiming) -> tuple[type[ChipReader], Setting]:
        waveform_reader = WaveformReader if self.driver.reset_config else TimedReader
        reader_class = EnergyReader if sampling.mode == "energy" else waveform_reader
        return reader_class, fastest(self.driver.settings[sampling.mode], reader_class.needed_ns(self.driver, timing))

    def _make_driver(self, registers: Registers, setting: Setting) -> Driver:
        return self.driver(registers, setting)

    def _header(self, driver: Driver, timing: BusTiming, period_ns: int) -> ChannelHeader:
        setting = driver.setting
        amps_per_count = driver.shunt_volts_per_count / self.shunt_ohms
        return ChannelHeader(
            name=self.name,
            meter="simulated" if driver.registers.simulated else self.kind,
            chip=self.kind,
            period_ns=period_ns,
            watch_ns=setting.shunt_ns,
            max_step_ns=max_step_ns(period_ns),
            amps_per_count=amps_per_count,
            volts_per_count=driver.bus_volts_per_count,
            gain=self.gain,
            offset_amps=self.offset_amps,
            budget=Budget(
                gain=(1 + driver.current_gain_error) * (1 + driver.bus_gain_error) / (1 - self.shunt_tolerance) - 1,
                offset_amps=driver.shunt_offset_volts / self.shunt_ohms + setting.shunt_step * amps_per_count,
                offset_volts=driver.bus_offset_volts + setting.bus_step * driver.bus_volts_per_count,
            ),
            source={
                "bus": self.bus,
                "address": self.address,
                "bus_hz": timing.hz,
                "read_ns": timing.read_ns,
                "config": setting.config,
                "shunt_ohms": self.shunt_ohms,
                "shunt_tolerance": self.shunt_tolerance,
            },
            limits=self.limits,
        )
