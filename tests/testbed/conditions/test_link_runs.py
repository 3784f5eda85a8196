"""Real programs across the virtual bench's relay."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest
import yaml

from gatewatt.testbed.bench.opening import open_bench
from gatewatt.testbed.bench.virtual.model import BUSY_CORE_WATTS
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testbed.conditions.link.seen import Seen
from gatewatt.testbed.targets.connection import Fault
from gatewatt.workloads.link import Link
from tests.commands import BRIEF, gatewatt, table, wait_for
from tests.processes import command_line, descendants, parent_of
from tests.testbed.results.calling import quickly

HUB = r"\S*python.*virtual\.hub"
# The client sends one datagram and ends. It arrives 0.2 s later, and the server then works for 40 ms.
LATE_SERVER = """
import socket, sys, time
link = socket.socket(type=socket.SOCK_DGRAM)
link.bind(("", 8100))
print("listening", file=sys.stderr, flush=True)
while link.recv(9):
    until = time.process_time() + 0.04
    while time.process_time() < until: pass
"""


@pytest.fixture(scope="module")
def bench():
    with open_bench(None) as bench:
        assert bench.shaper.lacking() == []
        yield bench


def measure(folder, campaign, *settings):
    (folder / "c.yml").write_text(yaml.dump(campaign))
    changes = (word for setting in settings for word in ("--set", setting))
    gatewatt("run", folder / "c.yml", "--out", folder / "out", *BRIEF, *changes)
    quickly("verify", folder / "out")
    return table(folder / "out/runs.csv")


@pytest.mark.realtime
def test_the_relay_gives_what_is_asked_and_the_switch_comes_back(bench):
    asked = Link(0.1, 0.1, 1e6, 5e5)
    with bench.shaper.shaping(asked, seed=1) as counts:
        seen = Seen(asked, trial=bench.shaper.trial(asked, 200), counts=counts)
    results = seen.results()
    assert results["seen_rtt_seconds"] == pytest.approx(0.1, rel=0.05)
    assert [results[f"seen_{way}_bits_per_second"] for way in ("down", "up")] == pytest.approx([1e6, 5e5], rel=0.1)
    assert results["seen_loss"] == pytest.approx(0.1, abs=0.05)
    assert len(seen.trial.round_trips_ns) / seen.trial.echoes == pytest.approx(0.81, abs=0.1)
    assert bench["client"].reaches(bench["server"].address, 8080)


@pytest.mark.integration
def test_a_relay_that_was_stopped_for_a_while_still_ends(bench):
    with bench.shaper.shaping(Link(rtt_seconds=0.02), seed=1) as counts:
        assert bench["client"].reaches("192.0.2.1", 8080)
        (relay,) = (pid for (pid, _), name in descendants(os.getpid()).items() if name == "relay")
        os.kill(relay, signal.SIGSTOP)
        wait_for(lambda: "T (stopped)" in Path(f"/proc/{parent_of(relay)}/status").read_text())
        os.kill(relay, signal.SIGCONT)
    assert counts.frames


@pytest.mark.integration
def test_a_bench_that_is_killed_under_a_link_is_reported_by_what_noticed_it():
    before = set(descendants(os.getpid()))
    with pytest.raises(Fault, match="client") as raised, open_bench(None) as bench:
        assert bench.shaper.lacking() == []
        hub, *_ = (pid for pid, _ in set(descendants(os.getpid())) - before if re.match(HUB, command_line(pid)))
        with bench.shaper.shaping(Link(rtt_seconds=0.02), seed=1):
            os.kill(hub, signal.SIGKILL)
            bench["client"].run(["sleep", "30"], seconds=60)
    assert "nsenter" not in str(raised.value)


@pytest.mark.integration
def test_the_seed_decides_which_frames_are_lost(bench):
    send = "import socket; link = socket.socket(type=2); [link.sendto(b'', ('192.0.2.1', 8100)) for _ in range(400)]"

    def lost(seed):
        listen = (
            "import socket, sys, time; link = socket.socket(type=2); link.bind(('', 8100)); sys.stderr.write('up\\n')"
        )
        with bench["server"].start([sys.executable, "-c", f"{listen}; time.sleep(60)"]) as server:
            assert server.ready(text="up") and bench["client"].reaches("192.0.2.1", 8080)
            with bench.shaper.shaping(Link(loss=0.3), seed) as counts:
                bench["client"].run([sys.executable, "-c", send], seconds=60)
        assert counts.frames == 400
        return counts.lost

    assert lost(1) == lost(1) != lost(2)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("campaign", "changes"),
    [
        ("quick", ["generator=siege", "server=apache", "security=rsa-2048", "clients=1", "requests=1"]),
        ("quick", ["server=nginx", "security=ecdsa-p256", "tls=1.3", "session=resumed", "clients=1", "requests=1"]),
        ("suites", ["key_exchange=PSK", "level=normal"]),
    ],
    ids=["siege", "builtin", "handshake"],
)
def test_a_probe_proves_its_cell_under_delay_and_loss(bench, tmp_path, campaign, changes):
    campaign = load_campaign(campaign, [*changes, "rtt=20ms", "loss=10%"])
    with campaign.prepare(bench, campaign.cells[0], 1, tmp_path) as (load, link):
        assert load.probe()["tls_version"]
        assert load.run(1, link.deadline(60)).seconds > 3 * 0.02
    assert Seen.read(tmp_path).counts.lost


@pytest.mark.realtime
def test_a_request_takes_its_round_trips_and_the_run_records_the_link(tmp_path):
    factors = {"clients": 1, "requests": 2, "generator": "builtin", "tls": 1.3, "rtt": "200ms", "bandwidth": "10 Mbps"}
    (row,) = measure(tmp_path, {"factors": factors})
    assert float(row["seconds"]) / int(row["operations"]) == pytest.approx(3 * 0.2, rel=0.1)
    assert float(row["seen_rtt_seconds"]) == pytest.approx(0.2, rel=0.05) and row["seen_loss"] == "0.0"
    assert table(tmp_path / "out/tables/link.csv")[0]["rtt"] == "200 ms"
    record = json.loads((path := tmp_path / "out/runs/0000001/link.json").read_text())
    record["counts"]["lost"] = 9
    path.write_text(json.dumps(record))
    assert "seen_loss is recorded as 0.0" in quickly("verify", tmp_path / "out", status=1).stdout


@pytest.mark.realtime
def test_work_that_the_link_delays_until_the_client_has_ended_is_counted(tmp_path):
    client = ["bash", "-c", "sleep 0.3; echo > /dev/udp/{address}/8100"]
    command = {"server": [sys.executable, "-c", LATE_SERVER], "ready": "listening", "client": client}
    (row,) = measure(tmp_path, {"command": command, "factors": {"rtt": "400ms"}}, "max_rest_seconds=1.5")
    assert float(row["server_net_joules"]) / int(row["operations"]) == pytest.approx(0.04 * BUSY_CORE_WATTS, rel=0.15)
