"""`run --meter none`: campaigns that wait for another meter's log."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from gatewatt.dashboards.report.build import rebuild
from gatewatt.power.errors import BadInput
from gatewatt.testbed.results.files import write_record
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.notebook import open_results
from gatewatt.testbed.views.live_api import Page
from gatewatt.testbed.views.source import Source
from gatewatt.testing import FakeBench, Requests
from gatewatt.testing.fake_devices import IDLE_WATTS, SECOND
from tests.commands import BRIEF, gatewatt, table
from tests.released.archives import unpack
from tests.testbed.results.calling import quickly

pytestmark = pytest.mark.slow


def unmetered(folder, *settings):
    random.seed(1)  # of the rests
    bench = FakeBench(folder, *settings, load=Requests(server_joules=0.01, client_joules=0.02))
    bench.metered = False
    return bench.run()


def log_of(bench, role, rate):
    """What a meter on that board would have written, in seconds from when it was started."""
    edges_ns = np.arange(990 * SECOND, bench.clock.now_ns + 10 * SECOND, SECOND // rate)
    watts = IDLE_WATTS + np.diff(bench.boards[role].joules_until(edges_ns)) * rate
    watts += np.random.default_rng(1).normal(0, 0.002, len(watts))
    path = bench.folder.path.with_name(f"{role}.csv")
    np.savetxt(path, np.c_[np.arange(len(watts)) / rate, watts], "%.5f", ",", header="time (s),power (W)", comments="")
    return path


def test_nothing_is_sampled_and_every_command_points_to_join(tmp_path):
    bench = unmetered(tmp_path, "repeats=3")
    path = bench.folder.path
    assert not list(path.rglob("*.trace"))
    for row in table(path / "runs.csv"):
        assert (row["status"], row["meter"], row["rested"]) == ("ok", "none", "")
        assert {value for column, value in row.items() if "joules" in column} == {""}
    assert len({run.rest_seconds for run in bench.runs}) == 3
    for command, *more, status in (("report", 0), ("status", 0), ("compare", path, 2)):
        assert "gatewatt join" in quickly(command, path, *more, status=status).stderr
    assert "gatewatt join" in (path / "report.html").read_text()
    with pytest.raises(BadInput, match="gatewatt join"):
        open_results(path).power(1)
    page = Page(Source.of_campaign(path))
    assert page.state({})["runs"] == 3 and page.routes["/api/results"]({})["channels"] == []


@pytest.mark.parametrize(("rate", "settings"), [(50, ()), (1, ("min_seconds=22",))])
def test_a_log_that_is_fast_enough_for_the_loads_gives_their_true_energy(tmp_path, rate, settings):
    bench = unmetered(tmp_path, "repeats=6", *settings)
    for role, joules in (("server", 0.01), ("client", 0.02)):
        quickly("join", bench.folder.path, log_of(bench, role, rate), "--as", role)
        for row in table(bench.folder.path / "runs.csv"):
            assert float(row[f"{role}_net_joules"]) / int(row["operations"]) == pytest.approx(joules, rel=0.02)


def test_plan_counts_the_fixed_rests(tmp_path):
    bench = unmetered(tmp_path, "repeats=8", "min_seconds=10")
    flags = ("--set", "repeats=8", "--set", "min_seconds=10", "--meter", "none", "--format", "json")
    planned = quickly("plan", tmp_path / "campaign.yml", *flags)
    assert json.loads(planned.stdout)["seconds"] == pytest.approx(
        sum(run.spent_seconds for run in bench.runs), rel=0.15
    )
    assert "2.2 samples a second" in planned.stderr


@pytest.mark.parametrize("workload", ["web", "handshake", "primitive", "command"])
def test_each_workload_has_a_report_with_no_channel(tmp_path, workload):
    unpack("1", tmp_path)
    folder = Folder(tmp_path / workload)
    for run in folder.runs():
        write_record(folder.run_folder(run.id) / "run.json", replace(run, channels={}))
    rebuild(Folder(folder.path, replace(folder.manifest, meters={})))
    assert "no energy yet" in (folder.path / "report.html").read_text()


@pytest.mark.integration
def test_on_the_virtual_bench_it_verifies_and_resumes_without_the_flag(tmp_path):
    run = ("run", "quick", "--out", tmp_path, *BRIEF, "--set", "server=nginx", "--set", "security=http")
    said = gatewatt(*run, "--meter", "None").stderr
    assert "samples a second" in said and "gatewatt join" in said
    gatewatt(*run, "--set", "repeats=2")
    assert [(row["status"], row["client_joules"]) for row in table(tmp_path / "runs.csv")] == [("ok", "")] * 2
    quickly("verify", tmp_path)
    assert "gatewatt join" in quickly("advise", tmp_path, status=2).stderr


@pytest.mark.integration
def test_on_an_inventory_it_leaves_the_sensors_alone(tmp_path):
    sensors = {"wall": {"kind": "hwmon", "path": str(tmp_path / "absent")}}
    host = {"hosts": {"pc": {"ansible_connection": "local", "gatewatt_sensors": sensors}}}
    (inventory := tmp_path / "bench.json").write_text(json.dumps({"server": host, "client": {"hosts": {"pc": {}}}}))
    (campaign := tmp_path / "idle.yml").write_text("workload: idle\n")
    gatewatt("run", campaign, "--bench", inventory, "--meter", "none", "--out", tmp_path / "out", *BRIEF)
    assert [(row["status"], row["meter"]) for row in table(tmp_path / "out/runs.csv")] == [("ok", "none")]
    quickly("verify", tmp_path / "out")
