"""The live page's list of runs, each run's figures, and the energy of a stretch."""

import json
import os
import threading
import time
from contextlib import suppress
from http.client import HTTPException

import pytest

from gatewatt.dashboards.live.server import BadRequest
from gatewatt.power.summary import summarise
from gatewatt.testbed.results import cells
from gatewatt.testbed.results.store import hold
from gatewatt.testbed.views import stretch
from gatewatt.testbed.views.follower_control import FollowerSettings, follow
from gatewatt.testbed.views.live_api import Page
from gatewatt.testbed.views.priority import Priority
from gatewatt.testbed.views.source import Source
from gatewatt.testbed.views.viewers import Viewers
from tests.commands import table, wait_for
from tests.dashboards.live.known import RUN_MS, Known, start_ms
from tests.released.archives import unpack
from tests.testbed.views.running import get


def opened(path):
    routes = Page(Source.of_campaign(path)).routes

    def ask(route, **query):
        return json.loads(json.dumps(routes[f"/api/{route}"]({name: str(value) for name, value in query.items()})))

    ask("state")
    return ask


def by_channel(answer):
    return {channel["name"]: channel for channel in answer["channels"]}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    home = tmp_path_factory.mktemp("stored")
    for name in ("1", "1-method-2"):
        unpack(name, home)
    return home


@pytest.mark.parametrize("name", ["web", "command", "telemetry", "microcontroller", "joined", "merged"])
def test_each_run_of_a_stored_folder_has_the_figures_of_runs_csv(stored, name):
    ask = opened(stored / name)
    listed, compared = {run["run"]: run for run in ask("runs")}, 0
    assert not ask("unreadable") and not any(run["trace_lost"] for run in listed.values())
    for row in table(stored / name / "runs.csv"):
        run, shown = listed[row["run"]], ask("run", run=row["run"])
        assert (run["status"], run["repeat"], shown["problems"]) == (row["status"], int(row["repeat"]), [])
        for channel, figures in by_channel(shown).items():
            joules, net = (float(row[f"{channel}_{column}"]) for column in ("joules", "net_joules"))
            assert [figures["joules"], figures["watts"]] == pytest.approx([joules, joules / float(row["seconds"])])
            if net > float(row.get(f"{channel}_detection_limit_joules") or 0):
                assert figures["net_joules"] == pytest.approx(net)
            else:
                assert "net_joules" not in figures and figures["below"]
            if name != "microcontroller":  # which leaves no trace
                dragged = by_channel(ask("energy", start=run["start"], end=run["end"]))[channel]
                assert dragged["watts"] == pytest.approx(figures["watts"], rel=1e-4)
            compared += 1
    assert compared


@pytest.mark.parametrize("block_records", [97, 1 << 18])
def test_a_stretch_is_what_power_energy_gives(tmp_path, monkeypatch, block_records):
    monkeypatch.setattr(stretch, "BLOCK_RECORDS", block_records)
    Known(tmp_path, channels={"server": 2, "plug": 250}).add("nginx", "http", 1, silent_ms=range(2000, 2100))
    shown = by_channel(opened(tmp_path)("energy", start=start_ms(1) + 1234.5, end=start_ms(1) + 3210.25))
    for each in summarise(tmp_path / "runs/0000001/power.trace", 1.2345, 3.21025).channels:
        found = [shown[each.channel.name][key] for key in ("joules", "watts", "gap_seconds", "samples")]
        wanted = [each.energy.joules, each.energy.mean_watts, each.energy.gap_seconds, each.energy.samples]
        assert found == pytest.approx(wanted, rel=1e-9)
    assert (shown["server"]["gap_seconds"], shown["server"]["faults"]) == (0.102, "no answer")
    assert (shown["server"]["few_samples"], shown["plug"]["few_samples"]) == (False, True)


def test_a_stretch_joins_runs_and_counts_no_missing_time_as_zero(tmp_path):
    Known(tmp_path, channels={"server": 10, "client": 10, "plug": 1000}).rounds(1)
    (tmp_path / "runs/0000003/power.trace").unlink()
    ask = opened(tmp_path)

    def energy(channel, first_ms, last_ms):
        found = by_channel(ask("energy", start=start_ms(1) + first_ms, end=start_ms(1) + last_ms))[channel]
        return [found["joules"], found["watts"], found["gap_seconds"]]

    assert energy("server", 0, 7000) == pytest.approx([7 + 1.01 * (0.1 + 0.2), 7.303 / 7, 0])
    assert energy("plug", 3400, 3600) == pytest.approx([0.6, 3, 0])  # between two runs' samples
    assert energy("client", 7000, 13_000) == pytest.approx([2 * 1.99, 2, 4.01])
    assert energy("client", -3000, 1000) == pytest.approx([2, 2, 3])
    assert energy("client", 2 * RUN_MS + 100, 2 * RUN_MS + 600) == [None, None, 0.5]


@pytest.mark.parametrize(
    "query", [{}, {"start": "nan", "end": 1}, {"start": 0, "end": "1e999999"}, {"start": 5, "end": 5}, {"start": "x"}]
)
def test_an_absurd_stretch_is_refused(stored, query):
    with pytest.raises(BadRequest):
        opened(stored / "joined")("energy", **query)


def test_a_stretch_of_too_many_samples_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(stretch, "MAX_RECORDS", 500)
    Known(tmp_path).add("nginx", "http", 1)
    with pytest.raises(BadRequest, match="over 500 samples"):
        opened(tmp_path)("energy", start=start_ms(1), end=start_ms(2))


@pytest.mark.parametrize("run", ["", "..", "0000099", "9" * 5000])
def test_the_page_cannot_name_another_folder_as_a_run(stored, run):
    with pytest.raises(BadRequest, match="no such run"):
        opened(stored / "joined")("run", run=run)


def test_each_kind_of_damage_is_said_and_a_run_in_progress_is_not_taken_for_it(tmp_path):
    known = Known(tmp_path).rounds(1, 2)
    runs = sorted((tmp_path / "runs").iterdir())

    def edit(folder, old, new):
        (folder / "run.json").write_text((folder / "run.json").read_text().replace(old, new))

    (runs[0] / "run.json").write_bytes(bytes(100))
    edit(runs[1], '"operations": 100', '"operations": "many"')
    (runs[2] / "run.json").unlink()
    edit(runs[3], '"operations": 100', '"operations": 50')
    (runs[4] / "power.trace").write_bytes(b"rubbish")
    (runs[5] / "probe.pcapng").unlink()
    known.store.new_run_folder()
    with hold(tmp_path):
        ask = opened(tmp_path)
        assert sum(cell["runs"] for cell in ask("results")["cells"]) == 5
        assert [run["status"] for run in ask("unreadable")] == ["damaged", "damaged", "unfinished"]
    assert [run["run"] for run in ask("runs") if run["trace_lost"]] == [runs[4].name]
    causes = ["run.json has changed", r"(power.trace) is damaged", "(probe.pcapng) is missing"]
    for folder, cause in zip(runs[3:6], causes, strict=True):
        (problem,) = ask("run", run=folder.name)["problems"]
        assert cause in problem
    ask("state")
    assert len(ask("unreadable")) == 4


def test_a_new_run_changes_its_own_cell_and_no_other_is_worked_out_again(tmp_path, monkeypatch):
    known = Known(tmp_path).rounds(1)
    ask = opened(tmp_path)
    before, summed = ask("results")["cells"], []
    monkeypatch.setattr(
        cells, "summarise", lambda manifest, runs, real=cells.summarise: summed.append(runs) or real(manifest, runs)
    )
    known.add("nginx", "http", 2)
    ask("state")
    first, *others = ask("results")["cells"]
    assert (first["runs"], first["power"]["server"]["mean"]) == (2, pytest.approx((1.1 + 1.5) / 2))
    assert (others, len(summed)) == (before[1:], 1)


def test_a_folder_that_is_moved_while_it_is_read_is_said_to_be_and_loses_no_run(tmp_path, monkeypatch):
    here, away = Known(tmp_path / "here").rounds(1).path, tmp_path / "away"
    ask = opened(here)

    def move(source, folder, read=Source.run):
        if here.exists():
            here.rename(away)
        return read(source, folder)

    with monkeypatch.context() as patched:
        patched.setattr(Source, "run", move)
        with pytest.raises(BadRequest, match="no longer at"):
            ask("results")
    away.rename(here)
    assert wait_for(lambda: ask("state") and len(ask("results")["cells"]) == 4)


def test_the_server_outlasts_a_campaign_only_for_an_open_page_and_is_not_starved_by_default(tmp_path):
    Known(tmp_path).add("nginx", "http", 1)
    with follow(FollowerSettings(tmp_path), "127.0.0.1", 0) as follower:
        get(follower.url, "api/state?viewer=open")
        assert os.getpriority(os.PRIO_PROCESS, follower.process.pid) == os.getpriority(os.PRIO_PROCESS, 0)
        os.write(follower.process.stdin.fileno(), b"finish\n")
        wait_for(lambda: get(follower.url, "api/state?viewer=open")["closing"])
        assert get(follower.url, "api/run?run=0000001")["status"] == "ok"
        with suppress(OSError, HTTPException):  # it may end before it has answered
            get(follower.url, "api/leave?viewer=open")
        assert follower.process.wait() == 0


def test_long_work_waits_while_a_short_request_is_answered():
    priority = Priority()
    priority.give_way()
    with priority.urgent():
        (long_work := threading.Thread(target=priority.give_way)).start()
        long_work.join(0.05)
        assert long_work.is_alive()
    long_work.join()


def test_a_campaigns_end_waits_for_an_open_page_alone_and_not_for_ever():
    viewers = Viewers()
    viewers.note({})
    viewers.note({"viewer": "closed"})
    viewers.leave({"viewer": "closed"})
    viewers.wait_until_left(deadline := time.monotonic() + 9)
    assert time.monotonic() < deadline
    viewers.note({"viewer": "open"})
    viewers.wait_until_left(deadline := time.monotonic() + 0.05)
    assert time.monotonic() >= deadline
