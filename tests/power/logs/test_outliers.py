"""Samples and columns that can hardly be true are named; real bursts and noise are not."""

import random

import pytest

from tests.power.logs.samples import table


def trace(changes, usual=0.01, count=201):
    return table("s,W", ((row, changes.get(row, usual)) for row in range(count)))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({30: 900}, "line 32 (900 W): power is over 50 times"),
        ({30: 0.7}, "line 32 (0.7 W)"),
        ({30: -0.00005}, "line 32 (-5e-05 W): power is negative among positive"),
        ({0: 900, 70: 800, 71: 5}, "line 2 (900 W), line 72 (800 W), line 73 (5 W)"),
        ({30: -0.004}, "line 32 (-0.004 W): power is negative among positive"),
        ({30: -900}, "line 32 (-900 W)"),
        (dict.fromkeys(range(30, 40), 6553.5), "line 34 (6554 W) and 7 more"),
    ],
)
def test_an_impossible_sample_is_named_and_can_be_dropped(read, follow, changes, named):
    assert named in read(trace(changes)).said
    row = follow(trace(changes), "--drop-outliers").only
    assert row["gap_seconds"] > 0 and row["mean_watts"] == pytest.approx(0.01)


def test_a_spike_stays_in_the_result_and_its_share_is_stated(read):
    result = read(trace({30: 900}))
    assert result.only["joules"] == pytest.approx(901.99) and "adds about 900 J" in result.said


def test_a_spike_is_judged_against_the_bursts_not_the_sleep(read):
    said = read(trace(dict.fromkeys(range(50, 60), 0.3) | {90: 0.5, 120: 700}, usual=1e-5)).said
    assert "line 122 (700 W):" in said and "line 92" not in said


@pytest.mark.parametrize(
    "changes",
    [
        dict.fromkeys(range(50, 55), 3),
        dict.fromkeys(range(5, 200, 10), 3),
        dict.fromkeys(range(50, 90), 0.3) | {row: random.Random(row).gauss(0, 1e-5) for row in range(90, 200)},
        {row: random.Random(row).gauss(2e-5, 2e-5) for row in range(201)},
    ],
    ids=["a burst", "regular short bursts", "noise between bursts", "noise at rest"],
)
def test_a_real_load_is_not_reported(read, changes):
    assert read(trace(changes)).said == ""


def test_a_negative_sample_is_named_among_noisy_positive_ones(read):
    assert (
        "line 32 (-1 W)" in read(trace({row: random.Random(row).uniform(1, 3) for row in range(201)} | {30: -1})).said
    )


def test_a_reversed_meter_is_reported_once(read):
    assert (
        read(trace({}, usual=-2)).said == "warning: power: the energy is negative. The meter may be wired backwards\n"
    )


def measured(volts, amps, watts):
    return table("s,V,A,W", ((row, volts, amps, watts if row > 2 else volts * amps) for row in range(40)))


def test_a_power_column_that_disagrees_is_named_whichever_is_used(read):
    for flags in ("", "--current-column A"):
        assert "line 5: column 'W' disagrees with volts times amps" in read(measured(5, 0.4, 0.2), flags).said
    assert read(measured(5, 0.4, 2.04)).said == ""


def test_on_the_mains_watts_may_be_less_than_volts_times_amps(read):
    assert "disagrees" not in read(measured(230, 0.03, 3)).said
    assert "disagrees" in read(measured(230, 0.03, 3000)).said
    assert "disagrees" in read(table("s,V,A,mW", ((row, 230, 0.5, 110) for row in range(4)))).said
    assert "on the mains" in read(table("s,V,A", ((row, 230, 0.03) for row in range(4)))).said


@pytest.mark.parametrize("title", ["power", "totalpower", "act_pow", "Consumption"])
def test_a_likely_power_column_that_is_passed_over_is_named(read, title):
    result = read(table(f"s,V,A,{title},power factor", ((row, 5, 1, 7, 1) for row in range(4))))
    assert result.only["joules"] == 15
    assert result.said.count("may be power") == 1 and f"--power-column {title} and --power-unit" in result.said
