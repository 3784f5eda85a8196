"""The runner's own logic, on a fake bench: order, retries, waits and budget."""

import numpy as np
import pytest

from gatewatt.testing import FakeBench, Requests
from gatewatt.testing.fake_devices import SECOND
from gatewatt.workloads.failures import RunFailed, TooSlow


def attempts(bench):
    return [run.status for run in bench.folder.runs()]


def once(action):
    pending = [action]
    return lambda bench: pending and pending.pop()(bench)


def held_up(bench, seconds, steal_share):
    """The sampler loses a fifth of every half second, for so long."""
    end = bench.clock.now_ns / SECOND + seconds
    bench.recorder.lost = lambda times: (times < end) & (times % 0.5 < 0.1)

    def steal():
        bench.boards["meter"].steal_share = steal_share * (bench.clock.now_ns / SECOND < end + 10)

    bench.clock.listeners.append(steal)
    return bench


def test_reference_runs_are_kept_but_not_counted(tmp_path):
    bench = FakeBench(tmp_path, "repeats=3", "reference_every=2").run()
    assert "".join(run.kind[0] for run in bench.folder.runs()) == "rmmrmr"
    assert [run.repeat for run in bench.runs] == [1, 2, 3]


@pytest.mark.parametrize(("precision", "runs"), [("0.1%", 6), ("20%", 3)])
def test_precision_adds_runs_only_where_they_are_needed_and_within_bounds(tmp_path, precision, runs):
    settings = ("repeats=3", "max_repeats=6", f"precision={precision}", "untidy=noise 50 mW")
    bench = FakeBench(tmp_path, *settings, load=Requests()).run()
    assert (len(bench.runs), bench.progress.state) == (runs, "finished")


def test_precision_is_not_asked_of_a_node_that_does_nothing(tmp_path):
    load = Requests(server_joules=0)
    assert len(FakeBench(tmp_path, "repeats=3", "precision=5%", "untidy=noise 5 mW", load=load).run().runs) == 3


def test_a_budget_stops_after_a_whole_round(tmp_path):
    bench = FakeBench(tmp_path, "duration=1,2", "repeats=20")
    began_ns = bench.clock.now_ns
    assert bench.run(budget_seconds=40).progress.state == "stopped"
    assert len(bench.runs) % 2 == 0 and 28 < (bench.clock.now_ns - began_ns) / SECOND <= 40


def test_a_workload_that_fails_is_not_tried_again(tmp_path):
    def refuse(_):
        raise RunFailed("connection refused")

    bench = FakeBench(tmp_path, "repeats=6", load=Requests(before_load=refuse)).run()
    assert attempts(bench) == ["failed"] * 6 and [event for event, _ in bench.notices] == ["failing"]


@pytest.mark.parametrize(
    ("pause", "reason"),
    [
        (lambda bench: setattr(bench.recorder, "longest_pause", 3), "stood still for 3.0 s"),
        (lambda bench: setattr(bench.boards["client"], "pauses", 1), "the client's agent or program was stopped"),
        (lambda bench: setattr(bench.boards["server"], "pauses", 1), "the server's agent or program was stopped"),
    ],
)
def test_a_pause_in_the_window_fails_the_run_and_it_is_tried_again(tmp_path, pause, reason):
    bench = FakeBench(tmp_path, "repeats=1", load=Requests(before_load=once(pause))).run()
    assert attempts(bench) == ["failed", "ok"] and reason in next(bench.folder.runs()).reason


@pytest.mark.parametrize(("seconds", "status"), [(0.02, "ok"), (0.6, "failed")])
def test_a_pause_between_two_stretches_of_load_fails_the_run(tmp_path, seconds, status):
    def speed_up_then_pause(bench):
        load = bench.campaign.workload.load
        bench.clock.sleep(seconds * (load.client_joules < 0.002))
        load.client_joules = load.server_joules = 0.001

    (run,) = FakeBench(tmp_path, "repeats=1", "retries=0", load=Requests(before_load=speed_up_then_pause)).run().runs
    assert run.status == status and ("stood still for 0.6 s" in run.reason or len(run.counts) == 2)


def test_a_machine_that_loses_time_to_its_host_is_named_and_waited_for(tmp_path):
    bench = held_up(FakeBench(tmp_path, "repeats=2", "retries=0"), seconds=300, steal_share=0.39).run()
    *failed, _, _ = bench.folder.runs()
    assert [run.status for run in bench.runs] == ["ok", "ok"] and 5 < len(failed) < 20
    assert all("its hypervisor stole 39%" in run.reason and "wiring" not in run.reason for run in failed)
    assert [event for event, _ in bench.notices] == ["paused"]


@pytest.mark.parametrize(("steal_share", "seconds"), [(0.39, 200), (0, 60)])
def test_the_wait_has_its_limit_and_is_not_repeated_for_each_run(tmp_path, steal_share, seconds):
    bench = held_up(FakeBench(tmp_path, "repeats=2", "max_wait_seconds=200"), 10_000, steal_share)
    began_ns = bench.clock.now_ns
    assert [run.status for run in bench.run().runs] == ["failed", "failed"] and bench.runs[1].attempt == 3
    assert seconds < (bench.clock.now_ns - began_ns) / SECOND < seconds + 100


@pytest.mark.parametrize(("other_share", "expected"), [(0.6, ["failed", "ok"]), (0, ["failed"])])
def test_a_load_that_is_too_slow_is_tried_again_only_if_the_machine_was_busy(tmp_path, other_share, expected):
    def fall_behind(_):
        raise TooSlow("the load reached 5 requests/s")

    bench = FakeBench(tmp_path, "repeats=1", load=Requests(before_load=once(fall_behind)))
    bench.boards["client"].other_share = other_share
    assert attempts(bench.run()) == expected


def test_other_work_and_stolen_time_are_recorded_apart_from_the_workloads(tmp_path):
    bench = FakeBench(tmp_path, "repeats=1", load=Requests())
    bench.boards["server"].other_share, bench.boards["server"].steal_share = 0.3, 0.1
    machines = bench.run().runs[0].machines
    found = [(each.other_cpu_percent, each.steal_percent) for each in (machines["server"], machines["client"])]
    assert np.array(found) == pytest.approx(np.array([(30, 10), (0, 0)]), abs=0.5)
    assert machines["server"].busy and not machines["client"].busy


@pytest.mark.parametrize("fault", ["sensor", "board"])
def test_a_fault_pauses_the_campaign_until_the_bench_is_back(tmp_path, fault):
    def break_for_a_minute(bench):
        end_ns = bench.clock.now_ns + 60 * SECOND

        def update():
            bench.recorder.unplugged = fault == "sensor" and bench.clock.now_ns < end_ns
            bench.boards["server"].reachable = fault != "board" or bench.clock.now_ns >= end_ns

        bench.clock.listeners.insert(0, update)

    bench = FakeBench(tmp_path, "repeats=1", load=Requests(before_load=once(break_for_a_minute))).run()
    assert attempts(bench) == ["failed", "ok"] and [event for event, _ in bench.notices] == ["paused"]


def test_a_rest_does_not_wait_for_a_sampler_that_has_died(tmp_path):
    bench = FakeBench(tmp_path, "repeats=1", "max_rest_seconds=600", load=Requests())
    kill = once(lambda bench: setattr(bench.recorder, "killed", True))
    bench.on_phase = lambda phase: phase == "probe" and kill(bench)
    assert attempts(bench.run()) == ["failed", "ok"]
    failed, repeated = bench.folder.runs()
    assert failed.reason == "the sampler stopped" and repeated.started_ns - failed.started_ns < 30 * SECOND


def test_a_fault_that_comes_while_a_busy_machine_is_waited_for_is_still_notified(tmp_path):
    def unplug_for_a_minute(bench):
        end_ns = bench.clock.now_ns + 60 * SECOND

        def update():
            bench.recorder.unplugged = bench.clock.now_ns < end_ns and any(tmp_path.rglob("run.json"))

        bench.clock.listeners.insert(0, update)

    bench = FakeBench(tmp_path, "repeats=1", load=Requests(before_load=once(unplug_for_a_minute)))
    held_up(bench, seconds=20, steal_share=0.39).run()
    assert attempts(bench) == ["failed", "ok"] and [event for event, _ in bench.notices] == ["paused"]
