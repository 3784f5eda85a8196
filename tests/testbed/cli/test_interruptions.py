import os
import random
import signal
import subprocess
import sys
import time

import pytest

from tests.commands import BRIEF, PROGRAM, all_runs, gatewatt, progress, started, table, wait_for
from tests.processes import descendants, survivors

pytestmark = pytest.mark.integration

CAMPAIGN = ("quick", *BRIEF, "--set", "server=nginx", "--set", "security=http,ecdsa")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)], ids=["Ctrl-C", "SIGKILL"])
def test_an_interruption_leaves_no_process_and_loses_no_run(tmp_path, number, status):
    with_influxd = [word for word in CAMPAIGN if word not in ("--influx", "off")]
    arguments = ("run", *with_influxd, "--set", "repeats=4", "--out", tmp_path)
    with started(*arguments) as controller:
        wait_for(lambda: progress(tmp_path).get("done"))
        # All at one moment: siege runs only under load, and a new influxd is restarted once it has its users.
        at_work = {"siege", "nginx", "influxd"}
        family = wait_for(lambda: at_work <= set((found := descendants(controller.pid)).values()) and found)
        finished = table(tmp_path / "runs.csv")
        (os.killpg if number == signal.SIGINT else os.kill)(controller.pid, number)
        assert controller.wait(60) == status
        assert "Traceback" not in controller.said()
    wait_for(lambda: not survivors(family), seconds=30)
    assert "stopped" in gatewatt("status", tmp_path).stdout
    gatewatt(*arguments)
    rows = table(tmp_path / "runs.csv")
    assert len(rows) == 8 and rows[: len(finished)] == finished != []


def test_sigkill_at_twenty_random_moments_loses_and_doubles_nothing(tmp_path):
    moments, finished = random.Random(1), {}
    arguments = ("run", *CAMPAIGN, "--set", "repeats=8", "--out", tmp_path)
    for kill in range(20):
        with started(*arguments) as controller:
            if kill % 5:  # the others land while it starts, or opens the folder
                wait_for(
                    lambda controller=controller: (
                        progress(tmp_path).get("pid") == controller.pid or controller.poll() == 0
                    )
                )
            time.sleep(moments.uniform(0, 2.5))
        now = {run["id"]: run for run in all_runs(tmp_path)}
        assert finished.items() <= now.items()
        finished = now
    gatewatt(*arguments)
    good = [(run["cell"]["security"], run["repeat"]) for run in all_runs(tmp_path) if run["status"] == "ok"]
    assert len(good) == len(set(good)) == len(table(tmp_path / "runs.csv")) == 16
    gatewatt("verify", tmp_path)


def test_a_full_disk_stops_the_campaign_with_one_message_and_it_resumes(tmp_path):
    script = """
        disk=$1; shift
        mount -t tmpfs -o size=20160k small "$disk"
        head -c 20000k /dev/zero > "$disk/filler"
        "$@" --out "$disk/out" 2> "$disk.log"; echo $?
        cat "$disk"/out/runs/*/run.json | grep -c '"status": "ok"'
        rm "$disk/filler"
        "$@" --out "$disk/out" > /dev/null; echo $?
        cp -r "$disk/out" "$disk.out"
    """
    (disk := tmp_path / "disk").mkdir()
    argv = ["unshare", "-Urm", "sh", "-c", script, "-", disk, PROGRAM, "run", *CAMPAIGN, "--set", "repeats=3"]
    first, kept, second = map(int, subprocess.run(argv, stdout=subprocess.PIPE, text=True).stdout.split())
    said = (tmp_path / "disk.log").read_text()
    assert "No space left on device" in said and "same command" in said and "Traceback" not in said
    assert (first, second) == (1, 0) and 0 < kept < 6
    assert sum(run["status"] == "ok" for run in all_runs(tmp_path / "disk.out")) == 6
    gatewatt("verify", tmp_path / "disk.out")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_while_python_shuts_down_gives_no_traceback(name):
    script = f"""
import atexit, signal
from gatewatt.testbed.cli.main import main
atexit.register(signal.raise_signal, signal.{name})
main()"""
    done = subprocess.run([sys.executable, "-c", script, "--version"], capture_output=True, text=True)
    assert done.stdout.startswith("gatewatt ") and done.stderr == ""


@pytest.mark.parametrize("words", [["--version"], ["plan", "paper", "--format", "json"]], ids=["short", "long"])
def test_output_to_a_full_disk_gives_one_message_and_a_reader_that_has_left_gives_none(words):
    def complaint(output):
        return subprocess.run([PROGRAM, *words], stdout=output, stderr=subprocess.PIPE, text=True)

    with open("/dev/full", "w") as full:
        done = complaint(full)
    assert (done.returncode, done.stderr) == (1, "error: No space left on device.\n")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert complaint(pipe).stderr == ""
