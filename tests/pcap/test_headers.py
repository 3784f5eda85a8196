import io
import random
import re
import struct

import pytest

from gatewatt.pcap import source, wire
from gatewatt.pcap.files import read_frames
from gatewatt.pcap.keylog import read_decrypted
from gatewatt.pcap.timing import read_connections
from tests.pcap import build, tshark
from tests.pcap.build import ADDRESSES, ethernet, ipv4, ipv6

SEGMENTS = build.talk((True, b"GET / HTTP/1.1\r\n\r\n"), (False, b"HTTP/1.1 204 No Content\r\n\r\n"))
SNAP_IP = b"\xaa\xaa\3\0\0\0\x08\0"


def pppoe(packet, extra=0):
    return ADDRESSES + b"\x88\x64\x11\0\0\1" + (len(packet) + 2 - extra).to_bytes(2) + b"\0\x21" + packet


def outer(payload, protocol, **options):
    """A tunnel's ends, which are not the connection's."""
    packet = ipv4(True, payload, protocol=protocol, **options)
    return ethernet(packet[:12] + bytes([192, 0, 2, 8, 192, 0, 2, 9]) + packet[20:])


def over_udp(port, payload):
    return outer(build.udp(True, payload, port), 17)


def vxlan(frame, port=4789):
    return over_udp(port, b"\x08\0\0\0\0\0\7\0" + frame)


def through_nat(from_client, frame):
    """Answers come from the tunnel's port, and go to the port that the NAT chose."""
    return outer(build.udp(from_client, b"\x08\0\0\0\0\0\7\0" + frame, 4789), 17)


def gtp(flags, options, packet):
    return over_udp(2152, struct.pack("!2BHI", flags, 255, len(options + packet), 7) + options + packet)


def nflog(packet, order):
    attributes = ((1, b"\x08\0\1\0"), (10, b"rule \0"), (9, packet))
    return b"\2\0\0\0" + b"".join(
        struct.pack(f"{order}2H", 4 + len(body), kind) + body + bytes(-len(body) % 4) for kind, body in attributes
    )


def wifi(packet, kind=0x08, flags=1, extra=b""):
    return bytes([kind, flags]) + bytes(2) + ADDRESSES + ADDRESSES[:6] + bytes(2) + extra + SNAP_IP + packet


def radiotap(frame, flags=0):
    """With two words of presence bits, so that the timer before the flags needs padding."""
    return struct.pack("<2xH2I4xQB", 25, 3 | 1 << 29 | 1 << 31, 0, 2**64 - 1, flags) + frame


# For each: the link type, and what wraps an IPv4 packet.
WRAPPERS = {
    "checksum": (1, lambda ip: ethernet(ip) + b"FCS!"),
    "two VLANs": (1, lambda ip: ADDRESSES + b"\x88\xa8\0\1\x81\0\0\2\x08\0" + ip),
    "802.3": (1, lambda ip: ADDRESSES + (8 + len(ip)).to_bytes(2) + SNAP_IP + ip),
    "MPLS": (1, lambda ip: ADDRESSES + b"\x88\x47\0\1\0\0\0\2\1\0" + ip),
    "PPPoE": (1, pppoe),
    "loopback": (108, lambda ip: b"\0\0\0\2" + ip),
    "PPP": (9, lambda ip: b"\xff\3\0\x21" + ip),
    "compressed PPP": (9, lambda ip: b"\x21" + ip),
    "HDLC": (104, lambda ip: b"\x0f\0\x08\0" + ip),
    "raw": (101, bytes),
    "NFLOG": (239, lambda ip: nflog(ip, "<")),
    "802.11": (105, wifi),
    "802.11 with QoS and HT": (105, lambda ip: wifi(ip, 0x88, 0x81, bytes(6))),
    "802.11 with four addresses": (105, lambda ip: wifi(ip, 0x88, 3, ADDRESSES[:6] + bytes(2))),
    "radiotap": (127, lambda ip: radiotap(wifi(ip) + b"FCS!", 0x10)),
    "radiotap with padding": (127, lambda ip: radiotap(wifi(ip, 0x88, 2, bytes(4)), 0x20)),
    "radiotap without flags": (127, lambda ip: b"\0\0\x08\0\0\0\0\0" + wifi(ip)),
    "radiotap with four antennas": (
        127,
        lambda ip: struct.pack("<2xH5IB", 25, 2 | 5 << 29, *[5 << 29 | 0x40] * 3, 0, 0) + wifi(ip),
    ),
    "PPI": (192, lambda ip: struct.pack("<2xHI", 8, 105) + wifi(ip)),
    "AVS": (163, lambda ip: struct.pack("!2I56x", 0x80211001, 64) + wifi(ip)),
    "IP in IP": (1, lambda ip: outer(ip, 4)),
    "IPv4 in IPv6": (1, lambda ip: ethernet(ipv6(True, ip, protocol=4))),
    "GRE": (1, lambda ip: outer(b"\0\0\x08\0" + ip, 47)),
    "GRE with options": (1, lambda ip: outer(b"\xb0\0\x08\0" + bytes(12) + ip, 47)),
    "NVGRE": (1, lambda ip: outer(b"\x20\0\x65\x58" + bytes(4) + ethernet(ip), 47)),
    "PPTP": (1, lambda ip: outer(b"\x30\x81\x88\x0b" + (len(ip) + 1).to_bytes(2) + bytes(10) + b"\x21" + ip, 47)),
    "ERSPAN I": (1, lambda ip: outer(b"\0\0\x88\xbe" + ethernet(ip), 47)),
    "ERSPAN II": (1, lambda ip: outer(b"\x10\0\x88\xbe" + bytes(4) + b"\x10" + bytes(7) + ethernet(ip), 47)),
    "ERSPAN III": (1, lambda ip: outer(b"\0\0\x22\xeb\x20" + bytes(10) + b"\1" + bytes(8) + ethernet(ip), 47)),
    "VXLAN": (1, lambda ip: vxlan(ethernet(ip))),
    "VXLAN-GPE": (1, lambda ip: over_udp(4790, b"\x0c\0\0\1\0\0\7\0" + ip)),
    "Geneve": (1, lambda ip: over_udp(6081, b"\2\0\x65\x58\0\0\7\0" + b"\xff\xff\1\1abcd" + ethernet(ip))),
    "Geneve with IP": (1, lambda ip: over_udp(6081, b"\0\0\x08\0\0\0\7\0" + ip)),
    "GTP-U": (1, lambda ip: gtp(0x30, b"", ip)),
    "GTP-U with a sequence number": (1, lambda ip: gtp(0x32, b"\0\1\0\0", ip)),
    "GTP-U with extensions": (1, lambda ip: gtp(0x34, b"\0\0\0\x85" + b"\1\x10\x09\xc0" + b"\1\0\1\0", ip)),
    "GTP-U in VXLAN": (1, lambda ip: vxlan(gtp(0x30, b"", ip))),
}
# What tshark reads otherwise, or not at all.
ODDITIES = {
    "IPv6": (1, lambda *it: ethernet(ipv6(*it))),
    "IPv6 on loopback": (0, lambda *it: b"\x1e\0\0\0" + ipv6(*it)),
    "IPv6 in VXLAN": (1, lambda *it: vxlan(ethernet(ipv6(*it)), 8472)),
    "VXLAN through a NAT": (1, lambda side, it: through_nat(side, ethernet(ipv4(side, it)))),
    "pseudowire": (1, lambda *it: ADDRESSES + b"\x88\x47\0\2\1\0" + bytes(4) + ethernet(ipv4(*it))),
    "IP options": (1, lambda *it: ethernet(ipv4(*it, options=bytes(8)))),
    "segmentation offload": (1, lambda *it: ADDRESSES + b"\x08\0" + ipv4(*it, length=0)),
    "padding inside IP": (1, lambda side, segment: pppoe(ipv4(side, segment + b"\1" * 6), extra=6)),
    "big-endian NFLOG": (239, lambda *it: nflog(ipv4(*it), ">")),
    "a tag in one direction": (1, lambda side, it: ADDRESSES + b"\x81\0\0\2" * side + b"\x08\0" + ipv4(side, it)),
}
ALL = {name: (link, lambda *it, wrap=wrap: wrap(ipv4(*it))) for name, (link, wrap) in WRAPPERS.items()} | ODDITIES


def read(frames, link=1, udp=False):
    warnings = []
    return list(read_connections(io.BytesIO(build.pcap(frames, link)), warnings.append, udp=udp)), warnings


def mixed_pcapng(frames):
    """Each frame is its link type, and its bytes."""
    links = list(dict.fromkeys(link for link, _ in frames))
    packets = (build.packet(index, data, links.index(link)) for index, (link, data) in enumerate(frames))
    return build.section() + b"".join(map(build.interface, links)) + b"".join(packets)


@pytest.mark.parametrize("name", ALL)
def test_every_link_and_tunnel_carries_the_same_connection(name):
    link, wrap = ALL[name]
    frames = build.frames(SEGMENTS, wrap)
    [plain], ([found], warnings) = build.connections(SEGMENTS), read(frames, link, udp=True)
    assert (found.steps, found.http_status, found.retransmissions, found.missing_bytes) == (plain.steps, 204, 0, 0)
    assert found.client in ("10.0.0.1:50000", "[fd00::1]:50000")
    assert (found.bytes, warnings) == (sum(len(data) for _, data in frames), [])


def test_tshark_finds_the_same_segment_in_each_of_these_frames(tmp_path):
    packet = ipv4(*SEGMENTS[3])
    (tmp_path / "all").write_bytes(mixed_pcapng([(link, wrap(packet)) for link, wrap in WRAPPERS.values()]))
    found = tshark.fields(tmp_path / "all", "tcp.srcport", "tcp.seq_raw", "tcp.len", display="frame")
    assert dict(zip(WRAPPERS, found, strict=True)) == {name: ["50000", "1001", "18"] for name in WRAPPERS}


def test_a_replay_gives_other_links_an_ethernet_header():
    planned = wire.plan(io.BytesIO(build.pcap(build.frames(SEGMENTS, ALL["radiotap with padding"][1]), 127)))
    assert [each.data[12:] for each in planned] == [b"\x08\0" + ipv4(*segment) for segment in SEGMENTS]


@pytest.mark.parametrize("port", [4789, 6081, 2152])
@pytest.mark.parametrize("payload", [b"plain text, and no tunnel", b"\1\2\x81\x80" + bytes(20)])
def test_udp_that_only_shares_a_tunnels_port_stays_udp(port, payload):
    found, warnings = read(build.datagrams((True, payload), (False, payload), server_port=port), udp=True)
    assert ([(each.protocol, each.frames) for each in found], warnings) == ([("udp", 2)], [])


@pytest.mark.parametrize(
    ("link", "frame", "said"),
    [
        (1, ADDRESSES + b"\x08\x06" + bytes(46), "without IP"),
        (1, vxlan(ADDRESSES + b"\x08\x06" + bytes(46)), "without IP"),
        (1, outer(b"\3\3" + bytes(6) + ipv4(*SEGMENTS[0]), 1), "of ICMP"),
        (1, outer(bytes(40), 50), "of IPsec"),
        (1, outer(bytes(40), 132), "of IP protocols other than TCP and UDP"),
        (1, over_udp(53, bytes(20)), "of UDP. Add --udp"),
        (1, outer(bytes(12) + b"\x10" + bytes(7), 6), "with impossible lengths"),
        (1, outer(bytes(32), 6, fragment=9), "with fragments of IP packets that are not whole"),
        (1, ADDRESSES + b"\x81\0\0\1" * 99, "with more than 64 headers"),
        (105, wifi(b"", 0x80), "of Wi-Fi without data"),
        (105, wifi(b"", 0xC8), "of Wi-Fi without data"),
        (105, wifi(bytes(40), flags=0x41), "of encrypted Wi-Fi"),
        (105, wifi(bytes(40), 0x88, extra=b"\x80\0"), "of Wi-Fi with several packets"),
        (127, radiotap(wifi(ipv4(*SEGMENTS[0])), 0x40), "of Wi-Fi with a wrong checksum"),
        (147, b"x", "of the unknown link type 147"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_frame_that_is_in_no_row_is_counted_with_the_reason(link, frame, said):
    content, warnings = mixed_pcapng([(1, ethernet(ipv4(*SEGMENTS[0]))), (link, frame), (link, frame)]), []
    assert [each.frames for each in read_connections(io.BytesIO(content), warnings.append)] == [1]
    [warning] = warnings
    assert f"left out 2 frames {said}" in warning


def test_a_frame_cut_inside_its_headers_names_the_snap_length():
    frame, warnings = ethernet(ipv4(*SEGMENTS[0])), []
    content = build.pcap([]) + struct.pack("<4I", 0, 0, 40, len(frame)) + frame[:40]
    assert list(read_connections(io.BytesIO(content), warnings.append)) == []
    assert "left out 1 frame cut off inside the headers. Capture with a longer snap length" in warnings[0]


@pytest.mark.parametrize("seed", range(4))
def test_however_frames_are_damaged_each_is_in_a_row_or_in_a_warning(seed):
    chance, frames = random.Random(seed), []
    for link, wrap in ALL.values():
        for segment in SEGMENTS * 3:
            data = bytearray(wrap(*segment))
            for _ in range(chance.randrange(4)):
                data[chance.randrange(len(data))] = chance.choice((0, 1, 4, 17, 32, 44, 47, 255, chance.randrange(256)))
            frames.append((link, bytes(data[: chance.choice((999, 999, chance.randrange(len(data))))])))
    warnings = []
    found = list(read_connections(io.BytesIO(mixed_pcapng(frames)), warnings.append, udp=bool(seed % 2)))
    left_out = sum(int(count) for count in re.findall(r"left out (\d+) frame", " ".join(warnings)))
    assert 0 < left_out == len(frames) - sum(each.frames for each in found)


def ipv4_fragments(payload, protocol):
    for at in range(0, len(payload), 24):
        yield outer(payload[at : at + 24], protocol, fragment=at // 8 | 0x2000 * (at + 24 < len(payload)))


def ipv6_fragments(payload, protocol):
    for at in range(0, len(payload), 24):
        header = struct.pack("!BxHI", protocol, at | (at + 24 < len(payload)), 7)
        yield ethernet(ipv6(True, header + payload[at : at + 24], protocol=44))


@pytest.mark.parametrize("split", [ipv4_fragments, ipv6_fragments])
@pytest.mark.parametrize("chunk_bytes", [90, 1 << 20])
def test_a_tunnels_fragments_are_joined_in_any_order_and_all_count(monkeypatch, split, chunk_bytes):
    monkeypatch.setattr(source, "CHUNK_BYTES", chunk_bytes)
    frames = [
        (time_ns, part)
        for time_ns, frame in build.frames(SEGMENTS, ALL["GTP-U"][1])
        for part in reversed(list(split(frame[34:], 17)))
    ]
    [plain], ([found], warnings) = build.connections(SEGMENTS), read(frames)
    assert (found.steps, found.http_status, found.missing_bytes, warnings) == (plain.steps, 204, 0, [])
    assert (found.frames, found.bytes) == (len(frames), sum(len(data) for _, data in frames))
    assert [each.data for each in wire.plan(io.BytesIO(build.pcap(frames)), connection=0)] == [it[1] for it in frames]


def test_a_stale_fragment_is_not_joined_to_a_later_packet():
    first, second = ipv4_fragments(build.udp(True, bytes(40), 9), 17)
    found, [warning] = read([(0, first), (60 * 10**9, second)], udp=True)
    assert (found, "left out 2 frames with fragments" in warning) == ([], True)


@pytest.mark.xdist_group("recordings")
def test_a_key_log_opens_ipv4_inside_an_ipv6_tunnel(capture, visits):
    frames = [
        (time_ns, ethernet(ipv6(True, b"\0\0\x65\x58" + data, protocol=47)))
        for time_ns, _, _, data in read_frames(capture)
    ]
    found = read_decrypted(io.BytesIO(build.pcap(frames)), capture.with_name("keys.log"))
    assert [each.decrypted for each in found] == [each.tls_version is not None for each in visits.values()]
