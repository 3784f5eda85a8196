"""Each kind of meter's hardware under a steady load, in simulated time. A new meter adds its own for the contract."""

from functools import partial

from gatewatt.power.emulator import Adapter
from gatewatt.power.ina import meter as ina_meter
from gatewatt.testing import StandIn
from tests.power.rig import CHIPS, START, Wires, constant

WATTS = StandIn.watts


class Ina(StandIn):
    def __init__(self, chip, *arguments):
        super().__init__(*arguments)
        self.bus = Adapter({}, 100_000, wire_time=True, board="allwinner", now=self.now)
        self.bus.plug(0x40, fitted := chip(constant()))
        self.keys = {"shunt_ohms": fitted.shunt_ohms, "bus_hz": 100_000}
        self.monkeypatch.setattr(ina_meter, "I2cDevice", lambda bus, address, claim: Wires(self, address))

    def plug(self, plugged):
        (self.bus.plug if plugged else self.bus.unplug)(0x40)


class Powercap(StandIn):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.zone = self.folder / "intel-rapl:0"
        self.zone.mkdir()
        (self.zone / "name").write_text("package-0\n")
        (self.zone / "max_energy_range_uj").write_text("262143328850\n")
        self.monkeypatch.setenv("GATEWATT_POWERCAP", str(self.folder))

    def advance(self, nanoseconds):
        super().advance(nanoseconds)
        microjoules = round(WATTS * (self.time_ns - START) / 1000)
        (self.zone / "energy_uj").write_text(f"{microjoules}\n" if self.plugged else "")


class Sysfs(StandIn):
    """A chip behind a kernel driver, as hwmon shows it."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.monkeypatch.setenv("GATEWATT_HWMON", str(self.folder))
        (self.folder / "hwmon0").mkdir()
        (self.folder / "hwmon0/name").write_text("ina3221\n")
        (self.folder / "hwmon0/in1_input").write_text("4992\n")
        self.plug(True)

    def plug(self, plugged):
        (self.folder / "hwmon0/curr1_input").write_text("400\n" if plugged else "")


class WattsFile(StandIn):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.keys = {"path": str(self.folder / "watts")}
        self.plug(True)

    def plug(self, plugged):
        (self.folder / "watts").write_text(str(WATTS) if plugged else "")


STAND_INS = {
    **{kind: partial(Ina, chip) for kind, chip in CHIPS.items()},
    "hwmon": Sysfs,
    "rapl": Powercap,
    "toy": WattsFile,
}
