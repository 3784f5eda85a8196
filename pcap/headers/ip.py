"""IPv4, and IPv6 with its extension headers."""

import numpy as np

from ..frames import Ints
from .cursor import MALFORMED, NOT_IP, Cursor, Groups, Header, Layer, Next, Readers, by_value

_IS_MALFORMED, _IS_FRAGMENT = -1, -2  # in place of a protocol's number
_PROTOCOLS: dict[int, Next] = {
    6: Layer.TCP,
    17: Layer.UDP_OR_TUNNEL,
    **dict.fromkeys((4, 41), Layer.IP),
    47: Layer.GRE,
    51: Layer.AUTHENTICATION,
    **dict.fromkeys((1, 58), "of ICMP"),
    50: "of IPsec (ESP), which is encrypted. Capture inside the tunnel",
    _IS_MALFORMED: MALFORMED,
    _IS_FRAGMENT: Layer.FRAGMENT,
}
_IPV6_PROTOCOLS = _PROTOCOLS | dict.fromkeys((0, 43, 60), Layer.IPV6_OPTIONS) | {44: Layer.IPV6_FRAGMENT}


def by_protocol(cursor: Cursor, protocol: Ints) -> Groups:
    known = _PROTOCOLS if cursor.ip_version == 4 else _IPV6_PROTOCOLS
    return by_value(cursor, protocol, known, "of IP protocols other than TCP and UDP")


def _ip(cursor: Cursor, header: Header) -> Groups:
    return by_value(cursor, header.number(0) >> 4, {4: Layer.IPV4, 6: Layer.IPV6}, NOT_IP)


def _within(cursor: Cursor, size: Ints) -> Cursor:
    """The length tells the payload from Ethernet's padding. Segmentation offload can leave it at 0."""
    return cursor.limit(np.where(size == 0, 1 << 32, size))


def _ipv4(cursor: Cursor, header: Header) -> Groups:
    header_bytes, size, protocol = (header.number(0) & 15) * 4, header.number(2, 2), header.number(9)
    protocol[header.number(6, 2) & 0x3FFF != 0] = _IS_FRAGMENT
    protocol[header_bytes < 20] = _IS_MALFORMED
    packet = _within(cursor._replace(mark=cursor.at, ip_version=4), size)
    return by_protocol(packet.skip(header_bytes), protocol)


def _ipv6(cursor: Cursor, header: Header) -> Groups:
    size = header.number(4, 2)
    payload = _within(cursor._replace(mark=cursor.at, ip_version=6).skip(40), size)
    return by_protocol(payload, header.number(6))


def _ipv6_options(cursor: Cursor, header: Header) -> Groups:
    return by_protocol(cursor.skip(8 * header.number(1) + 8), header.number(0))


def _authentication(cursor: Cursor, header: Header) -> Groups:
    return by_protocol(cursor.skip(4 * header.number(1) + 8), header.number(0))


def _ipv6_fragment(cursor: Cursor, _: Header) -> Groups:
    yield Layer.FRAGMENT, cursor.skip(8)


READERS: Readers = {
    Layer.IP: (1, _ip),
    Layer.IPV4: (20, _ipv4),
    Layer.IPV6: (40, _ipv6),
    Layer.IPV6_OPTIONS: (2, _ipv6_options),
    Layer.IPV6_FRAGMENT: (8, _ipv6_fragment),
    Layer.AUTHENTICATION: (2, _authentication),
}
