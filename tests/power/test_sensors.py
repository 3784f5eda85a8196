"""The one validation of sensor entries."""

import json

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.power.meters.ina226 import Ina226
from gatewatt.power.sensors import sensor_from_flag, sensors_from_json, with_default
from gatewatt.testbed.bench.opening import open_bench
from tests.power.rig import SERVER


@pytest.mark.parametrize("kind", ["kind=ina226", "chip=INA226", "kind=ina226,chip=ina226"])
def test_the_flag_has_defaults_and_chip_names_the_kind_too(kind):
    assert sensor_from_flag(f"{kind}, shunt_ohms=0.01, shunt_tolerance=0.5%") == Ina226("sensor", 0, 0x40, 0.01, 0.005)


def test_a_hosts_setting_reaches_only_meters_that_have_the_key_and_leave_it_open():
    own, rapl = sensor_from_flag("shunt_ohms=0.1,bus_hz=100000"), sensor_from_flag("kind=rapl")
    assert with_default(SERVER, "bus_hz", 400_000).bus_hz == 400_000
    assert [with_default(each, "bus_hz", 400_000) for each in (own, rapl)] == [own, rapl]


@pytest.mark.parametrize(
    ("read", "text", "words"),
    [
        (sensor_from_flag, "bus=1", "no shunt_ohms.*R100"),
        (sensor_from_flag, "shunt_ohms", "KEY=VALUE"),
        (sensor_from_flag, "shunt=0.1", "unknown key 'shunt'.*shunt_ohms"),
        (sensor_from_flag, "shunt_ohms=0", "above zero"),
        (sensor_from_flag, "shunt_ohms=nan", "above zero"),
        (sensor_from_flag, "shunt_ohms=10%", "above zero"),
        (sensor_from_flag, "shunt_ohms=1,address=40", "0x40 to 0x4f"),
        (sensor_from_flag, "shunt_ohms=1,bus=1.0", "/dev/i2c-N"),
        (sensor_from_flag, "shunt_ohms=1,name=", "printable"),
        (sensor_from_flag, "shunt_ohms=1,chip=ina209", "ina219, ina226"),
        (sensor_from_flag, "kind=ina260,shunt_ohms=0.1", "left out.*its own shunt"),
        (sensor_from_flag, "kind=ina3221,shunt_ohms=0.1,input=0", "1, 2 or 3"),
        (sensor_from_flag, "kind=hwmon", "either device or path"),
        (sensor_from_flag, "kind=hwmon,device=ina226,path=/sys", "not both"),
        (sensor_from_flag, "shunt_ohms=1,kind=..sampler", "unknown kind"),
        (sensor_from_flag, "shunt_ohms=1,kind=ina219,chip=ina226", "Keep one"),
        (sensor_from_flag, "kind=rapl,shunt_ohms=1", "unknown key"),
        (sensor_from_flag, "bus=1", "^the sensor has no shunt_ohms"),
        (sensor_from_flag, "name=wall,bus=1", "^sensor wall has no shunt_ohms"),
        (sensors_from_json, "[]", "at least one"),
        (sensors_from_json, "{", "JSON list"),
        (sensors_from_json, "[1]", "JSON list"),
        (sensors_from_json, json.dumps([SERVER.entry() | {"gain": True}]), "gain is True"),
        (sensors_from_json, json.dumps([SERVER.entry(), SERVER.entry() | {"name": "b"}]), "different addresses"),
        (sensors_from_json, json.dumps([SERVER.entry(), SERVER.entry() | {"bus": 1}]), "same name"),
        (lambda kind: open_bench(None, kind), "ina219", "needs bus, address, shunt_ohms"),
        (lambda kind: open_bench(None, kind), "rappl", "Did you mean rapl"),
    ],
)
def test_a_bad_description_is_refused(read, text, words):
    with pytest.raises(BadInput, match=words):
        read(text)
