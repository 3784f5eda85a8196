"""Capturing the TCP and UDP frames between server and client, and checking them against the cell."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..certs.authority import split_chain
from ..pcap import dumpcap
from ..pcap.timing import Connection, read_connections
from ..power.errors import Failure
from .bench import Bench
from .description import Column
from .failures import RunFailed, TooSlow
from .link import Link
from .protocol import Program
from .values import Value

DUMPCAP = Program("dumpcap", "wireshark-common")
PORTS = range(8000, 9000)  # workloads serve on these
PROBE = "probe.pcapng"
MAX_BYTES = 512 << 20  # it waits in the capture host's temporary folder, which on a board is memory

# Columns of these names mean the same in every workload, and the generic report shows them.
TLS_COLUMNS = (
    Column("tls_version", label="TLS version"),
    Column("cipher_suite", label="cipher suite"),
    Column("tls_group", label="key exchange group"),
)
TRAFFIC_COLUMNS = (
    Column("frames", label="frames for one operation"),
    Column("wire_bytes", "B", "bytes on the wire for one operation"),
)
RESUMED = Column("resumed", label="session resumed")
_LATER_UDP_FRAGMENTS = "(udp and ip[6:2] & 0x1fff != 0)"  # they have no port
_LENGTH_BYTES = 3  # before each certificate of a chain
_NO_PERMISSION = (
    "this user may not capture packets. Run `sudo dpkg-reconfigure wireshark-common` there and answer Yes, "
    "then run `sudo usermod -aG wireshark $USER`, and log in again"
)


@dataclass
class Capture:
    dropped_frames: int = 0  # known once the capture has ended


@contextmanager
def capturing(bench: Bench, destination: Path, seconds: float, ports: range = PORTS) -> Iterator[Capture]:
    host, address = bench.shell("capture"), bench.server_address
    path = f"{host.home}/{destination.name}"
    # Not SSH, which shares the cable on a bench with one network.
    wanted = f"portrange {ports[0]}-{ports[-1]}"
    if ports is PORTS and (closed := bench.closed_server):
        wanted += f" or port {closed.http_port} or port {closed.https_port}"
    frames = f"host {address} and ({wanted} or {_LATER_UDP_FRAGMENTS})"
    argv = dumpcap.command(bench.capture_interface, path, frames, seconds=seconds, max_bytes=MAX_BYTES)
    capture = Capture()
    with host.start(argv, instrument=True) as process:
        if not process.ready(text=dumpcap.READY):
            failed = process.stop()
            cause = _NO_PERMISSION if "permission" in failed.stderr.lower() else failed.error_summary
            raise RunFailed(f"dumpcap cannot capture on {host.name}: {cause}")
        yield capture
        time.sleep(dumpcap.FLUSH_SECONDS + bench.link.trailing_seconds)
        finished = process.stop()
    host.take(path, destination)
    if not finished.stopped:
        raise RunFailed(f"the capture ended early, at its limit of {MAX_BYTES >> 20} MiB or {seconds:.0f} s")
    try:
        capture.dropped_frames = dumpcap.dropped_frames(finished.stderr)
    except Failure as error:
        raise RunFailed(str(error)) from None


@contextmanager
def probing(bench: Bench, folder: Path, seconds: float, ports: range = PORTS) -> Iterator[None]:
    """Captures a run's probe. A dropped frame fails the run."""
    with capturing(bench, folder / PROBE, seconds + 10 + bench.link.trailing_seconds, ports) as capture:
        yield
    if capture.dropped_frames:
        raise TooSlow(f"the probe's capture dropped {capture.dropped_frames} frames")


def probed_connections(folder: Path, expected: int) -> list[Connection]:
    """Ignores a connection opened before the probe: it is left over from an earlier run, such as a repeated FIN."""
    connections = [each for each in read_connections(folder / PROBE) if each.steps.keys() & {"syn", "syn_ack"}]
    whole = [connection for connection in connections if connection.closed and not connection.missing_bytes]
    if Link.of_run(folder).loss:  # the capture may end while a connection's last frames wait to be sent again
        connections = whole = [each for each in connections if {"syn", "syn_ack"} <= each.steps.keys()]
    if not len(whole) == len(connections) == expected:
        raise RunFailed(
            f"the probe's {expected} connections show as {len(whole)} whole ones of {len(connections)}; "
            "check that the capture sees both directions, and that nothing else uses the server"
        )
    return connections


def expect(what: str, seen: object, asked: object) -> None:
    if seen != asked:
        raise RunFailed(f"the wire shows {what} {seen or 'none'}, but the cell asks for {asked or 'none'}")


def expect_tls(connection: Connection, version: str, suite: str, group: str | None, session: str) -> None:
    """`session` is "full" or "resumed"."""
    expect("TLS version", connection.tls_version, version)
    expect("cipher suite", connection.cipher_suite, suite)
    expect("session", "resumed" if connection.resumed else "full", session)
    if not (connection.resumed and version == "1.2"):  # which exchanges no key
        expect("group", connection.group, group)


def tls_results(connection: Connection) -> dict[str, Value | None]:
    """The values of `TLS_COLUMNS`."""
    return {
        "tls_version": connection.tls_version,
        "cipher_suite": connection.cipher_suite,
        "tls_group": connection.group,
    }


def expect_certificate(connection: Connection, pem: str | None) -> None:
    """For TLS 1.2, which sends the chain in the clear."""
    size = pem and sum(_LENGTH_BYTES + len(each) for each in split_chain(pem))
    expect("certificate size", connection.certificate_bytes, size)
