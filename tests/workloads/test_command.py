import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from gatewatt.power.errors import BadInput
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.workloads.failures import RunFailed
from tests.commands import BRIEF, gatewatt, table
from tests.processes import command_line, descendants

pytestmark = pytest.mark.xdist_group("command")

EXAMPLE = Path(__file__).parents[2] / "examples" / "mqtt"
HTTP_SERVER = [sys.executable, "-m", "http.server", "--bind", "{address}", "{port}"]


@pytest.fixture
def written(tmp_path):
    def load(text, *overrides):
        (tmp_path / "c.yml").write_text(text)
        return load_campaign(str(tmp_path / "c.yml"), overrides)

    return load


@pytest.fixture
def campaign(written):
    return lambda factors=None, **command: written(yaml.dump({"factors": factors or {}, "command": command}))


def outputs(seen):
    return [json.loads(line)["stdout"] for line in (seen.folder / "client.jsonl").read_text().splitlines()]


@pytest.mark.integration
def test_the_mqtt_example_runs_and_is_bound_to_its_folder(tmp_path):
    example, out = shutil.copytree(EXAMPLE, tmp_path / "mqtt"), tmp_path / "results"
    arguments = ("run", example / "campaign.yml", "--out", out, "--set", "messages=5", *BRIEF)
    gatewatt(*arguments)
    runs = {run["security"]: run for run in table(out / "runs.csv")}
    assert {(run["status"], run["tls_version"], run["connections"]) for run in runs.values()} == {("ok", "1.3", "1")}
    assert all(int(run["operations"]) % 5 == 0 and float(run["client_net_joules"]) > 0 for run in runs.values())
    assert int(runs["rsa-2048"]["wire_bytes"]) > int(runs["ecdsa-p256"]["wire_bytes"]) + 50
    assert json.loads((out / "manifest.json").read_text())["campaign"]["command"]["server"][0] == "mosquitto"
    assert not any(b"PRIVATE KEY" in path.read_bytes() for path in out.rglob("*") if path.is_file())
    gatewatt("verify", out)
    for name, old, new, named in (
        ("mosquitto.conf", "false", "true", "command files mosquitto.conf was"),
        ("campaign.yml", "--qos 1", "--qos 2", "command client was"),
    ):
        (example / name).write_text((example / name).read_text().replace(old, new))
        assert named in gatewatt(*arguments, status=2).stderr


@pytest.mark.parametrize("value", ["a b; touch x", "$(id) `id` $HOME *", "a,b", "{address} '\"", "010", "off", "1.10"])
def test_a_value_reaches_the_program_as_one_argument_as_written(player, written, value):
    text = f"factors:\n  word: {json.dumps(value)}\ncommand:\n  client: printf '<%s>' {{word}} {{{{word}}}}\n"
    assert outputs(player.play(written(text), batches=2)) == [f"<{value}><{{word}}>" * 2]


def test_a_list_may_hold_bare_placeholders_json_and_empty_arguments(player, written):
    text = """factors: {n: 7}\ncommand:\n  client: [printf, '<%s>', {n}, '{"a":{"b":{n}}}', '', ' x ']\n"""
    assert outputs(player.play(written(text))) == ['<7><{"a":{"b":7}}><>< x >']


def test_a_client_always_gets_the_count_that_the_probe_saw(player, campaign):
    seen = player.play(campaign(client="echo sent {count}", operations=10, tally=r"sent (\d+)"), batches=3)
    assert (seen.done.operations, outputs(seen)) == (30, ["sent 10\n" * 3])


def test_any_other_is_started_again(player, campaign):
    seen = player.play(campaign(client="seq 4", operations=4, tally=r"^\d$"), batches=3)
    assert seen.done.operations == 12


def test_files_are_brought_and_a_server_may_say_when_it_is_ready(player, campaign, tmp_path):
    (tmp_path / "serve").write_text("#!/bin/sh\necho up and running >&2\nexec sleep 100\n")
    (tmp_path / "serve").chmod(0o755)
    (tmp_path / "data").write_text("hello")
    chosen = campaign(server="./serve", ready="running", client="cat data", files=["serve", "data"])
    assert not player.missing_requirements(chosen)
    assert outputs(player.play(chosen)) == ["hello"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ({"client": "cat nothing"}, "the client failed: cat: nothing: No such file"),
        ({"client": "sleep 100", "deadline": "200 ms"}, "had not finished after 0.4 s"),
        ({"client": "seq 3", "operations": 4, "tally": "[0-9]"}, "shows 6 of 8 operations"),
        ({"server": "cat nothing", "port": 8000, "client": "true"}, "the server did not start: cat: nothing"),
        ({"server": HTTP_SERVER, "port": 9100, "client": "true"}, "no data between the client and the server's port"),
        ({"client": ["sh", "-c", "sleep 100 &"]}, "the client left sleep running"),
        ({"client": ["sh", "-c", "setsid sleep 100 &"]}, "the client left sleep running"),
        (
            {
                "server": ["sh", "-c", "setsid sleep 100 & sleep 0.2; echo up >&2; exec sleep 101"],
                "ready": "up",
                "client": "true",
            },
            "the server left sleep running",
        ),
        ({"client": ["sh", "-c", r"printf '\033]0;title\a\233' >&2; false"]}, "failed: \ufffd]0;title\ufffd\ufffd"),
    ],
)
def test_what_goes_wrong_fails_the_run(player, campaign, command, reason):
    with pytest.raises(RunFailed, match=reason):
        player.play(campaign(**command), batches=2)
    assert "sleep 100" not in [command_line(pid) for pid, _ in descendants(os.getpid())]


def test_a_server_that_ends_fails_the_run_even_if_the_client_is_content(player, campaign):
    server = ["sh", "-c", "echo $$ > pid; echo ready >&2; exec sleep 100"]
    chosen = campaign(server=server, ready="ready", client="true")
    with pytest.raises(RunFailed, match="the server ended in mid-run"), player.prepared(chosen) as load:
        wait = 'kill $(cat pid); until grep -q zombie "/proc/$(cat pid)/status"; do sleep 0.01; done'
        player.bench.shell("server").run(["sh", "-c", wait], seconds=30)
        load.run(1, 30)


def test_a_missing_program_is_found_beforehand(player, campaign):
    assert "client has no program 'no-such'" in player.missing_requirements(
        campaign({"tool": ["true", "no-such"]}, client="{tool}")
    )


def test_set_takes_lists_for_made_up_factors(written):
    chosen = written("factors: {qos: 0}\ncommand: {client: 'echo {qos}'}", "qos=1,2,high")
    assert chosen.cells == [{"qos": 1}, {"qos": 2}, {"qos": "high"}]


@pytest.mark.parametrize(("name", "value"), [("untidy", "on"), ("max_wait_seconds", 5)])
def test_a_factor_keeps_its_name_when_a_release_adds_a_setting_of_that_name(written, name, value):
    text = f"factors: {{{name}: a}}\ncommand: {{client: 'echo {{{name}}}'}}\n"
    for chosen in (
        written(text, f"{name}=b", f"gatewatt.{name}={value}"),
        written(f"{text}gatewatt.{name}: {value}", f"{name}=b"),
    ):
        assert (chosen.cells, getattr(chosen.settings, name)) == ([{name: "b"}], value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workload: command", r"c.yml:1: this workload needs `command:`"),
        ("workload: web\ncommand: {client: a}", "c.yml:2: command is only for"),
        ("command:\n  clint: a", "c.yml:2: unknown key 'clint'. Did you mean client"),
        ("command:\n  server: a", "needs a client"),
        ("command:\n  server: a\n  client: b", "c.yml:2: gatewatt cannot tell when the server is ready"),
        ("command:\n  client: []", "client is empty"),
        ("command:\n  client: a | b", "without a shell, so | would do nothing"),
        ("command:\n  client: a 'b", "no closing quotation"),
        ("command:\n  client: [a, [b]]", "not text"),
        ('command:\n  client: [a, "\\0"]', "not text"),
        ("command:\n  client: a {adress}", "c.yml:2: client: unknown placeholder 'adress'. Did you mean address"),
        ("command:\n  client: a {port}", "unknown placeholder 'port'"),
        ("command:\n  client: a\n  port: 443\n  server: b", "c.yml:3: port: 443 is out of range"),
        ("command:\n  client: a\n  tally: (", "not a regular expression"),
        ("command:\n  client: a\n  files: gone", "gone is not a readable file"),
        ("command:\n  client: a\n  files: [c.yml, ./c.yml]", "two are named c.yml"),
        ("command:\n  client: a\n  keys: rsa-2047", "c.yml:3: keys: unknown value"),
        ("factors: {n: [1, x]}\ncommand:\n  client: a\n  operations: {n}", "c.yml:4: operations: cannot read 'x'"),
        ("factors: {qos: [0, 1]}\ncommand: {client: a}", "c.yml:1: nothing under command uses {qos}"),
        ("factors: {status: 1}\ncommand: {client: 'a {status}'}", "its own use for the name status"),
        ("factors: {seed: 1}\ncommand: {client: 'a {seed}'}", "seed is a setting"),
        ("factors: {interval: 1, rate: 1}\ncommand: {client: a}", "interval and rate each set the pace"),
        ("factors: {interval: soon}\ncommand: {client: a}", "c.yml:1: interval: cannot read 'soon'"),
        ("factors: {radio: lte}\ncommand: {client: a}", "`radio` need a port"),
        ("capture: full\ncommand: {client: a, port: 1883}", "need a port from 8000 to 8999"),
    ],
)
def test_bad_input_is_named_with_its_line(written, text, message):
    with pytest.raises(BadInput) as refusal:
        written(text)
    assert message in str(refusal.value)


@pytest.mark.integration
def test_the_probe_sees_udp(player, campaign):
    server = (
        "import socket; s = socket.socket(type=2); s.bind(('', 5000)); [*iter(lambda: s.sendto(*s.recvfrom(99)), 0)]"
    )
    client = "import socket; s = socket.socket(type=2); s.sendto(bytes(58), ('{address}', {port})); s.recv(99)"
    python = ["python3", "-Ic"]
    seen = player.play(campaign(server=[*python, server], port=5000, client=[*python, client])).results
    assert (seen["connections"], seen["frames"], seen["wire_bytes"], seen["tls_version"]) == (1, 2, 200, None)


@pytest.mark.integration
def test_the_probe_reads_dtls_and_is_not_fooled_by_a_client_that_exits_0_with_a_wrong_key(player, campaign):
    def coaps(key):
        client = f"coap-client-openssl -u sensor -k {key} -B 2 coaps://{{address}}:{{port}}/time"
        return campaign(server="coap-server-openssl -A {address} -p 8683 -k right", port=8684, client=client)

    seen = player.play(coaps("right")).results
    assert (seen["tls_version"], seen["connections"], "PSK" in seen["cipher_suite"]) == ("1.2", 1, True)
    with pytest.raises(RunFailed, match="a handshake and no data"):
        player.play(coaps("wrong"))


@pytest.mark.parametrize("pace", [{"interval": "200 ms"}, {"rate": "1/0.2s"}])
def test_a_paced_load_has_an_event_for_each_execution_and_holds_whole_intervals(player, campaign, pace):
    seen = player.play(campaign(pace, client="sh -c 'echo sent$LC_CTYPE; printf x >&2'", tally="sent$"), batches=3)
    starts = [start - seen.done.start_ns for start, _ in seen.done.events]
    assert (seen.done.operations, starts) == (3, [0, 200_000_000, 400_000_000])
    assert seen.done.seconds >= 0.6
    assert all(start < end <= seen.done.end_ns for start, end in seen.done.events)
    assert json.loads((seen.folder / "client.jsonl").read_text())["stderr"] == "xxx"


def test_a_paced_client_fails_as_any_other_and_when_it_cannot_keep_the_pace(player, campaign):
    with pytest.raises(RunFailed, match="the client failed: cat: nothing: No such file"):
        player.play(campaign({"interval": 0.01}, client="cat nothing"))
    with player.prepared(campaign({"interval": 0.01}, client="sleep 0.03")) as load:
        load.run(1, 60)
        with pytest.raises(RunFailed, match=r"asks for one every 0\.01 s"):
            load.run(3, 60)


@pytest.mark.parametrize(
    ("name", "ours", "stored"), [("interval", "50 ms", 0.05), ("rate", "20/s", 20), ("radio", "LTE", "lte")]
)
def test_a_placeholder_stays_the_users_whatever_its_name(player, campaign, name, ours, stored):
    seen = player.play(campaign({name: "1 h"}, client=f"echo {{{name}}}"))
    assert (outputs(seen), seen.done.events) == (["1 h\n"], ())
    both = campaign({name: "1 h", f"gatewatt.{name}": ours}, client=f"echo {{{name}}}", port=8000)
    assert both.cells == [{name: "1 h", f"gatewatt.{name}": stored}]
    assert (both.forecast(both.cells[0]).batch_seconds == 0.05) == (name != "radio")
