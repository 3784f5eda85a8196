"""The rule for "sure", by seeded simulation. `benchmarks/sure_simulation.py` has more cases."""

import pytest

from gatewatt.testbed.results.detection import NetEnergy
from gatewatt.testbed.results.statistics import Estimate
from gatewatt.testbed.results.sure import Series, difference
from tests.dashboards.report.chance import sure_rankings
from tests.dashboards.report.invented import campaign_of, manifest_of


def grade(tops, bottoms, rivals=2, limit=None):
    def series(values):
        return Series(dict(enumerate(values)), limit and NetEnergy(Estimate(sum(values) / len(values)), limit))

    return difference(manifest_of(campaign_of("quick")), series(tops), series(bottoms), rivals).grade


@pytest.mark.parametrize(("choices", "repeats", "trials"), [(2, 2, 600), (2, 5, 600), (6, 3, 300), (20, 5, 150)])
def test_the_cheapest_of_equal_choices_is_seldom_surely_cheaper_than_any(choices, repeats, trials):
    some, _ = sure_rankings("normal, 10%", choices, repeats, trials=trials)
    assert some <= 0.05


@pytest.mark.parametrize(("saving", "drift"), [(0.2, 0), (0.3, 0.15)])
def test_a_known_saving_is_found_among_six_choices_even_if_the_rounds_drift(saving, drift):
    _, every = sure_rankings("normal, 2%", 6, 5, trials=100, saving=saving, drift=drift)
    assert every >= 0.9


def test_three_repeats_find_a_large_saving_among_many_noisy_choices():
    _, every = sure_rankings("normal, 10%", 16, 3, trials=50, saving=0.75)
    assert every >= 0.9


def test_each_grade():
    low, high = [1.0, 1.05, 0.95], [1.5, 1.45, 1.55]
    assert grade(low, high) == "sure"
    assert grade(low, high, rivals=100) == "likely"
    assert grade(low, [1.02, 0.98, 1.03]) == grade(low, high, limit=0.5) == "unclear"
    assert grade(low[:1], high) == "untested"
    assert grade(low, high, limit=1.2) == "undetected"


def test_repeats_without_noise_differ_only_by_more_than_rounding():
    assert grade([0.1 + 0.2] * 2, [0.3] * 2) == "unclear"
    assert grade([1000.0] * 2, [1001.0] * 2, rivals=100) == "sure"
