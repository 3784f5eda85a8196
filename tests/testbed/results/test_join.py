"""Joining another meter's log, on folders whose true energy and clocks are known."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from gatewatt.power.trace import read_trace
from gatewatt.testbed.results.files import sha256
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.joining.join import Request, join_log
from gatewatt.testbed.results.notebook import open_results
from gatewatt.testbed.views.influx_writer import InfluxWriter
from gatewatt.testbed.views.live_api import Page
from gatewatt.testbed.views.source import Source
from gatewatt.testing import FakeBench, Requests
from tests.commands import table
from tests.released.archives import unpack
from tests.testbed.results.calling import quickly
from tests.testbed.results.logged import IDLE_WATTS, START_SECONDS, night

pytestmark = pytest.mark.slow


def join(folder, log, *flags, name="client", status=0):
    done = quickly("join", folder, log, "--as", name, *flags, "--format", "json", status=status)
    return done.stderr if status else json.loads(done.stdout) | {"said": done.stderr}


def hashes(folder):
    return {path: sha256(path) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def short(tmp_path, monkeypatch):
    monkeypatch.setattr("gatewatt.dashboards.report.page.render", lambda *_: ())  # a second for each
    return night(tmp_path / "results", 12)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    made = night(tmp_path_factory.mktemp("join") / "results", 12)
    made.before = hashes(made.path / "runs")
    made.fit = join(made.path, made.log(5, offset=187.3))
    return made


@pytest.fixture
def joined(original, tmp_path):
    return Path(shutil.copytree(original.path, tmp_path / "copy"))


def test_the_log_is_kept_and_the_runs_are_untouched(original):
    assert hashes(original.path / "runs") == original.before
    assert sha256(original.path / "joined/client.1/log.csv") == sha256(original.path.with_name("log.csv"))
    assert original.fit["offset_seconds"] == pytest.approx(187.3, abs=0.1)
    assert (original.fit["loads_found"], original.fit["runs_with_energy"]) == (12, 12)
    assert original.fit["correlation"] > 0.99


def test_every_command_takes_the_new_channel(original, joined):
    quickly("verify", joined)
    for row in table(joined / "runs.csv"):
        true = original.net_joules[row["run"]]
        assert float(row["client_net_joules"]) == pytest.approx(true, rel=0.01)
        assert float(row["client_joules"]) == pytest.approx(true + IDLE_WATTS * float(row["seconds"]), rel=0.01)
        assert 0 < float(row["client_detection_limit_joules"]) < 0.02 * true
        assert (row["meter"], row["server_joules"]) == ("log", "")
    page = (joined / "report.html").read_text()
    assert "12 of 12" in page and "imulated" not in page
    assert json.loads(quickly("status", joined, "--format", "json").stdout)["meter"] == "log"
    compared = json.loads(quickly("compare", original.path, joined, "--format", "json").stdout)
    assert {row["channel"] for row in compared} == {"client"}
    power = open_results(joined).power(3)
    load = original.net_joules["0000003"] / original.runs[2].window.seconds
    assert power.query("in_window")["watts"].mean() == pytest.approx(IDLE_WATTS + load, rel=0.01)


def test_the_live_page_and_influxdb_get_its_samples_and_energy(original):
    source, written = Source.of_campaign(original.path), []
    page = Page(source)
    state = page.state({})
    assert (state["meters"], [each["name"] for each in state["channels"]]) == (["log"], ["client"])
    start, end = state["extent"]
    assert page.trace({"start": start, "end": end, "step": "30"})["channels"]["client"]
    assert all(cell["energy"]["client"]["mean"] > 9 for cell in page.routes["/api/results"]({})["cells"])

    class Client:
        write = written.append

    writer = InfluxWriter(source, Client, pytest.fail)
    assert writer.advance()
    lines = b"".join(written).decode().splitlines()
    energy, power = ([line for line in lines if line.startswith(f"{name},")] for name in ("energy", "power"))
    assert len(energy) == 12 and all("channel=client" in line and "meter=log" in line for line in energy)
    assert len(power) == len(set(power)) == pytest.approx(5 * (end - start) / 1000, rel=0.1)


@pytest.mark.parametrize("name", ["log.csv", "runs.json", "runs/0000002/power.trace"])
@pytest.mark.parametrize("harm", ["edit", "delete"])
def test_verify_names_a_harmed_file(joined, name, harm):
    path = joined / "joined/client.1" / name
    if harm == "edit":
        path.write_bytes(path.read_bytes().replace(b"1", b"2", 1))
    else:
        path.unlink()
    assert f"joined/client.1/{name}" in quickly("verify", joined, status=1).stdout


def test_verify_recomputes_from_the_log(joined, monkeypatch):
    log = joined / "joined/client.1/log.csv"
    digest = sha256(log)
    log.write_text(log.read_text().replace(",1.5", ",1.6"))
    hashed = "gatewatt.testbed.results.joining.verify.sha256"
    monkeypatch.setattr(hashed, lambda path: digest if path == log else sha256(path))
    assert "client_net_joules is recorded as" in quickly("verify", joined, status=1).stdout


def test_an_edited_offset_is_found_and_never_sealed_again(original, joined):
    manifest = joined / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"drift_ppm": ', '"drift_ppm": 1'))
    assert "manifest.json was edited" in quickly("verify", joined, status=1).stdout
    assert "was edited" in join(joined, original.path.with_name("log.csv"), name="other", status=2)


@pytest.mark.parametrize("name", ["client", "Client", "client_net", "client_error", "both", "../x", "=1", ""])
def test_a_name_whose_columns_exist_or_that_is_no_name_is_refused(original, joined, name):
    before = hashes(joined)
    assert "--as" in join(joined, original.path.with_name("log.csv"), name=name, status=2)
    assert hashes(joined) == before


def test_a_channel_can_be_joined_anew_and_a_second_beside_it(original, joined):
    log = original.log(5, name="double.csv", change=lambda seconds, watts: 2 * watts)
    join(joined, log, "--replace")
    join(joined, original.path.with_name("log.csv"), name="wall")
    assert sorted(path.name for path in (joined / "joined").iterdir()) == ["client.2", "wall.3"]
    for row in table(joined / "runs.csv"):
        assert float(row["client_net_joules"]) == pytest.approx(2 * float(row["wall_net_joules"]), rel=0.02)
    quickly("verify", joined)
    assert quickly("compare", original.path, joined, status=1).stdout  # twice the energy, on the common channel


def test_two_logs_fill_one_channel(short):
    middle = short.work[12, 0]
    fit = join(short.path, short.log(2, offset=50, span=(-40, middle + 5)), "--partial")
    assert fit["runs_with_energy"] == 6 and "no energy in 6 of 12" in fit["said"]
    assert [row["client_joules"] == "" for row in table(short.path / "runs.csv")] == [False] * 6 + [True] * 6
    join(short.path, short.log(2, offset=-900, span=(middle, short.seconds + 60)), "--partial")
    assert np.abs(short.errors(Folder(short.path).runs(), "client")).max() < 0.02
    quickly("verify", short.path)


def stamp(seconds, form):
    return datetime.fromtimestamp(START_SECONDS + seconds, UTC).strftime(form)


@pytest.mark.parametrize(
    ("header", "row", "flags"),
    [
        ("Time (ms),Power (mW)", lambda at, watts: f"{1000 * (at + 40):.0f},{1000 * watts:.1f}", ()),
        ("date;power (W)", lambda at, watts: f"{stamp(at - 7 * 3600, '%Y-%m-%d %H:%M:%S.%f')};{watts:.3f}", ()),
        ("time,current (A)", lambda at, watts: f"{stamp(at + 57_400, '%H:%M:%S.%f')},{watts / 5}", ("--volts", "5")),
        ("", lambda at, watts: f"5,{200 * watts}", ("--columns", "voltage (V),current (mA)", "--interval", "500ms")),
        (
            "t (s),usb (W),rail (W)",
            lambda at, watts: f"{at},1,{watts}",
            ("--time-column", "t (s)", "--channel", "RAIL"),
        ),
        ("time (s),energy (J)", lambda at, watts: f"{at},{watts / 2}", ("--energy-kind", "step")),
        ("time (s),power (W)", lambda at, watts: f"{at},{watts}", ("--hold",)),
        (
            '"Timestamp","Value"',
            lambda at, watts: f"{at + 40:.6f},{watts:.8e}",
            ("--columns", "time (s),power (W)"),
        ),
        (
            "Time(ms),Main(mA),Main Voltage(V),",
            lambda at, watts: f"{at + 40},{250 * watts},4.0,",
            ("--time-unit", "s"),
        ),
        (
            "\ntimestamp sample_in_packet voltage_V current_A dp_V dn_V temp_C_ema energy_Ws capacity_As",
            lambda at, watts: (
                f"{START_SECONDS + at:.3f} {2 * at % 4:.0f} 5.00000 {watts / 5:.5f} 1.184 1.031 30.500 0 0"
            ),
            ("--interval", "500ms", "--current-column", "current_A", "--voltage-column", "voltage_V"),
        ),
        (
            "time,current,voltage,power,charge,energy,current_min,current_max",
            lambda at, watts: f"{stamp(at, '%Y%m%dT%H%M%S.%fZ')},{watts / 5:g},5,{watts:g},{at + 41},{at + 41},0,1",
            ("--power-column", "power", "--power-unit", "W"),
        ),
    ],
    ids=[
        "relative",
        "wrong zone",
        "across midnight",
        "no time",
        "two channels",
        "energy",
        "hold",
        "Otii",
        "Monsoon",
        "FNIRSI",
        "Joulescope",
    ],
)
def test_logs_with_any_clock_and_the_flags_of_power_energy(short, header, row, flags):
    (seconds, watts), log = next(short.samples(2)), short.path.with_name("export.txt")
    log.write_text("\n".join([header, *map(row, seconds.tolist(), watts.tolist())]).lstrip() + "\n")
    assert join(short.path, log, *flags)["loads_found"] == 12
    quickly("verify", short.path)
    assert np.abs(short.errors(Folder(short.path).runs(), "client")).max() < 0.02


@pytest.mark.parametrize(
    ("options", "flags", "words"),
    [
        ({"span": (-40, 500)}, (), ("covers only 5 of 12 runs", "--partial")),
        ({"offset": 86_400}, (), ("another day", "2027-01-16", "--offset 86399.9")),
        ({"change": lambda at, watts: np.random.default_rng(1).normal(2, 0.1, len(at))}, (), ("pattern", "--offset")),
        ({"change": lambda at, watts: -watts}, (), ("backwards",)),
        ({"change": lambda at, watts: np.where(at % 400 > 300, np.nan, watts)}, (), ("gaps", "--partial")),
        ({"offset": 100}, ("--offset", "-100"), ("With --offset 99.9",)),
        ({}, ("--offset", "3h"), ("--offset",)),
        ({}, ("--offset", "nan"), ("give seconds",)),
        ({}, ("--channel", "usb"), ("no channel 'usb'", "'power'")),
        ({"rate": 0.2}, (), ("a sample every 5 s", "min_seconds=125")),
    ],
)
def test_a_log_that_does_not_fit_is_refused_and_nothing_changes(short, options, flags, words):
    log, before = short.log(**{"rate": 2} | options), hashes(short.path)
    said = join(short.path, log, *flags, status=2)
    assert all(each in said for each in words), said
    assert hashes(short.path) == before and not (short.path / "joined").exists()


def test_an_offset_that_nothing_confirms_is_taken_and_said_to_be_so(tmp_path):
    made = night(tmp_path / "results", 6, watts=(0.0, 0.0))
    log = made.log(2, offset=-90)
    assert "--offset" in join(made.path, log, status=2)
    assert "nothing confirms" in join(made.path, log, "--offset", "-1.5min")["said"]
    for row in table(made.path / "runs.csv"):
        assert float(row["client_joules"]) == pytest.approx(IDLE_WATTS * float(row["seconds"]), rel=0.002)
        assert abs(float(row["client_net_joules"])) < 1.5 * float(row["client_detection_limit_joules"])
    assert "nothing confirms" in quickly("report", made.path).stderr


def test_a_gap_leaves_its_run_empty_and_a_coarse_log_has_a_limit_to_match(short):
    start = short.work[7, 0]

    def coarse(seconds, watts):
        return np.where(np.abs(seconds - start - 10) < 3, np.nan, np.round(watts, 1))

    join(short.path, short.log(2, change=coarse, noise=0))
    rows = table(short.path / "runs.csv")
    assert [row["run"] for row in rows if not row["client_joules"]] == ["0000004"]
    assert float(rows[0]["client_detection_limit_joules"]) > 0.05 * float(rows[0]["seconds"])


def test_a_real_log_on_a_simulated_folder_keeps_both_labels_and_the_folder_resumes(tmp_path):
    def bench(repeats):
        return FakeBench(tmp_path, f"repeats={repeats}", load=Requests()).run()

    folder = bench(4).folder
    traces = [read_trace(folder.run_folder(run.id) / "power.trace").channels["client"] for run in folder.runs()]
    rows = (
        f"{time / 1e9 - 24_000},{watts}"
        for each in traces
        for time, watts in zip(each.time_ns, each.watts, strict=True)
    )
    (log := tmp_path / "otii.csv").write_text("\n".join(["time (s),power (W)", *rows, ""]))
    assert "client_joules" in join(folder.path, log, status=2)
    assert "only the other channels are simulated" in join(folder.path, log, name="otii")["said"]
    assert Folder(folder.path).manifest.meters["otii"]["meter"] == "log"
    compared = json.loads(quickly("compare", folder.path, folder.path, "--format", "json").stdout)
    assert {row["channel"] for row in compared if row["meter"] == "log"} == {"otii"}
    bench(5)
    *earlier, later = table(folder.path / "runs.csv")
    for row in earlier:
        assert row["meter"] == "simulated"
        assert float(row["otii_net_joules"]) == pytest.approx(float(row["client_net_joules"]), rel=0.01)
    assert later["client_joules"] and not later["otii_joules"]
    assert "otii has no energy in 1 of 5" in quickly("report", folder.path).stderr


def test_a_trace_of_simulated_power_stays_simulated_on_a_folder_of_the_first_release(tmp_path):
    unpack("1", tmp_path)
    folder = tmp_path / "web"
    (trace,) = folder.glob("runs/*/power.trace")
    assert join(folder, trace, "--channel", "client", "--offset", "0", name="again")["meter"] == "simulated"
    (row,) = table(folder / "runs.csv")
    assert float(row["again_joules"]) == pytest.approx(float(row["client_joules"]))
    assert float(row["again_net_joules"]) == pytest.approx(float(row["client_net_joules"]), rel=0.05)
    quickly("verify", folder)
    for flags, spared in (((), "server+client"), (("--spare", "again"), "again")):
        assert json.loads(quickly("advise", folder, *flags, "--format", "json").stdout)[0]["spared"] == spared


def test_eight_hours_at_one_sample_a_second(tmp_path):
    made = night(tmp_path / "results", 321)
    placement = join_log(made.path, Request(made.log(1, offset=-247.6, drift=1e-4), "client"), pytest.fail).placement
    assert made.seconds > 8 * 3600
    assert (placement.offset_seconds, placement.drift_ppm) == (
        pytest.approx(-247.6, abs=0.2),
        pytest.approx(100, abs=5),
    )
    assert np.abs(made.errors(Folder(made.path).runs(), "client")).max() < 0.02
