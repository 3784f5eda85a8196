"""The physical bench's code path, on provisioned Debian hosts with a real sshd and the emulated chip."""

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest

from gatewatt.power.emulator import Ina219Chip
from gatewatt.testbed.bench.opening import open_bench
from tests.commands import BRIEF, all_runs, gatewatt, progress, started, table, wait_for
from tests.hosts.bench import SENSORS

# On a bench of their own: they take as long as all the other tests that need one.
pytestmark = [pytest.mark.integration, pytest.mark.xdist_group("over-ssh")]

ONE_CELL = ("quick", *BRIEF, "--set", "server=nginx", "--set", "security=ecdsa")
GOVERNOR = "/sys/devices/system/cpu/cpufreq/policy0/scaling_governor"


@pytest.fixture
def bench(provisioned_bench):
    """The emulated chips need this thread's interpreter lock, so other tests must not keep the thread waiting."""
    usual = os.getpriority(os.PRIO_PROCESS, 0)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, usual - 10)
    yield provisioned_bench
    os.setpriority(os.PRIO_PROCESS, 0, usual)
    provisioned_bench.bus.plug(0x41)  # so that a test that failed does not fail the others
    for host in (provisioned_bench.server, provisioned_bench.client):
        wait_for(lambda host=host: not running(host), seconds=90)
        assert host.read(GOVERNOR).strip() == "ondemand"


def running(host):
    names = host.run("cat /proc/[0-9]*/comm 2> /dev/null || true").split()
    return {"nginx", "apache2", "siege", "dumpcap", "python3"} & set(names)


def diagnose(inventory, status):
    return json.loads(gatewatt("doctor", "--bench", inventory, "--format", "json", status=status).stdout)


def failures(inventory):
    found = [each for each in diagnose(inventory, status=1) if each["status"] == "failed"]
    assert all(each["remedy"] for each in found), found
    return " ".join(f"{each['subject']}: {each['finding']}" for each in found)


def test_doctor_passes(bench):
    passed = {
        (each["check"], each["subject"]) for each in diagnose(bench.inventory(), status=0) if each["status"] == "ok"
    }
    assert {("ssh", "meter"), ("governor", "client"), ("wiring", "server"), ("influxdb", "monitor")} <= passed


def test_doctor_finds_swapped_sensors(bench):
    swapped = {"server": SENSORS["client"], "client": SENSORS["server"]}
    assert "server: the sensors are swapped" in failures(
        bench.inventory(["monitor"], meter={"gatewatt_sensors": swapped})
    )


def test_doctor_finds_sensors_that_are_absent_reversed_or_clipping(bench, monkeypatch):
    def backwards(*interval):
        volts, amps = bench.model.supply("client")(*interval)
        return volts, -amps

    monkeypatch.setitem(bench.bus.chips, 0x44, Ina219Chip(backwards, shunt_ohms=0.1))
    # In range at idle, and past it under load.
    monkeypatch.setitem(bench.bus.chips, 0x45, Ina219Chip(bench.model.supply("server"), shunt_ohms=1.25))

    def wired(**changes):
        sensors = {name: sensor | changes.get(name, {}) for name, sensor in SENSORS.items()}
        return bench.inventory(["monitor"], meter={"gatewatt_sensors": sensors})

    said = failures(wired(server={"address": 0x4F}, client={"address": 0x44}))
    assert "0x4f" in said and "backwards" in said
    assert "past its range" in failures(wired(server={"address": 0x45, "shunt_ohms": 1.25}))


def test_a_campaign_runs_with_every_clock_hours_apart(bench, tmp_path):
    arguments = ("run", "quick", *BRIEF[:-2], "--set", "security=http,rsa", "--out", tmp_path)
    assert "Grafana" in gatewatt(*arguments, "--bench", bench.inventory()).stderr
    rows = table(tmp_path / "runs.csv")
    assert [(row["status"], row["meter"], row["server_throttled"]) for row in rows] == [
        ("ok", "simulated", "false")
    ] * 4
    for row in (row for row in rows if row["security"] != "http"):
        assert float(row["server_net_joules"]) == pytest.approx(0.5 * float(row["server_cpu_seconds"]), rel=0.3)
    clocks = all_runs(tmp_path)[0]["clocks"]
    assert clocks["meter"]["before"]["offset_ns"] - clocks["client"]["after"]["offset_ns"] == pytest.approx(
        3600e9, abs=1e8
    )
    server = json.loads((tmp_path / "manifest.json").read_text())["nodes"]["server"]
    assert server["settings"]["governor"] == "performance" and {"kernel", "nginx package"} <= set(server["software"])
    gatewatt(*arguments, "--set", "repeats=2")  # without --bench
    assert len(table(tmp_path / "runs.csv")) == 8
    gatewatt("verify", tmp_path)
    swapped = bench.inventory(meter={"gatewatt_sensors": {"server": SENSORS["client"], "client": SENSORS["server"]}})
    assert "sensor was bus 0, address 0x40" in gatewatt(*arguments, "--bench", swapped, status=2).stderr


def test_a_capture_on_the_client_is_marked_in_its_energy(bench, tmp_path):
    inventory = bench.inventory(["capture", "monitor"])
    said = gatewatt("run", *ONE_CELL, "--set", "capture=full", "--bench", inventory, "--out", tmp_path).stderr
    (row,) = table(tmp_path / "runs.csv")
    assert (row["includes_capture"], row["dropped_frames"]) == ("true", "0") and "recorded the network traffic" in said


def test_nothing_is_said_to_a_board_in_a_window(bench, tmp_path):
    def frames_heard():
        return bench.server.run("grep eth0 /proc/net/dev").split()[2]

    arguments = ("run", *ONE_CELL, "--set", "min_seconds=12", "--set", "security=http", "--set", "pause=10ms")
    with started(*arguments, "--bench", bench.inventory(), "--out", tmp_path) as controller:
        wait_for(lambda: progress(tmp_path).get("phase") == "load")
        heard = set()
        while (count := frames_heard()) and progress(tmp_path)["phase"] == "load":
            heard.add(count)
        assert controller.wait(120) == 0
    assert len(heard) <= 2  # the kernel may renew an ARP entry


def test_an_unreachable_or_unknown_node_is_named_at_the_start(bench, tmp_path):
    closed = bench.inventory(client={"ansible_port": 23})
    assert (
        "client client-board cannot be reached"
        in gatewatt("run", *ONE_CELL, "--bench", closed, "--out", tmp_path, status=1).stderr
    )
    stranger = bench.inventory(["monitor"], server={"ansible_ssh_extra_args": "-o HostKeyAlias=stranger"})
    assert "Host key verification failed" in failures(stranger)


def test_two_campaigns_cannot_take_one_bench(bench, tmp_path):
    inventory = bench.inventory()
    with open_bench(str(inventory), purpose="the first campaign"):
        assert bench.client.read(GOVERNOR).strip() == "performance"
        assert (
            "in use by the first campaign"
            in gatewatt("run", *ONE_CELL, "--bench", inventory, "--out", tmp_path, status=2).stderr
        )
        assert bench.client.read(GOVERNOR).strip() == "performance"


def test_sigkill_of_the_controller_restores_the_boards(bench, tmp_path):
    with started(
        "run", *ONE_CELL, "--set", "min_seconds=60", "--bench", bench.inventory(), "--out", tmp_path
    ) as controller:
        wait_for(lambda: progress(tmp_path).get("phase") == "load")
        assert "nginx" in running(bench.server)
        controller.send_signal(signal.SIGKILL)
    wait_for(lambda: not running(bench.server) | running(bench.client), seconds=15)


def reboot(bench):
    bench.server.reboot(down_seconds=2)
    yield


def cut_link(bench):
    bench.server.cut_management_link()
    yield
    wait_for(lambda: not running(bench.server))  # although nothing can tell it so
    bench.server.restore_management_link()


def cut_cable_under_test(bench):
    bench.server.run("ip link set eth1 down")
    yield
    bench.server.run("ip link set eth1 up")


def unplug_sensor(bench):
    bench.bus.unplug(0x41)
    yield
    bench.bus.plug(0x41)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (reboot, "server-board"),
        (cut_link, "server-board"),
        (cut_cable_under_test, "cannot reach"),
        (unplug_sensor, "client: "),
    ],
)
def test_a_fault_fails_the_run_pauses_and_is_retried(bench, tmp_path, fault, reason):
    out, news = tmp_path / "out", tmp_path / "news"
    arguments = (
        "run",
        *ONE_CELL,
        "--set",
        "min_seconds=2",
        "--set",
        "max_rest_seconds=2",
        "--notify",
        f"echo $GATEWATT_EVENT >> {news}",
    )
    with started(*arguments, "--bench", bench.inventory(), "--out", out) as controller:
        wait_for(lambda: progress(out).get("phase") == "load")
        for _ in fault(bench):
            wait_for(news.exists)
        wait_for(lambda: progress(out)["run"] > "0000001")
        assert bench.server.read(GOVERNOR).strip() == "performance"
        assert controller.wait(120) == 0, controller.said()
    first, *_, last = all_runs(out)
    assert (first["status"], last["status"]) == ("failed", "ok") and reason in first["reason"]
    assert [row["run"] for row in table(out / "runs.csv")] == [last["id"]]
    assert news.read_text().split() == ["paused", "finished"]


def test_a_fixed_frequency_is_restored_even_after_the_agent_itself_is_killed(bench):
    def limits():
        return bench.client.run(f"cd {Path(GOVERNOR).parent}; cat scaling_min_freq scaling_max_freq").split()

    pinned = bench.inventory(client={"gatewatt_frequency_khz": 816000})
    with open_bench(str(pinned)):
        assert limits() == ["816000", "816000"]
        agents = " ".join(path.split("/")[2] for path in bench.client.run("grep -lx python3 /proc/[0-9]*/comm").split())
        bench.client.run(f"kill -STOP {agents}; kill -KILL {agents}")
    assert limits() == ["816000", "816000"]
    with open_bench(str(bench.inventory())):
        assert limits() == ["480000", "1296000"]
    assert "does not offer 1234" in failures(bench.inventory(["monitor"], client={"gatewatt_frequency_khz": 1234}))


def test_the_builtin_generator_is_compiled_on_the_client(bench, tmp_path):
    resumed = ("--set", "session=resumed", "--set", "tls=1.3")
    gatewatt("run", *ONE_CELL, *resumed, "--bench", bench.inventory(), "--out", tmp_path)
    (row,) = table(tmp_path / "runs.csv")
    assert (row["generator"], row["resumed"], row["tls_version"]) == ("builtin", "true", "1.3")


def test_a_board_that_runs_below_its_frequency_fails_the_run(bench, tmp_path):
    current = Path(GOVERNOR).with_name("scaling_cur_freq")
    arguments = ("run", *ONE_CELL, "--set", "retries=0", "--bench", bench.inventory(), "--out", tmp_path)
    bench.server.run(f"echo 816000 > {current}")
    try:
        gatewatt(*arguments, status=1)
    finally:
        bench.server.run(f"echo 1296000 > {current}")
    (row,) = table(tmp_path / "runs.csv")
    assert (row["status"], row["server_throttled"], row["server_joules"]) == ("failed", "true", "")
    assert "the server was throttled" in row["reason"]


def test_the_users_own_programs_run_with_our_keys(bench, tmp_path):
    (tmp_path / "own.yml").write_text(
        "command:\n"
        "  server: openssl s_server -www -accept {address}:{port} -cert server.pem -key server.key\n"
        "  client: sh -c 'echo GET / | openssl s_client -quiet -verify_return_error -CAfile server-ca.pem $0'\n"
        "    {address}:{port}\n"
        "  port: 8443\n"
        "  keys: ecdsa-p256\n"
    )
    gatewatt("run", tmp_path / "own.yml", *BRIEF, "--bench", bench.inventory(), "--out", tmp_path / "out")
    (row,) = table(tmp_path / "out/runs.csv")
    assert (row["status"], row["tls_version"], row["connections"]) == ("ok", "1.3", "1")
