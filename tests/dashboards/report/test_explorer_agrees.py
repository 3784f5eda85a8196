"""The page's script against Python, for every pair of cells of each kind of campaign."""

import json
import random
import shlex
from collections import Counter
from dataclasses import astuple, replace
from itertools import permutations

import pytest

from gatewatt.dashboards.report import page as report_page
from gatewatt.dashboards.report.build import study_of
from gatewatt.dashboards.report.explorer import explorer_data
from gatewatt.testbed.cli.compare import compare
from gatewatt.testbed.results import statistics
from gatewatt.testbed.results.folder import Folder
from gatewatt.workloads.modelled import Modelled
from tests.dashboards.live.browser import chromium
from tests.dashboards.report.invented import Truth, failed, faint
from tests.testbed.results.benches import bench, scaled
from tests.testbed.results.calling import call, quickly

pytestmark = pytest.mark.integration
CELLS = ("security=http,rsa-2048,ecdsa-p256", "tls=1.2,1.3")  # ten, since plain HTTP has no version
JUDGE_ALL = """([data, name, pairs]) => {
  const metric = indexed(data).metrics.find((each) => each.name === name);
  return pairs.map((pair) => {
    const [a, b] = pair.map((at) => data.cells[at]);
    const inOne = between(data, a, b);
    const together = inOne && judge(data, metric, a, b, inOne.pairs).ratio;
    return { ...judge(data, metric, a, b), together, command: inOne && compareCommand(metric, inOne.factor, a, b) };
  });
}"""


def truth(cell):
    """Some cells are far apart, some are near, and some are equal."""
    cost = {"http": 0.2, "rsa-2048": 1.25, "ecdsa-p256": 1}[cell["security"]] * (1.1 if cell["tls"] == "1.3" else 1)
    return Truth(server=0.004 * cost, seconds=0.001 * cost, wire_bytes=1500 if cell["security"] == "http" else 4000)


def failing(share):
    chance = random.Random(share)
    return lambda runs: [failed(run) if chance.random() < share else run for run in runs]


def in_other_rounds(runs):
    return [run for run in runs if run.repeat % 2 == (run.cell["server"] == "nginx")]


def with_references(runs):
    return [*runs, *(replace(runs[at], id=f"{900 + at:07}", kind="reference", repeat=0) for at in range(3))]


def emulated(runs):
    work = {"server": Modelled(1000, 0.1, 1e-9, 0.01)}
    return [replace(run, modelled=work) if run.cell["server"] == "nginx" else run for run in runs]


def one(*settings, **options):
    return lambda path: bench(path / "r", *CELLS, *settings, **{"truth": truth, "noise": 0.05} | options)


def going_on(**settings):
    """Three rounds are planned, and some cells go on to eight."""

    def make(path):
        folder = one("repeats=8", edit=lambda runs: [run for run in runs if run.repeat < 5 or run.cell["tls"]])(path)
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["campaign"]["settings"] |= {"repeats": 3, "max_repeats": 12, **settings}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return folder

    return make


def merged(repeats, *edits):
    def make(path):
        folders = [
            bench(path / f"b{at}", *CELLS, repeats, truth=scaled(1 + at / 9, truth), noise=0.05, seed=at, edit=edit)
            for at, edit in enumerate(edits)
        ]
        quickly("merge", *folders, "--out", path / "r")
        return path / "r"

    return make


def only(server):
    return lambda runs: [run for run in runs if run.cell["server"] == server]


# Each kind, with the outcomes that it must have met for the test to mean anything.
KINDS = {
    "paired rounds": (one("repeats=5"), {"sure", "likely", "unclear"}),
    "two noisy rounds": (one("repeats=2", noise=0.4), {"unclear"}),
    "single repeats": (one("repeats=1", edit=with_references), {"untested"}),
    "failed runs": (one("repeats=3", edit=failing(0.5)), {"untested", "unclear", "none"}),
    "different rounds": (one("repeats=7", edit=in_other_rounds), {"sure", "unclear"}),
    "precision": (going_on(precision=0.02), {"sure", "unclear"}),
    "until decided": (going_on(until_decided="tls=1.2,1.3"), {"sure", "unclear"}),
    "the detection limit": (one("repeats=3", edit=faint(lambda cell: not cell["tls"], limit=9e-4)), {"none", "sure"}),
    "an emulated device": (one("repeats=2", edit=emulated), {"none", "unclear"}),
    "merged": (merged("repeats=2", list, list, list), {"likely", "unclear"}),
    "merged in different rounds": (merged("repeats=4", *[in_other_rounds] * 3), {"likely", "unclear"}),
    "merged with one bench in common": (merged("repeats=4", in_other_rounds, only("nginx")), {"unclear"}),
    "merged with no bench in common": (
        merged("repeats=2", *map(only, ("nginx", "nginx", "apache"))),
        {"unclear", "likely"},
    ),
}


@pytest.fixture(scope="module")
def script():
    with chromium() as browser:
        page = browser.new_page()
        page.add_script_tag(content=report_page.script())
        yield page


def ends(*numbers):
    return [number for number in numbers if number is not None]


def near(ratio):
    return pytest.approx(ends(*map((ratio or {}).get, ("value", "low", "high"))), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_every_pair_has_the_ratio_of_compare_and_the_verdict_of_the_report(script, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(report_page, "render", lambda *_: {})
    make, outcomes = KINDS[kind]
    monkeypatch.chdir(folder := make(tmp_path))
    study = study_of(Folder(folder))
    data, cells = explorer_data(study), [study.comparer.values_of(cell) for cell in study.cells]
    pairs, met, compared = list(permutations(range(len(cells)), 2)), Counter(), {}
    for metric in ("server_net_joules", "server_joules", "wire_bytes"):
        for (a, b), found in zip(pairs, script.evaluate(JUDGE_ALL, [data, metric, pairs]), strict=True):
            if metric != "wire_bytes":
                known = study.comparer.difference(cells[b], cells[a], ["server"], net="net" in metric)
                assert near(found.get("ratio")) == (ends(*astuple(known.ratio)) if known and known.ratio else [])
                assert found.get("grade") == (known.grade if known and known.ratio else None)
                met[found.get("grade", "none")] += 1
            # Of the many commands, those that set plain HTTP or one server against another are run.
            if (command := found["command"]) and a < b and ("=http,rsa" in command or "server=" in command):
                if kind == "an emulated device" and "server=" in command and metric != "wire_bytes":
                    assert not found["together"]
                    continue
                if command not in compared:
                    compared[command] = rows_of(command)
                applying = [
                    (name, value) for at in (a, b) for name in study.factors if (value := study.cells[at][name])
                ]
                (row,) = (row for row in compared[command] if all(row.get(name, own) == own for name, own in applying))
                assert near(found["together"]) == ends(row["ratio"], row["ratio_low"], row["ratio_high"]), command
    assert outcomes <= met.keys()
    assert compared


def rows_of(command):
    return json.loads(call(compare, *shlex.split(command)[2:], "--format", "json").stdout)


def test_the_scripts_quantiles_are_scipys(script):
    cases = [(freedom, among) for freedom in (1, 1.37, 2, 4.5, 29, 999) for among in (1, 6, 10**6)]
    found = script.evaluate("(cases) => cases.map((each) => tValue(...each))", cases)
    assert found == pytest.approx([statistics.t_value(*each) for each in cases], rel=1e-7)
