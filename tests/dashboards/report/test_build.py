import json
import math
from dataclasses import replace

import pytest

from gatewatt.dashboards.report.answer import answer
from gatewatt.dashboards.report.build import rebuild, study_of
from gatewatt.dashboards.report.notices import warnings
from gatewatt.power.errors import BadInput
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.verify import differences
from tests.commands import gatewatt
from tests.dashboards.report.invented import invent

pytestmark = pytest.mark.slow
RUN, PROBE = "runs/0000002/run.json", "runs/0000002/probe.pcapng"


def editing(change):
    def edit(path):
        content = json.loads(path.read_text())
        change(content)
        path.write_text(json.dumps(content))

    return edit


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:200]),
        lambda path: path.write_bytes(bytes(500)),
        editing(lambda run: run["cell"].pop("server")),
        editing(lambda run: run.update(channels={})),
        editing(lambda run: run.update(window={"start_ns": 5, "end_ns": 5})),
        editing(lambda run: run["channels"]["server"].update(joules=math.nan)),
        editing(lambda run: run["results"].update(wire_bytes="many")),
    ],
)
def test_a_damaged_run_is_named_and_left_out(tmp_path, damage):
    folder = invent(tmp_path / "r", "quick", "repeats=2").path
    damage(folder / RUN)
    study = study_of(Folder(folder))
    assert list(study.damaged) == ["0000002"] and RUN in study.damaged["0000002"]
    assert len(study.runs) == sum(cell["runs"] for cell in study.cells) == 11
    assert next(warnings(study)).startswith("the record of run 0000002 is damaged, so this report leaves it out")


@pytest.mark.parametrize(
    ("damage", "word"),
    [
        (lambda path: path.unlink(), "missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "damaged"),
        (lambda path: path.write_bytes(b"not a capture at all, just text"), "damaged"),
    ],
)
def test_a_damaged_raw_file_is_named_and_the_other_runs_are_analysed(tmp_path, damage, word):
    folder = invent(tmp_path / "r", "quick", "clients=16", "repeats=1").path
    damage(folder / PROBE)
    study = study_of(Folder(folder))
    assert list(warnings(study)) == [
        f"the file {PROBE} is {word}, so the sections that read raw files leave that run out"
    ]
    assert (len(study.runs), len(study.analyses["paper"].cells)) == (6, 5)


def test_a_folder_shared_without_its_raw_files_still_has_its_answer(tmp_path):
    folder = invent(tmp_path / "r", "quick", "clients=16", "repeats=2").path
    for path in folder.glob("runs/*/probe.pcapng"):
        path.unlink()
    study = study_of(Folder(folder))
    assert "as are files of other runs, so the sections that read raw files are left out" in next(warnings(study))
    assert study.analyses["paper"] is None and "ecdsa-p256" in answer(study).headline


def test_the_page_tells_of_damage_that_verify_still_fails_on(tmp_path):
    def edit(runs):
        return [
            replace(run, started_ns=2 * 10**18, files={"power.trace": ""} if run.id == "0000003" else {})
            for run in runs
        ]

    folder = invent(tmp_path / "r", "quick", "server=nginx", "security=rsa", edit=edit).path
    (folder / RUN).write_text("{")
    (folder / "runs.csv").write_text("from before")
    rebuild(Folder(folder))
    page = (folder / "report.html").read_text()
    assert "The record of run 0000002 is damaged" in page and "(power.trace) are missing for run 0000003" in page
    assert (folder / "runs.csv").read_text() == "from before"
    found = "\n".join(differences(Folder(folder)))
    assert f"{RUN} is damaged" in found and "run 0000003: power.trace is missing" in found


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_text("{"),
        editing(lambda manifest: manifest["campaign"].update(settings={})),
        editing(lambda manifest: manifest["campaign"]["factors"].pop("security")),
    ],
)
def test_a_damaged_manifest_is_named_and_the_folder_left_untouched(tmp_path, damage):
    folder = invent(tmp_path / "r", "quick", "clients=16", "repeats=1").path
    (folder / "cells.csv").write_text("from before")
    damage(folder / "manifest.json")
    before = contents(folder)
    with pytest.raises(BadInput, match="damaged") as refusal:
        rebuild(Folder(folder))
    assert "manifest.json" in str(refusal.value)
    assert contents(folder) == before


def test_a_newer_format_is_refused_and_left_untouched(tmp_path):
    folder = invent(tmp_path / "r", "quick").path
    editing(lambda manifest: manifest.update(format=2))(folder / "manifest.json")
    before = contents(folder)
    for command in (("report", folder), ("compare", folder, folder)):
        assert "newer format" in gatewatt(*command, status=2).stderr
    assert contents(folder) == before


def test_refinements_are_named_only_when_they_are_not_at_their_defaults(tmp_path):
    assert study_of(invent(tmp_path / "a", "quick")).fixed == "payload 512 B, gzip off, clients 8, requests 25"
    fixed = study_of(invent(tmp_path / "b", "quick", "pause=0.1", "tls=1.3")).fixed
    assert "pause 0.1" in fixed
    assert "tls 1.3" in fixed
