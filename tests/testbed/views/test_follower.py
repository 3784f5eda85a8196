"""InfluxDB and the page beside real campaigns."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from gatewatt.dashboards.influx.client import Database, InfluxError
from gatewatt.dashboards.influx.private import PrivateServer
from gatewatt.power.trace import read_trace
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.views import follower_control
from gatewatt.testbed.views.destination import Destination, campaign_home
from tests.commands import gatewatt, wait_for
from tests.dashboards.influx.servers import TOKEN, ask, login, processes_in, real_influxdb, stand_in
from tests.testbed.views.folders import Recording
from tests.testbed.views.running import children, get, started


def idle_campaign(tmp_path, repeats):
    path = tmp_path / "idle.yml"
    path.write_text(f"name: idle\nworkload: idle\nfactors: {{duration: 1}}\nrepeats: {repeats}\nrest_seconds: 0.5\n")
    return "run", path, "--out", tmp_path / "results"


def sample_times(folder):
    times = []
    for path in folder.glob("runs/*/power.trace"):
        trace = read_trace(path)
        for name, channel in trace.channels.items():
            sound = channel.time_ns[~np.isnan(channel.watts)] + trace.header.epoch_offset_ns
            times += [(name, time_ns) for time_ns in sound.tolist()]
    return sorted(times)


def held_times(database):
    with suppress(InfluxError):
        return sorted((row["channel"], row["time"]) for row in ask(database, "SELECT watts, channel FROM power"))
    return []


def private_server(folder):
    return PrivateServer(campaign_home(Folder(folder).manifest.id))


def is_alive(pid):
    with suppress(FileNotFoundError):
        return Path(f"/proc/{pid}/cmdline").read_bytes() != b""
    return False


def runs_ended(folder):
    return len(list(folder.glob("runs/*/run.json")))


def catches_up(controller, database, folder):
    """The controller is held still, so that the folder stops growing."""
    controller.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: held_times(database) == sample_times(folder))
    finally:
        controller.send_signal(signal.SIGCONT)


def test_influxdb_stopped_in_mid_campaign_ends_up_with_every_sample_once(tmp_path):
    folder = tmp_path / "results"
    with (
        real_influxdb(tmp_path / "influxdb") as server,
        started(*idle_campaign(tmp_path, 100), "--influx", server.database.url, env=os.environ | login(server)) as run,
    ):
        wait_for(lambda: held_times(server.database))
        server.stop()
        before = runs_ended(folder)
        wait_for(lambda: "warning: InfluxDB" in run.said() and runs_ended(folder) >= before + 2)
        server.ensure()

        catches_up(run.process, server.database, folder)
        assert run.said().count("warning: InfluxDB") == 1


def test_a_private_influxdb_that_dies_is_started_again(tmp_path):
    with started(*idle_campaign(tmp_path, 100)) as run:
        server = private_server(tmp_path / "results")
        wait_for(lambda: held_times(server.database))
        (follower,) = children(run.process.pid, "views.follower")
        (influxd,) = children(follower, "influxd")
        os.kill(influxd, signal.SIGKILL)
        wait_for(lambda: not is_alive(influxd))
        catches_up(run.process, server.database, tmp_path / "results")


def test_a_campaign_ends_with_its_private_influxdb_whole_and_live_brings_that_back(tmp_path):
    folder = tmp_path / "results"
    said = gatewatt(*idle_campaign(tmp_path, 1)).stderr
    assert f"To open the live page again: gatewatt live {folder}\n" in said
    with private_server(folder) as server:
        database = server.database
        assert f"InfluxDB: {database.url} " in said and "warning: InfluxDB" not in said
        wait_for(lambda: not processes_in(server.home))
        server.ensure()
        assert held_times(database) == sample_times(folder)
        assert len(ask(database, "SELECT run FROM result")) == runs_ended(folder)
    assert not any(database.password.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())

    with started("live", folder) as live:
        assert wait_for(lambda: held_times(database)) == sample_times(folder)
        live.process.send_signal(signal.SIGINT)
        assert live.process.wait() == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_controller(tmp_path, number):
    with started(*idle_campaign(tmp_path, 100)) as run:
        server = private_server(tmp_path / "results")
        wait_for(lambda: held_times(server.database))
        (follower,) = children(run.process.pid, "views.follower")
        assert os.getpriority(os.PRIO_PROCESS, follower) >= min(19, os.getpriority(os.PRIO_PROCESS, 0) + 10)
        run.process.send_signal(number)
        wait_for(lambda: not is_alive(follower) and not processes_in(server.home), 30)


def test_an_influxdb_that_stays_away_costs_one_last_warning_with_the_remedy(tmp_path, capsys):
    recording = Recording(tmp_path / "my results").begin().draw(1, 100).end()
    with stand_in() as server:
        server.answer = lambda body: (500, {})
        destination = Destination(Database(server.url, token=TOKEN), arguments=("--influx", server.url))
        with follower_control.show(recording.path, destination):
            pass
    said = capsys.readouterr().err
    assert f"gatewatt sync '{recording.path}' --influx {server.url}" in said and TOKEN not in said


def test_with_no_campaign_it_is_an_oscilloscope_that_can_feed_influxdb(tmp_path):
    with real_influxdb(tmp_path / "influxdb") as server:
        environment = os.environ | login(server) | {"TMPDIR": str(tmp_path)}
        with started("live", "--influx", server.database.url, env=environment) as live:
            readings = wait_for(lambda: [each for each in get(live.url, "api/state")["channels"] if each.get("watts")])
            assert {each["meter"] for each in readings} == {"simulated"}
            (point, *_) = wait_for(lambda: ask(server.database, "SELECT * FROM power_1s"))
    assert (point["campaign"], point["bench"], point["meter"]) == ("oscilloscope", "virtual", "simulated")
    assert not list(tmp_path.glob("gatewatt-live-*"))


def test_live_names_what_it_cannot_show(tmp_path, quick_results):
    (tmp_path / "text").write_text("no capture at all, only text")
    assert "not a results folder" in gatewatt("live", tmp_path, status=2).stderr
    assert str(tmp_path / "text") in gatewatt("live", "--capture", tmp_path / "text", status=2).stderr
    assert "oscilloscope" in gatewatt("live", quick_results, "--bench", "virtual", status=2).stderr
    with stand_in() as other:
        port = other.server_address[1]
        assert (
            f"port {port}: Address already in use" in gatewatt("live", quick_results, "--port", port, status=2).stderr
        )
