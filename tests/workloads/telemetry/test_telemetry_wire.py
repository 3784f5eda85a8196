"""Telemetry cells against the real servers: what crosses the wire, and how it compares with figures from elsewhere."""

from functools import cache

import pytest

from gatewatt.pcap.files import read_frames
from gatewatt.workloads.capture import capturing
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.telemetry.servers import refusal_of_psk_in_tls_1_3
from tests.workloads.telemetry.sending import prepared, send, telemetry

pytestmark = pytest.mark.xdist_group("telemetry-wire")


@pytest.fixture(scope="module")
def results(player):
    """Of a reading of 64 B. Each cell is run once."""

    @cache
    def of(protocol, security, tls, session, qos, cipher):
        factors = {"protocol": protocol, "security": security, "tls": tls, "session": session, "cipher": cipher}
        return send(player, **factors, qos=qos, payload=64).results

    def with_defaults(protocol, security="none", tls=1.2, session="full", qos=1, cipher="aes-128-gcm"):
        return of(protocol, security, tls, session, qos, cipher)

    return with_defaults


@pytest.mark.parametrize(
    ("protocol", "security", "tls", "session", "round_trips"),
    [
        ("http", "none", None, "full", 2),
        ("http", "ecdsa-p256", "1.2", "full", 4),
        ("http", "ecdsa-p256", "1.2", "resumed", 3),
        ("http", "ecdsa-p256", "1.3", "resumed", 3),
        ("http", "ecdsa-p256", "1.3", "keep-alive", 1),
        ("http2", "none", None, "keep-alive", 1),
        ("http2", "ecdsa-p256", "1.2", "resumed", 3),
        ("http2", "ecdsa-p256", "1.3", "full", 3),
        ("mqtt", "none", None, "full", 3),
        ("mqtt", "ecdsa-p256", "1.2", "full", 5),
        ("mqtt", "ecdsa-p256", "1.2", "resumed", 4),
        ("mqtt", "ecdsa-p256", "1.3", "full", 4),
        ("mqtt", "ecdsa-p256", "1.3", "resumed", 4),
        ("mqtt", "psk", "1.2", "full", 5),
        ("coap", "none", None, "full", 1),
        ("coap", "psk", "1.2", "full", 4),
        ("coap", "ecdsa-p256", "1.2", "full", 4),
    ],
)
def test_a_cell_is_on_the_wire_and_every_reading_arrives(results, protocol, security, tls, session, round_trips):
    seen = results(protocol, security, float(tls or 1.2), session)
    assert (seen["operations"], seen["readings_sent"], seen["readings_lost"]) == (10, 10, 0)
    assert (seen["tls_version"], seen["resumed"], seen["round_trips"]) == (tls, session == "resumed", round_trips)
    assert ("_PSK_" in (seen["cipher_suite"] or "")) == (security == "psk")
    assert seen["bytes_up"] + seen["bytes_down"] == seen["wire_bytes"] >= seen["message_bytes"] > 64
    assert seen["latency_seconds"] > 0


@pytest.mark.parametrize(("protocol", "tls", "overhead"), [("mqtt", 1.2, 21), ("mqtt", 1.3, 14), ("coap", 1.2, 29)])
def test_a_record_adds_the_bytes_that_the_ietf_gives(results, protocol, tls, overhead):
    """Its Comparison of CoAP Security Protocols has them for a tag of 8 bytes. A reading is two records."""
    plain = results(protocol)["message_bytes"]
    short_tag = results(protocol, "ecdsa-p256", tls, "keep-alive", cipher="aes-128-ccm-8")
    assert short_tag["message_bytes"] == plain + 2 * overhead
    assert results(protocol, "ecdsa-p256", tls)["message_bytes"] == plain + 2 * (overhead + 8)


def test_a_pre_shared_key_in_tls_1_3_is_left_out_only_where_mosquitto_refuses_it(player, results):
    """Debian 12's takes it, and Debian 13's does not."""
    if refusal_of_psk_in_tls_1_3(player.bench.shell("server")):
        with pytest.raises(RunFailed, match="cannot connect"):
            results("mqtt", "psk", 1.3)
        return
    seen = results("mqtt", "psk", 1.3)
    assert (seen["operations"], seen["tls_version"], seen["resumed"], seen["round_trips"]) == (10, "1.3", False, 4)
    assert seen["wire_bytes"] == pytest.approx(2480, rel=0.1)  # as captured from mosquitto_pub


@pytest.mark.parametrize(
    ("cell", "connection_bytes", "message_bytes"),
    [  # captured from mosquitto_pub and coap-client on Debian 12
        (("coap",), 161, 161),
        (("coap", "ecdsa-p256"), 2382, 235),
        (("mqtt",), 970, 207),
        (("mqtt", "none", 1.2, "full", 2), 1110, 347),
        (("mqtt", "ecdsa-p256", 1.3), 3348, 251),
        (("mqtt", "ecdsa-p256", 1.2), 2759, None),
        (("mqtt", "psk", 1.2), 2032, None),
    ],
)
def test_the_bytes_are_those_of_the_stock_clients(results, cell, connection_bytes, message_bytes):
    seen = results(*cell)
    assert seen["wire_bytes"] == pytest.approx(connection_bytes, rel=0.1)
    assert not message_bytes or seen["message_bytes"] == pytest.approx(message_bytes, rel=0.1)


@pytest.mark.parametrize(("protocol", "headers"), [("mqtt", 66 + 8), ("coap", 42 + 15)])
def test_a_reading_that_nothing_acknowledges_has_no_latency(results, protocol, headers):
    seen = results(protocol, session="keep-alive", qos=0)
    assert (seen["operations"], seen["round_trips"], seen["latency_seconds"]) == (10, 0, None)
    assert seen["message_bytes"] == headers + 64


@pytest.mark.parametrize(("protocol", "tls"), [("http", 1.3), ("mqtt", 1.2), ("coap", 1.2)])
def test_realistic_certificates_cross_the_wire_both_ways(player, results, protocol, tls):
    certificates = {"client_auth": True, "client_key": "rsa-2048", "chain": "intermediate"}
    seen = send(player, protocol=protocol, tls=tls, group="x25519", payload=64, readings=2, **certificates).results
    assert (seen["client_certificate"], seen["strength_bits"], seen["tls_group"]) == (True, 112, "x25519")
    assert seen["bytes_up"] > 2 * 2 * 256 + 256 + 1000  # two keys with their signatures, and the handshake's own


def test_coap_sends_a_long_reading_in_blocks(player):
    seen = send(player, protocol="coap", security="none", payload=5000, readings=2).results
    assert (seen["operations"], seen["round_trips"], seen["frames"]) == (2, 5, 10)


@pytest.mark.parametrize(("protocol", "security"), [("http2", "ecdsa-p256"), ("mqtt", "psk"), ("coap", "psk")])
def test_the_bytes_of_a_load_are_those_of_its_capture(player, protocol, security):
    campaign = telemetry(protocol=protocol, security=security, readings=50)
    with prepared(player, campaign) as load, capturing(player.bench, path := player.folder / "load.pcapng", 120):
        load.run_for(0, 120)
    seen, lengths = load.tally(1), [length for _, _, length, _ in read_frames(path)]
    # The capture also holds the one reading before the window.
    assert seen["wire_bytes"] == pytest.approx(sum(lengths) / 51, rel=0.03)
    assert seen["frames"] == pytest.approx(len(lengths) / 51, rel=0.05)


def test_a_load_goes_on_until_its_time_is_up_on_one_connection(player):
    sent = send(player, seconds=0.3, security="none", session="keep-alive", readings=1)
    assert sent.done.seconds >= 0.3 and sent.results["operations"] == sent.done.operations > 1
    assert not sent.done.events


@pytest.mark.parametrize("qos", [0, 1])
def test_a_sparse_load_does_not_wake_to_read_the_clock_at_its_end(player, qos):
    campaign = telemetry(protocol="mqtt", security="none", session="keep-alive", qos=qos, interval=2, readings=1)
    with prepared(player, campaign) as load:
        done = load.run(1, 120)
    assert done.end_ns - done.start_ns == 2_000_000_000


@pytest.mark.parametrize(("protocol", "ping_bytes"), [("http", 2 * 66), ("mqtt", 2 * 68), ("coap", 2 * 46)])
def test_a_kept_connection_sends_its_keep_alives_and_pays_for_them(player, protocol, ping_bytes):
    campaign = telemetry(protocol=protocol, security="none", session="keep-alive", keepalive=5, interval=6, readings=1)
    with prepared(player, campaign) as load, capturing(player.bench, path := player.folder / "load.pcapng", 120):
        done = load.run(1, 120)
    seen = load.tally(1)
    assert seen["keepalives"] == 1
    assert seen["keepalive_bytes"] in (ping_bytes, ping_bytes + 66)  # with TCP's acknowledgement of the answer
    (reading, _), (ping, _) = done.events
    assert 5 <= (ping - reading) / 1e9 < 6 <= done.seconds
    frames = [(time_ns, length) for time_ns, _, length, _ in read_frames(path)]
    after_silence = next(at for at in range(1, len(frames)) if frames[at][0] - frames[at - 1][0] > 4e9)
    assert sum(length for _, length in frames[after_silence:][:2]) == ping_bytes
