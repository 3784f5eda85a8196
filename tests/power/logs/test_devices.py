"""Several devices in one log are never averaged into one."""

import random

import pytest

from gatewatt.power.logs import lines
from tests.power.logs.samples import table

WATTS = {"pi": 4, "modem": 1}
BOTH = {"pi": 48, "modem": 12}


def rows(steps=(1, 1), offset=0.0, names=tuple(WATTS)):
    """Each device from its offset to 12 s later, one device after the other."""
    return [
        (place * offset + row * step, name, watts)
        for place, (name, watts, step) in enumerate(zip(names, WATTS.values(), steps, strict=True))
        for row in range(round(12 / step) + 1)
    ]


MIXED = {
    "same times": sorted(rows()),
    "offset times": sorted(rows(offset=0.5)),
    "different rates": sorted(rows((0.125, 3), 0.05)),
    "one after the other": rows(),
    "in batches": sorted(rows((0.5, 0.5)), key=lambda row: (row[0] // 3, row[1])),
    "newest first": rows()[::-1],
}


@pytest.mark.parametrize("title", ["source", "Sensor_Name", "label"])
@pytest.mark.parametrize("order", MIXED)
def test_mixed_rows_stop_the_command_until_their_column_is_named(read, follow, title, order):
    content = table(f"s,{title},W", MIXED[order])
    assert not read(content).rows
    assert follow(content, "--channel-column ?").joules == pytest.approx(BOTH)


@pytest.mark.parametrize(("title", "offset"), [("gpu index", 0.01), ("slot", 0), ("slot", 0.5)])
def test_devices_may_be_numbered(follow, title, offset):
    content = table(f"s,{title},W", sorted(rows(offset=offset, names=(0, 1))))
    assert follow(content, "--channel-column ?").joules == pytest.approx({"0": 48, "1": 12})


@pytest.mark.parametrize("names", [("192.0.2.1", "192.0.2.2"), ("3.3V", "5V"), (3.3, 5.0)])
def test_devices_may_be_named_by_address_or_voltage(follow, names):
    content = table("s,what,W", sorted(rows(offset=0.1, names=names)))
    assert sorted(follow(content, "--channel-column ?").joules.values()) == pytest.approx([12, 48])


def test_the_phases_of_the_mains_are_devices_even_if_they_are_read_in_turn(follow):
    content = table("s,phase,W", sorted(rows(offset=0.3, names=("L1", "L2"))))
    assert follow(content, "--channel-column ?").joules == pytest.approx({"L1": 48, "L2": 12})


def test_more_devices_than_channels_are_not_averaged_either(read):
    content = table("s,serial,W", ((row / 300, f"S{row % 300}", 1 + row % 2) for row in range(1200)))
    assert "--channel-column serial" in read(content).said
    assert "Split the log" in read(content, "--channel-column serial").said


def test_a_device_may_be_named_like_a_missing_value(read):
    assert read(table("s,node,W", sorted(rows(names=("NA", "null"))))).joules == {"NA": 48, "null": 12}


def test_serial_numbers_name_devices_that_draw_the_same(read):
    content = table("s,serial,W", ((row / 2, 100234 + row % 2, 3) for row in range(20)))
    assert "--channel-column serial" in read(content).said


def test_a_short_last_number_of_another_device_is_not_cut_off(read):
    result = read("s,sensor,mW\n0,pi,4000\n0,modem,500\n1,pi,4000\n1,modem,500")
    assert (result.joules, result.said) == ({"pi": 4, "modem": 0.5}, "")


def test_devices_that_report_at_random_are_noticed(read):
    chance = random.Random(1)
    content = table("s,what,W", ((row / 7, *chance.choice(list(WATTS.items()))) for row in range(200)))
    assert "--channel-column what" in read(content).said


@pytest.mark.parametrize("offset", [0, 0.5])
def test_a_device_that_joins_deep_in_the_log_is_noticed(follow, monkeypatch, offset):
    monkeypatch.setattr(lines, "BLOCK", 5000)
    late = [(second + offset, "modem", 1) for second in range(2900, 2911)]
    content = table("s,what,W", sorted([(second, "pi", 4) for second in range(3001)] + late))
    assert follow(content, "--channel-column ?").joules == {"pi": 12_000, "modem": 10}


def test_two_columns_may_name_a_device_together(follow):
    content = table("s,part,W,host", ((*row, host) for row in sorted(rows()) for host in "ab"))
    assert follow(content, "--channel-column ?").joules == {"a pi": 48, "a modem": 12, "b pi": 48, "b modem": 12}


def test_the_three_phases_of_the_mains_are_devices(follow):
    content = table("s,phase,W", ((second, f"L{line}", line) for second in range(5) for line in (1, 2, 3)))
    assert follow(content, "--channel-column ?").joules == {"L1": 4, "L2": 8, "L3": 12}


ONE_DEVICE = {
    "tag": lambda row: ["idle", "load"][row // 10 % 2],
    "label": lambda row: ["idle", "idle", "idle", "dns", "tls", "tls"][row % 6],
    "phase": lambda row: ["sleep", "wake"][row % 2],
    "name": lambda row: f"run {row // 20}",
    "remark": lambda row: f"row {row}",
    "mark": lambda row: {0: "start", 5: "stop"}.get(row % 10, ""),
    "sample_in_packet": lambda row: row % 4,
    "D0": lambda row: row % 2,
    "source": lambda row: ["Pi", "PI"][row % 2],
    "sensor": lambda row: ["My Pi", "my\xa0pi "][row % 2],
}


@pytest.mark.parametrize("title", ONE_DEVICE)
def test_phases_labels_counters_and_spellings_are_one_device(read, title):
    result = read(table(f"s,{title},W", ((row, ONE_DEVICE[title](row), 2) for row in range(61))))
    assert (result.only["joules"], result.said) == (120, "")


def test_the_user_may_insist_on_one_device(follow):
    content = table("s,what,W", ((row, "ab"[row % 2], 2) for row in range(11)))
    assert follow(content, "--channel-column none").joules == {"power": 20}


def test_a_restart_is_not_blamed_on_a_column_of_phases(read):
    content = table("s,part,W", ((row % 6, ["idle", "load"][row // 3 % 2], 2) for row in range(12)))
    assert "line 8: time runs backwards" in read(content).said


def test_channels_side_by_side_or_row_by_row(read):
    for content in (
        "s,Server power (W),client_W\n0,1,3\n1,1,3\n",
        "s,server_V,client_V,client_A,server_A\n0,1,6,.5,1\n1,1,6,.5,1\n",
        "s,sensor,W\n0,server,1\n0,client,3\n1,Server,1\n1,CLIENT,3\n",
    ):
        assert read(content).joules == {"server": 1, "client": 3}


def test_without_a_time_column_each_device_counts_its_own_rows(follow):
    content = table("what,W", (row[1:] for row in sorted(rows())))
    assert follow(content, "--interval 1s", "--channel-column ?").joules == BOTH


def test_an_export_of_all_a_plugs_sensors_gives_only_its_power(follow):
    sensors = {"sensor.plug_power": 3, "sensor.plug_energy": 120, "sensor.plug_voltage": 230}
    rows = ((name, value, f"2024-05-01T10:00:0{second}Z") for name, value in sensors.items() for second in range(5))
    result = follow(
        table("entity_id,state,last_changed", rows), "--power-column state", "--power-unit W", "--channel-column ?"
    )
    assert result.joules == {"sensor.plug_power": 12} and "sensor.plug_energy is left out" in result.said


def test_a_device_that_stops_early_is_reported(read):
    result = read(table("s,sensor,W", sorted(row for row in rows() if row[1] == "pi" or row[0] < 4)))
    assert result.joules == {"pi": 48, "modem": 3} and "modem: its rows cover only 3 s of the 12 s" in result.said


def test_numbered_devices_of_equal_power_are_told_apart_whatever_their_column_is_called(read):
    text = "time_s,unit,power_w\n" + "".join(f"{row / 2},{64 + row % 2},2\n" for row in range(42))
    assert "--channel-column unit" in read(text).said
    assert [row["joules"] for row in read(text, "--channel-column unit").rows.values()] == [40, 40]
