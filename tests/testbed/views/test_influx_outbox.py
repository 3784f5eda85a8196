"""InfluxDB 3 takes a second for each write, so these count the writes."""

import threading
from contextlib import contextmanager

import pytest

from gatewatt.dashboards.influx.client import Client, Database, Unavailable
from gatewatt.testbed.results.store import hold
from gatewatt.testbed.views import influx_outbox
from gatewatt.testbed.views.influx_writer import InfluxWriter
from gatewatt.testbed.views.source import Source
from gatewatt.testbed.views.sync_command import sync_folder
from tests.dashboards.influx.servers import TOKEN, stand_in
from tests.testbed.views.folders import Recording


@pytest.fixture
def recording(tmp_path):
    return Recording(tmp_path / "results")


@pytest.fixture
def server():
    with stand_in("3.4.1") as server:
        yield server


@contextmanager
def writing(recording, server, warn=pytest.fail, atomic=False):
    with Client(Database(server.url, token=TOKEN)) as client:
        yield InfluxWriter(Source.of_campaign(recording.path), client, warn, atomic=atomic)


def count(server, measurement):
    return sum(line.startswith(f"{measurement},".encode()) for line in server.lines)


def test_twenty_runs_take_one_write_and_one_more_to_say_that_they_are_whole(recording, server):
    for _ in range(20):
        recording.begin().draw(1, 100).end()
    with writing(recording, server) as writer:
        assert writer.advance()

    (_, points), (_, runs) = server.writes
    assert (count(server, "power"), count(server, "result")) == (recording.samples, 20)
    assert [line[:4] for line in runs.splitlines()] == [b"run,"] * 20 and b"\nrun," not in points
    assert writer.points == len(server.lines)


def test_a_small_folder_is_synced_into_influxdb_3_with_a_single_write(recording, server, monkeypatch):
    for _ in range(3):
        recording.begin().draw(1, 100).end()
    monkeypatch.setenv("GATEWATT_INFLUX_TOKEN", TOKEN)
    points, _ = sync_folder(recording.path, server.url)
    assert (len(server.writes), count(server, "run"), points) == (1, 3, len(server.lines))


def test_following_a_campaign_takes_one_write_a_pass_and_a_run_is_whole_after_two(recording, server):
    with hold(recording.path), writing(recording, server) as writer:
        for passes in range(1, 5):
            for _ in range(3):
                recording.begin().draw(1, 100).end()
            writer.advance(seconds=600)
            assert len(server.writes) == passes
            assert (count(server, "result"), count(server, "run")) == (3 * passes, 3 * (passes - 1))


def test_a_large_folder_goes_four_writes_at_a_time_and_a_failed_one_is_sent_again(recording, server, monkeypatch):
    monkeypatch.setattr(influx_outbox, "MAX_WRITE_BYTES", 100_000)
    for _ in range(30):
        recording.begin().draw(1, 100).end()
    together = threading.Barrier(4, timeout=120)

    def hold_the_first_four(body):
        place = together.wait()
        server.answer = lambda body: None
        return (503, {}) if place == 0 else None

    server.answer = hold_the_first_four
    with writing(recording, server) as writer:
        with pytest.raises(Unavailable):
            writer.advance()
        assert (len(server.writes), count(server, "run")) == (3, 0)
        assert writer.advance()

    sizes = [len(body) for _, body in server.writes]
    assert max(sizes) <= 100_000 and len(sizes) <= sum(sizes) / 60_000 + 2
    assert (count(server, "power"), count(server, "run")) == (recording.samples, 30)


@pytest.mark.parametrize("atomic", [False, True])
def test_a_refused_batch_keeps_only_its_own_run_from_being_whole(recording, server, atomic):
    for status in ("ok", "failed", "ok"):
        recording.begin().draw(1, 100).end(status)
    server.answer = lambda body: (400, {}) if b"status=failed" in body else None
    warnings = []
    with writing(recording, server, warnings.append, atomic) as writer:
        writer.advance()

    assert [folder.name for folder in writer.incomplete] == ["0000002"]
    assert len(warnings) == 1 and "0000002" in warnings[0]
    assert (count(server, "power"), count(server, "result"), count(server, "run")) == (recording.samples, 2, 2)


def test_a_conflict_with_a_column_of_an_earlier_release_is_named(recording, server):
    recording.begin().draw(1, 100).end()
    server.columns.add(("result", "duration", "float"))
    warnings = []
    with writing(recording, server, warnings.append) as writer:
        writer.advance()
    assert len(warnings) == 1 and "duration" in warnings[0] and count(server, "run") == 0
