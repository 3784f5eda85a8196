import json
import os
import shutil
import subprocess
import sys
from statistics import mean

import pytest

from tests.commands import BRIEF, PROGRAM, all_runs, gatewatt, progress, started, table, wait_for

pytestmark = pytest.mark.integration

AS_RECORDED = ("quick", "--set", "repeats=2", "--set", "min_seconds=0.4", "--influx", "off")
ONE_CELL = ("quick", *BRIEF, "--set", "server=apache", "--set", "security=ecdsa")


@pytest.fixture
def results(quick_results, tmp_path):
    return shutil.copytree(quick_results, tmp_path / "results")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_rsa_costs_the_server_more_than_ecdsa_and_ecdsa_more_than_http(quick_results):
    rows = table(quick_results / "runs.csv")
    assert len(rows) == 12
    assert {(row["status"], row["meter"]) for row in rows} == {("ok", "simulated")}
    for server in ("nginx", "apache"):
        rsa, ecdsa, http = (
            mean(
                float(row["server_net_joules"]) / int(row["operations"])
                for row in rows
                if (row["server"], row["security"]) == (server, security)
            )
            for security in ("rsa-2048", "ecdsa-p256", "http")
        )
        assert rsa > ecdsa > http > 0


def test_the_energy_is_that_of_the_cpu_time_really_used(quick_results):
    """The agent and the power model count it apart, and the meter, clocks and integration lie between them."""
    rows = [row for row in table(quick_results / "runs.csv") if row["security"] != "http"]
    for side in ("server", "client"):
        joules = sum(float(row[f"{side}_net_joules"]) for row in rows)
        traffic = sum(
            int(row["operations"]) * (int(row["wire_bytes"]) * 1e-8 + int(row["frames"]) * 1e-6) for row in rows
        )
        assert joules == pytest.approx(0.5 * sum(float(row[f"{side}_cpu_seconds"]) for row in rows) + traffic, rel=0.1)


def test_short_loads_are_repeated_and_all_counted(quick_results):
    for row in table(quick_results / "runs.csv"):
        assert float(row["seconds"]) > 0.399
        assert int(row["operations"]) % (int(row["clients"]) * int(row["requests"])) == 0


def test_results_hold_no_key(quick_results):
    assert not [path for path, data in contents(quick_results).items() if b"PRIVATE KEY" in data]


def test_running_again_adds_nothing_and_more_repeats_extend(results):
    before = table(results / "runs.csv")
    gatewatt("run", *AS_RECORDED, "--out", results)
    assert table(results / "runs.csv") == before
    gatewatt("run", *AS_RECORDED, "--set", "repeats=3", "--out", results)
    after = table(results / "runs.csv")
    assert after[:12] == before and {row["repeat"] for row in after[12:]} == {"3"} and len(after) == 18


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("--set", "payload=1k"), "payload was 512, and is now 1024"),
        (("--set", "seed=2"), "seed was 1, and is now 2"),
        (("--bench", "ansible/inventory.example.yml"), "bench was virtual"),
    ],
)
def test_a_folder_is_bound_to_its_campaign_and_bench(results, change, message):
    before = contents(results)
    assert message in gatewatt("run", *AS_RECORDED, *change, "--out", results, status=2).stderr
    assert contents(results) == before


def test_a_folder_is_bound_to_the_software_measured(results):
    manifest = json.loads((results / "manifest.json").read_text())
    manifest["nodes"]["server"]["software"]["nginx"] = "1.6.2"
    (results / "manifest.json").write_text(json.dumps(manifest))
    assert "server software nginx was 1.6.2" in gatewatt("run", *AS_RECORDED, "--out", results, status=2).stderr


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    assert "holds other files" in gatewatt("run", *ONE_CELL, "--out", tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == ["thesis.tex"]


def test_a_missing_program_is_named_before_anything_starts(tmp_path):
    hide = f'mount --bind /dev/null {shutil.which("siege")} && exec "$@"'
    argv = ["unshare", "-Urm", "sh", "-c", hide, "-", PROGRAM, "run", *ONE_CELL, "--out", tmp_path / "out"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 2 and "lacks siege (package siege). Run `gatewatt setup`" in done.stderr
    assert not (tmp_path / "out").exists()


def test_two_benches_run_at_once_but_not_into_one_folder(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    with started("run", *ONE_CELL, "--set", "repeats=1000", "--set", "reference_every=0", "--out", first):
        wait_for(lambda: progress(first).get("run"))
        assert "in use" in gatewatt("run", *ONE_CELL, "--out", first, status=2).stderr
        # Without any capability, as an ordinary user is.
        unprivileged = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
        subprocess.run([*unprivileged, PROGRAM, "run", *ONE_CELL, "--out", second], check=True)
        wait_for(lambda: progress(first)["done"] >= 2)
    for runs in map(all_runs, (first, second)):
        # Other tests may keep a sampler waiting, and the first campaign is ended before it can try again.
        assert {run["status"] for run in runs if "kept from running" not in run["reason"]} == {"ok"}


def test_a_failed_run_is_recorded_and_retried_by_the_next_command(tmp_path):
    broken = tmp_path / "programs/bin/apache2"
    broken.parent.mkdir(parents=True)
    (tmp_path / "broken").touch()
    real = shutil.which("apache2", path="/usr/sbin")
    broken.write_text(
        f'#!/bin/sh\n[ "$1" != -v -a -e {tmp_path}/broken ] && echo no memory >&2 && exit 1\nexec {real} "$@"\n'
    )
    broken.chmod(0o755)
    out = tmp_path / "out"
    gatewatt("run", *ONE_CELL, "--programs", tmp_path / "programs", "--out", out, status=1)
    (row,) = table(out / "runs.csv")
    assert (row["status"], row["server_joules"]) == ("failed", "") and "no memory" in row["reason"]
    (tmp_path / "broken").unlink()
    gatewatt("run", *ONE_CELL, "--out", out)
    (row,) = table(out / "runs.csv")
    assert row["status"] == "ok" and int(row["attempt"]) > 1


def test_a_detached_campaign_goes_on_and_notifies_at_its_end(tmp_path):
    out, news = tmp_path / "out", tmp_path / "news"
    command = f'(echo "$GATEWATT_EVENT"; cat) > {news}.new; mv {news}.new {news}'
    named = ("--set", "name=$(touch owned)", "--set", "repeats=3")
    gatewatt("run", *ONE_CELL, *named, "--out", out, "--detach", "--notify", command, cwd=tmp_path)
    status = json.loads(gatewatt("status", out, "--format", "json").stdout)
    assert status["state"] == "running" and os.getsid(status["process"]) == status["process"]
    wait_for(news.exists)
    assert news.read_text() == "finished\ngatewatt campaign $(touch owned): finished, with 0 of 3 runs failed\n"
    assert not (tmp_path / "owned").exists()
    status = json.loads(gatewatt("status", out, "--format", "json").stdout)
    assert (status["state"], status["ok"]) == ("finished", 3)


def test_five_failures_in_a_row_are_notified_once(tmp_path):
    (tmp_path / "broken.yml").write_text("command: {client: 'false'}\nrepeats: 6\n")
    notify = ("--notify", "echo $GATEWATT_EVENT >> news")
    gatewatt("run", "broken.yml", "--out", "out", "--influx", "off", *notify, cwd=tmp_path, status=1)
    assert (tmp_path / "news").read_text().split() == ["failing", "finished"]


def test_detaching_still_reports_bad_input(tmp_path):
    (tmp_path / "file").touch()
    assert "is a file" in gatewatt("run", *ONE_CELL, "--out", tmp_path / "file", "--detach", status=2).stderr


def test_every_command_has_an_example_and_help_imports_nothing_heavy():
    script = """
import sys, typer
from gatewatt.testbed.cli.main import app
def tree(command):
    return [command, *(each for child in getattr(command, "commands", {}).values() for each in tree(child))]
print([each.name for each in tree(typer.main.get_command(app)) if "Example" not in f"{each.help}{each.epilog}"])
print(sorted({"numpy", "pydantic", "matplotlib", "yaml", "jinja2"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n[]\n"
