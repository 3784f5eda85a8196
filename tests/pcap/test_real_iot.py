import io
import json
import subprocess
from decimal import Decimal

import pytest

from gatewatt.pcap.keylog import read_decrypted
from gatewatt.pcap.ladder import rungs
from gatewatt.pcap.timing import read_connections
from tests.commands import gatewatt
from tests.pcap import record, record_iot, tshark

pytestmark = [pytest.mark.integration, pytest.mark.xdist_group("iot")]

NAMES = (*record_iot.DTLS, "mqtt", "http2", "marker")


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("iot")
    record.record_into(folder, record_iot.__file__)
    return folder / "iot.pcapng"


@pytest.fixture(scope="module")
def flows(capture):
    return dict(zip(NAMES, read_connections(capture, udp=True), strict=True))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("1.0", {"protocol": "dtls", "tls_version": "1.0", "cipher_suite": "TLS_RSA_WITH_AES_128_CBC_SHA"}),
        ("1.2", {"tls_version": "1.2", "cipher_id": 0xC0AE, "group": "secp256r1", "server": "127.0.0.1:5002"}),
        ("1.2", {"signature": "ecdsa_secp256r1_sha256", "requests": 1, "client_certificate": False, "closed": None}),
        ("psk", {"cipher_suite": "TLS_PSK_WITH_AES_128_CCM_8", "certificate_bytes": None, "resumed": False}),
        ("psk with a key exchange", {"group": "secp384r1", "signature": None}),
        ("mutual", {"client_certificate": True, "group": "x25519", "signature": "rsa_pss_rsae_sha256"}),
        ("refused", {"protocol": "dtls", "tls_version": None, "alerts": ("handshake_failure",)}),
        ("full", {"resumed": False}),
        ("resumed", {"resumed": True, "certificate_bytes": None}),
        ("mqtt", {"protocol": "mqtt", "tls_version": None}),
        ("http2", {"protocol": "http2", "requests": 1}),
        ("marker", {"protocol": "udp", "server": "127.0.0.1:9", "retransmissions": None}),
    ],
)
def test_the_wire_shows_what_the_client_asked_for(flows, name, expected):
    assert {key: getattr(flows[name], key) for key in expected} == expected


def test_the_certificates_size_is_that_of_the_servers_file(capture, flows):
    der = subprocess.check_output(["openssl", "x509", "-in", capture.with_name("rsa.pem"), "-outform", "der"])
    assert flows["mutual"].certificate_bytes == 3 + len(der)


def test_dtls_steps_are_where_tsharks_own_summary_completes_each_message(capture, flows):
    steps = {
        "client_hello": (True, "Client Hello"),
        "hello_verify_request": (False, "Hello Verify Request"),
        "server_hello": (False, "Server Hello"),
        "certificate": (False, "Certificate"),
        "server_key_exchange": (False, "Server Key Exchange"),
        "server_hello_done": (False, "Server Hello Done"),
        "client_certificate_message": (True, "Certificate"),
        "client_key_exchange": (True, "Client Key Exchange"),
        "client_change_cipher_spec": (True, "Change Cipher Spec"),
        "server_finished": (False, "Encrypted Handshake Message"),
        "request": (True, "Application Data"),
        "response": (False, "Application Data"),
    }
    rows = tshark.fields(
        capture, "udp.srcport", "udp.dstport", "frame.time_epoch", "frame.len", "_ws.col.Info", display="udp"
    )
    assert any("Certificate (Fragment)" in row[-1] for row in rows)
    for name in record_iot.DTLS:
        flow, expected = flows[name], {}
        port = flow.client.rpartition(":")[2]
        own = [row for row in rows if {port, flow.server.rpartition(":")[2]} == set(row[:2])]
        assert (flow.frames, flow.bytes) == (len(own), sum(int(row[3]) for row in own))
        for sender, _, time, _, info in own:
            for message in info.split("[")[0].replace(" (Reassembled)", "").split(", "):
                expected.setdefault((sender == port, message), int(Decimal(time).scaleb(9)) - flow.start_ns)
        assert {step: flow.steps.get(step) for step in steps} == {step: expected.get(it) for step, it in steps.items()}


def test_the_ladder_names_the_messages_of_each_protocol(capture, flows):
    said = {name: [] for name in NAMES}
    for rung in rungs(capture):
        said[NAMES[rung.connection]] += [(rung.from_client, part) for part in rung.label.split(", ")]
    assert [
        part for _, part in said["mqtt"] if part not in ("SYN", "SYN-ACK", "ACK", "FIN", "RST", "retransmission")
    ] == [*("CONNECT", "CONNACK", "PUBLISH (QoS 2)", "PUBREC", "PUBREL", "PUBCOMP", "DISCONNECT")]
    assert {(True, "HTTP/2 preface"), (True, "HEADERS"), (False, "HEADERS"), (False, "DATA")} <= set(said["http2"])
    assert {(False, "HelloVerifyRequest"), (False, "Certificate (fragment)"), (False, "Certificate")} <= set(
        said["1.0"]
    )


def test_udp_rows_need_the_flag_and_the_warning_leads_to_them(capture, flows):
    without = gatewatt("pcap", "timing", capture, "--format", "json")
    assert [row["protocol"] for row in json.loads(without.stdout)] == ["mqtt", "http2"]
    count = sum(flow.frames for name, flow in flows.items() if name not in ("mqtt", "http2"))
    assert f"left out {count} frames of UDP. Add --udp" in without.stderr
    piped = capture.read_bytes().decode("latin-1")
    done = gatewatt("pcap", "timing", "-", "--udp", "--format", "json", input=piped, encoding="latin-1")
    assert json.loads(done.stdout) == [flow.row() for flow in flows.values()]
    assert "left out" not in done.stderr
    played = gatewatt("pcap", "replay", capture, "--udp", "--connection", flows["psk"].connection, "--speed", "inf")
    assert "HelloVerifyRequest" in played.stdout


def test_a_key_log_leaves_udp_rows_as_they_are(capture, flows, tmp_path):
    (tmp_path / "keys.log").write_text(f"CLIENT_RANDOM {'00' * 32} {'00' * 48}\n")
    warnings = []
    found = read_decrypted(io.BytesIO(capture.read_bytes()), tmp_path / "keys.log", warnings.append, udp=True)
    assert list(found) == list(flows.values())
    assert not any("opens only" in warning for warning in warnings)
