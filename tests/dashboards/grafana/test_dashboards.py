"""The dashboards' queries, against a real InfluxDB that holds a real campaign."""

import json
import os
import re
import shutil
from collections import defaultdict
from statistics import fmean, median

import pytest

from gatewatt.dashboards.grafana.provisioning import DASHBOARDS
from gatewatt.pcap.timing import read_connections
from gatewatt.testbed.results.folder import Folder
from tests.commands import gatewatt, table
from tests.dashboards.grafana.board import Board
from tests.dashboards.influx.servers import login, real_influxdb
from tests.testbed.views.folders import Recording

NAME = "a (b), \"c\" /d/ e|f.* 'g'"
BOARDS = sorted(path.name for path in DASHBOARDS.glob("*.json"))


@pytest.fixture(scope="module")
def database(quick_results, tmp_path_factory):
    """A real campaign under an awkward name, and another, with a failed run, that must not be mixed into it."""
    scratch = tmp_path_factory.mktemp("grafana")
    real = shutil.copytree(quick_results, scratch / "real")
    manifest = json.loads((real / "manifest.json").read_text())
    manifest["campaign"]["name"] = NAME
    (real / "manifest.json").write_text(json.dumps(manifest))
    other = Recording(scratch / "other", "other", Folder(real).counted_runs()[0].started_ns)
    other.begin().draw(9, 2000).end(joules=500).begin().draw(9, 100).end("failed")
    with real_influxdb(scratch / "influxdb") as server:
        for folder in (real, other.path):
            gatewatt("sync", folder, "--influx", server.database.url, env=os.environ | login(server))
        yield server.reader


def means(results, keys, value):
    groups = defaultdict(list)
    for row in table(results / "runs.csv"):
        groups[tuple(row[key] for key in keys)].append(value(row))
    return pytest.approx({key: fmean(values) for key, values in groups.items()}, rel=1e-5)


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")  # which only the newest versions of Grafana read
def test_the_committed_json_is_what_the_code_generates():
    from gatewatt.dashboards.grafana.generate import render

    assert {name: (DASHBOARDS / name).read_text() for name in BOARDS} == render()


@pytest.mark.parametrize("name", BOARDS)
def test_every_query_fills_every_column_that_it_asks_for(name, database):
    board = Board(name, database)
    assert all(board.options.values()), board.options
    board.values["against"] = board.options.get("against", [])[:1]  # as in one of a repeated panel's copies
    filled = [panel for panel in board.panels if "detection limit" not in panel["title"]]  # see test_noise.py
    asked = [(target, panel.get("interval", "")) for panel in filled for target in panel["targets"]]
    asked += [(annotation["target"], "") for annotation in board.content.get("annotations", {}).get("list", [])]
    for target, interval in asked:
        rows = board.rows(target, interval)
        assert rows, target["query"]
        assert all(any(row[column] not in (None, "") for row in rows) for column in rows[0]), target["query"]
        assert set(re.findall(r"\$tag_(\w+)", target.get("alias", ""))) <= rows[0].keys()


@pytest.mark.parametrize("channel", ["server", "client"])
def test_energies_agree_with_runs_csv(database, quick_results, channel):
    def net(row):
        return float(row[f"{channel}_net_joules"]) / int(row["operations"])

    def by_cell(title, column):
        rows = (row for row in board.panel(title) if row.get("channel", channel) == channel)
        return {tuple(row["cell"].split(" · ")): row[column] for row in rows}

    board, cell = Board("campaign.json", database, channel=[channel]), ("server", "security")
    assert board.bars("server") == means(quick_results, ("server", "security"), net)
    assert by_cell("Cells", "J above idle per operation") == means(quick_results, cell, net)
    assert by_cell("Throughput", "operations_per_second") == means(
        quick_results, cell, lambda row: int(row["operations"]) / float(row["seconds"])
    )
    assert by_cell("Operations per mWh", "operations_per_mwh") == means(
        quick_results, cell, lambda row: 3.6 * int(row["operations"]) / float(row[f"{channel}_joules"])
    )
    assert {
        row["run"]: row[f"{channel}_joules"] for row in board.panel("Runs") if row["status"] == "ok"
    } == pytest.approx(
        {row["run"]: float(row[f"{channel}_joules"]) for row in table(quick_results / "runs.csv")}, rel=1e-5
    )


def test_any_factor_filters_a_campaign(database):
    board = Board(
        "campaign.json", database, factor=["security"], value=["http", "rsa-2048"], factor3=["server"], value3=["nginx"]
    )
    assert {row["cell"] for row in board.panel("Throughput")} == {"nginx · http", "nginx · rsa-2048"}
    assert "requests" in board.options["factor"] and "bench" not in board.options["factor"]


def test_a_campaign_without_the_web_factors_has_its_cells_too(database):
    rows = Board("campaign.json", database, campaign=["other"]).panel("Cells")
    assert [(row["cell"], row["runs"], row["J per operation"]) for row in rows] == [("duration=1", 1, 125)] * 2


def test_regions_are_the_runs_windows_and_the_samples_in_them_hold_their_energy(database, quick_results):
    board = Board("live-power.json", database, campaign=[NAME], channel=["server"])
    target = board.content["annotations"]["list"][0]["target"]
    regions = {row["run"]: row for row in board.rows(target)}
    (panel,) = (panel for panel in board.panels if "sample by sample" in panel["title"])
    samples = [row for row in board.rows(panel["targets"][0], "1ms") if row["mean"] is not None]
    for run in Folder(quick_results).counted_runs():
        start_ns, end_ns = regions[run.id]["time"], regions[run.id][target["timeEndColumn"]] * 1e6
        assert (end_ns - start_ns) / 1e9 == pytest.approx(run.window.seconds, abs=0.002)
        watts = fmean(row["mean"] for row in samples if start_ns <= row["time"] < end_ns)
        assert watts * run.window.seconds == pytest.approx(run.channels["server"].joules, rel=0.03)


def test_handshake_steps_are_those_of_the_captures(database, quick_results):
    runs = [run for run in Folder(quick_results).runs() if run.status == "ok"]
    seconds = [
        connection.steps["server_hello"] / 1e9
        for run in runs
        if (run.cell["server"], run.cell["security"]) == ("apache", "rsa-2048")
        for connection in read_connections(quick_results / "runs" / run.id / "probe.pcapng")
    ]
    rows = Board("frame-timing.json", database, compare=["server"]).panel("Steps by")
    (row,) = (row for row in rows if row["server"] == "apache" and "_RSA_" in row["cipher_suite"])
    assert (row["connections"], row["server_hello"]) == pytest.approx((len(seconds), median(seconds)))
