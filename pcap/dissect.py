"""Asks tshark what the handshake datagrams of DTLS and QUIC hold, and records its answers as steps.

tshark gets a capture of only those datagrams, without their links and tunnels, and with an address for each flow.
So it need not guess a protocol from a port, a pipe is read only once, and its memory does not grow with the capture.
"""

import struct
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import IO

from . import messages, names, tls, tshark
from .tls import TlsSession
from .tshark import numbers
from .udp import CONNECTION_ID, Datagram, UdpFlow

_PORTS = {"dtls": 4433, "quic": 443}
_OPTIONS = [f"-dudp.port=={port},{protocol}" for protocol, port in _PORTS.items()]
_RAW_IP, _LONGEST_PAYLOAD = 101, 65_507
_MAX_RUNS = 4

# tshark names these `dtls.NAME` in DTLS, and `tls.NAME` in QUIC.
_HELLO_FIELDS = (
    *("handshake.type", "handshake.version", "handshake.random", "handshake.session_id", "handshake.ciphersuite"),
    *("handshake.extension.type", "handshake.extensions.supported_version"),
    *("handshake.extensions_key_share_group", "handshake.extensions_key_share_selected_group"),
)
_DTLS_FIELDS = (
    *("record.content_type", "record.special_type", "record.epoch", "record.length", "alert_message.desc"),
    *("handshake.message_seq", "handshake.length", "handshake.fragment_offset", "handshake.fragment_length"),
    *("handshake.server_named_curve", "handshake.p", "handshake.sig_hash_alg"),
)
_QUIC_FIELDS = ("header_form", "long.packet_type", "long.packet_type_v2", "frame_type", "cc.error_code.tls_alert")
_FIELDS = (
    *(f"dtls.{name}" for name in (*_HELLO_FIELDS, *_DTLS_FIELDS)),
    *(f"tls.{name}" for name in _HELLO_FIELDS),
    *(f"quic.{name}" for name in _QUIC_FIELDS),
)

_MESSAGE_HEADER_BYTES = 12
_FIRST_HEADER = struct.Struct("13x1s3s2s3s3s")  # of a datagram's first message, after that of its record
_DTLS_ACK = 26
_QUIC_PACKETS = ("Initial", "0-RTT", "Handshake", "Retry")  # in version 2, each number is one higher
_CONNECTION_CLOSE = (0x1C, 0x1D)

Fields = dict[str, str]  # of one datagram, without the protocol's name before each


def dissect(flows: Sequence[UdpFlow]) -> None:
    """Empties each flow's queue."""
    # tshark takes QUIC flows with one connection id for one connection, so a copy, as from behind a NAT, runs apart.
    runs: dict[int, list[UdpFlow]] = defaultdict(list)
    copies: Counter[bytes] = Counter()
    for flow in flows:
        first = (flow.context or flow.queue)[0].payload
        connection_id = first[6 : 6 + first[5]] if flow.protocol == "quic" and len(first) > 5 else b""
        runs[min(copies[connection_id], _MAX_RUNS - 1)].append(flow)
        copies[connection_id] += bool(connection_id)
    for run in runs.values():
        _run(run)


def _run(flows: Sequence[UdpFlow]) -> None:
    with tempfile.TemporaryFile() as capture:
        count = _write_capture(capture, flows)
        answers = tshark.read_fields(capture, _FIELDS, _OPTIONS) if count else iter(())
        for flow in flows:
            assert flow.tls
            for _ in flow.context:
                next(answers)
            for datagram in flow.queue:
                found = (
                    next(answers) if datagram.needs_tshark else {"dtls.record.content_type": str(datagram.payload[0])}
                )
                fields = {name.partition(".")[2]: cell for name, cell in found.items() if cell}
                flow.transcript.labels = datagram.labels
                (_record_dtls if flow.protocol == "dtls" else _record_quic)(flow, flow.tls, datagram, fields)
            flow.transcript.labels = None
            flow.finish_queue()


def _write_capture(file: IO[bytes], flows: Sequence[UdpFlow]) -> int:
    file.write(struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 1 << 16, _RAW_IP))
    count = 0
    for number, flow in enumerate(flows):
        ends = [(10 << 24 | number, 49152), (11 << 24 | number, _PORTS[flow.protocol])]
        for datagram in (*flow.context, *flow.queue):
            if datagram.needs_tshark:
                count += 1
                (source, source_port), (destination, port) = ends[::-1] if datagram.side else ends
                payload, size = datagram.payload[:_LONGEST_PAYLOAD], min(datagram.size, _LONGEST_PAYLOAD)
                file.write(struct.pack("<4I", 0, 0, 28 + len(payload), 28 + size))
                file.write(struct.pack("!BxH4xBB2xII", 0x45, 28 + size, 64, 17, source, destination))
                file.write(struct.pack("!3H2x", source_port, port, 8 + size) + payload)
    return count


def _record_dtls(flow: UdpFlow, session: TlsSession, datagram: Datagram, fields: Fields) -> None:
    transcript, side, time_ns = flow.transcript, datagram.side, datagram.time_ns
    kinds = [*_all(fields, "record.content_type"), *_all(fields, "record.special_type")]
    epochs, sizes, alerts = (
        iter(_all(fields, name)) for name in ("record.epoch", "record.length", "alert_message.desc")
    )
    fragments, repeats = _fragments(fields, datagram.payload), False
    for kind in kinds:
        is_encrypted, size = next(epochs, 1) > 0, next(sizes, 0)
        if kind == tls.HANDSHAKE and not is_encrypted:
            while size > 0 and (fragment := next(fragments, None)):
                size -= _MESSAGE_HEADER_BYTES + fragment[-1]
                repeats |= _record_fragment(flow, session, datagram, fields, *fragment)
        elif kind == tls.HANDSHAKE:
            session.encrypted_handshake(side, time_ns)
        elif kind == tls.CHANGE_CIPHER_SPEC:
            session.change_cipher_spec(side, time_ns)
        elif kind == tls.ALERT:
            session.alert(None if is_encrypted else next(alerts, None), time_ns)
        elif kind == tls.APPLICATION_DATA:
            transcript.encrypted_data(side, time_ns)
            transcript.label("application data")
        elif kind == CONNECTION_ID:  # only the first after a ChangeCipherSpec is known: it is the Finished
            step = "client_finished" if side == transcript.client_side else "server_finished"
            if session.encrypted[side] and step not in transcript.steps:
                session.encrypted_handshake(side, time_ns)
            else:
                transcript.label("encrypted record")
        else:
            transcript.label("ACK" if kind == _DTLS_ACK else "Heartbeat")
    if repeats:
        flow.retransmissions += 1
        transcript.label("retransmission")


def _fragments(fields: Fields, payload: bytes) -> Iterator[tuple[int, ...]]:
    columns = ("type", "message_seq", "length", "fragment_offset", "fragment_length")
    if "handshake.type" not in fields and len(payload) >= _FIRST_HEADER.size and payload[0] == tls.HANDSHAKE:
        # tshark 4.4 skips even the header of some messages that the snap length has cut.
        kind, length, number, offset, size = map(int.from_bytes, _FIRST_HEADER.unpack_from(payload))
        return iter([(kind, number, length, offset, size)])
    return zip(*(_all(fields, f"handshake.{name}") for name in columns), strict=False)


def _record_fragment(flow: UdpFlow, session: TlsSession, datagram: Datagram, fields: Fields, *fragment: int) -> bool:
    """A message has the time of the fragment that completes it. Returns whether the fragment repeats earlier ones."""
    kind, number, length, offset, size = fragment
    side, name = datagram.side, tls.MESSAGES.get(kind, ("message",))[0]
    spans = flow.fragments.setdefault((side, number, kind), [])
    repeats = bool(spans) and _covers(spans, offset, offset + size)
    if not repeats:
        spans.append((offset, offset + size))
    if repeats or not _covers(spans, 0, length):
        flow.transcript.label(name if size == length else f"{name} (fragment)")
        return repeats
    _record_message(session, datagram, kind, fields)
    if kind == tls.CERTIFICATE and length >= 3:
        session.certificate(side, length - 3)  # the chain follows its own length
    elif kind == tls.SERVER_KEY_EXCHANGE:
        start = datagram.payload.find(length.to_bytes(3) + number.to_bytes(2) + bytes(3) + length.to_bytes(3))
        if start > 0:  # it is in one piece, and is read as in TLS: tshark 4.0 gives no group for ECDHE with a PSK
            body = datagram.payload[start - 1 + _MESSAGE_HEADER_BYTES :][:length]
            session.group, session.signature = messages.server_key_exchange(bytes(4) + body, session.hello)
        else:
            session.group, session.signature = _key_exchange(fields)
    return False


def _key_exchange(fields: Fields) -> tuple[str | None, str | None]:
    curve, signature = _first(fields, "handshake.server_named_curve"), _first(fields, "handshake.sig_hash_alg")
    prime = _bytes(fields, "handshake.p")
    group = names.group(curve) if curve else messages.prime_group(len(prime), prime) if prime else None
    return group, None if signature is None else names.signature(signature)


def _covers(spans: list[tuple[int, int]], start: int, end: int) -> bool:
    for span_start, span_end in sorted(spans):
        if span_start <= start:
            start = max(start, span_end)
    return start >= end


def _record_quic(flow: UdpFlow, session: TlsSession, datagram: Datagram, fields: Fields) -> None:
    transcript, steps, time_ns = flow.transcript, flow.transcript.steps, datagram.time_ns
    kinds = [*_all(fields, "long.packet_type"), *(kind - 1 for kind in _all(fields, "long.packet_type_v2"))]
    packets = [_QUIC_PACKETS[kind] for kind in kinds]
    if datagram.payload.startswith(bytes(4), 1):
        packets = ["Version Negotiation"]
    for name in packets[:1]:
        transcript.label(name)
    if "Retry" in packets:
        steps.setdefault("quic_retry", time_ns)
    for kind in _all(fields, "handshake.type"):
        was_asked_again = "quic_retry" in steps or "hello_retry_request" in steps
        if kind == tls.CLIENT_HELLO and "client_hello" in steps and not was_asked_again:
            transcript.label("ClientHello, retransmission")
        else:
            _record_message(session, datagram, kind, fields)
    for name in (
        *packets[1:],
        *["1-RTT"] * ("header_form" in fields and fields["header_form"].endswith(("0", "False"))),
    ):
        transcript.label(name)
    if not set(_all(fields, "frame_type")).isdisjoint(_CONNECTION_CLOSE):
        steps.setdefault("close", time_ns)
        transcript.label("CONNECTION_CLOSE")
    for description in _all(fields, "cc.error_code.tls_alert"):
        session.alert(description, time_ns)


def _record_message(session: TlsSession, datagram: Datagram, kind: int, fields: Fields) -> None:
    side, time_ns = datagram.side, datagram.time_ns
    if kind == tls.CLIENT_HELLO:
        session.client_hello(side, _bytes(fields, "handshake.session_id"), time_ns)
    elif kind == tls.SERVER_HELLO:
        session.server_hello(side, _bytes(fields, "handshake.session_id"), _server_hello(fields, datagram), time_ns)
    else:
        session.step(side, kind, time_ns)


def _server_hello(fields: Fields, datagram: Datagram) -> messages.ServerHello:
    """The version is that of `supported_versions`, since tshark 4.0 calls DTLS 1.3 by the 1.2 that its hello claims."""
    cipher_id = _first(fields, "handshake.ciphersuite")
    version = _first(fields, "handshake.extensions.supported_version") or _first(fields, "handshake.version")
    group = _first(fields, "handshake.extensions_key_share_group", "handshake.extensions_key_share_selected_group")
    is_whole = len(datagram.payload) == datagram.size
    random = _bytes(fields, "handshake.random") or datagram.payload  # tshark skips a hello that the snap length has cut
    has_key = messages.PRE_SHARED_KEY in _all(fields, "handshake.extension.type")
    return messages.ServerHello(
        version=None if cipher_id is None else "1.3" if cipher_id >> 8 == 0x13 else messages.version_name(version or 0),
        cipher_id=cipher_id,
        group=None if group is None else names.group(group),
        pre_shared_key=has_key or (False if is_whole and cipher_id is not None else None),
        retry=messages.RETRY_RANDOM in random,
    )


def _all(fields: Fields, name: str) -> list[int]:
    return numbers(fields.get(name, ""))


def _first(fields: Fields, *names: str) -> int | None:
    return next((number for name in names for number in _all(fields, name)), None)


def _bytes(fields: Fields, name: str) -> bytes:
    cell = fields.get(name, "").partition(",")[0].replace(":", "")
    return b"" if cell == "<MISSING>" else bytes.fromhex(cell)
