import json
import re
from dataclasses import replace

import pytest

from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testing import FakeBench, Requests
from gatewatt.workloads.pulses.analysis import judge
from tests.commands import gatewatt


def runs_of(folder, cell, load):
    bench = FakeBench(folder, "repeats=3", load=load).run()
    return bench.folder.manifest, [replace(run, cell=run.cell | cell) for run in bench.runs]


@pytest.mark.parametrize(("stray_joules", "status"), [(0, "ok"), (0.005, "failed")])
def test_energy_where_nothing_was_done_is_a_bias(tmp_path, stray_joules, status):
    found = list(judge(*runs_of(tmp_path, {"interval": 1}, Requests(stray_joules, 0, interval_seconds=1))))
    assert [(each.subject, each.status) for each in found] == [("server", status), ("client", "ok")]
    assert all("smallest energy" in each.finding and "simulated" in each.finding for each in found)


@pytest.mark.parametrize(
    ("pulse_joules", "status", "bias"), [(0.01, "ok", "+0.0%"), (0.009999, "ok", "+0.0%"), (0.013, "warning", "+30.0%")]
)
def test_a_pulse_is_held_to_the_same_work_back_to_back(tmp_path, pulse_joules, status, bias):
    cell = {"node": "server", "busy": 0.02}
    manifest, steady = runs_of(tmp_path / "steady", cell | {"interval": 0.01}, Requests(0.01, 0.01))
    _, pulses = runs_of(tmp_path / "pulses", cell, Requests(pulse_joules, 0, interval_seconds=0.5))
    (found,) = judge(manifest, steady + pulses)
    assert found.status == status and f"a bias of {bias}" in found.finding


@pytest.mark.realtime
def test_the_virtual_bench_has_no_bias():
    said = gatewatt("doctor", "--null", "--set", "repeats=1", "--set", "rest_seconds=0.5", "--format", "json").stdout
    found = [each for each in json.loads(said) if each["check"] in ("null", "known")]
    assert [each["check"] for each in found] == ["known", "null", "null"] * 2
    for known in found[::3]:  # 20 ms of a core that draws 0.5 W
        assert float(re.search(r"reads ([\d.]+) mJ", known["finding"])[1]) == pytest.approx(10, rel=0.1)


def test_the_known_loads_times_are_shown_with_their_units():
    campaign = load_campaign("known-loads")
    assert campaign.description.format_cell(campaign.cells[0], ["busy", "interval"]) == "busy 20 ms, interval 500 ms"
