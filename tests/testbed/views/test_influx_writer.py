import gc
import os
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace

import pytest

from gatewatt.dashboards.influx.client import Client, Database, InfluxError, Unavailable
from gatewatt.testbed.results.store import hold
from gatewatt.testbed.views.influx_thread import InfluxThread
from gatewatt.testbed.views.influx_writer import InfluxWriter
from gatewatt.testbed.views.source import Source
from tests.commands import gatewatt, wait_for
from tests.dashboards.influx.servers import TOKEN, ask, everything, login, real_influxdb, stand_in
from tests.testbed.views.folders import EPOCH_NS, SECOND, Recording


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with real_influxdb(tmp_path_factory.mktemp("influxdb")) as server:
        yield server


@pytest.fixture
def database(server, tmp_path):
    return replace(server.database, name=tmp_path.name)


@pytest.fixture
def recording(tmp_path):
    return Recording(tmp_path / "results")


@contextmanager
def feeding(recording, database, warn=pytest.fail):
    with Client(database) as client:
        client.prepare()
        yield InfluxWriter(Source.of_campaign(recording.path), client, warn)


def synced(recording, database):
    with feeding(recording, database) as feed:
        assert feed.advance()
    return everything(database)


def sync(recording, url, secrets, status=0):
    return gatewatt("sync", recording.path, "--influx", url, env=os.environ | secrets, status=status)


def test_sync_creates_the_database_and_doing_it_twice_changes_nothing(tmp_path, server):
    name = 'my "best", a=b\n<script>'
    recording = Recording(tmp_path / "results", name).begin().draw(2, 3000).end()
    ask(server.database, "DROP DATABASE gatewatt")
    sync(recording, server.database.url, login(server))
    once = everything(server.database)
    sync(recording, server.database.url, login(server))

    assert everything(server.database) == once
    assert len(once["power"]) == recording.samples
    points = [point for points in once.values() for point in points]
    assert {(point["bench"], point["campaign"], point["meter"]) for point in points} == {
        ("virtual", name.replace("\n", "␊"), "simulated")
    }


def test_sync_without_a_url_fills_the_private_influxdb(recording):
    recording.begin().draw(2, 10).end()
    assert "private InfluxDB" in gatewatt("sync", recording.path).stderr


def test_a_second_keeps_its_peak_and_its_gap_even_across_two_runs(recording, database):
    recording.begin().draw(1, 1300).draw(4, 1).draw(1, 199).end()
    recording.begin().draw(1, 200).draw(None, 100).draw(1, 1200).skip(2000).draw(3, 1000).end()

    seconds = {
        (row["time"] - EPOCH_NS) // SECOND: row
        for row in synced(recording, database)["power_1s"]
        if row["channel"] == "server"
    }
    assert sorted(seconds) == [1, 2, 3, 4, 5, 6]
    assert (seconds[2]["max_watts"], seconds[2]["min_watts"]) == pytest.approx((4, 1))
    assert seconds[2]["gap_seconds"] == pytest.approx(0.101)
    assert seconds[2]["mean_watts"] == pytest.approx((0.899 + 0.003) / 0.899)
    assert (seconds[2]["volts"], seconds[2]["rate_hz"]) == pytest.approx((5, 901))
    assert (seconds[5]["mean_watts"], seconds[5]["gap_seconds"]) == (None, 1)


def test_following_a_campaign_gives_the_same_points_as_syncing_it_afterwards(recording, database):
    with hold(recording.path), feeding(recording, database) as feed:
        for milliseconds in (130, 1700, 40, 40, 2600):
            recording.begin()
            feed.advance()
            for watts in (1, None, 2):
                recording.draw(watts, milliseconds // 3)
                feed.advance()
            assert ask(database, "SELECT count(watts) FROM power")[0]["count"] == recording.samples
            recording.end()
        feed.advance(ended=True)

    assert everything(database) == synced(recording, replace(database, name="afterwards"))


def test_only_measured_runs_that_are_ok_have_energy(recording, database):
    recording.begin().draw(1, 500).end(joules=2.0)
    recording.begin().draw(1, 100).end("failed", joules=99.0, reason="cable")
    recording.begin().draw(1, 100).end(joules=99.0, kind="reference")
    recording.begin().draw(1, 100)
    held = synced(recording, database)

    assert len(held["power"]) == recording.samples
    assert {(row["status"], row["server_joules"]) for row in held["result"]} == {("ok", 2), ("failed", None)}
    quantities = ("joules_per_operation", "net_joules_per_operation", "operations_per_second", "operations_per_mwh")
    assert [[row[name] for name in quantities] for row in held["energy"]] == [pytest.approx([0.5, 0.25, 8, 7.2])] * 2
    regions = sorted(held["run"], key=lambda row: row["time"])
    assert [row["status"] for row in regions] == ["ok", "failed", "ok", "unfinished"]
    assert (regions[0]["time"], regions[0]["end_ms"]) == (EPOCH_NS + SECOND, EPOCH_NS / 1e6 + 1500)


def test_a_resumed_campaign_sends_live_samples_first_and_nothing_that_is_held(recording, database):
    recording.begin().draw(1, 3000).end()
    synced(recording, database)
    recording.begin().draw(2, 3000).end().skip(5000).begin().draw(3, 100)

    with hold(recording.path), feeding(recording, database) as feed:
        feed.skip_stored_runs()
        assert not feed.advance(seconds=0)
        assert {row["watts"] for row in ask(database, "SELECT watts FROM power")} == {1, 3}
        assert feed.advance()
    assert ask(database, "SELECT count(watts) FROM power")[0]["count"] == recording.samples
    assert feed.points < 6200 + 50


def test_an_outage_holds_no_samples_in_memory_and_loses_none(recording):
    with stand_in() as server, hold(recording.path), feeding(recording, Database(server.url, token=TOKEN)) as feed:
        server.answer = lambda body: (503, {"Retry-After": "7"})
        recording.begin().draw(1, 10)
        tracemalloc.start()
        for _ in range(20):
            with pytest.raises(Unavailable) as caught:
                feed.advance()
            recording.draw(1, 2500)
        held_bytes = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        server.answer = lambda body: None
        feed.advance()

    assert caught.value.retry_seconds == 7
    assert held_bytes < recording.samples * 20 / 4
    samples = [line for line in server.lines if line.startswith(b"power,")]
    assert len(samples) == len(set(samples)) == recording.samples


@pytest.mark.parametrize("status", [400, 422, 500, 401])
def test_a_refused_batch_gives_one_warning_and_is_made_good(recording, status):
    warnings, refusals = [], [(status, {})] * 2
    recording.begin().draw(1, 6000).end().begin().draw(1, 10).end()
    with stand_in() as server:
        server.answer = lambda body: refusals.pop() if refusals else None
        feeding = InfluxThread(Source.of_campaign(recording.path), Database(server.url, token=TOKEN), warnings.append)
        feeding.start()
        wait_for(lambda: not refusals)
        assert feeding.finish(60)

    assert len(warnings) == 1 and f"HTTP {status}" in warnings[0]
    assert len({line for line in server.lines if line.startswith(b"power,")}) == recording.samples


@pytest.mark.parametrize("status", [400, 500])
def test_a_failed_write_is_not_kept_in_memory(recording, status, request):
    """Its error holds its whole body, and the follower seldom collects garbage by itself."""
    refusals = [(status, {})]
    recording.begin().draw(1, 100).end()
    gc.collect()
    gc.disable()
    request.addfinalizer(gc.enable)
    with stand_in() as server:
        server.answer = lambda body: refusals.pop() if refusals else None
        feeding = InfluxThread(Source.of_campaign(recording.path), Database(server.url, token=TOKEN), [].append)
        feeding.start()
        wait_for(lambda: not refusals)
        assert feeding.finish(60)
    assert not [each for each in gc.get_objects() if issubclass(type(each), InfluxError) and server.url in str(each)]


@pytest.mark.parametrize("version", ["v2.7.12", "3.4.1"])
def test_sync_to_later_versions_takes_a_token_from_a_file_and_waits_when_asked(recording, tmp_path, version):
    recording.begin().draw(1, 100).end()
    (tmp_path / "token").write_text(f"\ufeff{TOKEN}\r\n")
    with stand_in(version) as server:
        busy = [(503, {"Retry-After": "1"})]
        server.answer = lambda body: busy.pop() if busy else None
        sync(recording, server.url, {"GATEWATT_INFLUX_TOKEN_FILE": str(tmp_path / "token")})

    assert sum(line.startswith(b"power,") for line in server.lines) == recording.samples
    assert not server.queries


def test_damaged_files_are_named_and_everything_else_is_written(recording, server, database):
    for _ in range(4):
        recording.begin().draw(1, 100).end()
    _, second, third, fourth = sorted((recording.path / "runs").iterdir())
    (second / "run.json").write_text("{")
    (third / "power.trace").write_text("not a trace")
    (fourth / "probe.pcapng").write_text("not a capture")
    with (recording.begin().draw(1, 100).folder / "power.trace").open("ab") as cut_by_a_power_failure:
        cut_by_a_power_failure.write(bytes(4099))

    said = sync(recording, f"{database.url}?db={database.name}", login(server), status=1).stderr
    for damaged in (second / "run.json", third / "power.trace", fourth / "probe.pcapng"):
        assert str(damaged) in said
    assert "3 run(s)" in said
    assert ask(database, "SELECT count(watts) FROM power")[0]["count"] == recording.samples - 200
