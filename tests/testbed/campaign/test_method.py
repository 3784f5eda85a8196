"""The method, on a fake bench whose true joules are known."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from gatewatt.testbed.results.energy import with_energy
from gatewatt.testbed.results.folder import TRACE
from gatewatt.testbed.results.verify import differences
from gatewatt.testing import FakeBench, Requests
from gatewatt.testing.fake_devices import IDLE_WATTS, SECOND, SIDES

NOISY = "untidy=noise 5 mW, drift 10 mW/h"


def sparse(interval_seconds, **changes):
    return Requests(0.0006, 0.0023, interval_seconds, **{"batch": 20} | changes)


@pytest.mark.parametrize("seconds", [1, 10, 60])
def test_doing_nothing_reads_nothing_though_every_message_costs_energy(tmp_path, seconds):
    bench = FakeBench(tmp_path, f"duration={seconds}", "repeats=2").run()
    for side in SIDES:
        mean, low, high, limit = bench.net(side)
        assert mean == pytest.approx(0, abs=1e-9) and low < 0 < high and limit > 1e-4
    assert bench.runs[0].channels["server"].joules == pytest.approx(IDLE_WATTS * seconds)


@pytest.mark.parametrize("untidy", [NOISY, "untidy=on"])
def test_on_an_untidy_bench_zero_is_inside_the_interval_and_under_the_limit(tmp_path, untidy):
    benches = [FakeBench(tmp_path / str(seed), "duration=1", untidy, f"seed={seed}").run() for seed in range(10)]
    found = np.array([bench.net(side) for bench in benches for side in SIDES])
    assert np.mean((found[:, 1] < 0) & (found[:, 2] > 0)) >= 0.9
    assert np.mean(found[:, 0] < found[:, 3]) >= 0.9 and np.median(found[:, 3]) < 0.005


def test_a_runs_uncertainty_is_the_spread_that_repeats_really_have(tmp_path):
    runs = FakeBench(tmp_path, "duration=2", "repeats=80", NOISY).run().runs
    channels = [run.channels[side] for run in runs for side in SIDES]
    stated = np.sqrt(np.mean([each.net_uncertainty_joules**2 for each in channels]))
    assert stated == pytest.approx(np.std([each.net_joules for each in channels]), rel=0.2)


def test_a_steady_drift_cancels(tmp_path):
    (run,) = FakeBench(tmp_path, "duration=600", "repeats=1", "untidy=noise 1 mW, drift 100 mW/h").run().runs
    # Against the idle before it alone, the drift would read as 5.5 J.
    assert run.status == "ok" and abs(run.channels["server"].net_joules) < 0.05


def test_idle_is_as_long_as_a_light_load_and_short_beside_a_heavy_one(tmp_path):
    (light,) = FakeBench(tmp_path / "light", "duration=20", "repeats=1").run().runs
    (heavy,) = FakeBench(tmp_path / "heavy", "min_seconds=20", "repeats=1", load=Requests()).run().runs
    assert (light.idle_window.seconds, light.idle_after_window.seconds) == (10, 10)
    assert (heavy.idle_window.seconds, heavy.idle_after_window.seconds) == (0.25, 0.25)
    assert heavy.channels["server"].net_joules / heavy.operations == pytest.approx(0.002, rel=0.001)


def test_no_message_reaches_a_board_in_or_near_a_window(tmp_path):
    bench = FakeBench(tmp_path, "repeats=2", load=sparse(2)).run()
    for run in bench.runs:
        for side in SIDES:
            times_ns = np.array(bench.boards[side].message_times_ns) + bench.boards["meter"].ahead_ns
            for window in (run.idle_window, run.window, run.idle_after_window):
                assert not any(
                    (window.start_ns - 0.04 * SECOND < times_ns) & (times_ns < window.end_ns + 0.04 * SECOND)
                )


@pytest.mark.parametrize("interval_seconds", [2, 10])
def test_a_sparse_load_is_measured_by_its_events(tmp_path, interval_seconds):
    flat = FakeBench(tmp_path / "flat", "repeats=1", load=sparse(interval_seconds)).run()
    untidy = FakeBench(tmp_path / "untidy", NOISY, load=sparse(interval_seconds)).run()
    for side, truth in (("server", 0.0006), ("client", 0.0023)):
        assert flat.net(side)[0] == pytest.approx(truth, rel=0.01)
        _, low, high, limit = untidy.net(side)
        assert low < truth < high and limit < 0.0001
    assert {run.channels["server"].events for run in untidy.runs} == {20}
    assert not list(differences(untidy.folder))


def test_a_sparse_load_is_found_among_background_bursts(tmp_path):
    _, low, high, limit = FakeBench(tmp_path, "untidy=on", load=sparse(10)).run().net("server")
    assert low < 0.0006 < high and limit < 0.0002


@pytest.mark.parametrize(("delay_seconds", "events"), [(0.04, 20), (0.4, 0), (1.5, 0)])
def test_work_that_follows_an_event_late_is_counted(tmp_path, delay_seconds, events):
    bench = FakeBench(tmp_path, "repeats=1", load=sparse(2, delay_seconds=delay_seconds)).run()
    assert bench.runs[0].channels["server"].events == events
    assert bench.net("server")[0] == pytest.approx(0.0006, rel=0.02)


@pytest.mark.parametrize(
    ("untidy", "delay_seconds"), [(NOISY, 1.3), ("untidy=noise 5 mW, bursts 2 mJ every 1 s", 0)], ids=["work", "timer"]
)
@pytest.mark.parametrize("seed", [1, 2])
def test_a_burst_in_step_with_the_events_gives_no_sure_and_wrong_figure(tmp_path, untidy, delay_seconds, seed):
    bench = FakeBench(tmp_path, untidy, f"seed={seed}", load=sparse(2, delay_seconds=delay_seconds)).run()
    _, low, high, _ = bench.net("server")
    assert low < 0.0006 < high


def test_an_event_that_falls_in_a_gap_is_not_counted_as_zero(tmp_path):
    def lose_the_third(bench):
        third = bench.clock.now_ns / SECOND + 4.05
        bench.recorder.lost = lambda seconds: (third < seconds) & (seconds < third + 0.02)

    bench = FakeBench(tmp_path, "repeats=1", load=sparse(2, batch=4, before_load=lose_the_third)).run()
    assert bench.net("client")[0] == pytest.approx(0.0023, rel=0.01)


@pytest.mark.parametrize("after_seconds", [0.005, 0.01, 0.015, 0.02])
def test_a_sample_missed_beside_an_event_is_not_mistaken_for_work_between_the_events(tmp_path, after_seconds):
    def miss_one_after_the_third(bench):
        missed = bench.clock.now_ns / SECOND + 4.05 + after_seconds
        bench.recorder.lost = lambda seconds: (missed < seconds) & (seconds < missed + 0.01)

    bench = FakeBench(tmp_path, "repeats=1", load=sparse(2, batch=4, before_load=miss_one_after_the_third)).run()
    assert bench.runs[0].channels["client"].events == 4
    assert bench.net("client")[0] == pytest.approx(0.0023, rel=0.01)


def test_the_uncertainty_allows_for_what_an_event_in_a_gap_may_have_cost(tmp_path):
    def lose_the_third_and_make_the_first_cost_more(bench):
        first = bench.clock.now_ns / SECOND + 0.05
        bench.recorder.lost = lambda seconds: (first + 4 < seconds) & (seconds < first + 4.02)
        bench.boards["client"].extra_watts = lambda seconds: 0.1 * (abs(seconds - first - 0.005) < 0.01)

    load = sparse(2, batch=5, before_load=lose_the_third_and_make_the_first_cost_more)
    bench = FakeBench(tmp_path, "repeats=1", load=load).run()
    (run,) = bench.runs
    # One of the four known events has 2 mJ more, so their standard deviation is 1 mJ.
    assert run.channels["client"].net_uncertainty_joules == pytest.approx(0.001 * (1 + 1 / 4) ** 0.5, rel=0.15)
    assert run.channels["server"].net_uncertainty_joules < 0.00005
    before = with_energy(replace(run, method=2), bench.folder.run_folder(run.id) / TRACE).channels["client"]
    assert before.net_joules == run.channels["client"].net_joules and before.net_uncertainty_joules < 0.00005


@pytest.mark.parametrize("untidy", ["untidy=off", "untidy=on"])
@pytest.mark.parametrize(("client_joules", "delay_seconds"), [(0.0005, 0), (0.00002, 0), (0.002, 0.2)])
def test_the_window_ends_when_the_servers_work_does(tmp_path, client_joules, delay_seconds, untidy):
    late = Requests(0.00207, client_joules, delay_seconds=delay_seconds, may_defer=bool(delay_seconds))
    bench = FakeBench(tmp_path, "repeats=2", untidy, load=late).run()
    assert bench.net("server")[0] == pytest.approx(0.00207, rel=0.02)
    for run in bench.runs:
        assert (run.status, run.rested) == ("ok", True) and run.tail_seconds > 0.15 and 1 < run.window.seconds < 2
        assert run.channels["server"].idle_watts == pytest.approx(IDLE_WATTS, abs=0.01)


def test_work_that_a_server_puts_off_for_seconds_is_waited_for(tmp_path):
    bench = FakeBench(tmp_path, "repeats=2", load=Requests(0.001, delay_seconds=2.5, may_defer=True)).run()
    assert bench.net("server")[0] == pytest.approx(0.001, rel=0.01)
    assert all(run.rested and run.tail_seconds == pytest.approx(2.5, abs=0.05) for run in bench.runs)


def test_only_a_cells_first_run_waits_for_a_server_that_puts_nothing_off(tmp_path):
    first, second = FakeBench(tmp_path, "repeats=2", load=Requests(0.001, may_defer=True)).run().runs
    assert second.spent_seconds < 3 < 9 < first.spent_seconds


def test_a_burst_in_an_earlier_idle_does_not_hide_a_tail(tmp_path):
    bench = FakeBench(tmp_path, "repeats=2", load=Requests(0.003, may_defer=True))
    start = bench.clock.now_ns / SECOND
    bench.boards["server"].extra_watts = lambda seconds: 0.5 * (abs(seconds - start - 0.5) < 0.2)
    assert bench.run().net("server")[0] == pytest.approx(0.003, rel=0.01)


def test_a_burst_just_after_a_known_servers_load_is_the_boards_own(tmp_path):
    bench = FakeBench(tmp_path, "duration=1", "repeats=1")

    def burst(phase):
        if phase == "record":
            end = bench.clock.now_ns / SECOND
            bench.boards["server"].extra_watts = lambda seconds: 0.5 * (abs(seconds - end - 0.3) < 0.02)

    bench.on_phase = burst
    mean, _, _, limit = bench.run().net("server")
    assert bench.runs[0].tail_seconds == 0 and abs(mean) <= limit


def test_a_long_load_may_have_a_tail_in_proportion(tmp_path):
    bench = FakeBench(tmp_path, "repeats=1", "min_seconds=30", load=Requests(0.003)).run()
    assert bench.runs[0].tail_seconds > 10 and bench.net("server")[0] == pytest.approx(0.003, rel=0.01)


def test_work_that_follows_only_the_first_request_does_not_set_the_pace(tmp_path):
    bench = FakeBench(tmp_path, "repeats=1", load=Requests(0.001))
    server, ordinary = bench.boards["server"], bench.boards["server"].work
    server.work = lambda start_ns, joules: ordinary(start_ns, joules if server.busy_until_ns else 0.25)
    assert bench.run().runs[0].window.seconds >= 1


def test_work_that_outlasts_the_bound_fails_the_run(tmp_path):
    def backlog(bench):
        bench.boards["server"].work(bench.clock.now_ns, joules=10)

    (run,) = FakeBench(tmp_path / "load", "repeats=1", load=Requests(before_load=backlog)).run().runs
    assert run.status == "failed" and "the server was still working 10 s after the load " in run.reason
    (run,) = FakeBench(tmp_path / "warm-up", "repeats=1", load=Requests(server_joules=10)).run().runs
    assert run.status == "failed" and "still working 10 s after the warm-up" in run.reason


def test_idle_that_steps_up_a_little_widens_the_limit_and_fails_nothing(tmp_path):
    bench = FakeBench(tmp_path, "duration=4", "repeats=1")

    def step_up(phase):
        if phase == "load":
            bench.boards["server"].extra_watts = lambda _: 0.02

    bench.on_phase = step_up
    mean, _, _, limit = bench.run().net("server")
    assert bench.runs[0].status == "ok" and 0 < mean < limit


def raised_after_the_start(bench, watts):
    """From when the first run's programs have started."""

    def raise_idle(phase):
        if phase == "probe":
            bench.boards["server"].extra_watts = lambda _: watts

    bench.on_phase = raise_idle
    return bench


def test_the_first_rest_is_held_to_the_idle_before_any_program(tmp_path):
    (run,) = raised_after_the_start(FakeBench(tmp_path, "repeats=1"), 0.3).run().runs
    assert run.rested is False and run.rest_seconds >= 10
    assert run.base_idle_watts["server"] == pytest.approx(IDLE_WATTS)


def test_failed_rests_do_not_become_the_usual_idle(tmp_path):
    bench = FakeBench(tmp_path, "repeats=6")

    def only_while_programs_run(phase):
        bench.boards["server"].extra_watts = lambda _: 0.3 * (phase != "prepare")

    bench.on_phase = only_while_programs_run
    assert [run.rested for run in bench.run().runs] == [False] * 6


def test_a_lasting_change_of_the_bench_is_measured_anew(tmp_path):
    rested = [run.rested for run in raised_after_the_start(FakeBench(tmp_path, "repeats=4"), 0.3).run().runs]
    assert rested == [False, False, True, True]


def test_a_rest_with_no_samples_is_no_rest(tmp_path):
    bench = FakeBench(tmp_path, "repeats=1", "retries=0", "max_wait_seconds=0")

    def blind_at_rest(phase):
        bench.recorder.lost = lambda seconds: np.full(len(seconds), phase in ("probe", "rest"))

    bench.on_phase = blind_at_rest
    (run,) = bench.run().runs
    assert (run.rested, run.status) == (False, "failed")


def test_a_rest_waits_for_a_hot_board(tmp_path):
    bench = FakeBench(tmp_path, "repeats=2", load=Requests())
    server = bench.boards["server"]
    server.celsius = lambda: 40 + 10 * (bench.clock.now_ns < server.busy_until_ns + 4 * SECOND)
    assert all(run.rested and 4 < run.rest_seconds < 5 for run in bench.run().runs)


def test_too_few_samples_give_no_energy_and_a_reason(tmp_path):
    (run,) = FakeBench(tmp_path / "load", "repeats=1", "min_seconds=0", load=Requests()).run().runs
    assert (run.operations, run.channels["server"].joules) == (1, None) and "under 20 samples in" in run.reason
    (run,) = FakeBench(tmp_path / "idle", "repeats=1", "rest_seconds=0", load=Requests(0.02, 0.02)).run().runs
    assert run.channels["server"].joules and run.channels["server"].net_joules is None and "of idle" in run.reason


def test_runs_follow_one_another_on_the_meters_clock(tmp_path):
    runs = FakeBench(tmp_path, "repeats=2", load=Requests()).run().runs
    windows = [window for run in runs for window in (run.idle_window, run.window, run.idle_after_window)]
    assert all(earlier.end_ns < later.start_ns < earlier.end_ns + 2 * SECOND for earlier, later in pairwise(windows))
