"""The report and `advise` follow the channels that a bench really has."""

import json
from dataclasses import replace

from gatewatt.dashboards.report.build import rebuild
from gatewatt.testbed.results.formatting import energy_label
from tests.dashboards.report.invented import invent
from tests.testbed.results.calling import quickly

NAMES = ("client", "wall", "modem", "client_cpu", "client_memory")


def test_five_channels_without_the_server_give_no_total_of_both_sides(tmp_path):
    def rewired(runs):
        return [replace(run, channels=dict.fromkeys(NAMES, run.channels["client"])) for run in runs]

    meters = {name: {"meter": "ina219", "chip": "ina219"} for name in NAMES}
    settings = ("repeats=2", "clients=32", "payload=512", "server=nginx")
    folder = invent(tmp_path / "r", "quick", *settings, meter="ina219", edit=rewired, meters=meters)
    assert list(rebuild(folder).channels) == list(NAMES)
    page = (folder.path / "report.html").read_text()
    assert all(f"{name} mJ" in page for name in NAMES)
    assert "server mJ" not in page and "The paper: both sides" not in page
    # The other channels measure the client's energy again.
    assert {row["spared"] for row in json.loads(quickly("advise", folder.path, "--format", "json").stdout)} == {
        "client"
    }


def test_one_simulated_channel_does_not_deny_the_real_one(tmp_path):
    meters = {"server": {"meter": "shelly", "chip": "shelly"}, "client": {"meter": "simulated", "chip": "ina219"}}
    settings = ("repeats=2", "clients=32", "payload=512", "server=nginx", "security=http")
    rebuild(folder := invent(tmp_path / "r", "quick", *settings, meters=meters))
    page = (folder.path / "report.html").read_text()
    assert "Not simulated: server." in page and "No real sensor gave client," in page
    assert "power supply" in page and "no sensor was" not in page


def test_a_joined_logs_label_is_not_taken_for_a_logarithm():
    assert energy_label("ina219+log") == "ina219+joined log"
    assert energy_label("none") == "no meter"
