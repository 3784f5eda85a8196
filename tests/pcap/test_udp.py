"""What no program here can produce: DTLS 1.3, QUIC, CoAP, and losses."""

import io
import random

import pytest

from gatewatt.pcap import retention, source
from gatewatt.pcap.ladder import rungs
from gatewatt.pcap.messages import RETRY_RANDOM
from gatewatt.pcap.summary import summarise
from gatewatt.pcap.timing import read_connections
from tests.pcap import build, quic
from tests.pcap.build import datagrams, dtls_message, dtls_record, extensions, message

MS = 1_000_000
KEY_SHARE = {51: b"\0\x1d\0\x20" + bytes(32)}


def client_hello(random=bytes(32)):
    return b"\xfe\xfd" + random + b"\0\0" + b"\0\4\xc0\xa8\x13\1" + b"\1\0"


def server_hello(suite, by_type, random=bytes(32), version=b"\xfe\xfd"):
    return version + random + b"\0" + suite.to_bytes(2) + b"\0" + extensions(by_type)


def psk_session(random=bytes(32)):
    finished = dtls_record(20, b"\1") + dtls_record(22, b"\1\0\0\0" + bytes(36), epoch=1)  # it looks like a hello
    return [
        (True, dtls_message(1, 0, client_hello(random))),
        (False, dtls_message(2, 0, server_hello(0xC0A8, {})) + dtls_message(14, 1, b"")),
        (True, dtls_message(16, 1, b"\0\1a") + finished),
        (False, finished),
        (True, dtls_record(23, bytes(30), epoch=1)),
    ]


QUIC_HELLO = message(1, b"\3\3" + bytes(33) + b"\0\2\x13\2\1\0" + extensions({43: b"\2\3\4", 21: bytes(1500)}))
QUIC_ANSWER = quic.crypto(message(2, server_hello(0x1302, {43: b"\3\4"} | KEY_SHARE, version=b"\3\3")))
DIFFIE_HELLMAN = b"\0\x80" + b"\xf1" * 128 + b"\0\1\2" + b"\0\1\5" + b"\4\1" + b"\0\1\0"
BIG_CERTIFICATE = (900).to_bytes(3) + (897).to_bytes(3) + bytes(897)


FIRST, SECOND, RETRIED, REFUSED = map(quic.Connection, (b"1", b"2", b"3", b"4"), (quic.V1, quic.V2, quic.V1, quic.V1))


def quic_session(it):
    return [
        (True, it.initial(True, quic.crypto(QUIC_HELLO[:1000]))),
        (True, it.initial(True, quic.crypto(QUIC_HELLO[1000:], 1000), number=1)),
        (False, it.initial(False, QUIC_ANSWER) + it.handshake(False)),
        (True, it.handshake(True) + it.one_rtt(True)),
        (False, it.one_rtt(False)),
    ]


SESSIONS = {
    "1.3": [
        (True, dtls_message(1, 0, client_hello())),
        (False, dtls_message(2, 0, server_hello(0x1301, {43: b"\xfe\xfc"}, RETRY_RANDOM))),
        (True, dtls_message(1, 1, client_hello())),
        (
            False,
            dtls_message(2, 1, server_hello(0x1301, {43: b"\xfe\xfc"} | KEY_SHARE)) + b"\x2e\0\0\0\x14" + bytes(20),
        ),
        *[(side, b"\x2f\0\0\0\x14" + bytes(20)) for side in (False, True)],
    ],
    "lossy": [
        *[(True, dtls_message(1, 0, client_hello()))] * 2,
        (False, dtls_message(2, 0, server_hello(0xC02B, {}))),
        *[
            (False, dtls_message(11, 1, BIG_CERTIFICATE, *span))
            for span in ((600, None), (0, 300), (0, 300), (200, 600))
        ],
    ],
    "large key exchange": [
        (True, dtls_message(1, 0, client_hello())),
        (False, dtls_message(2, 0, server_hello(0x009E, {}))),
        *[(False, dtls_message(12, 1, DIFFIE_HELLMAN, *span)) for span in ((0, 100), (100, None))],
    ],
    "quic of an unknown version": [
        (True, b"\xc0\x1a\x2a\x3a\x4a".ljust(1200, b"\0")),
        (False, b"\x80" + bytes(9) + b"\1"),
    ],
    "connection id": [
        *psk_session()[:2],
        *[(side, dtls_record(20, b"\1")) for side in (True, False)],
        *[(side, dtls_record(25, bytes(40), epoch=1)) for side in (True, False, True)],
    ],
    "after STUN": [(False, b"\0\1\0\0\x21\x12\xa4\x42" + bytes(12)), *psk_session()],
    "quic": quic_session(FIRST),
    "quic again": quic_session(FIRST),
    "quic 2": quic_session(SECOND),
    "quic retry": [*quic_session(RETRIED)[:2], (False, RETRIED.header(False, quic.RETRY) + b"token" + bytes(16))],
    "quic refused": [*quic_session(REFUSED)[:2], (False, REFUSED.initial(False, quic.close(120)))],
}


@pytest.fixture(scope="module")
def content():
    flows = (datagrams(*turns, port=50000 + index) for index, turns in enumerate(SESSIONS.values()))
    return build.pcap([(time_ns + index * 10**9, data) for index, own in enumerate(flows) for time_ns, data in own])


@pytest.fixture(scope="module")
def flows(content):
    return dict(zip(SESSIONS, read_connections(io.BytesIO(content), pytest.fail, udp=True), strict=True))


def milliseconds(flow):
    return {step: time_ns // MS for step, time_ns in flow.steps.items() if step != "last_frame"}


def read(frames, warn=pytest.fail):
    return list(read_connections(io.BytesIO(build.pcap(frames)), warn, udp=True))


def test_dtls_1_3_has_its_own_version_and_no_encrypted_steps(flows):
    flow = flows["1.3"]
    assert (flow.protocol, flow.tls_version, flow.cipher_id, flow.group) == ("dtls", "1.3", 0x1301, "x25519")
    assert (flow.resumed, flow.client_certificate, flow.retransmissions, flow.requests) == (False, None, None, None)
    assert milliseconds(flow) == {
        "client_hello": 0,
        "hello_retry_request": 1,
        "second_client_hello": 2,
        "server_hello": 3,
    }


def test_a_retry_request_that_the_snap_length_has_cut_is_no_server_hello():
    frames = [(time_ns, data[:105]) for time_ns, data in datagrams(*SESSIONS["1.3"])]
    sizes = [len(data) for _, data in datagrams(*SESSIONS["1.3"])]
    content = build.pcap([]) + b"".join(
        build.pcap([frame])[24:36] + size.to_bytes(4, "little") + frame[1]
        for frame, size in zip(frames, sizes, strict=True)
    )
    [flow] = read_connections(io.BytesIO(content), pytest.fail, udp=True)
    assert (milliseconds(flow)["hello_retry_request"], milliseconds(flow)["server_hello"]) == (1, 3)


def test_a_dtls_message_ends_with_its_last_missing_fragment_and_a_repeat_is_no_second_hello(flows):
    flow = flows["lossy"]
    assert milliseconds(flow) == {"client_hello": 0, "server_hello": 2, "certificate": 6}
    assert (flow.retransmissions, flow.certificate_bytes) == (2, 900)


def test_a_key_exchange_in_fragments_gives_its_group_and_signature(flows):
    assert (flows["large key exchange"].group, flows["large key exchange"].signature) == ("dh1024", "rsa_pkcs1_sha256")


def test_records_with_a_connection_id_give_the_finished_and_are_not_taken_for_data(flows):
    steps = milliseconds(flows["connection id"])
    assert (steps["client_finished"], steps["server_finished"], "first_data" in steps) == (4, 5, False)


def test_the_client_of_dtls_sends_the_hello_and_what_precedes_that_is_no_data(flows):
    flow = flows["after STUN"]
    assert (flow.server, milliseconds(flow)["first_data"], "second_client_hello" in flow.steps) == (
        "10.0.0.2:20220",
        5,
        False,
    )


@pytest.mark.parametrize("name", ["quic", "quic again", "quic 2"])
def test_quic_gives_its_hellos_on_any_port(flows, name):
    flow = flows[name]
    assert (flow.protocol, flow.tls_version, flow.cipher_id, flow.group) == ("quic", "1.3", 0x1302, "x25519")
    assert milliseconds(flow) == {"client_hello": 1, "server_hello": 2}


def test_quic_shows_a_retry_and_a_refusal(flows):
    assert flows["quic of an unknown version"].protocol == "quic"
    assert milliseconds(flows["quic retry"]) == {"client_hello": 1, "quic_retry": 2}
    assert (flows["quic refused"].alerts, milliseconds(flows["quic refused"])["close"]) == (
        ("no_application_protocol",),
        2,
    )


def test_the_ladder_names_quics_packets(content, flows):
    assert [rung.label for rung in rungs(io.BytesIO(content), flows["quic"].connection)] == [
        *("Initial", "Initial, ClientHello", "Initial, ServerHello, Handshake", "Handshake, 1-RTT", "1-RTT")
    ]


def test_a_summary_keeps_protocols_apart(flows):
    names = {str(summary.kind).partition("\n")[0] for summary in summarise(flows.values())}
    assert {"10.0.0.2:20220, DTLS 1.3, x25519", "10.0.0.2:20220, QUIC with TLS 1.3, x25519"} <= names


def test_a_handshake_that_spans_two_runs_of_tshark_is_still_read(monkeypatch):
    frames = datagrams(*quic_session(FIRST))
    monkeypatch.setattr(source, "CHUNK_BYTES", len(build.pcap(frames[:2])))
    assert [rung.label for rung in rungs(io.BytesIO(build.pcap(frames)))][2] == "Initial, ServerHello, Handshake"


def test_a_flow_that_is_ended_early_is_dissected_first(monkeypatch):
    for name in ("RECENT_CONNECTIONS", "MAX_OPEN_CONNECTIONS"):
        monkeypatch.setattr(retention, name, 0)
    assert [flow.cipher_id for flow in read(datagrams(*psk_session()), print)] == [0xC0A8]


def test_a_new_dtls_session_between_the_same_ports_is_a_new_row():
    found = read(datagrams(*psk_session(), psk_session()[0], *psk_session(b"r" * 32)))
    assert [(flow.frames, flow.retransmissions, flow.requests) for flow in found] == [(6, 1, 1), (5, 0, 1)]


def test_without_tshark_the_rows_stay_and_a_warning_explains_their_empty_steps(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    warnings = []
    [flow] = read(datagrams(*psk_session()), warnings.append)
    assert (flow.protocol, flow.frames, flow.tls_version, milliseconds(flow)) == ("dtls", 5, None, {})
    assert "without tshark. Run `gatewatt setup`" in warnings[0]


def test_coap_counts_requests_and_not_their_repeats():
    post, get = b"\x42\2\0\1tk\xb4room\x04=\x1b[J\xff21.5", b"\x50\1\0\2"
    frames = datagrams(
        (True, post), (True, post), (False, b"\x60\0\0\1"), (False, b"\x42\x44\0\7tk"), (True, get), server_port=5683
    )
    [flow] = read(frames)
    assert (flow.protocol, flow.requests, flow.retransmissions) == ("coap", 2, 1)
    assert milliseconds(flow) == {"first_data": 0, "request": 0, "response": 3, "last_data": 4}
    assert [rung.label for rung in rungs(io.BytesIO(build.pcap(frames)))] == [
        *("CON POST /room/=?[J", "CON POST /room/=?[J, retransmission", "ACK empty", "CON 2.04", "NON GET")
    ]


@pytest.mark.parametrize(
    ("turns", "protocol", "requests"),
    [
        ([(True, b"\x40\1\0\1\xb4temp")], "coap", 1),
        ([(True, b"\x40\1\0\1"), (False, b"\x60\x45\0\1\xff21")], "coap", 1),
        ([(True, b"\x40\1\0\1"), (False, b"\x60\x45\0\2\xff21")], "udp", None),
        ([(True, b"")], "udp", None),
        *[
            ([(True, name + b"\0\0\0\1\0\0\0\0\0\1\3www\0\0\1\0\1")], "udp", None) for name in (b"\x16\1", b"\x90\xff")
        ],  # DNS
    ],
)
def test_coap_on_another_port_needs_a_path_or_an_answer_and_look_alikes_stay_udp(turns, protocol, requests):
    [flow] = read(datagrams(*turns))
    assert (flow.protocol, flow.requests) == (protocol, requests)


def test_a_sleeping_device_may_use_one_coap_message_id_again():
    [(time_ns, frame)] = datagrams((True, b"\x50\2\0\1"), server_port=5683)
    [flow] = read([(time_ns + minutes * 60 * 10**9, frame) for minutes in (0, 10, 20)])
    assert (flow.requests, flow.retransmissions) == (3, 0)


def test_a_summary_does_not_pool_coap_over_tcp_with_coap_over_udp():
    frames = build.frames(build.talk((True, b"\0\xe1"))) + datagrams((True, b"\x40\1\0\1\xb1t"), server_port=443)
    names = [str(summary.kind) for summary in summarise(read(sorted(frames)))]
    assert sorted(names) == ["10.0.0.2:443, CoAP", "10.0.0.2:443, CoAP over TCP"]


def test_random_datagrams_are_taken_for_no_protocol():
    chance = random.Random(1)
    flows = (
        datagrams(*((side, chance.randbytes(30)) for side in (True, False)), port=port)
        for port in range(10_000, 13_000)
    )
    assert {flow.protocol for flow in read([frame for own in flows for frame in own], print)} == {"udp"}


def test_tcp_and_udp_between_the_same_ports_are_numbered_together_and_kept_apart():
    tcp, udp = build.frames(build.talk()), datagrams((False, b"an answer"), (True, b"a question"), server_port=443)
    found = read(sorted([udp[0], *((time_ns + 1, data) for time_ns, data in tcp), udp[1]]))
    assert [(flow.connection, flow.protocol, flow.frames, flow.server) for flow in found] == [
        *((0, "udp", 2, "10.0.0.2:443"), (1, "tcp", 6, "10.0.0.2:443"))
    ]
