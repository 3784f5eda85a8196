"""The stress trial's judges, on cases whose answer is known."""

import statistics
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.stress.growth import stayed_level
from benchmarks.stress.judge import idle_windows
from benchmarks.witness import Witness
from gatewatt.testbed.results.record import Window


def window(start, end):
    return Window(round(start * 1e9), round(end * 1e9))


def run_at(start, seconds, idle_seconds, **cell):
    end = start + seconds
    return SimpleNamespace(
        cell=cell,
        window=window(start, end),
        idle_window=window(start - 0.1 - idle_seconds, start - 0.1),
        idle_after_window=window(end + 0.1, end + 0.1 + idle_seconds),
        tail_seconds=0,
    )


def witness_of(joules_until):
    witness = Witness()
    witness.total = lambda _, time_ns: joules_until(time_ns / 1e9)
    return witness


@pytest.mark.parametrize(("generator", "joules"), [("builtin", 1), ("siege", 1.04)])
def test_only_the_builtin_generators_start_up_and_exit_are_no_part_of_the_truth(generator, joules):
    witness = witness_of(lambda seconds: np.clip(seconds - 9.98, 0, 1.04))
    run = run_at(10, 1, 0.5, generator=generator, rate=0)
    assert witness.net_joules("client", run) == pytest.approx(joules)


def test_standing_work_that_drifts_is_taken_from_a_runs_own_long_idle():
    witness = witness_of(lambda seconds: 1e-5 * seconds**2)
    runs = [run_at(start, 30, 15) for start in (100, 1000, 3000)]
    for run in runs:
        watts = statistics.median(witness.steady_watts("client", each) for each in idle_windows(run, runs))
        assert witness.net_joules("client", run, watts) == pytest.approx(0, abs=1e-6)


def test_short_idle_windows_are_pooled():
    runs = [run_at(start, 1, 0.25) for start in (10, 20)]
    assert idle_windows(runs[0], runs) == [run.idle_window for run in runs]


@pytest.mark.parametrize(
    ("descriptors", "level"),
    [
        ([29, 29, 35, 35, 35] * 4 + [35] * 20, True),
        ([35 + turn // 3 for turn in range(40)], False),
        ([(29, 35)[turn % 2] + turn // 3 for turn in range(40)], False),
    ],
    ids=["fewer moments without a server", "a leak", "a leak among both"],
)
def test_only_a_leak_is_growth(descriptors, level):
    readings = [{"agent": np.array([1, count, 30])} for count in descriptors]
    assert stayed_level({"board": readings}, runs=0) == level
