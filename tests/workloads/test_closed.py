"""`web` and `command` against a server that we cannot enter, which counts what reaches it."""

import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gatewatt.certs.authority import SERVER_NAME
from gatewatt.power.errors import BadInput
from gatewatt.testbed.bench.inventory import Host, Inventory
from gatewatt.testbed.campaign.closed import for_inventory
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testbed.campaign.opening import check_needs
from gatewatt.testbed.campaign.pacing import drive, warm_up
from gatewatt.testbed.targets.passive import PassiveTarget
from gatewatt.workloads.closed import ClosedServer
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.keys import distribute_keys
from tests.workloads import closed_server

INVENTORY = Inventory(Path("inventory.yml"), {"server": (Host("gateway", {"gatewatt_access": "none"}),)}, (), {}, ())
STATED = "rate: 10/s, clients: 1, requests: 10"
FETCH = f"""client: [{sys.executable}, -Sc, "import socket, sys; s = socket.create_connection((sys.argv[1], 7080));
    s.send(b'GET /own HTTP/1.0\\\\r\\\\n\\\\r\\\\n'); s.makefile('rb').read()", "{{address}}"]"""


@pytest.fixture
def closed(tmp_path):
    def load(text):
        (tmp_path / "c.yml").write_text(text)
        return for_inventory(load_campaign(str(tmp_path / "c.yml")), INVENTORY)

    return load


@contextmanager
def gateway(player, **changes):
    """Yields a player, and a list that is filled afterwards with the time and path of each request."""
    node, requests = player.bench.shell("server"), []
    distribute_keys(player.bench, "ecdsa-p256", "server")
    authority = Path(player.scratch, "ca.pem")
    player.bench.shell("client").take(f"{player.bench.shell('client').folder}/server-ca.pem", authority)
    ports = closed_server.HTTP_PORT, closed_server.HTTPS_PORT
    server = replace(ClosedServer("gateway", node.address, SERVER_NAME, *ports, "/", authority.read_bytes()), **changes)
    bench = replace(player.bench, targets={**player.bench, "server": PassiveTarget("gateway", server)})
    script = node.put("closed_server.py", Path(closed_server.__file__).read_bytes())
    with node.start([sys.executable, script, node.address]) as process:
        assert process.ready(text="listening"), process.stop().stderr
        try:
            yield replace(player, bench=bench), requests
        finally:
            requests += [(float(time), path) for time, path in map(str.split, process.stop().stdout.splitlines())]


def one_run(player, campaign):
    """As the runner makes it, and with a window that it would stretch any other load to fill."""
    check_needs(campaign, player.bench)
    assert player.missing_requirements(campaign) == ""
    with player.prepared(campaign) as load:
        results = load.probe()
        pace, _ = warm_up(load, 0.1, 1)
        ((count, done),) = drive(load, pace, min_seconds=60)
    again = campaign.workload.recompute(campaign.cells[0], player.folder, [count])
    assert again == results | {"operations": done.operations}
    return again


@pytest.mark.realtime
@pytest.mark.parametrize(
    ("factors", "path", "operations"),
    [
        ("security: http", "/unsized", 7),
        ("tls: 1.2, session: resumed", "/", 6),
        ("tls: 1.3, session: keep-alive", "/", 4),
    ],
)
def test_web_sends_the_stated_count_and_no_more(player, closed, factors, path, operations):
    campaign = closed(f"repeats: 3\nfactors: {{{STATED.replace('10/s', '5/s')}, {factors}}}")
    with gateway(player, path=path) as (outside, requests):
        results = one_run(outside, campaign)
    assert (results["operations"], results["body_bytes"]) == (operations, len(closed_server.BODY))
    assert [asked for _, asked in requests] == [path] * 10 and requests[-1][0] - requests[0][0] > 8 / 5
    assert campaign.cells[0]["server"] is None and (campaign.settings.retries, campaign.settings.reference_every) == (
        0,
        0,
    )
    assert "at most 30 requests go to gateway, at up to 5 a second" in campaign.omissions[-1]


def test_a_stall_is_not_made_up_for_in_a_burst(player, closed):
    with gateway(player, path="/stalls") as (outside, requests), pytest.raises(RunFailed, match="lower the rate"):
        one_run(outside, closed(f"factors: {{{STATED}, security: http}}"))
    assert len(requests) == 10 and np.median(np.diff([time for time, _ in requests[5:]])) > 0.05


@pytest.mark.parametrize(
    ("factors", "changes", "message", "sent"),
    [
        ("security: http", {"path": "/moved"}, "status 302; no redirect is followed", 1),
        ("tls: 1.3, security: rsa-2048", {}, "key is ecdsa-p256, but the cell asks for rsa-2048", 3),
        ("security: rsa-2048", {}, "may not offer this cell's security", 0),
        ("tls: 1.3", {"host_name": "other.test"}, r"verify failed \(hostname mismatch\); check gatewatt_ca", 0),
        ("security: http, gzip: true", {}, "encoding identity, but the cell asks for gzip", 3),
    ],
    ids=["redirect", "another key", "another suite", "another name", "no gzip"],
)
def test_a_server_that_differs_from_the_cell_gets_no_load(player, closed, factors, changes, message, sent):
    with gateway(player, **changes) as (outside, requests), pytest.raises(RunFailed, match=message):
        one_run(outside, closed(f"factors: {{{STATED}, {factors}}}"))
    assert len(requests) == sent and "/elsewhere" not in [path for _, path in requests]


def test_a_command_is_executed_the_stated_number_of_times(player, closed):
    with gateway(player) as (outside, requests):
        results = one_run(
            outside, closed(f"factors: {{rate: 1/s}}\ncommand:\n  {FETCH}\n  port: 7080\n  executions: 3")
        )
    assert (len(requests), results["operations"], results["connections"]) == (3, 2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("factors: {rate: 1/s, clients: 1}", "must state what it may be sent"),
        ("factors: {clients: 1, requests: 200}", "must state what it may be sent"),
        (f"factors: {{{STATED}}}\nadd: [{{rate: 0}}]", "must state what it may be sent"),
        (f"factors: {{{STATED}, server: nginx}}", "its server cannot be chosen"),
        (f"factors: {{{STATED}}}\nadd: [{{payload: 1k}}]", "its payload cannot be chosen"),
        (f"factors: {{{STATED}, client_auth: true}}", "client_auth cannot be set there"),
        ("factors: {rate: 1/s, clients: 1, requests: 3}", "Raise requests to 4"),
        ("command: {client: 'ping {address}'}", "must state what it may be sent"),
        ("command: {client: 'ping {address}', executions: 5}", "executions needs a pace"),
        ("factors: {rate: 1/s}\ncommand: {client: ping other.test, executions: 5}", "load may go only to its address"),
        ("command: {client: 'ping {address}', server: sleep 9, port: 8000}", "Take server out"),
    ],
)
def test_a_campaign_that_states_too_little_or_asks_too_much_is_refused(closed, text, message):
    with pytest.raises(BadInput, match=message):
        closed(text)


def test_a_workload_that_runs_its_own_server_is_refused_by_the_plan(closed):
    with pytest.raises(BadInput, match="server gateway has gatewatt_access: none, and this workload runs programs"):
        closed("workload: telemetry")
