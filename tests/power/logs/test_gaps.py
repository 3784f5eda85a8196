"""What is missing from a log is a gap, and what is only on another clock is not."""

import itertools
import random

import pytest

from gatewatt.power.logs import gaps, lines
from tests.power.logs.samples import JOULES, PLAIN, log, table


def steady(*steps):
    """2 W, with these steps between the rows."""
    return table("s,W", ((round(time, 6), 2) for time in itertools.accumulate(steps, initial=0)))


@pytest.mark.parametrize("cell", ["", "n/a", "NaN", "inf", "9.9e37", "2 V", "3\x005", "2e9"])
def test_a_missing_value_is_a_gap_and_no_zero(read, cell):
    result = read(log("s,W", values=f"1|2|{cell}|2"))
    assert (result.only["joules"], result.only["gap_seconds"]) == (1.5, 2)
    assert "line 4" in result.said


@pytest.mark.parametrize("rest", ["4", "4,", "4,2", "4,200", "4,2000."])
def test_a_cut_last_line_is_left_out(read, rest):
    result = read(log("s,mW", values="2000.0|1000.0|3000.0|2000.0") + rest)
    assert result.only["joules"] == pytest.approx(JOULES) and "line 6 looks cut off" in result.said


def test_a_long_gap_is_reported_and_not_integrated_across(read, follow):
    content = PLAIN + "103,1\n104,1\n"
    result = read(content)
    assert [result.only[key] for key in ("joules", "gap_seconds", "seconds", "samples")] == [7, 100, 104, 6]
    assert "3 to 103 s" in result.said
    assert follow(content, "--max-gap 200").only["joules"] == 157


@pytest.mark.parametrize(
    ("steps", "gap_seconds"),
    [
        ([1] * 20 + [200] + [1] * 20 + [90] * 3 + [1] * 20, 200),
        ([60] * 50 + [1] * 10 + [30] + [1] * 10, 30),
        ([1] * 20 + [200] + [60] * 9, 200),
        ([1] * 20 + [200, 200] + [1] * 20, 400),
        ([200] + [1] * 20 + [300], 500),
        ([0.01] * 1000 + [1] * 4, 0),
        ([1] * 9 + [0.01] * 100 + [1] * 9, 0),
        ([1] * 9 + [4] + [1] * 9, 0),
        (random.Random(1).choices([0.5, 0.8, 1, 1.3, 2], k=500), 0),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("block", [7, gaps.BLOCK])
def test_a_gap_is_judged_against_its_neighbours(read, monkeypatch, steps, gap_seconds, block):
    monkeypatch.setattr(gaps, "BLOCK", block)
    row = read(steady(*steps)).only
    assert (row["gap_seconds"], row["joules"]) == pytest.approx((gap_seconds, 2 * (sum(steps) - gap_seconds)))


def test_the_suggestion_to_hold_counts_the_pauses(read):
    assert "That makes 280 J, not 80 J" in read(steady(*[1] * 20, 100, *[1] * 20)).said


def joined(header, *clocks, missing=()):
    """One row for each time of any column. A clock is a column's step, offset and value, for 12 s."""
    columns = [{offset + row * step: value for row in range(round(12 / step) + 1)} for step, offset, value in clocks]
    columns[0] |= dict.fromkeys(missing, "")
    times = sorted(set().union(*columns))
    return table(header, ((time, *(column.get(time, "") for column in columns)) for time in times))


@pytest.mark.parametrize(
    "clocks", [((2, 0), (2, 1)), ((0.125, 0), (3, 0.0625)), ((1, 0), (1.5, 0)), ((0.5, 0), (4, 0))]
)
def test_columns_on_different_clocks_have_no_gaps(read, clocks):
    first, second = clocks
    result = read(joined("s,a (W),b (W)", (*first, 3), (*second, 1)))
    assert (result.joules, result.said) == (pytest.approx({"a": 36, "b": 12}), "")
    result = read(joined("s,A,V", (*first, 0.5), (*second, 4)))
    assert (result.only["joules"], result.said) == (pytest.approx(24), "")


@pytest.mark.parametrize("empty", ["", "null", "undefined"])
def test_a_dashboards_export_has_its_units_in_the_cells(read, empty):
    rows = [(f"2024-05-01 10:00:0{row}", *[("2 W", empty), (empty, "500 mW")][row % 2]) for row in range(10)]
    result = read(table('"Time","gateway","modem"', rows))
    assert (result.joules, result.said) == ({"gateway": 16, "modem": 4}, "")


def test_a_column_that_misses_its_own_beat_has_a_gap(read):
    result = read(joined("s,a (W),b (W)", (0.5, 0, 3), (3, 0.25, 1), missing=[5.0]))
    assert (result.rows["a"]["gap_seconds"], result.rows["b"]["gap_seconds"]) == (1, 0)
    assert "line 14: column 'a (W)' has an empty" in result.said


def test_a_slow_voltage_is_interpolated_but_not_across_its_gap(read):
    volts = {second: 4 + second / 10 for second in (0, 2, 4, 6, 30, 32, 34)}
    row = read(table("s,V,A", ((second, volts.get(second, ""), 1) for second in range(35)))).only
    assert (row["joules"], row["gap_seconds"]) == (pytest.approx(6 * 4.3 + 4 * 7.2), 24)


def test_each_column_may_have_its_own_time_column(read):
    rows = [(*((row * 2, 5) if row < 4 else ("", "")), row / 2, 0.4) for row in range(13)]
    result = read(table("Time V1 [V],V1 [V],Time I1 [A],I1 [A]", rows), "--time-unit s")
    assert (result.only["joules"], result.said) == (pytest.approx(12), "")


@pytest.mark.parametrize(
    ("content", "joules", "warning"),
    [
        (log("s,W", "3|2|1|0"), JOULES, "newest first"),
        (log("s,W", "0|0|1|1"), JOULES / 2, "spread evenly"),
        (PLAIN + "Total,8,all\n", JOULES, "line 6: no time"),
        (log("time,W", "1700000000|1700000001|1700000002|1700000003"), JOULES, "Unix time"),
    ],
    ids=range(4),
)
def test_logs_that_are_newest_first_coarse_or_totalled_are_read_with_a_warning(read, content, joules, warning):
    result = read(content)
    assert result.only["joules"] == joules and warning in result.said


@pytest.mark.parametrize("block", [50, 333])
def test_blocks_do_not_change_the_result_or_the_line_numbers(read, monkeypatch, block):
    rows = [
        (f"23:59:{row // 3 + 20}" if row < 120 else f"0:00:{row // 3 - 40:02}", row % 7, '"a\nb"') for row in range(200)
    ]
    rows[150] = (rows[150][0], "?", "")
    content = table("title\ntime,W,note", rows)
    whole = read(content)
    monkeypatch.setattr(lines, "BLOCK", block)
    monkeypatch.setattr("gatewatt.power.logs.series.BLOCK", block)
    assert read(content) == whole and "line 303: column 'W'" in whole.said


def test_a_window_is_interpolated_and_checked(read):
    assert read(PLAIN, "--from 0.5 --to 2").only["joules"] == 2.625
    assert "ends at 3 s" in read(PLAIN, "--from 1 --to 9").said
    for window in ("--from 2 --to 1", "--from 5"):
        assert "lasts 3 s" in read(PLAIN, window).said
