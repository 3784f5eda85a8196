"""What `verify` says of a folder's manifest, runs and tables. The raw files are those of the first release."""

import csv
import io
import json
import shutil
from dataclasses import replace

import pytest

from gatewatt.dashboards.influx import schema
from gatewatt.dashboards.report.build import study_of
from gatewatt.power.errors import BadInput
from gatewatt.testbed.cli.verify import verify
from gatewatt.testbed.results.cells import summarise
from gatewatt.testbed.results.files import seal
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.notebook import open_results
from gatewatt.testbed.results.record import MachineLoad
from gatewatt.testbed.results.rows import run_columns
from gatewatt.testbed.results.spreadsheet import csv_bytes
from gatewatt.testbed.results.store import Store
from gatewatt.testbed.results.verify import differences
from gatewatt.testbed.views.influx_batches import result_batches
from gatewatt.testbed.views.source import Source
from tests.commands import table
from tests.dashboards.report.invented import campaign_of, manifest_of, runs_of, typical
from tests.released.archives import unpack
from tests.testbed.results.calling import call


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack("1", tmp_path_factory.mktemp("released"))


@pytest.fixture
def old(released, tmp_path):
    return shutil.copytree(released / "web", tmp_path / "old")


@pytest.fixture
def new(old, tmp_path):
    return extend(tmp_path / "new", old, repeats=2)


def extend(path, source, repeats, cell=None, **changes):
    """Begins or resumes a campaign, in which each run is the source's first again."""
    origin = Folder(source)
    manifest, run = (Folder(path) if path.exists() else origin).manifest, origin.counted_runs()[0]
    campaign = replace(manifest.campaign, settings=manifest.campaign.settings | {"repeats": repeats, "untidy": "off"})
    if cell:
        campaign = replace(campaign, factors=campaign.factors | {name: [value] for name, value in cell.items()})
    path.mkdir(exist_ok=True)
    store = Store(path, replace(manifest, campaign=campaign, **changes))
    store.begin()
    for repeat in range(len(store.counted_runs()) + 1, repeats + 1):
        place = store.new_run_folder()
        shutil.copytree(origin.run_folder(run.id), place, ignore=shutil.ignore_patterns("run.json"), dirs_exist_ok=True)
        machines = {"meter": MachineLoad(1.0, 2.0)}
        store.commit(replace(run, id=place.name, repeat=repeat, cell=run.cell | (cell or {}), machines=machines))
    cells = summarise(store.folder.manifest, store.counted_runs())
    (path / "cells.csv").write_bytes(csv_bytes(list(cells[0]), cells))
    return path


def said(path):
    return list(differences(Folder(path)))


def edit(path, change, reseal=False):
    record = json.loads(path.read_text())
    change(record)
    path.write_text(json.dumps(record | ({"seal": seal(record)} if reseal else {})))


def rewrite(path, change=lambda text: text, keep=slice(None), encoding="utf-8", **dialect):
    headings, *rows = csv.reader(io.StringIO(path.read_text()))
    with path.open("w", newline="", encoding=encoding) as file:
        rows = [headings[keep], *(list(map(change, row[keep])) for row in rows)]
        csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)


def as_excel(text):
    try:
        return f"{float(text):.6G}".replace(".", ",")
    except ValueError:
        return text.upper() if text in ("true", "false") else text


def test_a_folder_stays_valid_as_it_grows(old, new):
    assert said(old) == said(new) == []
    assert said(extend(new, old, repeats=3, bench="virtual")) == []
    assert said(extend(old, old, repeats=2)) == []
    assert said(extend(old, old, repeats=3)) == []
    joined = Folder(new).manifest.meters | {"otii": {"meter": "otii"}}
    assert said(extend(new, old, repeats=3, meters=joined)) == []


def test_another_campaigns_run_is_named(old, new, tmp_path):
    other = extend(tmp_path / "other", old, repeats=2, id="other")
    for source, run, words in ((other, "0000002", "belongs to campaign other"), (old, "0000001", "names no campaign")):
        shutil.copytree(source / "runs" / run, new / "runs" / run, dirs_exist_ok=True)
        assert said(new)[0].startswith(f"run {run}: it {words}")


@pytest.mark.parametrize(
    ("change", "reseal", "words"),
    [
        (lambda manifest: manifest["campaign"]["settings"].update(repeats=9), False, "was edited"),
        (lambda manifest: manifest["nodes"]["server"]["software"].update(nginx="9"), True, "is not the one"),
        (lambda manifest: manifest["campaign"]["settings"].update(seed=9), True, "is not the one"),
        (lambda manifest: manifest.pop("seal"), False, "has lost its seal"),
    ],
)
def test_an_edited_manifest_is_named_and_resuming_does_not_seal_it(old, new, change, reseal, words):
    edit(new / "manifest.json", change, reseal)
    with pytest.raises(BadInput, match=f"manifest.json {words}"):
        extend(new, old, repeats=9)
    (difference,) = said(new)
    assert difference.startswith(f"manifest.json {words}")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda manifest: manifest["campaign"]["factors"].update(payload=[1024]), "has no cell with payload 512"),
        (lambda manifest: manifest["campaign"]["factors"].pop("gzip"), "its factors are not the campaign's"),
        (lambda manifest: manifest.update(created="2999-01-01T00:00:00+00:00"), "began before the campaign"),
    ],
)
def test_an_old_run_must_fit_its_manifest(old, change, words):
    edit(old / "manifest.json", change)
    (difference,) = said(old)
    assert words in difference


def test_an_old_table_keeps_the_saving_that_its_release_took_from_noise():
    campaign = campaign_of("quick", "server=nginx")
    runs = runs_of(campaign, lambda cell: replace(typical(cell), server=-1e-3 if cell["security"] == "http" else 1e-3))
    savings = [summarise(manifest_of(campaign), runs, method)[0]["server_net_saving_percent"] for method in (1, 2)]
    assert savings == [pytest.approx(200, rel=0.05), None]


@pytest.mark.parametrize("name", ["runs.csv", "cells.csv"])
def test_missing_columns_are_named(old, new, name):
    first_release = len(table(old / name)[0])
    for folder, keep in ((old, slice(2)), (new, slice(first_release))):
        rewrite(folder / name, keep=keep)
        (difference,) = said(folder)
        assert difference.startswith(f"{name} lacks the columns")


@pytest.mark.parametrize("name", ["runs.csv", "cells.csv"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spreadsheets_saving_is_named_once_and_an_edit_in_it_too(new, name, encoding):
    rewrite(new / name, as_excel, encoding=encoding, delimiter=";", lineterminator="\r\n")
    (saved,) = said(new)
    assert all(words in saved for words in (f"{name} was saved again", "decimal commas", "rounded digits", "TRUE"))
    (new / name).write_text((new / name).read_text(encoding).replace(";3547;", ";3550;", 1), encoding)
    edited, _ = said(new)
    assert edited.startswith(f"{name}:2: wire_bytes of") and edited.endswith("is '3550', but should be '3547'")


def test_one_number_that_was_rounded_far_is_an_edit(new):
    joules = table(new / "runs.csv")[0]["server_net_joules"]
    (new / "runs.csv").write_text((new / "runs.csv").read_text().replace(joules, "0.1", 1))
    assert said(new) == [f"runs.csv:2: server_net_joules of run 0000001 is '0.1', but should be '{joules}'"]


def test_thousands_separators_are_a_spreadsheets(new):
    rewrite(new / "runs.csv", lambda text: "3,547" if text == "3547" else text)
    (saved,) = said(new)
    assert "saved again by a spreadsheet or an editor (thousands separators)" in saved


def test_other_line_endings_alone_are_no_fault(new):
    rewrite(new / "runs.csv", encoding="utf-8-sig", lineterminator="\r\n")
    done = call(verify, new)
    assert (done.status, done.stdout, done.stderr.count("saved again")) == (0, "", 1)


def test_a_huge_field_gets_a_short_message(new):
    rewrite(new / "runs.csv", lambda text: "\x1b" * 200_000 if text == "identity" else text)
    done = call(verify, new)
    assert (done.status, done.stdout.count("(200000 characters)")) == (1, 2)
    assert len(done.stdout) < 1000 and "\x1b" not in done.stdout


@pytest.mark.parametrize("data", [b"", b"\x00\xff\xfe" * 50, b'run,"\n\n', b"run\r1\r"])
def test_a_table_of_anything_else_is_named(new, data):
    (new / "runs.csv").write_bytes(data)
    assert said(new)[0].startswith("runs.csv lacks the columns")


def test_a_factor_keeps_its_name_when_a_new_column_has_it_too(released, tmp_path):
    manifest = Folder(released / "command").manifest
    added = [name for name in run_columns(manifest) if name not in run_columns(manifest, 1)]
    names = [*added, "detection_limit_joules_per_operation"]
    plain = extend(tmp_path / "plain", released / "command", repeats=1)
    path = extend(tmp_path / "r", released / "command", repeats=1, cell=dict.fromkeys(names, "mine"))
    assert said(path) == []
    (ours,), (row,) = table(plain / "runs.csv"), table(path / "runs.csv")
    assert {name: (row[name], row[f"gatewatt.{name}"]) for name in added} == {
        name: ("mine", ours[name]) for name in added
    }
    assert open_results(path).runs.loc[0, ["method", "gatewatt.method"]].tolist() == ["mine", 1]
    assert (study_of(Folder(path)).runs[0]["gatewatt.wire_checked"], study_of(Folder(path)).cells[0]["method"]) == (
        True,
        "mine",
    )
    subject, (run,) = Source.of_campaign(path), Folder(path).counted_runs()
    region = schema.Region(run.id, "cell", "measured", "ok", "", 0, 1)
    result, energy, *_ = next(result_batches(subject, path / "runs" / run.id, run, region)).decode().splitlines()
    tags, fields, _ = result.split(" ")
    assert ",method=mine" in tags and all(f",{name}=mine" in energy for name in added)
    assert all(f"{name}=mine" in tags and f",{name}=" not in fields for name in names)
    assert "gatewatt.method=1" in fields and "gatewatt.meter_steal_percent=2" in fields
