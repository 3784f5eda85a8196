import io
import tracemalloc

import pytest

from gatewatt.pcap import reassembly, retention, source
from gatewatt.pcap.headers import fragments
from gatewatt.pcap.timing import read_connections
from tests.pcap import build
from tests.pcap.build import CLIENT_HELLO, connections, ethernet, ipv4, talk, tcp

pytestmark = pytest.mark.slow
GET, OK = (True, b"GET / HTTP/1.1\r\n\r\n"), (False, b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi")
LIMIT_BYTES = 1 << 18


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 1 << 15)


def peak_bytes(frames, each=lambda _: None, warn=print):
    capture = io.BytesIO(build.pcap(frames))
    tracemalloc.start()
    for connection in read_connections(capture, warn, udp=True):
        each(connection)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_memory_is_level_behind_a_connection_that_never_ends(monkeypatch):
    monkeypatch.setattr(retention, "RECENT_CONNECTIONS", 50)
    few, many = (
        talk(port=1, close=False) + [segment for port in range(count) for segment in talk(GET, OK, port=1000 + port)]
        for count in (300, 1200)
    )
    assert peak_bytes(build.frames(many, gap_ns=10**7)) < 1.5 * peak_bytes(build.frames(few, gap_ns=10**7))


def test_memory_is_level_behind_a_hole_that_is_never_filled():
    segments = [*talk(close=False), *((True, tcp(True, 9000 + 1400 * n, payload=bytes(1400))) for n in range(3000))]
    assert peak_bytes(build.frames(segments)) < 2 * reassembly.MAX_WAITING_BYTES


@pytest.mark.parametrize(
    ("first", "missing_bytes"),
    [
        (None, 1400),
        (b"GET /".ljust(1400, b"a"), 0),
        (build.record(22, build.message(1, b"\3\3" + bytes(18000)))[:1400], 0),
    ],
    ids=["hole", "HTTP head", "TLS record"],
)
def test_all_connections_share_one_bound_and_the_small_ones_are_spared(monkeypatch, first, missing_bytes):
    monkeypatch.setattr(retention, "MAX_MEMORY_BYTES", LIMIT_BYTES)
    small = talk((True, CLIENT_HELLO[:20]), (True, CLIENT_HELLO[20:]), port=1)
    segments = [*small[:3], small[4]]
    for port in range(1000, 1200):
        own = talk((True, first or b"a" * 1400), *[(True, b"a" * 1400)] * 11, port=port, close=False)
        segments += own if first else own[:3] + own[4:]
    segments += [small[3], *small[5:]]
    found, warnings = [], []
    frames = build.frames(segments, gap_ns=1000)
    peak = peak_bytes(
        frames, lambda it: found.append((it.frames, it.missing_bytes, "client_hello" in it.steps)), warnings.append
    )
    assert peak < 200 * 11 * 1400 / 2
    assert found == [(8, 0, True), *[(14 + bool(first), missing_bytes, False)] * 200]
    assert ["waiting for missing frames" in warning for warning in warnings] == [True]


def test_fragments_that_are_never_completed_have_a_bound(monkeypatch):
    monkeypatch.setattr(fragments, "MAX_WAITING_BYTES", LIMIT_BYTES)
    packets = [ipv4(True, bytes(1400), fragment=0x2000) for _ in range(2000)]
    frames, warnings = [(0, ethernet(it[:4] + n.to_bytes(2) + it[6:])) for n, it in enumerate(packets)], []
    assert peak_bytes(frames, warn=warnings.append) < 3 * LIMIT_BYTES
    assert "left out 2000 frames with fragments" in warnings[0]


def test_a_long_dtls_flow_has_a_bound_and_loses_nothing(monkeypatch):
    monkeypatch.setattr(retention, "MAX_MEMORY_BYTES", LIMIT_BYTES)
    frames, found = build.datagrams(*[(True, build.dtls_record(23, bytes(100), epoch=1))] * 12_000), []
    assert peak_bytes(frames, found.append, pytest.fail) < 4 * LIMIT_BYTES
    assert [(each.frames, each.steps["last_data"]) for each in found] == [(12_000, 11_999_000_000)]


def test_a_lasting_connection_stays_one_and_too_many_are_reported(monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 500)
    monkeypatch.setattr(retention, "RECENT_CONNECTIONS", 5)
    monkeypatch.setattr(retention, "LINGER_NS", 0)
    monkeypatch.setattr(retention, "MAX_OPEN_CONNECTIONS", 30)
    lasting, others = talk(GET, OK, port=1), [it for port in range(2, 99) for it in talk(port=port)]
    found = connections(lasting[:4] + others + lasting[4:], pytest.fail)
    assert [(each.frames, each.http_status) for each in found if each.connection == 0] == [(8, 200)]
    warnings = []
    found = connections([talk(port=port)[0] for port in range(1000, 1100)], warnings.append)
    assert sorted(each.connection for each in found) == list(range(100))
    assert "more than 30 connections were open at once" in warnings[0]
