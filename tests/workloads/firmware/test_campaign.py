"""One campaign on the virtual bench, with firmware whose work is known or which fails in every way."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from gatewatt.dashboards.report.build import rebuild, study_of
from gatewatt.dashboards.report.tables import summary_table
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testbed.campaign.session import run_campaign
from gatewatt.testbed.campaign.watchers import Watchers
from gatewatt.testbed.results.files import seal, sha256
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.views.finished_runs import FinishedRuns
from gatewatt.testbed.views.source import Source
from gatewatt.workloads.primitive import on_device
from tests.commands import gatewatt, table

pytestmark = [pytest.mark.integration, pytest.mark.xdist_group("firmware")]

FAULTS = {  # by faulty.c's sizes
    100: "took a hard fault, pc 0x0800",
    104: "stack overflowed its 16,384 B",
    108: "the device hung",
    112: "reset in mid-run",
    116: "line is noisy",
    120: "ran out of RAM",
    124: "gave a wrong answer under load",
    136: "line was pulled",
}
KNOWN_WORK, MORE_KNOWN_WORK = 128, 132


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, recipe, patience = (
        tmp_path_factory.mktemp("device"),
        on_device._recipe,
        on_device._Operations._patience_seconds,
    )
    (folder / "faults.yml").write_text(
        "workload: primitive\nrepeats: 1\nmin_seconds: 0.5\nreference_every: 0\n"
        f"factors: {{target: cortex-m3, library: gatewatt, algorithm: xxtea, size: {[*FAULTS, 64, 128, 132]}}}\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        faulty = (Path(__file__).with_name("faulty.c"),)
        patch.setattr(on_device, "_recipe", lambda *given: replace(recipe(*given), files=faulty))
        patch.setattr(
            on_device._Operations, "_patience_seconds", lambda it: 5 if it.trial.input_bytes == 108 else patience(it)
        )
        campaign = load_campaign(str(folder / "faults.yml"), [])
        run_campaign(campaign, folder / "results", Watchers(campaign, folder, None), influx="off")
    rebuild(Folder(folder / "results"))
    return folder / "results"


def by_size(results):
    return {int(run["size"]): run for run in table(results / "runs.csv")}


@pytest.mark.parametrize(("size", "cause"), FAULTS.items())
def test_a_fault_fails_its_run_with_its_cause(results, size, cause):
    run = by_size(results)[size]
    assert (run["status"], run["server_joules"], run["instructions"]) == ("failed", "", "")
    assert cause in run["reason"]


def test_known_work_is_counted(results):
    less, more = (by_size(results)[size] for size in (KNOWN_WORK, MORE_KNOWN_WORK))
    extra = {name: int(more[name]) - int(less[name]) for name in ("instructions", "stack_bytes", "heap_bytes")}
    assert extra == {"instructions": pytest.approx(1_000_000, abs=50), "stack_bytes": 2000, "heap_bytes": 2000}


def test_time_and_energy_are_the_models(results):
    run = by_size(results)[64]
    instructions = int(run["instructions"]) * int(run["operations"])
    assert (run["meter"], run["cycles"], run["client_joules"]) == ("simulated", "", "")
    assert 0.5 <= float(run["seconds"]) == pytest.approx(instructions * 100e-9)
    assert float(run["server_net_joules"]) == pytest.approx(instructions * 1e-9)
    assert float(run["server_joules"]) == pytest.approx(instructions * 1.5e-9)


def test_the_folder_says_what_ran(results):
    software = Folder(results).manifest.nodes["server"].software
    assert {"arm-none-eabi-gcc", "newlib", "qemu-system-arm"} < software.keys()
    page = (results / "report.html").read_text()
    assert "No board ran" in page and "only for measuring" in page and "Cortex-M3: what fits" in page
    assert "CPU time and traffic" not in page


def test_every_time_and_rate_says_that_it_is_simulated(results):
    study, page = study_of(Folder(results)), (results / "report.html").read_text()
    assert "operations/s (simulated)" in summary_table(study).headings
    for words in ("operations/s", "Time", "Each phase, in µs", "Where the time"):
        assert f"{words} (simulated)" in page
    assert "µs (simulated), for an operation" in (results / "figures/cortex-m3-cipher-time.svg").read_text()
    sampled = [run | {"server_samples": 100} if run["size"] == 64 else run for run in study.runs]
    assert replace(study, runs=sampled).time_note == " (simulated for emulated devices)"
    assert replace(study, runs=[run | {"server_samples": 100} for run in study.runs]).time_note == ""


def test_the_live_page_is_told_which_rates_are_simulated(results):
    page = FinishedRuns(Source.of_campaign(results))
    page.count(sorted((results / "runs").iterdir()))
    assert [cell["emulated"] for cell in page.results({})["cells"] if cell["per_second"]] == [True] * 3


def test_verify_recomputes_the_energy_from_the_serial_log(results, tmp_path):
    gatewatt("verify", results)
    copy = Path(shutil.copytree(results, tmp_path / "copy"))
    folder = copy / "runs" / by_size(results)[64]["run"]
    run = json.loads((folder / "run.json").read_text())
    count = run["modelled"]["server"]["instructions"]
    (folder / "serial.log").write_text((folder / "serial.log").read_text().replace(f"={count}", f"={count + 1}"))
    run["files"]["serial.log"] = sha256(folder / "serial.log")
    run["channels"]["server"]["net_joules"] *= 2
    (folder / "run.json").write_text(json.dumps(run | {"seal": seal(run)}))
    done = gatewatt("verify", copy, status=1)
    assert f"but the raw files give {count + 1}" in done.stdout + done.stderr
    assert "server_net_joules is recorded as" in done.stdout + done.stderr
