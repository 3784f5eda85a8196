"""Energy as a running total or for each step, and values that hold until the next row."""

import pytest

from tests.power.logs.samples import log, table


def totals(*values, title="energy (J)"):
    return table(f"s,{title}", enumerate(values))


@pytest.mark.parametrize(
    ("title", "scale"),
    [("energy_uj", 1e6), ("Energy [kWh]", 1 / 3.6e6), ("total (W h)", 1 / 3600), ("energyMWh", 1 / 3.6), ("E_Ws", 1)],
)
def test_a_running_total_is_recognised_in_any_unit(read, title, scale):
    result = read(totals(*((900 + 3 * second) * scale for second in range(9)), title=title))
    assert (result.only["joules"], result.only["samples"]) == (pytest.approx(24), 9)
    assert "is read as a running total" in result.said


@pytest.mark.parametrize(
    ("values", "joules", "gap_seconds"),
    [
        ((250, 253, 0, 3, 6), 9, 1),  # a wrap
        ((3, 6, 0, 3, 6), 9, 1),  # a restart
        ((900, 903, 0, 0, 912, 915, 918), 9, 2),  # false zeros
        ((900, 903, 65535, 909, 912), 6, 2),  # a false peak
        ((900, 903, "", "unavailable", 912), 12, 0),
        (("", 903, 906, 909, "unknown"), 6, 2),
    ],
)
def test_a_counter_that_falls_leaves_a_gap(read, values, joules, gap_seconds):
    result = read(totals(*values), "--energy-kind total")
    assert (result.only["joules"], result.only["gap_seconds"]) == (pytest.approx(joules), gap_seconds)
    assert "line " in result.said


def test_a_total_counts_through_a_pause_but_a_step_does_not(read):
    times = "0|1|2|3|103|104"
    total = log("s,J", times, "0|2|4|6|206|208")
    assert read(total, "--energy-kind total").only["joules"] == pytest.approx(208)
    assert read(total, "--energy-kind total --max-gap 10").only["gap_seconds"] == 100
    step = read(log("s,J", times, "0|2|2|2|2|2"), "--energy-kind step").only
    assert (step["joules"], step["gap_seconds"]) == (pytest.approx(8), 100)


def test_steps_add_up_and_a_window_takes_its_share(read, follow):
    content = log("s,delta energy (mJ)", "2|4|6|8", "1000|3000|2000|4000")
    assert follow(content, "--energy-kind step").only["joules"] == pytest.approx(10)
    assert read(content, "--energy-kind step --from 3 --to 6").only["joules"] == pytest.approx(3.5)
    assert read("J\n1\n3\n2\n", "--energy-kind step --interval 2").only["mean_watts"] == pytest.approx(1)


def test_a_step_before_time_zero_is_left_out_and_reported(read):
    result = read(totals(7, 1, 2), "--energy-kind step")
    assert result.only["joules"] == pytest.approx(3) and "line 2: its 7 J" in result.said


def test_a_total_given_as_steps_is_reported(read):
    assert "give --energy-kind total" in read(totals(*range(9)), "--energy-kind step").said


@pytest.mark.parametrize(("title", "unit"), [("Power (Wh)", ""), ("power_kWh", ""), ("PKG (J)", ""), ("power", " Wh")])
def test_energy_is_never_taken_as_power(read, title, unit):
    content = totals(*(f"{second}{unit}" for second in range(9)), title=title)
    refused = read(content, f"--power-column '{title}' --power-unit W")
    assert not refused.rows and "--energy-column" in refused.said
    assert read(content).only["joules"] == read(content, f"--energy-column '{title}'").only["joules"]


def test_a_column_without_a_unit_that_keeps_rising_is_reported(read):
    said = read(totals(*range(100, 120), title="state"), "--power-column state --power-unit W").said
    assert "give --energy-column state" in said


def test_a_column_named_energy_that_is_given_as_power_is_reported(read):
    assert (
        "give --energy-column energy" in read(totals(2, 2, title="energy"), "--power-column energy --power-unit W").said
    )


def test_daily_totals_need_only_a_date(read):
    assert read(log("date,kWh", "2024-05-01|2024-05-02", "7|8"), "--energy-kind total").only["seconds"] == 86_400


def test_power_is_preferred_to_energy_unless_the_user_says_otherwise(read):
    content = log("s,W,J", values="2,0|2,5|2,10|2,15")
    assert [read(content, flags).only["joules"] for flags in ("", "--energy-kind total")] == pytest.approx([6, 15])


ON_CHANGE = log("s,W", "0|300|320|900|910|1200", "1|6|1|6|1|1")


def test_held_values_are_suggested_with_the_energy_that_they_give(read, follow):
    assert "give --hold. That makes 1350 J" in read(ON_CHANGE).said
    result = follow(ON_CHANGE, "--hold")
    assert (result.only["joules"], result.only["gap_seconds"], result.said) == (1350, 0, "")


def test_the_suggestion_is_for_the_window_and_only_past_five_percent(read):
    assert "That makes 160 J" in read(ON_CHANGE, "--from 290 --to 350").said
    assert read(ON_CHANGE, "--from 290 --to 350 --hold").only["joules"] == 160
    assert ["--hold" in read(log("s,W", "0|1", f"100|{last}")).said for last in (110, 111)] == [False, True]


def test_a_held_value_ends_at_a_missing_one_or_at_the_limit(read):
    missing = read(log("s,W", "0|10|40|45", "2|unavailable|3|3"), "--hold").only
    assert (missing["joules"], missing["gap_seconds"]) == (35, 30)
    assert read(ON_CHANGE, "--hold --max-gap 400").only["gap_seconds"] == 580


def test_holding_across_an_outage_of_an_even_log_is_reported(read):
    content = table("s,W", ((second, 2) for second in (*range(30), *range(200, 230))))
    assert "line 32: the rows are evenly spaced" in read(content, "--hold").said


def test_a_held_current_and_a_held_voltage_change_apart(read):
    content = "s,V,A\n0,5,1\n10,,2\n20,4,\n30,4,2\n"
    assert read(content, "--hold").only["joules"] == 50 + 100 + 80


def test_steps_that_are_called_a_total_are_doubted(read):
    content = table("s,J", ((row, 5 + row % 2) for row in range(20)))
    assert "--energy-kind step" in read(content, "--energy-kind total").said
