import os
from dataclasses import replace

import pytest

from gatewatt.dashboards.live.server import BadRequest
from gatewatt.testbed.bench.opening import open_bench
from gatewatt.testbed.bench.recorder import Recorder
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.store import hold
from gatewatt.testbed.views import chart_points, oscilloscope
from gatewatt.testbed.views.live_api import Page
from gatewatt.testbed.views.source import Source, capture_to_unix_ns
from tests.commands import table
from tests.testbed.views.folders import EPOCH_NS, Recording

START_MS = EPOCH_NS / 1e6 + 1000


def points(page, start_ms, end_ms, step):
    query = {"start": str(START_MS + start_ms), "end": str(START_MS + end_ms), "step": str(step)}
    return page.trace(query)["channels"].get("server", [])


@pytest.mark.parametrize("step", [23, 27, 30, 33])
def test_a_peak_and_each_kind_of_gap_survive_every_zoom(tmp_path, step):
    recording = Recording(tmp_path).begin().draw(1, 20_000).draw(4, 1).draw(1, 19_999).end()
    recording.begin().draw(1, 10_000).draw(None, 1).draw(1, 19_999).end().skip(30).begin().draw(1, 20_000)
    shown = points(Page(Source.of_campaign(tmp_path)), 0, 100_000, step)

    assert (min(point[2] for point in shown), max(point[3] for point in shown)) == (1, 4)
    assert [point[0] - START_MS for point in shown[1:] if point[4]] == pytest.approx(
        [50_000, 70_030], abs=2**step / 1e6
    )


def test_a_part_of_a_view_says_whether_its_line_goes_on_from_the_part_before(tmp_path):
    Recording(tmp_path).begin().draw(1, 2000).skip(5000).draw(1, 2000).end().skip(5000).begin().draw(1, 2000)
    page = Page(Source.of_campaign(tmp_path))
    assert [points(page, start_ms, 20_000, 24)[0][4] for start_ms in (1000, 5000, 8000, 12_000)] == [False, True] * 2


@pytest.mark.parametrize("step", [26, 30, 31])
def test_a_long_view_comes_in_parts_that_add_up_to_the_whole(tmp_path, monkeypatch, step):
    recording = Recording(tmp_path)
    for watts in (1, 2, 3):
        recording.begin().draw(watts, 5000).draw(None, 10).draw(watts, 2000).end().skip(3000 * (watts == 2))
    page = Page(Source.of_campaign(tmp_path))
    whole = points(page, 0, 25_000, step)

    for name, value in {"PART_SECONDS": 0, "LEAST_BLOCKS": 1, "_BLOCK_RECORDS": 3000}.items():
        monkeypatch.setattr(chart_points, name, value)
    parts, answer = [], {"start": START_MS + 25_000, "partial": True}
    while answer["partial"]:
        end = answer["start"]
        answer = page.trace({"start": str(START_MS), "end": str(end), "step": str(step)})
        parts.insert(0, [point for point in answer["channels"]["server"] if point[0] < end])
    assert len(parts) > 3
    assert [point for part in parts for point in part] == whole


@pytest.mark.parametrize("step", [24, 30])
def test_a_growing_trace_is_shown_as_it_grows(tmp_path, step):
    recording = Recording(tmp_path).begin()
    page = Page(Source.of_campaign(tmp_path))
    assert points(page, 0, 9000, step) == []
    for watts in (1, 2, 3):
        recording.draw(watts, 2000)
        assert points(page, 0, 9000, step)[-1][3] == watts


def test_an_old_sample_is_not_shown_as_the_present_reading(tmp_path):
    Recording(tmp_path).begin().draw(1, 1000)
    with hold(tmp_path):
        state = Page(Source.of_campaign(tmp_path)).state({})
    assert state["recording"]
    assert state["channels"] == [{"name": name, "meter": "simulated"} for name in ("server", "client")]


@pytest.mark.parametrize(
    "query",
    [
        {},
        {"start": "nan", "end": "1", "step": "20"},
        {"start": "0", "end": "inf", "step": "20"},
        {"start": "0", "end": "1e12", "step": "20"},
        {"start": "1e30", "end": "1e30", "step": "20"},
        {"start": "9", "end": "1", "step": "20"},
        {"start": "0", "end": "1", "step": "99999999999"},
    ],
)
def test_an_absurd_range_is_refused(tmp_path, query):
    Recording(tmp_path).begin().draw(1, 10)
    with pytest.raises(BadRequest):
        Page(Source.of_campaign(tmp_path)).trace(query)


def test_the_results_are_those_of_cells_csv(quick_results):
    page = Page(Source.of_campaign(quick_results))
    page.state({})
    cells = page.routes["/api/results"]({})["cells"]

    for cell, row in zip(cells, table(quick_results / "cells.csv"), strict=True):
        mean, high = (float(row[f"server_net_joules_per_operation{end}"]) for end in ("", "_high"))
        assert cell["label"] == f"{row['server']} · {row['security']}"
        assert cell["energy"]["server"] == pytest.approx({"mean": mean, "margin": high - mean}, rel=1e-4)


def test_a_runs_frames_are_placed_before_its_window_however_wrong_the_capture_hosts_clock(quick_results):
    run = Folder(quick_results).counted_runs()[0]
    ladder = Page(Source.of_campaign(quick_results)).routes["/api/ladder"]({"run": run.id, "capture": "probe"})
    assert run.started_ns < ladder["start"] * 1e6 < run.window.start_ns + run.epoch_offset_ns

    hour_ns, clock = 3600 * 10**9, run.clocks["capture"]
    wrong = {
        end: replace(reading, epoch_offset_ns=reading.epoch_offset_ns + hour_ns) for end, reading in vars(clock).items()
    }
    shifted = replace(run, clocks=run.clocks | {"capture": replace(clock, **wrong)})
    assert capture_to_unix_ns(shifted, run.started_ns + hour_ns) == pytest.approx(run.started_ns, abs=50e6, rel=0)


@pytest.mark.parametrize(
    "query", [{}, {"run": "..", "capture": "probe"}, {"run": "0000001", "capture": "../0000002/probe"}]
)
def test_the_page_cannot_name_a_file(quick_results, query):
    with pytest.raises(BadRequest, match="no such capture"):
        Page(Source.of_campaign(quick_results)).routes["/api/ladder"](query)


@pytest.mark.realtime
def test_the_oscilloscope_keeps_only_its_last_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(oscilloscope, "PIECE_SECONDS", 0.6)
    monkeypatch.setattr(oscilloscope, "KEPT_PIECES", 2)
    with open_bench(None) as bench, Recorder(bench) as recorder:
        oscilloscope.record(recorder, tmp_path, lambda: not (tmp_path / "runs/000000005").exists())
    assert sorted(os.listdir(tmp_path / "runs")) == ["000000004", "000000005"]
