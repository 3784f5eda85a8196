"""Folders laid out as the kernel's ina2xx and ina3221 drivers lay them out."""

from pathlib import Path

import numpy as np
import pytest

from gatewatt.power.errors import MeterError
from gatewatt.power.meter import Sampling
from gatewatt.power.sensors import parse_sensor
from tests.power.rig import MS, Simulation, ramp, whole

JETSON = {
    "name": "ina3221", "update_interval": 2,
    "in1_label": "VDD_IN", "in1_input": 5000, "curr1_input": 800,
    "in2_label": "VDD_CPU_GPU_CV", "in2_input": 4992, "curr2_input": 125,
    "in4_input": 4000, "curr4_input": 925,  # the first shunt's microvolts, and the sum of the currents
}  # fmt: skip
INA226 = {"name": "ina226", "in0_input": 4, "in1_input": 5000, "curr1_input": 400, "power1_input": 2_000_000}


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    """Makes a device's folder, and the link to it in the class's folder."""
    (tmp_path / "class").mkdir()
    monkeypatch.setenv("GATEWATT_HWMON", str(tmp_path / "class"))

    def add(number, address, files):
        (folder := tmp_path / address / f"hwmon/hwmon{number}").mkdir(parents=True)
        (tmp_path / f"class/hwmon{number}").symlink_to(folder)
        for name, value in files.items():
            (folder / name).write_text(f"{value}\n")
        return folder

    return add


def record(simulation=None, seconds=0.2, **keys):
    simulation = simulation or Simulation({}, sensors=())
    with parse_sensor("board", {"kind": "hwmon", **keys}).open(Sampling(now=simulation.now)) as reader:
        simulation.readers = [reader]
        return simulation.record(seconds)["board"]


def test_it_finds_the_input_by_name_or_by_any_of_its_folders(sysfs, tmp_path):
    sysfs(0, "cpu", {"name": "cpu_thermal", "temp1_input": 40000})
    sysfs(1, "1-0041", INA226)
    folder = sysfs(2, "1-0040", JETSON)
    assert whole(record(device="INA3221")).mean_watts == pytest.approx(4)
    assert whole(record(device="ina226")).mean_watts == pytest.approx(2)
    for path in (folder, folder.parent, folder.parents[1], tmp_path / "class/hwmon2"):
        channel = record(path=str(path), input=2)
        energy = whole(channel)
        assert (energy.mean_watts, energy.min_volts) == pytest.approx((0.624, 4.992))
        assert (channel.meter, energy.error_joules, energy.coverage) == ("simulated", None, None)


def test_a_known_waveform_comes_back_at_the_drivers_own_pace(sysfs):
    folder, load, simulation = sysfs(0, "a", INA226 | {"update_interval": 35}), ramp(), Simulation({}, sensors=())

    def update():
        watts = load.joules(simulation.now() - 35 * MS, simulation.now()) / 0.035
        (folder / "power1_input").write_text(f"{round(watts * 1e6)}\n")

    for moment in np.arange(0, 4.1, 0.035):
        simulation.at(moment, update)
    channel = record(simulation, 4, device="ina226")
    assert channel.period_ns == 35 * MS
    assert whole(channel).joules == pytest.approx(load.joules(*channel.time_ns[[0, -1]]), rel=0.005)


@pytest.mark.parametrize(("number", "name", "followed"), [(4, "ina226", True), (3, "ina219", False)])
def test_a_device_is_followed_to_a_new_number_and_its_successor_is_not_read(sysfs, tmp_path, number, name, followed):
    sysfs(3, "a", INA226)
    link, simulation = tmp_path / "class/hwmon3", Simulation({}, sensors=())
    simulation.at(0.1, link.unlink)
    simulation.at(0.2, lambda: sysfs(number, "b", INA226 | {"name": name}))
    watts = record(simulation, 0.3, **({"device": "ina226"} if followed else {"path": str(link)})).watts
    assert np.isnan(watts[12:18]).all()
    assert np.isnan(watts[-5:]).tolist() == [not followed] * 5


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"device": "ina238"}, r"no device of this name.*it has cpu_thermal, ina226, ina3221\)"),
        ({"device": "ina226"}, r"2 sensors match. Give one as `path`.*/1-0041 or .*/1-0044$"),
        ({"device": "cpu_thermal"}, "shows no power"),
        ({"device": "ina3221", "input": 4}, "no such input. Choose one of 1 VDD_IN, 2 VDD_CPU_GPU_CV$"),
        ({"path": "/nowhere"}, "no folder /nowhere. Correct the path"),
    ],
)
def test_a_wrong_entry_gets_its_remedy(sysfs, keys, words):
    for number, device in enumerate([("cpu", {"name": "cpu_thermal"}), ("1-0041", INA226), ("1-0044", INA226)]):
        sysfs(number, *device)
    sysfs(3, "1-0040", JETSON)
    with pytest.raises(MeterError, match=words):
        record(**keys)


def test_a_file_that_only_root_may_read(sysfs, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", str(path))

    sysfs(0, "a", INA226)
    monkeypatch.setattr(Path, "read_bytes", refuse)  # the tests may run as root, whom no mode stops
    with pytest.raises(MeterError, match=r"sudo chmod a\+r .*power1_input"):
        record(device="ina226")
