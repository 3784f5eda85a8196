"""Windows and rests that follow the slowest meter."""

import json
from dataclasses import replace

import numpy as np
import pytest

from gatewatt.power.meters.shelly import Shelly
from gatewatt.power.polled import watts_header
from gatewatt.power.traceformat import RECORD
from gatewatt.testbed.campaign.estimate import Estimator
from gatewatt.testbed.campaign.timings import from_runs
from gatewatt.testing import FakeBench, Requests
from gatewatt.testing.fake_devices import CORE_WATTS, IDLE_WATTS, SECOND, SIDES
from tests.commands import gatewatt


class Plugs:
    """Takes channels over from the fake INA219s. Each plug shows the mean of its own last period, a while later."""

    def __init__(self, bench, names=SIDES, seconds=1.0, step_watts=0.01, noise_watts=0.01, repeats=1, seed=0):
        self.bench, self.recorder, self.period_ns = bench, bench.recorder, round(seconds * SECOND)
        self.step_watts, self.noise_watts, self.random = step_watts, noise_watts, np.random.default_rng(seed)
        self.refresh_ns = repeats * self.period_ns  # so many readings in a row are the same
        self.phase_ns = int(self.random.integers(self.refresh_ns))
        self.due_ns = bench.clock.now_ns
        self.names = names
        channels = [
            watts_header(Shelly(each.name, "plug"), seconds, 1e-3, resolution_watts=step_watts)
            if each.name in names
            else each
            for each in self.recorder.header.channels
        ]
        self.recorder.header = replace(self.recorder.header, channels=tuple(channels))
        self.recorder.sides = [name for name in SIDES if name not in names]
        bench.clock.listeners.append(self.write)

    def write(self):
        while self.recorder._file and self.due_ns <= self.bench.clock.now_ns:
            shown_ns = self.due_ns - (self.due_ns - self.phase_ns) % self.refresh_ns
            for name in self.names:
                joules = np.diff(self.bench.boards[name].joules_until([shown_ns - self.refresh_ns, shown_ns]))[0]
                watts = IDLE_WATTS + joules * SECOND / self.refresh_ns + self.random.normal(0, self.noise_watts)
                counts = round(round(watts / self.step_watts) * self.step_watts * 1000)
                time_ns = self.due_ns + self.bench.boards["meter"].ahead_ns
                self.recorder._file.write(RECORD.pack(time_ns, counts, 0, SIDES.index(name), 0))
            self.due_ns += round(self.period_ns * 1.001)


def measured(folder, load, *settings, **plugs):
    bench = FakeBench(folder, *settings, load=load)
    Plugs(bench, **plugs)
    return bench.run()


BUSY = Requests(server_joules=0.013, client_joules=0.02)


@pytest.mark.parametrize("seconds", [0.03, 0.2, 1, 5])
def test_at_default_settings_a_slow_meter_gives_the_true_energy_above_idle(tmp_path, seconds):
    bench = measured(tmp_path, BUSY, seconds=seconds)
    assert [(run.status, run.reason, run.rested) for run in bench.runs] == [("ok", "", True)] * 5
    for side, joules in (("server", 0.013), ("client", 0.02)):
        mean, low, high, _ = bench.net(side)
        assert low < joules < high and mean == pytest.approx(joules, rel=0.02) and high - low < 0.1 * joules


@pytest.mark.parametrize(("step_watts", "noise_watts"), [(0.1, 0), (0.1, 0.03), (0.3, 0.01), (0.01, 0.05)])
def test_a_coarse_or_noisy_plug_has_the_truth_inside_its_interval(tmp_path, step_watts, noise_watts):
    bench = measured(tmp_path, BUSY, step_watts=step_watts, noise_watts=noise_watts)
    _, low, high, _ = bench.net("client")
    assert low < 0.02 < high and {run.status for run in bench.runs} == {"ok"}


def test_a_load_that_whole_watts_cannot_show_is_under_a_limit_that_holds_it(tmp_path):
    mean, _, _, limit = measured(tmp_path, Requests(0.01, 0.02), step_watts=1, noise_watts=0).net("server")
    assert mean <= limit and limit > 0.01


def test_a_plug_that_repeats_each_reading_adds_no_energy(tmp_path):
    assert measured(tmp_path, BUSY, "repeats=3", repeats=3).net("client")[0] == pytest.approx(0.02, rel=0.01)


def test_no_load_is_no_energy(tmp_path):
    mean, low, high, limit = measured(tmp_path, Requests(0, 0.02)).net("server")
    assert low < 0 < high and mean < limit


def test_a_fast_meter_beside_a_plug_keeps_its_own_margins(tmp_path):
    bench = measured(tmp_path, BUSY, "repeats=2", names=["server"])
    assert bench.net("client")[0] == pytest.approx(0.02, rel=0.002)
    assert bench.net("server")[0] == pytest.approx(0.013, rel=0.03)
    windows = bench.runs[0].active_windows
    assert windows["server"].seconds - windows["client"].seconds == pytest.approx(5, abs=0.1)


def test_the_estimate_is_close_to_the_time_that_it_takes(tmp_path):
    bench = measured(tmp_path, Requests(0.002, 0.01 * CORE_WATTS))
    spent = np.mean([run.spent_seconds for run in bench.runs])
    for timings in ([], from_runs(bench.runs, 1)):
        estimate = Estimator(bench.campaign, timings, [1, 1]).run_seconds(bench.campaign.cells[0])
        assert estimate == pytest.approx(spent, rel=0.1)


@pytest.mark.integration
def test_plan_says_what_a_slow_meter_costs(tmp_path):
    def plan(sensor):
        host = {"ansible_connection": "local", "gatewatt_sensors": {"server": sensor}}
        groups = {"server": {"hosts": {"pc": host}}, "client": {"hosts": {"pc": None}}}
        (tmp_path / "bench.json").write_text(json.dumps(groups))
        (tmp_path / "idle.yml").write_text("workload: idle\nfactors: {duration: 1}\n")
        done = gatewatt("plan", tmp_path / "idle.yml", "--bench", tmp_path / "bench.json", "--format", "json")
        return json.loads(done.stdout)["seconds"], done.stderr

    seconds, said = plan({"kind": "shelly", "url": "http://127.0.0.1:9"})
    assert 5 * 65 < seconds < 5 * 80
    assert "every 1 s, so each load needs at least 22 s, with 12 s of idle on each side. That adds about" in said
    seconds, said = plan({"kind": "command", "run": "meter"})
    assert seconds < 30 and "sample rate is not known" in said


@pytest.mark.integration
def test_plan_warns_of_a_closed_servers_load_that_is_too_short_for_its_plug(tmp_path):
    host = {"ansible_connection": "local", "gatewatt_sensors": {"server": {"kind": "shelly", "url": "127.0.0.1:9"}}}
    closed = {"gatewatt_access": "none", "ansible_host": "127.0.0.1"}
    (tmp_path / "bench.json").write_text(
        json.dumps({"server": {"hosts": {"box": closed}}, "client": {"hosts": {"pc": host}}})
    )
    (tmp_path / "web.yml").write_text("workload: web\nfactors: {rate: 2/s, requests: 11, clients: 1}\n")
    said = gatewatt("plan", tmp_path / "web.yml", "--bench", tmp_path / "bench.json").stderr
    assert "lasts only 5 s at its rate, and the slowest meter needs 22 s" in said
