"""A new workload needs only to be in the catalogue, and its results need nothing."""

import json
import shutil

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.cli.advise import advise
from gatewatt.testbed.cli.compare import compare
from gatewatt.testbed.cli.plan import plan
from gatewatt.testbed.cli.report import report
from gatewatt.testbed.cli.status import status
from gatewatt.testbed.cli.verify import verify
from gatewatt.testbed.results.notebook import open_results
from gatewatt.testbed.views.finished_runs import FinishedRuns
from gatewatt.testbed.views.source import Source
from gatewatt.testing import FakeBench
from gatewatt.workloads.base import shell_on
from gatewatt.workloads.catalogue import WORKLOADS
from gatewatt.workloads.description import Column
from gatewatt.workloads.factor import Factor
from gatewatt.workloads.values import count
from tests.commands import table
from tests.testbed.results.calling import call
from tests.workloads.toy import Blink

SETTINGS = ("workload=blink", "colour=red,blue", "repeats=2")


class LaterBlink(Blink):
    """As a later release has it, with one more factor and one more column."""

    factors = (Factor("lamps", 1, count(1, 9)), *Blink.factors)
    columns = (Column("lumens", "lm", "brightness"), *Blink.columns)

    def forecast(self, cell):
        assert cell["lamps"] == 1
        return super().forecast(cell)

    def recompute(self, cell, folder, counts):
        assert cell["lamps"] == 1
        return super().recompute(cell, folder, counts)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(WORKLOADS, "blink", Blink())
        return FakeBench(tmp_path_factory.mktemp("blink"), *SETTINGS).run().folder.path


@pytest.fixture
def folder(measured, tmp_path):
    """The workload is not installed, unless the test installs it."""
    return shutil.copytree(measured, tmp_path / "results")


def test_it_runs_verifies_and_has_its_section_in_the_report(folder, monkeypatch):
    monkeypatch.setitem(WORKLOADS, "blink", Blink())
    assert call(report, folder).status == 0
    colours = table(folder / "tables/colours.csv")
    assert [(row["cell"], row["nm"]) for row in colours] == [("red", "630"), ("blue", "470")]
    assert ">Colours</h2>" in (folder / "report.html").read_text()
    done = call(verify, folder)
    assert (done.status, done.stderr) == (0, "All 4 runs, and the tables, agree with their raw files.\n")


def test_the_manifest_describes_the_workload(folder):
    description = json.loads((folder / "manifest.json").read_text())["campaign"]["description"]
    assert (description["operation"], description["baseline"]) == ("blink", ["colour", "red"])
    assert description["columns"] == [{"name": "wavelength", "unit": "nm", "label": "peak wavelength"}]
    assert {name: (each["kind"], each["unit"], each["spelling"]) for name, each in description["factors"].items()} == {
        "colour": ("choice", "", {}),
        "pattern": ("circumstance", "B", {}),
        "dimming": ("circumstance", "%", {"0": "none"}),
    }


def test_without_the_workload_the_report_has_the_generic_sections(folder):
    done = call(report, folder)
    assert "per blink (simulated)" in done.stdout and "With pattern 1 KiB, dimming none." in done.stdout
    assert "no workload 'blink', so any sections of its own are left out" in done.stderr
    assert [cell["wavelength"] for cell in table(folder / "cells.csv")] == ["630", "470"]
    assert ">Total energy</h2>" in (page := (folder / "report.html").read_text()) and ">Colours<" not in page


def test_without_the_workload_the_other_views_open(folder):
    assert json.loads(call(status, folder, "--format", "json").stdout)["ok"] == 4
    changes = json.loads(call(compare, folder, folder, "--energy", "total", "--format", "json").stdout)
    assert [(row["colour"], row["change_percent"]) for row in changes] == [("red", 0)] * 2 + [("blue", 0)] * 2
    assert list(open_results(folder).cells["wavelength"]) == [630, 470]
    page = FinishedRuns(Source.of_campaign(folder))
    page.count(sorted((folder / "runs").iterdir()))
    assert (page.results({})["operation"], len(page.results({})["cells"])) == ("blink", 2)
    refused = call(advise, folder)
    assert refused.status == 2 and "no workload 'blink'" in refused.stderr


def test_without_the_workload_verify_checks_the_energy_and_says_what_it_cannot(folder):
    done = call(verify, folder)
    assert done.status == 0 and "not recomputed: operations, wavelength." in done.stderr
    path = folder / "runs/0000001/run.json"
    run = json.loads(path.read_text())
    run["channels"]["server"]["joules"] *= 2
    path.write_text(json.dumps(run))
    done = call(verify, folder)
    assert done.status == 1 and "server_joules is recorded as" in done.stdout


def test_an_edited_description_breaks_the_seal(folder):
    (path := folder / "manifest.json").write_text(path.read_text().replace('"nm"', '"mm"'))
    assert "manifest.json was edited" in call(verify, folder).stdout


def test_a_folder_resumes_after_a_release_has_added_a_factor_and_a_column(folder, monkeypatch):
    call(report, folder)
    before = table(folder / "runs.csv")
    monkeypatch.setitem(WORKLOADS, "blink", LaterBlink())
    FakeBench(folder.parent, *SETTINGS, "repeats=3").run()
    after = table(folder / "runs.csv")
    assert after[:4] == before and [row["repeat"] for row in after[4:]] == ["3", "3"]
    assert call(verify, folder).status == 0
    estimate = call(plan, folder.parent / "campaign.yml", "--set", "workload=blink", "--from", folder)
    assert "from 6 runs" in estimate.stdout
    newer = FakeBench(folder.parent / "newer", *SETTINGS).run().folder.path
    changes = json.loads(call(compare, folder, newer, "--energy", "total", "--format", "json").stdout)
    assert [row["lamps"] for row in changes] == [1] * 4


def test_an_added_factor_away_from_its_default_needs_a_new_folder(folder, monkeypatch):
    monkeypatch.setitem(WORKLOADS, "blink", LaterBlink())
    with pytest.raises(BadInput, match="lamps was absent, and is now 2"):
        FakeBench(folder.parent, *SETTINGS, "lamps=2").run()


@pytest.mark.parametrize(
    ("needs", "message"), [({"gateway": set()}, "has no gateway"), (shell_on("client"), "client offers no Shell")]
)
def test_a_bench_that_lacks_what_the_workload_needs_is_refused_before_any_run(tmp_path, monkeypatch, needs, message):
    monkeypatch.setitem(WORKLOADS, "blink", Blink())
    monkeypatch.setattr(Blink, "needs", needs)
    with pytest.raises(BadInput, match=message):
        FakeBench(tmp_path, *SETTINGS).run()
    assert not (tmp_path / "results").exists()
