"""Slow meters: the base class, their threads, and a toy one in a real campaign."""

import math
import os
import threading
from dataclasses import dataclass

import numpy as np
import pytest

from gatewatt.power.meter import Sampling
from gatewatt.power.polled import PolledMeter
from gatewatt.power.sampling import open_meters, sample_in_threads
from gatewatt.power.traceformat import RECORD, Flag
from gatewatt.testbed.bench.opening import meter_option
from gatewatt.testbed.bench.sensors import parse_sensors
from gatewatt.testbed.bench.virtual.model import IDLE_WATTS
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.record import PluginRecord
from tests.commands import gatewatt, table
from tests.hosts.bench import SENSORS
from tests.power.rig import MS, Simulation


@dataclass(frozen=True)
class Scripted(PolledMeter):
    answer: object

    period_seconds = 0.02

    def read(self):
        return self.answer()


def answers(*steps):
    """Each step once, and then 2 W."""
    waiting = list(steps)
    return lambda: waiting.pop(0)() if waiting else 2.0


def test_an_answer_that_is_no_power_or_comes_too_late_is_a_gap():
    clock = Simulation({}, sensors=())
    steps = (lambda: math.nan, lambda: {}["power"], lambda: math.inf, lambda: 1e9, lambda: clock.advance(99 * MS) or 7)
    with Scripted("plug", answers(lambda: 2.0, *steps)).open(Sampling(now=clock.now)) as reader:
        clock.readers = [reader]
        channel = clock.record(0.3)["plug"]
    assert channel.flags[:5].tolist() == [Flag.NO_ANSWER, Flag.NO_ANSWER, Flag.CLIPPED, Flag.CLIPPED, Flag.STALLED]
    assert np.isnan(channel.watts[:5]).all() and channel.watts[5:] == pytest.approx(2)
    assert np.isnan(channel.volts).all() and channel.watch_ns is None


def test_a_meter_that_hangs_does_not_stall_another():
    hanging, released, channels = threading.Event(), threading.Event(), []
    hang = answers(lambda: 2.0, lambda: hanging.set() or released.wait(60))

    def write(records):
        if hanging.is_set() and not released.is_set():
            channels.extend(channel for *_, channel, _ in RECORD.iter_unpack(records))
        if len(channels) >= 5:
            released.set()

    with open_meters([Scripted("slow", hang), Scripted("fast", answers())], "energy") as readers:
        sample_in_threads(readers, write, 50, released.is_set)
    assert len(channels) >= 5 and set(channels) == {1}


def test_a_bug_in_one_meter_ends_the_recording():
    broken = Scripted("broken", answers(lambda: 2.0, lambda: 1 / 0))
    with open_meters([broken, Scripted("good", answers())], "energy") as readers, pytest.raises(ZeroDivisionError):
        sample_in_threads(readers, lambda records: None, math.inf, lambda: False)


def test_an_inventory_may_mix_kinds(toy):
    entries = "{server: {kind: Toy, path: /run/watts}, client: {bus: 1, address: 0x40, shunt_ohms: 0.1}}"
    assert [(each.kind, each.location) for each in parse_sensors(entries, ini=True)] == [
        ("toy", "path /run/watts"),
        ("ina219", "bus 1, address 0x40"),
    ]


def run_idle_campaign(folder, site, *flags):
    """With the toy's plug-in, and then, like a colleague, without it. Returns the run's row."""
    (folder / "c.yml").write_text("workload: idle\nfactors: {duration: 1}\nrepeats: 1\nrest_seconds: 1\n")
    environment = os.environ | {"TOY_PATH": str(folder / "watts"), "PYTHONPATH": str(site)}
    gatewatt("run", "c.yml", "--out", "out", "--influx", "off", *flags, cwd=folder, env=environment)
    assert Folder(folder / "out").manifest.plugins == [PluginRecord("meter", "toy", "toy-meter", "1.0")]
    gatewatt("verify", folder / "out")
    gatewatt("report", folder / "out")
    (row,) = table(folder / "out/runs.csv")
    return row


@pytest.mark.integration
def test_a_toy_meter_runs_a_campaign_on_the_virtual_bench(tmp_path, toy_site):
    (tmp_path / "watts").write_text("1.5")
    row = run_idle_campaign(tmp_path, toy_site, "--meter", "toy")
    assert float(row["plug_joules"]) == pytest.approx(1.5 * float(row["seconds"]), rel=1e-3)
    assert meter_option(Folder(tmp_path / "out").manifest) == "toy"


def test_a_toy_meter_runs_a_campaign_over_ssh_beside_an_ina219(provisioned_bench, tmp_path, toy_site):
    provisioned_bench.meter.run("echo 1.5 > /tmp/watts")
    sensors = SENSORS | {"server": {"kind": "toy", "path": "/tmp/watts"}}
    inventory = provisioned_bench.inventory(["monitor"], meter={"gatewatt_sensors": sensors})
    row = run_idle_campaign(tmp_path, toy_site, "--bench", inventory)
    assert float(row["server_joules"]) == pytest.approx(1.5 * float(row["seconds"]), rel=1e-3)
    assert float(row["client_joules"]) == pytest.approx(IDLE_WATTS * float(row["seconds"]), rel=0.1)
