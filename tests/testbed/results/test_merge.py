import json
import shutil
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import pytest

from gatewatt.dashboards.report.build import study_of
from gatewatt.testbed.results.drift import drifts
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.notebook import open_results
from gatewatt.testbed.results.record import NodeRecord
from gatewatt.testbed.views.influx_writer import InfluxWriter
from gatewatt.testbed.views.live_api import Page
from gatewatt.testbed.views.source import Source
from tests.commands import table
from tests.dashboards.report.invented import SIDES, Truth
from tests.released.archives import unpack
from tests.testbed.results.benches import bench, scaled
from tests.testbed.results.calling import quickly
from tests.testbed.results.logged import night
from tests.testbed.results.simulations import merged_coverage
from tests.testbed.results.test_deployment import offered

TWO = ("server=nginx", "security=http,rsa-2048", "repeats=3")
NET = "server_net_joules_per_operation"
H5 = dict.fromkeys(SIDES, NodeRecord("host", {"processor": "H5", "cores": 4}, {"openssl": "3.0.19"}, {}))


@pytest.fixture(autouse=True)
def no_page(monkeypatch, request):
    if "report" not in request.node.name:
        monkeypatch.setattr("gatewatt.dashboards.report.page.render", lambda *_: ())  # seconds for each


def benches(folder, *levels, settings=TWO, **options):
    return [bench(folder / f"b{at}", *settings, truth=scaled(by), seed=at, **options) for at, by in enumerate(levels)]


def merge(*folders, out, flags=(), status=0):
    return quickly("merge", *folders, "--out", out, *flags, status=status).stderr


def test_rounds_are_numbered_anew_and_the_spread_between_benches_widens_means_but_not_ratios(tmp_path):
    folders = [*benches(tmp_path, 0.97, 1, 1.03), bench(tmp_path / "b3", *TWO, "repeats=5", "seed=9", seed=3)]
    said = merge(*folders, out=(out := tmp_path / "all"))
    assert "partial" not in said and "disagrees" not in said
    runs = table(out / "runs.csv")
    assert [int(run["repeat"]) for run in runs] == sorted([*range(1, 15)] * 2)
    assert [run["block"] for run in runs] == ["b0"] * 6 + ["b1"] * 6 + ["b2"] * 6 + ["b3"] * 10
    http, rsa = (row for _, row in open_results(out).cells.iterrows())
    assert rsa[f"{NET}_high"] / rsa[NET] - 1 == pytest.approx(3.18 * 0.0245 / 2, rel=0.3)
    least, most = (1 - http[f"server_net_saving_percent_{end}"] / 100 for end in ("high", "low"))
    assert 0.0527 < least < 0.1078 / 2.0078 < most < 0.0547
    status = json.loads(quickly("status", out, "--format", "json").stdout)
    assert (status["state"], status["runs"]) == ("finished", 28)


def test_a_folder_given_twice_a_copy_or_a_merged_one_is_counted_once(tmp_path):
    first, second, third = benches(tmp_path, 1, 1, 1)
    early = shutil.copytree(first, tmp_path / "early")
    shutil.rmtree(early / "runs/0000006")
    merge(first, second, out=tmp_path / "both")
    said = merge(early, tmp_path / "both", first, second, third, third, out=tmp_path / "all")
    assert "5 of its 12 runs were given already" in said and "Merged 3 blocks" in said
    merge(first, second, third, out=tmp_path / "plain")
    assert table(tmp_path / "all/cells.csv") == table(tmp_path / "plain/cells.csv")


def test_the_report_names_a_bench_that_disagrees_and_only_that_one(tmp_path):
    said = merge(*benches(tmp_path, 1, 1.02, 1.2, 0.99), out=tmp_path / "all")
    assert said.count("disagrees") == 1 and "b2 disagrees with the others in 2 of 2 cells" in said
    assert "b2 disagrees" in quickly("advise", tmp_path / "all").stderr
    page = (tmp_path / "all/report.html").read_text()
    assert "merged from 4 benches or days" in page and "<th>block b3</th>" in page
    assert "b2 disagrees" in page and page.count("if 22% of all runs were slow, 12 repeats") == 1


@pytest.mark.parametrize("levels", [(1, 1.3), (0.8, 1, 1.1, 1.3)])
def test_a_regression_is_found_within_benches_that_differ_by_more_than_it(tmp_path, levels):
    def truth(cell):
        return Truth(server=0.004 * (1.15 if cell["programs"] == "new" else 1))

    settings = ("server=nginx", "security=http", "programs=old,new")
    folders = [bench(tmp_path / str(by), *settings, truth=scaled(by, truth), seed=by) for by in levels]
    merge(*folders, out=tmp_path / "all")
    done = quickly("compare", tmp_path / "all", "--between", "programs=old,new", "--format", "json", status=1)
    server = json.loads(done.stdout)[0]
    assert server["verdict"] == "worse" and server["ratio_low"] < 1.15 < server["ratio_high"]


def test_a_step_between_benches_is_no_drift(tmp_path):
    def as_references(runs):
        return [*runs[:2], *(replace(run, kind="reference", repeat=0, cell=runs[0].cell) for run in runs[2:])]

    settings = ("server=nginx", "security=http", "repeats=8")
    merge(*benches(tmp_path, 1, 1.3, settings=settings, edit=as_references), out=tmp_path / "all")
    found = drifts((folder := Folder(tmp_path / "all")).manifest, list(folder.runs()))
    assert len(found) == 4 and max(percent for each in found for percent in each.percents) < 5


def test_unlike_hardware_is_refused_or_kept_as_a_factor(tmp_path):
    folders = [*benches(tmp_path, 1, 1), bench(tmp_path / "h5", *TWO, truth=scaled(0.5), nodes=H5)]
    out = tmp_path / "all"
    assert "processor: H3, then H5" in merge(*folders, out=out, status=2)
    assert "is taken" in merge(*folders, out=out, flags=("--as-factor", "runs"), status=2)
    assert not out.exists()
    assert not {"partial:", "disagrees"} & set(merge(*folders, out=out, flags=("--as-factor", "board")).split())
    assert (
        sorted((cell["board"], cell["runs"]) for cell in table(out / "cells.csv"))
        == [("b0", "6")] * 2 + [("h5", "3")] * 2
    )
    done = quickly("compare", out, "--between", "board=b0,h5", "--energy", "net", "--format", "json")
    assert [row["ratio"] for row in json.loads(done.stdout)] == pytest.approx([0.5] * 4, rel=0.03)
    assert "4 of 4 are not paired" in done.stderr
    assert "processor: H3, then H5" in study_of(Folder(out)).provenance["block h5"]["unlike the first"]
    assert "are averaged" in merge(*folders, out=tmp_path / "forced", flags=["--force"])


def test_advice_for_one_kind_of_board_has_its_own_idle_and_a_campaign_that_runs(tmp_path):
    def frugal(runs):
        sides = ({side: replace(each, idle_watts=0.25) for side, each in run.channels.items()} for run in runs)
        return [replace(run, channels=channels) for run, channels in zip(runs, sides, strict=True)]

    folders = bench(tmp_path / "h3", *TWO), bench(tmp_path / "h5", *TWO, nodes=H5, edit=frugal)
    merge(*folders, out=(out := tmp_path / "all"), flags=("--as-factor", "board"))
    for board, watts in (("h3", 1), ("h5", 0.25)):
        flags = ("--spare", "client", "--every", "10s", "--where", f"board={board}")
        [row] = json.loads(quickly("advise", out, *flags, "--format", "json").stdout)
        assert row["idle_joules_per_day"] == pytest.approx(86_400 * watts)
    assert {cell["rate"] for cell in offered(quickly("advise", out, *flags), tmp_path)} == {0.1}


def test_benches_with_one_seed_are_named(tmp_path):
    folders = [bench(tmp_path / name, *TWO, f"seed={seed}") for name, seed in zip("abc", (1, 2, 1), strict=True)]
    assert "same seed" not in merge(*folders[:2], out=tmp_path / "apart")
    assert "a and c have the same seed" in merge(*folders, out=tmp_path / "all")


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        (("payload=1k",), {}, "factor payload"),
        (("min_seconds=3",), {}, "min_seconds: 1.0, then 3.0"),
        (("rtt=80ms",), {}, "factor rtt"),
        ((), {"meter": "ina219"}, "meter: simulated, then ina219"),
    ],
)
def test_another_campaign_or_meter_is_refused_even_by_force(tmp_path, settings, options, message):
    folders = (bench(tmp_path / "a", *TWO), bench(tmp_path / "b", *TWO, *settings, **options))
    assert message in merge(*folders, out=tmp_path / "all", flags=["--force"], status=2)


def test_an_edited_run_is_not_sealed_again_and_no_folder_is_overwritten(tmp_path):
    first, second = benches(tmp_path, 1, 1)
    assert "lies in" in merge(first, second, out=first, status=2)
    assert "holds a campaign already" in merge(first, out=second, status=2)
    record = second / "runs/0000002/run.json"
    record.write_text(record.read_text().replace('"attempt": 1', '"attempt": 2'))
    assert "run 0000002: run.json was edited" in merge(first, second, out=tmp_path / "all", status=2)
    assert not (tmp_path / "all").exists()


@pytest.mark.parametrize("workload", ["web", "handshake", "primitive", "command"])
def test_a_folder_of_the_first_release_merges_and_verifies(tmp_path, workload):
    unpack("1", tmp_path)
    merge(tmp_path / workload, tmp_path / workload, out=(out := tmp_path / "all"))
    quickly("verify", out)
    with (out / "runs/0000001/power.trace").open("ab") as trace:
        trace.write(b"\0")
    assert "power.trace has changed" in quickly("verify", out, status=1).stdout


def test_joined_logs_come_along_and_benches_that_ran_at_once_are_shown_in_turn(tmp_path):
    nights = [night(tmp_path / name / "results", 6, seed=seed) for seed, name in enumerate("ab")]
    unjoined = shutil.copytree(nights[0].path, tmp_path / "c/results")
    for each in nights:
        quickly("join", each.path, each.log(5), "--as", "client")
    merge(unjoined, *(each.path for each in nights), out=(out := tmp_path / "all"))
    quickly("verify", out)
    truths = [joules for each in nights for joules in each.net_joules.values()]
    results = open_results(out)
    assert list(results.runs["client_net_joules"]) == pytest.approx(truths, rel=0.02)
    assert set(results.runs["block"]) == {"c/results", "b/results"} and len(results.power(12))
    assert "was merged" in quickly("join", out, nights[0].log(5), "--as", "plug", status=2).stderr

    page = Page(Source.of_campaign(out))
    page.state({})
    regions = sorted(page.routes["/api/runs"]({}), key=lambda region: region["start"])
    assert len(regions) == 12 and all(one["end"] < other["start"] for one, other in pairwise(regions))
    sent = []
    InfluxWriter(Source.of_campaign(out), SimpleNamespace(write=sent.append), pytest.fail).advance(ended=True)
    times = [int(line.split()[-1]) / 1e6 for line in b"".join(sent).splitlines() if line.startswith(b"power,")]
    for region in regions:
        inside = sum(region["start"] <= time < region["end"] for time in times)
        assert inside == pytest.approx(5 * (region["end"] - region["start"]) / 1000, abs=2)


@pytest.mark.parametrize("repeats", [(5, 5), (2, 3, 5, 10)])
def test_merged_intervals_cover_the_truth_with_3_percent_between_benches(repeats):
    assert min(merged_coverage(repeats, 0.02, trials=800)) >= 0.93
