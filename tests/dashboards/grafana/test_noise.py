"""The Campaign dashboard's own queries, against a real InfluxDB that holds cells under their detection limit."""

import re

import pytest

from gatewatt.dashboards.influx.client import Client
from tests.dashboards.grafana.board import Board, lines_of, on_unix_time
from tests.dashboards.influx.servers import real_influxdb
from tests.dashboards.report.invented import faint, invent


@pytest.mark.parametrize("stored_by", ["this release", "an earlier release"])
def test_noise_has_no_bar_and_no_mean(tmp_path, stored_by):
    noise = faint(lambda cell: cell["security"] == "http")
    folder = invent(tmp_path / "r", "quick", "server=nginx", edit=lambda runs: on_unix_time(noise(runs)))
    lines = lines_of(folder.path)
    if stored_by == "an earlier release":
        lines, count = re.subn(rb"gatewatt\.detected=[01]\.0,", b"", lines)
        assert count == 30
    with real_influxdb(tmp_path / "influxdb") as server, Client(server.database) as client:
        client.write(lines)
        board = Board("campaign.json", server.reader, channel=["server"])

        assert {level for level, _ in board.bars("security")} == {"rsa-2048", "ecdsa-p256"}
        assert {row["channel"] for row in board.panel("Cells") if row["cell"] == "http"} == {"client"}
        (row,) = board.panel("Under the detection limit")
        assert (row["cell"], row["channel"], row["runs"]) == ("http", "server", 5)
        assert round(1e6 * row["detection limit of one run, J per operation"], 1) == 39.2
