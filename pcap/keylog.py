"""Adds what a key log reveals. tshark decrypts, and its messages replace the steps that were hidden or inferred."""

import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from ipaddress import ip_address
from pathlib import Path
from typing import IO

from ..power.errors import BadInput
from ..power.text import decode
from . import names, tls, tshark
from .http import codings
from .notices import Warn, ignore
from .routes import sender
from .source import Source, name_of, open_stream
from .timing import Connection, read_connections
from .transcript import DATA_STEPS, Transcript

MAX_KEY_LOG_BYTES = 256 << 20

_SECRET = re.compile(r"^[ \t]*([A-Z][A-Z0-9_]+)[ \t]+([0-9a-f]+)[ \t]+([0-9a-f]+)\s*?$", re.MULTILINE | re.IGNORECASE)
_CERTIFICATE_VERIFY, _FINISHED = 15, 20
_OPTIONS = (
    *("tcp.desegment_tcp_streams", "tcp.reassemble_out_of_order", "tcp.try_heuristic_first"),
    *("tls.desegment_ssl_records", "tls.desegment_ssl_application_data"),
)
_ADDRESS_FIELDS = (
    *("frame.time_epoch", "frame.protocols"),
    *("ip.src", "ipv6.src", "tcp.srcport", "ip.dst", "ipv6.dst", "tcp.dstport"),
)
_NUMBER_FIELDS = (
    *("tls.record.content_type", "tls.handshake.type", "tls.alert_message.desc", "tls.handshake.sig_hash_alg"),
    *("tls.handshake.certificates_length", "http.response.code"),
)
_ENCODING_FIELD = "http.content_encoding"


@dataclass(frozen=True, slots=True)
class _Frame:
    time_ns: int
    sender: str
    records: list[int]
    messages: list[int]
    alerts: list[int]
    signatures: list[int]
    certificate_bytes: list[int]
    statuses: list[int]
    encoding: str | None


def read_decrypted(source: Source, key_log: Path, warn: Warn = ignore, *, udp: bool = False) -> Iterator[Connection]:
    """Like `read_connections`, but memory grows with the capture, as tshark's does. Only TLS over TCP is decrypted."""
    if not tshark.is_installed():
        raise BadInput("reading a key log needs tshark, which is not installed. Run `gatewatt setup`")
    secrets = _secrets(key_log)
    with tempfile.TemporaryFile() as keys, tempfile.TemporaryFile() as capture:
        keys.write(secrets)
        with open_stream(source) as stream:
            shutil.copyfileobj(stream, capture)  # so that a pipe can be read twice
        capture.seek(0)
        capture.raw.name = name_of(source)  # for messages  # pyright: ignore[reportAttributeAccessIssue]
        connections = list(read_connections(capture, warn, udp=udp))
        frames = _decrypt(capture, keys)
    secure = opened = 0
    for connection in connections:
        ends, start_ns = frozenset((connection.client, connection.server)), connection.start_ns
        own = [frame for frame in frames[ends] if 0 <= frame.time_ns - start_ns <= connection.steps["last_frame"]]
        readable = connection.protocol == "tls" and any(_FINISHED in frame.messages for frame in own)
        secure += connection.protocol == "tls" and connection.tls_version is not None
        opened += readable
        yield _with_decrypted_steps(connection, own) if readable else connection
    if opened < secure:
        warn(f"{key_log} opens only {opened} of {secure} TLS connections. The column `decrypted` says which")


def _secrets(key_log: Path) -> bytes:
    with key_log.open("rb") as stream:
        raw = stream.read(MAX_KEY_LOG_BYTES + 1)
    if len(raw) > MAX_KEY_LOG_BYTES:
        raise BadInput(f"{key_log} is over {MAX_KEY_LOG_BYTES >> 20} MiB. Keep only the lines for this capture")
    lines = _SECRET.findall("\n".join(decode(raw).splitlines()))
    if not lines:
        raise BadInput(f"{key_log} is not a key log: no line reads LABEL RANDOM SECRET, as SSLKEYLOGFILE's do")
    return "".join(f"{label.upper()} {random} {secret}\n" for label, random, secret in lines).encode()


def _decrypt(capture: IO[bytes], keys: IO[bytes]) -> dict[frozenset[str], list[_Frame]]:
    options = [
        "-Y",
        "tcp && tls",
        f"-otls.keylog_file:{tshark.path_of(keys)}",
        *(f"-o{name}:TRUE" for name in _OPTIONS),
    ]
    frames: dict[frozenset[str], list[_Frame]] = defaultdict(list)
    for fields in tshark.read_fields(capture, (*_ADDRESS_FIELDS, *_NUMBER_FIELDS, _ENCODING_FIELD), options, keys):
        source, destination = _endpoint(fields, "src"), _endpoint(fields, "dst")
        time_ns = int(Decimal(fields["frame.time_epoch"]).scaleb(9))
        numbers = (tshark.numbers(fields[name]) for name in _NUMBER_FIELDS)
        frame = _Frame(time_ns, source, *numbers, encoding=codings(fields[_ENCODING_FIELD].encode()))
        frames[frozenset((source, destination))].append(frame)
    return frames


def _endpoint(fields: dict[str, str], end: str) -> str:
    """The innermost, in a tunnel."""
    layers = fields["frame.protocols"].split(":")
    network = [layer for layer in layers[: layers.index("tcp")] if layer in ("ip", "ipv6")][-1]
    address, port = (fields[name].rpartition(",")[2] for name in (f"{network}.{end}", f"tcp.{end}port"))
    return sender(2 * ip_address(address).packed + 2 * int(port).to_bytes(2))


def _with_decrypted_steps(connection: Connection, frames: list[_Frame]) -> Connection:
    seen = Transcript()
    seen.client_side = True
    signature, certificate_bytes, client_certificate = connection.signature, connection.certificate_bytes, False
    for frame in frames:
        from_client, time_ns = frame.sender == connection.client, frame.time_ns - connection.start_ns
        for kind in frame.messages:
            if kind > tls.SERVER_HELLO and kind in tls.MESSAGES and (step := tls.MESSAGES[kind][1 + from_client]):
                seen.steps.setdefault(step, time_ns)
        if tls.APPLICATION_DATA in frame.records:
            seen.encrypted_data(from_client, time_ns)
        if frame.alerts:
            seen.steps.setdefault("alert", time_ns)
        if from_client:
            client_certificate |= _CERTIFICATE_VERIFY in frame.messages
        else:
            certificate_bytes = next(iter(frame.certificate_bytes), certificate_bytes)
            if _CERTIFICATE_VERIFY in frame.messages and frame.signatures:
                signature = names.signature(frame.signatures[-1])  # a CertificateRequest lists others before it
    answer = next((frame for frame in frames if any(status >= 200 for status in frame.statuses)), None)
    kept = {step: time_ns for step, time_ns in connection.steps.items() if step not in (*DATA_STEPS, "alert")}
    return replace(
        connection,
        decrypted=True,
        signature=signature,
        certificate_bytes=certificate_bytes,
        client_certificate=client_certificate,
        alerts=tuple(names.alert(number) for frame in frames for number in frame.alerts)[: tls.MAX_ALERTS],
        requests=seen.requests,
        http_status=answer and next(status for status in answer.statuses if status >= 200),
        content_encoding=answer and (answer.encoding or "identity"),
        steps=kept | seen.steps,
    )
