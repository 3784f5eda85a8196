"""A condition that is in no release, added to a workload that knows nothing of it."""

import json
from contextlib import contextmanager

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testbed.cli.compare import compare
from gatewatt.testbed.cli.report import report
from gatewatt.testbed.cli.verify import verify
from gatewatt.testbed.conditions import chosen
from gatewatt.testbed.conditions.base import Condition
from gatewatt.testing import FakeBench
from gatewatt.workloads.catalogue import WORKLOADS
from gatewatt.workloads.description import Column
from gatewatt.workloads.factor import Factor
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.protocol import Impossible
from gatewatt.workloads.values import count, seconds
from tests.commands import table
from tests.testbed.results.calling import call
from tests.workloads.toy import Blink

SETTINGS = ("workload=blink", "repeats=2", "min_seconds=0.3", "rest_seconds=0.3")


class Weather(Condition):
    name = "weather"
    factors = (Factor("fog", 0, count(0, 99)), Factor("echo", 0.0, seconds(0, 9), unit="s", with_unit=True))
    columns = (Column("seen_fog"), Column("seed"))
    scale = 1

    def forecast(self, values, forecast):
        if values["fog"] > 90:
            raise Impossible("the fog is too thick")
        return forecast

    @contextmanager
    def apply(self, bench, values, seed, folder):
        (folder / "weather.json").write_text(json.dumps([values["fog"], seed % 10**6]))
        yield bench

    def results(self, values, folder, run):
        fog, seed = json.loads((folder / "weather.json").read_text())
        if fog == 13:
            raise RunFailed("the fog lifted")
        return {"seen_fog": fog * self.scale, "seed": seed}

    def sections(self, study):
        from gatewatt.dashboards.report.section import Section

        yield Section("Weather", [f"{len(study.cells)} cells"])


class Signal(Blink):
    has_traffic = True

    def prepare(self, bench, cell, seed, folder):
        assert list(cell) == [factor.name for factor in self.factors]
        return super().prepare(bench, cell, seed, folder)


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setattr(chosen, "CONDITIONS", [Weather()])
    monkeypatch.setitem(WORKLOADS, "blink", Signal())


def command(tmp_path, factors, client):
    (path := tmp_path / "own.yml").write_text(f"command: {{client: '{client}'}}\nfactors: {factors}\n")
    return load_campaign(str(path))


def test_its_factor_and_columns_reach_the_tables_and_the_report_and_are_verified(tmp_path, monkeypatch):
    folder = FakeBench(tmp_path, *SETTINGS, "fog=0,5,13", "retries=0").run().folder.path
    assert call(report, folder).status == 0
    runs = table(folder / "runs.csv")
    assert {(run["fog"], run["seen_fog"], run["reason"]) for run in runs} == {
        ("0", "0", ""),
        ("5", "5", ""),
        ("13", "", "the fog lifted"),
    }
    assert "echo" not in runs[0]
    assert len({(run["repeat"], run["seed"]) for run in runs if run["seed"]}) == 2
    assert len({run["seed"] for run in runs if run["seed"]}) == 2
    assert [cell["seen_fog"] for cell in table(folder / "cells.csv")] == ["0", "5", ""]
    assert ">Weather</h2>" in (folder / "report.html").read_text()
    assert call(verify, folder).status == 0
    monkeypatch.setattr(Weather, "scale", 2)
    assert "seen_fog is recorded as 5, but the raw files give 10" in call(verify, folder).stdout


def test_a_campaign_that_names_none_is_as_before_and_resumes_and_compares_as_if_it_had_the_default(tmp_path):
    before = FakeBench(tmp_path / "before", *SETTINGS).run().folder
    assert not {"fog", "seen_fog"} & set(table(before.path / "runs.csv")[0])
    assert not list(before.path.rglob("weather.json"))
    after = FakeBench(tmp_path / "after", *SETTINGS, "fog=0,5").run().folder.path
    changes = json.loads(call(compare, before.path, after, "--energy", "total", "--format", "json").stdout)
    assert [row["fog"] for row in changes] == [0, 0]
    again = FakeBench(tmp_path / "before", *SETTINGS, "fog=0", "repeats=3")
    again.campaign = again.campaign.resuming(before.manifest.campaign)
    assert len(again.run().runs) == 3
    assert not list(before.path.rglob("weather.json")) and call(verify, before.path).status == 0
    with pytest.raises(BadInput, match="fog was absent, and is now 5"):
        FakeBench(tmp_path / "before", *SETTINGS, "fog=5").run()


def test_a_value_is_shown_with_its_unit_and_an_impossible_one_is_left_out():
    campaign = load_campaign("quick", ["echo=80ms", "gatewatt.fog=1,95"])
    assert campaign.description.format_cell(campaign.cells[0], ["fog", "echo"]) == "fog 1, echo 80 ms"
    assert campaign.omissions == ["left out, 6 combinations: the fog is too thick"]


def test_a_workload_without_traffic_refuses_it():
    with pytest.raises(BadInput, match="--set fog=1: fog is for a workload with traffic"):
        load_campaign("crypto-hardware", ["fog=1"])


def test_a_placeholder_keeps_its_name_and_ours_gets_the_prefix(tmp_path):
    campaign = command(tmp_path, "{fog: thick, seen_fog: a, gatewatt.fog: 3}", "x {fog} {seen_fog}")
    assert campaign.cells == [{"fog": "thick", "seen_fog": "a", "gatewatt.fog": 3}]
    assert campaign.description.column_names[-2:] == ["gatewatt.seen_fog", "seed"]
    assert chosen.Conditions.described(campaign.description).taken == {"fog", "seen_fog"}
    assert not command(tmp_path, "{fog: thick}", "x {fog}").conditions.by_key


def test_a_factor_that_is_no_placeholder_is_ours(tmp_path):
    campaign = command(tmp_path, "{echo: 80ms}", "x {{echo}}")
    assert (campaign.cells, campaign.workload.factors) == ([{"echo": 0.08}], ())
    with pytest.raises(BadInput, match="echo is given twice"):
        command(tmp_path, "{echo: 1, gatewatt.echo: 2}", "x")


def test_an_exclude_rule_that_matches_nothing_is_named(tmp_path):
    (path := tmp_path / "c.yml").write_text("factors: {fog: [1, 2]}\nexclude:\n- {fog: 1}\n- {fog: 2, payload: 1k}\n")
    campaign = load_campaign(str(path))
    assert len(campaign.cells) == 1
    assert campaign.omissions == [
        f"warning: {path}:4: this exclude rule matches nothing, since no combination has payload 1k. "
        "Correct it, or remove it."
    ]
