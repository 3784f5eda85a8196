"""Which telemetry cells exist, and how their values may be written."""

import re
from types import SimpleNamespace

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.workloads.bench import ROLES, Bench
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.shell import Shell
from gatewatt.workloads.telemetry.results import check_arrivals
from tests.workloads.telemetry.sending import telemetry


def cell(**factors):
    (found,) = telemetry(**factors).cells
    return found


def test_every_combination_that_the_libraries_have_is_planned_once():
    campaign = telemetry(
        protocol="all", security="none,psk,ecdsa-p256", tls="1.2,1.3", session="full,resumed,keep-alive"
    )
    planned = [tuple(each[name] for name in ("protocol", "security", "tls", "session")) for each in campaign.cells]
    sessions, unresumed = ("full", "resumed", "keep-alive"), ("full", "keep-alive")
    wanted = [(name, "none", None, session) for name in ("http", "http2", "mqtt", "coap") for session in unresumed]
    wanted += [
        (name, "ecdsa-p256", tls, session)
        for name in ("http", "http2", "mqtt")
        for tls in ("1.2", "1.3")
        for session in sessions
    ]
    wanted += [("mqtt", "psk", tls, session) for tls in ("1.2", "1.3") for session in unresumed]
    wanted += [("mqtt", "psk", "1.2", "resumed")]
    wanted += [("coap", key, "1.2", session) for key in ("psk", "ecdsa-p256") for session in unresumed]
    assert sorted(planned, key=str) == sorted(wanted, key=str)
    assert len(campaign.omissions) == 5


@pytest.mark.parametrize(
    ("factors", "reason"),
    [
        ({"security": "none", "session": "resumed"}, "no session to resume"),
        ({"protocol": "http2", "security": "psk"}, "nginx takes no pre-shared key"),
        ({"protocol": "http2", "cipher": "aes-128-cbc"}, "HTTP/2 forbids"),
        ({"protocol": "coap", "qos": 2}, "CoAP has no qos 2"),
        ({"protocol": "coap", "tls": 1.3}, "no DTLS 1.3"),
        ({"protocol": "coap", "session": "resumed"}, "libcoap cannot resume"),
        ({"protocol": "coap", "qos": 0, "payload": 1025}, "blocks, which need qos 1"),
        ({"protocol": "coap", "client_auth": True, "client_key": "ed25519"}, "no ed25519 in DTLS"),
        ({"group": "X25519MLKEM768"}, "X25519MLKEM768 needs tls 1.3"),
        ({"security": "psk", "tls": 1.3, "group": "P-224"}, "secp224r1 needs tls 1.2"),
        ({"security": "psk", "tls": 1.3, "cipher": "aes-256-gcm"}, "only with SHA-256"),
        ({"security": "rsa", "cipher": "aes-128-ccm-8"}, "needs an ECDSA key, not rsa-2048"),
        ({"cipher": "PSK-AES128-CCM8"}, "needs a pre-shared key"),
        ({"session": "resumed", "interval": "15 min"}, "tickets last 2 hours"),
    ],
)
def test_a_combination_that_cannot_exist_is_left_out_with_its_reason(factors, reason):
    with pytest.raises(BadInput, match=f"no cell is left: .*{reason}"):
        telemetry(**factors)


@pytest.mark.parametrize(
    ("factors", "empty"),
    [
        ({"protocol": "http", "security": "none"}, "tls cipher group client_auth chain client_key qos keepalive"),
        ({"security": "psk", "session": "keep-alive"}, "group client_auth chain client_key"),
        ({"security": "psk", "tls": 1.3}, "client_auth chain client_key keepalive"),
        ({"client_auth": True, "session": "keep-alive"}, ""),
    ],
)
def test_a_factor_that_does_not_apply_is_empty(factors, empty):
    assert [name for name, value in cell(**factors).items() if value is None] == empty.split()


@pytest.mark.parametrize(
    ("key", "text", "name", "stored"),
    [
        ("interval", "10 s", "interval", 10),
        ("interval", "80ms", "interval", 0.08),
        ("interval", "0 s", "interval", 0),
        ("rate", "1/10s", "interval", 10),
        ("rate", "6/min", "interval", 10),
        ("rate", "0", "interval", 0),
        ("protocol", "HTTP/2", "protocol", "http2"),
        ("protocol", "CoAP", "protocol", "coap"),
        ("tls", "DTLS 1.2", "tls", "1.2"),
        ("security", "PSK", "security", "psk"),
        ("security", "plain", "security", "none"),
    ],
)
def test_values_are_read_as_people_write_them(key, text, name, stored):
    assert cell(**{key: text})[name] == stored


def test_a_rate_replaces_the_interval_of_a_file_but_cannot_stand_beside_one(tmp_path):
    assert {each["interval"] for each in load_campaign("telemetry", ["rate=1/10s"]).cells} == {10}
    (path := tmp_path / "both.yml").write_text("workload: telemetry\nfactors:\n  interval: 5\n  rate: 1/10s\n")
    with pytest.raises(BadInput, match=r"4.*rate is another way to write interval"):
        load_campaign(str(path))
    path.write_text("workload: telemetry\nfactors: {rate: [1, 2]}\nexclude: [{rate: 2}, {rate: 3}]\n")
    campaign = load_campaign(str(path))
    assert [each["interval"] for each in campaign.cells] == [1]
    assert "no combination has rate 3" in campaign.omissions[0]


@pytest.mark.parametrize("text", ["https", "mqtts", "DTLS"])
def test_a_secure_protocol_as_security_gets_no_suggestion_in_the_clear(text):
    with pytest.raises(BadInput, match="does not say which key") as refusal:
        telemetry(security=text)
    assert not re.search(r"\b(http|none)\b", str(refusal.value))


def test_a_secure_scheme_as_protocol_points_to_security():
    with pytest.raises(BadInput, match="Write http here, and give a key under `security`"):
        telemetry(protocol="https")
    with pytest.raises(BadInput, match="HTTP/3 is not offered"):
        telemetry(protocol="HTTP/3")


@pytest.mark.parametrize(("version", "left_out"), [("2.0.11", 0), ("2.0.21", 1), ("2.1.0", 1)])
def test_a_newer_mosquitto_has_no_pre_shared_key_in_tls_1_3(version, left_out):
    said = SimpleNamespace(stdout=f"mosquitto version {version}\n")
    node = SimpleNamespace(name="node", run=lambda *_, **__: said)
    bench = Bench("bench", dict.fromkeys(ROLES, SimpleNamespace(get={Shell: node}.get)))
    campaign = telemetry(security="psk,ecdsa-p256", tls="1.2,1.3")
    reasons = campaign.workload.unsupported_cells(bench, campaign.cells, set())
    refused = [(each["security"], each["tls"]) for each, reason in zip(campaign.cells, reasons, strict=True) if reason]
    assert refused == [("psk", "1.3")] * left_out


def test_a_loss_fails_a_run_only_if_chance_cannot_explain_it():
    check_arrivals(100, 74, 0.1, may_lose=True)  # 26 or more are lost 4.1 times in a million
    with pytest.raises(RunFailed, match="72 of 100 readings, which a loss of 10% cannot explain"):
        check_arrivals(100, 72, 0.1, may_lose=True)
    with pytest.raises(RunFailed, match="a loss of 0% cannot explain"):
        check_arrivals(100, 99, 0, may_lose=True)
    with pytest.raises(RunFailed, match="99 of 100 readings, although every one must arrive"):
        check_arrivals(100, 99, 0.1, may_lose=False)
    with pytest.raises(RunFailed, match="no energy"):
        check_arrivals(1, 0, 0.1, may_lose=True)
