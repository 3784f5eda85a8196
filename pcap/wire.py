"""Sends a capture's frames on an interface at their own pace, captures them again, and measures the error."""

import errno
import gc
import shutil
import socket
import subprocess
import tempfile
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from ..power.errors import BadInput, Failure
from ..power.wording import counted
from . import dumpcap
from .files import read_batches, read_frames
from .flows import Flows
from .frames import Frame, Frames
from .headers.cursor import Layer
from .headers.fragments import Fragments
from .headers.links import ETHERNET, KNOWN
from .headers.strip import Stripper
from .notices import Warn, ignore
from .packets import read_packets
from .playback import check_speed, wait_until
from .source import Source, name_of
from .summary import percentile

# The whole capture is read before its first frame is sent, so that a bad one sends nothing and reading delays nothing.
MAX_FRAMES = 1_000_000
MAX_BYTES = 512 << 20
MAX_SECONDS = 86_400

_SPIN_NS = 500_000
_HEADER_BYTES = 14
_ADDRESSES = bytes.fromhex("020000000002020000000001")  # locally administered, for frames that had no Ethernet header
_ETHER_TYPES = {Layer.IPV4: b"\x08\x00", Layer.IPV6: b"\x86\xdd"}
_ETHERNET_DEVICES = (1, 772)  # ARPHRD_ETHER, ARPHRD_LOOPBACK


class Planned(NamedTuple):
    due_ns: int  # from the first frame
    data: bytes


@dataclass(frozen=True)
class Outcome:
    """The errors are None unless two frames or more came back."""

    frames: int
    captured: int
    planned_seconds: float
    late_seconds: float | None = None  # of the last frame, counting from the first
    median_gap_error_seconds: float | None = None
    p99_gap_error_seconds: float | None = None
    max_gap_error_seconds: float | None = None


def plan(
    source: Source, speed: float = 1, connection: int | None = None, warn: Warn = ignore, *, udp: bool = False
) -> list[Planned]:
    check_speed(speed)
    name = name_of(source)
    planned: list[Planned] = []
    first_ns = due_ns = size = cut = left_out = 0
    batches = read_batches(source, warn) if connection is None else _of_connection(source, connection, warn, udp)
    for (time_ns, _, length, captured), data in chain.from_iterable(map(_as_ethernet, batches)):
        if data is None:
            left_out += 1
            continue
        first_ns = first_ns if planned else time_ns
        due_ns = max(due_ns, round((time_ns - first_ns) / speed))  # the file's order holds where its clock went back
        planned.append(Planned(due_ns, data))
        size += len(data)
        cut += len(captured) < length
        if len(planned) > MAX_FRAMES or size > MAX_BYTES:
            raise BadInput(f"{name} has over {MAX_FRAMES} frames or {MAX_BYTES >> 20} MiB. Split it with `editcap`")
        if due_ns > MAX_SECONDS * 1e9:
            raise BadInput(f"{name} would take over {MAX_SECONDS // 3600} hours to send. Raise --speed")
    if not planned and connection is not None:
        raise BadInput(f"{name} has no connection {connection}. `gatewatt pcap timing` lists those that it has")
    if not planned:
        raise BadInput(f"{name} has no frame that can be sent. The link types that can be sent are {KNOWN}")
    if left_out:
        warn(f"{name}: left out {counted(left_out, 'frame')} with neither Ethernet nor readable IP")
    if cut:
        warn(f"{name}: {cut} frames were cut by the snap length, and are sent as they were captured")
    return planned


def _of_connection(source: Source, connection: int, warn: Warn, udp: bool) -> Iterator[Frames]:
    flows = Flows(name_of(source), ignore)
    for batch in read_packets(source, warn, udp=udp):
        own = [event.packet.frame for event in flows.add_with_events(batch) if event.flow.index == connection]
        if own:
            yield Frames.of([frame for at in own for frame in (*batch.earlier_fragments.get(at, ()), batch.frames[at])])
        if connection in [flow.index for flow in flows.take_finished()]:
            return


def _as_ethernet(frames: Frames) -> Iterator[tuple[Frame, bytes | None]]:
    """Each frame, and what to send for it. Other links' headers are replaced with Ethernet's."""
    packets: dict[int, bytes] = {}
    for layer, cursor in Stripper(frames, Counter(), Fragments()).until(_ETHER_TYPES):
        other = cursor.where(frames.link[cursor.frame] != ETHERNET)
        for index, at, stop in zip(other.frame.tolist(), other.at, np.minimum(other.stop, other.end), strict=True):
            packets[index] = _ADDRESSES + _ETHER_TYPES[layer] + frames.data[at:stop]
    for index, frame in enumerate(frames):
        _, link, _, data = frame
        yield frame, data if link == ETHERNET and len(data) >= _HEADER_BYTES else packets.get(index)


def replay(planned: Sequence[Planned], interface: str, capture_on: str | None = None) -> Outcome:
    """Captures the frames as they arrive at `capture_on`, or else as they leave."""
    with _open(interface) as link:
        return measure(planned, lambda: _send(planned, link), capture_on or interface)


def _open(interface: str) -> socket.socket:
    if interface not in (known := [name for _, name in socket.if_nameindex()]):
        raise BadInput(f"there is no interface {interface!r}. This machine has {', '.join(known)}")
    try:
        link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    except PermissionError:
        raise BadInput(f"sending on {interface} needs root or CAP_NET_RAW. The private link needs neither") from None
    link.bind((interface, 0))
    if link.getsockname()[3] not in _ETHERNET_DEVICES:
        link.close()
        raise BadInput(f"{interface} is not an Ethernet interface. Name one that is")
    return link


def _send(planned: Sequence[Planned], link: socket.socket) -> None:
    send, now = link.send, time.monotonic_ns
    gc.disable()  # a collection takes as long as hundreds of gaps
    try:
        start_ns = None
        for due_ns, data in planned:
            if start_ns is not None and now() < start_ns + due_ns:
                wait_until(start_ns + due_ns, _SPIN_NS)
            try:
                send(data)
            except OSError as error:
                if error.errno not in (errno.EMSGSIZE, errno.ENOBUFS):  # these show as frames that were not captured
                    raise Failure(f"sending on {link.getsockname()[0]} failed: {error.strerror}") from None
            start_ns = start_ns or now()  # the first frame is slow to send, which must not shorten the first gap
    finally:
        gc.enable()


def measure(planned: Sequence[Planned], send: Callable[[], object], interface: str) -> Outcome:
    """Compares what `send` puts on the wire with the plan. Frames are matched by their bytes, so others do no harm."""
    seconds = planned[-1].due_ns / 1e9
    with tempfile.TemporaryFile() as file:
        with _capturing(interface, file, seconds):
            send()
        file.seek(0)
        arrivals: dict[int, deque[int]] = defaultdict(deque)
        for time_ns, _, _, data in read_frames(file):
            arrivals[_identity(data)].append(time_ns)
    delays = [times.popleft() - due_ns for due_ns, data in planned if (times := arrivals.get(_identity(data)))]
    if len(delays) < 2:
        return Outcome(len(planned), len(delays), seconds)
    errors = sorted(abs(later - earlier) for earlier, later in pairwise(delays))
    spread = (round(percentile(errors, percent)) / 1e9 for percent in (50, 99, 100))
    return Outcome(len(planned), len(delays), seconds, (delays[-1] - delays[0]) / 1e9, *spread)


def _identity(data: bytes) -> int:
    return hash(data.rstrip(b"\0"))  # a real link pads short frames


@contextmanager
def _capturing(interface: str, file: BinaryIO, seconds: float) -> Iterator[None]:
    if not shutil.which("dumpcap"):
        raise BadInput(
            "measuring a replay needs dumpcap, which is missing or which this user may not run. Run `gatewatt setup`"
        )
    command = dumpcap.command(interface, "-", "", seconds=2 * seconds + 120, max_bytes=2 * MAX_BYTES)
    with subprocess.Popen(
        ["setpriv", "--pdeathsig", "TERM", *command], stdout=file, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr
        try:
            output = ""
            while dumpcap.READY not in output:
                if not (line := process.stderr.readline()):
                    raise Failure(f"dumpcap cannot capture on {interface}, so nothing was sent: {output.strip()}")
                output += line
            yield
            time.sleep(dumpcap.FLUSH_SECONDS)
        finally:
            process.terminate()
            process.communicate()
