"""Readings from firmware in QEMU, to the real servers. Three builds of Mbed TLS serve all of these."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from gatewatt.certs.authority import identity, split_chain
from gatewatt.power.errors import BadInput
from gatewatt.testbed.bench.opening import open_bench
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.firmware.building import TOOLS
from gatewatt.workloads.firmware.line import Line
from gatewatt.workloads.telemetry.device import firmware, recipe
from tests.commands import BRIEF, gatewatt, table
from tests.testbed.results.calling import quickly
from tests.workloads.cells import Player
from tests.workloads.firmware.stand_ins import nucleo
from tests.workloads.telemetry.sending import prepared, telemetry

pytestmark = pytest.mark.xdist_group("telemetry-device")


@pytest.fixture(scope="module")
def player(tmp_path_factory):
    """With the usual cache, which holds the library's source."""
    with open_bench(None) as bench:
        yield Player(bench, tmp_path_factory.mktemp("runs"))


def on_device(**factors):
    return telemetry(**{"target": "cortex-m4", "readings": 1} | factors)


def send(player, probe=True, **factors):
    """Also holds every cell to two rules: its raw files give its results again, and they hold no secret."""
    campaign = on_device(**factors)
    with prepared(player, campaign) as load:
        results = load.probe() if probe else {}
        load.run_for(0, 120)
        key = player.bench.shell("server").run(["cat", "psk.txt"], seconds=30).stdout.strip().partition(":")[2]
    results |= load.tally(1) | {"client_modelled_instructions": load.modelled()["client"].instructions}
    assert not probe or campaign.workload.recompute(campaign.workload_cells[0], player.folder, [1]) == results
    for content in (path.read_bytes() for path in player.folder.iterdir()):
        assert not key or (key.encode() not in content and bytes.fromhex(key) not in content)
    return results


@pytest.mark.integration
@pytest.mark.parametrize(
    ("factors", "suite", "round_trips", "least", "most"),
    [
        ({"protocol": "mqtt", "security": "psk", "qos": 2}, "TLS_PSK_WITH_AES_128_GCM_SHA256", 5, 2e5, 1e6),
        ({"protocol": "coap", "client_auth": True}, "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", 3, 2e5, 1e6),
        (
            {"protocol": "http", "tls": 1.3, "client_auth": True},
            "TLS_AES_128_GCM_SHA256",
            3,
            1e7,
            2e7,
        ),  # only this exchanges a key
    ],
)
def test_a_session_is_begun_in_full_and_then_resumed(player, factors, suite, round_trips, least, most):
    found = send(player, session="resumed", **factors)
    assert (found["cipher_suite"], found["resumed"], found["round_trips"]) == (suite, True, round_trips)
    assert (found["operations"], found["readings_lost"], found.get("cycles")) == (1, 0, None)
    assert least < found["instructions"] < most
    assert found["latency_seconds"] > 0.8 * found["instructions"] * 100e-9
    assert 500 < found["stack_bytes"] < 8000 and 2 * recipe.RECORD_BYTES < found["heap_bytes"] < 24_000
    assert 20_000 < found["code_bytes"] < 100_000


@pytest.mark.integration
def test_the_count_is_the_same_in_every_run_and_over_every_link(player):
    near, far = (send(player, probe=False, security="psk", rtt=rtt) for rtt in ("0 ms", "50 ms"))
    assert near["instructions"] == far["instructions"]
    assert far["latency_seconds"] > 5 * 0.05 + 0.8 * far["instructions"] * 100e-9 - 0.05


@pytest.mark.integration
def test_a_kept_connection_counts_no_handshake_but_needs_its_memory(player):
    full, kept = (send(player, probe=False, security="psk", session=each) for each in ("full", "keep-alive"))
    assert 4096 < full["read_only_bytes"] < 2 * 4096 + 512, "AES's tables of one direction, not of both"
    assert kept["instructions"] < full["instructions"] / 5
    assert kept["stack_bytes"] == full["stack_bytes"] and kept["heap_bytes"] == pytest.approx(
        full["heap_bytes"], abs=64
    )


@pytest.mark.integration
@pytest.mark.parametrize(("protocol", "sizes"), [("mqtt", (200, 1000)), ("coap", (200, 1000)), ("http", (200, 999))])
def test_the_serial_line_is_kept_out_of_the_count(player, protocol, sizes):
    """In the clear a longer reading is no more work, but for the line."""
    factors = {"protocol": protocol, "security": "none", "session": "keep-alive", "target": "cortex-m3"}
    short, long = (send(player, probe=False, payload=size, **factors) for size in sizes)
    more = sizes[1] - sizes[0]
    assert short["instructions"] == long["instructions"] > 0
    assert long["bytes_up"] - short["bytes_up"] >= more - 66
    assert 2 * more < long["serial_bytes"] - short["serial_bytes"] < 2.2 * more
    assert long["serial_seconds"] == long["serial_bytes"] / 11_520


@pytest.mark.integration
@pytest.mark.parametrize(
    ("factors", "field", "reason"),
    [
        ({"security": "psk"}, "psk", "cannot connect: TLS received an alert"),
        ({"protocol": "coap"}, "authority", "cannot connect: the certificate is not trusted"),
        ({"protocol": "http", "tls": 1.3}, "authority", "cannot connect: the certificate is not trusted"),
    ],
)
def test_a_wrong_key_fails_the_run(player, monkeypatch, factors, field, reason):
    other = split_chain(identity("ecdsa-p256", "server", intermediate=True).authority.read_text())[0]
    monkeypatch.setattr(firmware, "keys_for", lambda *_: {field: bytes(16) if field == "psk" else other})
    with pytest.raises(RunFailed, match=reason):
        send(player, probe=False, **factors)


@pytest.mark.integration
def test_a_stack_that_overflows_in_the_handshake_fails_the_run(player, monkeypatch):
    monkeypatch.setattr(firmware, "recipe_for", lambda *given: replace(recipe.recipe_for(*given), stack_bytes=768))
    with pytest.raises(RunFailed, match="stack overflowed its 768 B"):
        send(player, probe=False, security="psk")


@pytest.mark.integration
def test_noise_in_a_record_fails_the_run(player, monkeypatch):
    def noisy(line, data):
        write(line, b"?" + data if data.startswith(b"came") else data)

    write = Line._write
    monkeypatch.setattr(Line, "_write", noisy)
    with pytest.raises(RunFailed, match="serial line is noisy"):
        send(player, probe=False, security="none")


@pytest.mark.integration
def test_a_reading_that_does_not_fit_is_left_out_with_both_sizes(player):
    campaign = on_device(security="none", payload="200 KiB")
    (reason,) = campaign.workload.unsupported_cells(player.bench, campaign.workload_cells, set())
    assert "does not fit: it needs 22" in reason and "has 131,072 B" in reason


@pytest.mark.parametrize(
    ("factors", "reason"),
    [
        ({"protocol": "http2"}, "no HTTP/2"),
        ({"protocol": "coap", "payload": 1025}, "no block-wise transfer"),
        ({"security": "ed25519"}, "has no ed25519"),
        ({"client_auth": True, "client_key": "ml-dsa-44", "tls": 1.3}, "has no ml-dsa-44"),
        ({"group": "X25519MLKEM768", "tls": 1.3}, "has no X25519MLKEM768"),
        ({"security": "rsa-8192"}, "more than 4096 bits"),
    ],
)
def test_what_the_firmware_lacks_is_left_out_with_the_reason(factors, reason):
    with pytest.raises(BadInput, match=reason):
        on_device(**factors)


def test_only_a_cell_on_a_device_needs_the_cross_compiler():
    def needs_it(campaign):
        return TOOLS[0] in campaign.workload.programs(campaign.workload_cells)["controller"]

    assert needs_it(on_device()) and not needs_it(telemetry())


@pytest.mark.realtime
def test_a_campaign_models_the_client_and_samples_the_server(tmp_path):
    (campaign := tmp_path / "c.yml").write_text(
        "workload: telemetry\n"
        "factors: {target: cortex-m4, security: psk, session: keep-alive, readings: 2, rtt: 20 ms, radio: lte}\n"
    )
    gatewatt("run", campaign, "--out", out := tmp_path / "out", *BRIEF)
    (run,) = table(out / "runs.csv")
    assert (run["status"], run["meter"], run["cycles"], run["client_cpu_percent"]) == ("ok", "simulated", "", "")
    readings, instructions = int(run["operations"]), int(run["instructions"])
    work, idle = instructions * 1e-9, (instructions * 100e-9 + 0.02) * 5e-3
    assert float(run["client_net_joules"]) == pytest.approx(readings * work, rel=1e-4)
    assert float(run["client_joules"]) == pytest.approx(readings * (work + idle), rel=1e-4)
    assert int(run["server_samples"]) > 0 == int(run["client_samples"]) and float(run["radio_joules"]) > 0
    page = (out / "report.html").read_text()
    assert "On the microcontroller" in page and "latency ms (simulated)" in page
    quickly("verify", out)

    shutil.copytree(out, edited := tmp_path / "edited")
    record = json.loads((path := next(edited.rglob("run.json"))).read_text())
    record["modelled"]["client"]["instructions"] += 1000
    path.write_text(json.dumps(record))
    done = quickly("verify", edited, status=1)
    assert "client_modelled_instructions" in done.stdout + done.stderr


@pytest.mark.root  # to capture on this machine's loopback
@pytest.mark.integration
def test_the_controller_carries_the_records_of_a_board_in_an_inventory(tmp_path):
    (campaign := tmp_path / "c.yml").write_text(
        "workload: telemetry\nfactors: {target: [cortex-m4, linux], security: psk, readings: 2}\n"
    )
    with nucleo(tmp_path, calls := []) as port:
        (bench := tmp_path / "bench.yml").write_text(
            "server: {hosts: {pc: {ansible_connection: local, gatewatt_metered: false}}}\n"
            "client: {hosts: {chip: {gatewatt_access: serial, gatewatt_board: nucleo-f411re, "
            f"gatewatt_port: {port}, gatewatt_metered: true}}}}}}\n"
        )
        arguments = (campaign, "--bench", bench, "--meter", "none", "--out", out := tmp_path / "out", *BRIEF)
        done = gatewatt("run", *arguments, env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "client is a microcontroller" in done.stderr and len(calls) == 1
    (run,) = table(out / "runs.csv")
    assert (run["status"], run["tls_version"], run["cycles"], run["client_joules"]) == ("ok", "1.2", "", "")
    assert int(run["instructions"]) > 2e5
    assert "its share of the latency is simulated" in (out / "report.html").read_text()
    quickly("verify", out)
