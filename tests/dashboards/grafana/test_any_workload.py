"""The committed dashboards, against one real InfluxDB that holds campaigns of which they know nothing."""

import random
from dataclasses import replace
from itertools import product

import pytest

from gatewatt.dashboards.influx.client import Client
from gatewatt.testbed.results.joining.join import Request, join_log
from gatewatt.testbed.results.record import CampaignRecord
from gatewatt.workloads.description import Description
from tests.dashboards.grafana.board import Board, lines_of, on_unix_time
from tests.dashboards.influx.servers import ask, columns_of, conflicts, real_influxdb
from tests.dashboards.report.invented import Truth, campaign_of, failed, invent, manifest_of, run_of, save
from tests.testbed.results.logged import night
from tests.workloads.toy import Blink

CHANNELS = {"server": 1, "lamp": 2, "fan": 3, "radio-2": 4, "wall": 5}  # each with its multiple of the server's energy
# The toy's own factors, and three of a user's: named like one of web's columns, a tag of ours, and a field of `energy`.
LEVELS = {"colour": ["red", "blue"], "pattern": [512, 1024], "resumed": ["a"], "channel": [11], "joules": [1.5, 2.5]}
COLOUR_JOULES = {"red": 0.001, "blue": 0.003}
PROTOCOL_JOULES = {"http": 0.005, "mqtt": 0.002, "coap": 0.001}


def blinks(path):
    """A blink costs its colour's joules for each 512 B of pattern. One more run fails, and looks very cheap."""
    description = Description(Blink.operation, Blink.baseline, Blink.columns)
    cells = [dict(zip(LEVELS, values, strict=True)) for values in product(*LEVELS.values())]
    record = CampaignRecord("blinks", Blink.name, LEVELS, {"repeats": 1}, len(cells), description=description)
    meters = {name: {"meter": "ina219"} for name in CHANNELS}
    runs = []
    for number, cell in enumerate([*cells, cells[0]], 1):
        joules = COLOUR_JOULES[cell["colour"]] * cell["pattern"] / 512
        run = run_of(number, cell, 1, Truth(), random.Random(1), noise=0)
        channels = {
            name: replace(run.channels["server"], meter="ina219", net_joules=share * joules * run.operations)
            for name, share in CHANNELS.items()
        }
        # These are named like one of web's factors, and like one of its columns that holds a number.
        runs.append(replace(run, channels=channels, results={"wavelength": 630, "payload": 7, "frames": "many"}))
    runs[-1] = failed(runs[-1])
    return save(path, manifest_of(campaign_of("quick"), id="b", campaign=record, meters=meters), on_unix_time(runs))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("workloads")


@pytest.fixture(scope="module")
def logged(scratch):
    made = night(scratch / "logged", 6, window=10, idle=6)
    join_log(made.path, Request(made.log(5), "wall"), pytest.fail)
    return made


@pytest.fixture(scope="module")
def server(scratch, logged):
    def readings(cell):
        return Truth(client=PROTOCOL_JOULES[cell["protocol"]] * (1 if cell["security"] == "none" else 3))

    exact = {"noise": 0, "edit": on_unix_time}
    folders = [
        invent(scratch / "web", "quick", "repeats=1", "payload=512,65536", id="w", **exact),
        invent(scratch / "telemetry", "telemetry", "repeats=1", truth=readings, id="t", **exact),
        blinks(scratch / "blinks"),
        logged,
    ]
    with real_influxdb(scratch / "influxdb") as server, Client(server.database) as client:
        lines = b"".join(lines_of(folder.path) for folder in folders)
        assert conflicts(columns_of(lines)) == []
        client.write(lines)
        yield server


def board(server, campaign, **chosen):
    return Board("campaign.json", server.reader, campaign=[campaign], **chosen)


def test_web_is_charted_against_each_factor_that_varies_and_compared_by_its_baseline(server):
    shown = board(server, "quick", channel=["server"])
    assert shown.values["against"] == ["security", "server", "payload"]
    signing = {"http": 0.1, "ecdsa-p256": 1, "rsa-2048": 2}
    assert shown.bars("payload") == pytest.approx(
        {(str(size), key): 0.004 * (signing[key] + size / 65536) for size in (512, 65536) for key in signing}
    )


def test_telemetry_is_filtered_by_its_own_factors(server):
    filters = {"factor": ["session"], "value": ["full"], "factor2": ["protocol"], "value2": ["http", "coap"]}
    shown = board(server, "telemetry", channel=["client"], compare=["security"], **filters)
    assert {"protocol", "session", "radio"} <= set(shown.options["factor"]) and "gzip" not in shown.options["factor"]
    assert shown.bars("protocol") == pytest.approx(
        {
            ("http", "none"): 0.005,
            ("http", "ecdsa-p256"): 0.015,
            ("coap", "none"): 0.001,
            ("coap", "ecdsa-p256"): 0.003,
            ("coap", "psk"): 0.003,
        }
    )


def test_a_factor_that_does_not_apply_to_a_cell_gives_it_no_bar(server):
    assert {level for level, _ in board(server, "telemetry").bars("tls")} == {"1.2", "1.3"}


@pytest.mark.parametrize("channel", ["server", "radio-2", "wall"])
def test_a_new_workload_with_five_channels_and_a_users_factors(server, channel):
    shown = board(server, "blinks", channel=[channel])
    assert shown.options["channel"] == sorted(CHANNELS)
    assert shown.values["against"] == ["colour", "pattern", "factor_joules"]
    assert shown.bars("pattern") == pytest.approx(
        {
            (str(size), colour): CHANNELS[channel] * joules * size / 512
            for size, (colour, joules) in product(LEVELS["pattern"], COLOUR_JOULES.items())
        }
    )
    assert shown.bars("factor_joules")["2.5", "blue"] == pytest.approx(CHANNELS[channel] * 0.003 * 1.5)
    assert len(shown.panel("Cells")) == 8 * len(CHANNELS)
    runs = shown.panel("Runs")
    assert [row[f"{channel}_net_joules"] is None for row in runs] == [row["status"] == "failed" for row in runs]
    assert len(runs) == 9 and {name.partition("_")[0] for name in runs[0] if "joules" in name} == {channel}


def test_names_that_clash_lose_nothing(server):
    columns = '"wavelength.number", "payload.number", "frames.text", "factor_resumed", "factor_channel"'
    (row,) = ask(server.reader, f"SELECT {columns} FROM result WHERE campaign = 'blinks' LIMIT 1")
    assert list(row.values())[1:] == [630, 7, "many", "a", "11"]


def test_a_joined_log_is_a_channel_with_its_own_meter(server, logged):
    (campaign,) = set(board(server, "quick").options["campaign"]) - {"quick", "telemetry", "blinks"}
    shown = board(server, campaign)
    assert (shown.values["channel"], shown.values["meter"]) == (["wall"], ["log"])
    joules = {row["run"]: row["wall_net_joules"] for row in shown.panel("Runs")}
    assert joules == pytest.approx(logged.net_joules, rel=0.05)
    first = [logged.net_joules[run.id] for run in logged.runs if run.cell["interval"] == 1]
    assert shown.bars("interval")["1.0", "1.0"] == pytest.approx(sum(first) / len(first), rel=0.05)
    assert Board("live-power.json", server.reader).options["channel"] == ["wall"]
