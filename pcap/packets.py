"""Turns frames into tables of TCP segments and UDP datagrams, and accounts for every frame that is neither."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..power.errors import BadInput
from ..power.wording import counted
from .clock import ClockCheck
from .files import read_batches
from .frames import Frame, Frames, Ints, gather
from .headers.cursor import MALFORMED, Cursor, Layer
from .headers.fragments import Fragments
from .headers.links import KNOWN, LINK_TYPES
from .headers.strip import Stripper
from .notices import Warn, ignore
from .routes import Route
from .source import Source, name_of

_ADDRESSES = {4: (12, 8), 6: (8, 32)}  # their offset in the IP header, and their size
_UDP_NOT_WANTED = "of UDP. Add --udp to include UDP flows"
_INCOMPLETE = "with fragments of IP packets that are not whole in the capture"


class Packets(NamedTuple):
    """Packets of one transport protocol and IP version. For UDP, the last three columns are 0."""

    frame: Ints  # its index in the batch
    time_ns: Ints
    frames: Ints  # more than 1 for a packet that came in fragments
    length: Ints  # of those frames on the wire
    route: NDArray[np.uint32]  # a column for each packet, and a row for each four bytes of its `Route`
    start: Ints  # of the captured payload in the batch's data
    stop: Ints
    size: Ints  # of the payload that was sent
    sequence: Ints
    acknowledged: Ints
    flags: Ints

    def take(self, rows: Ints) -> "Packets":
        return Packets._make(column.take(rows, axis=-1) for column in self)

    def rows(self, data: bytes) -> Iterator["Packet"]:
        return self.row_reader(data)(0, len(self.frame))

    def row_reader(self, data: bytes) -> Callable[[int, int], Iterator["Packet"]]:
        """A function that gives the rows in a range, cheaply enough to be called for every few."""
        routes = route_bytes(self.route)
        frame, time_ns, frames, length, _, starts, stops, size, sequence, acknowledged, flags = (
            column.data for column in self
        )

        def read(start: int, stop: int) -> Iterator[Packet]:
            for at in range(start, stop):
                payload = data[starts[at] : stops[at]]
                numbers = size[at], sequence[at], acknowledged[at], flags[at]
                yield Packet(frame[at], time_ns[at], frames[at], length[at], routes[at], payload, *numbers)

        return read


class Packet(NamedTuple):
    """One row of `Packets`."""

    frame: int
    time_ns: int
    frames: int
    length: int
    route: Route
    payload: bytes  # shorter than `size` if the snap length cut it
    size: int
    sequence: int
    acknowledged: int
    flags: int


@dataclass(frozen=True)
class Batch:
    frames: Frames
    data: bytes  # the frames' data, and after it the packets that came in fragments
    earlier_fragments: dict[int, list[Frame]]  # for each frame that completes such a packet
    tcp: list[Packets]  # each in the capture's order
    udp: list[Packets]


def route_bytes(route: NDArray[np.uint32]) -> list[Route]:
    return np.ascontiguousarray(route.T).view(f"V{4 * len(route)}")[:, 0].tolist()


def read_packets(source: Source, warn: Warn = ignore, *, udp: bool = False) -> Iterator[Batch]:
    name, left_out, fragments, clock = name_of(source), Counter[str](), Fragments(), ClockCheck()
    link_types: set[int] = set()
    for frames in read_batches(source, warn):
        clock.add(frames.time_ns)
        link_types.update(np.flatnonzero(np.bincount(frames.link)).tolist())
        yield _batch(frames, Stripper(frames, left_out, fragments), udp)
    if link_types and link_types.isdisjoint(LINK_TYPES):
        raise BadInput(f"{name} has the unknown link type {min(link_types)}. Those that can be read are {KNOWN}")
    left_out[_INCOMPLETE] += fragments.unused_frames
    for reason, count in (+left_out).most_common():
        warn(f"{name}: left out {counted(count, 'frame')} {reason}")
    if warning := clock.warning():
        warn(f"{name}: {warning}")


def _batch(frames: Frames, stripper: Stripper, udp: bool) -> Batch:
    parts: dict[tuple[Layer, int], list[Packets]] = defaultdict(list)
    for layer, cursor in stripper.until((Layer.TCP, Layer.UDP)):
        if layer is Layer.UDP and not udp:
            stripper.leave_out(_UDP_NOT_WANTED, cursor)
        elif len((packets := _packets(frames, stripper, layer, cursor)).frame):
            parts[layer, cursor.ip_version].append(packets)
    tables: dict[Layer, list[Packets]] = {Layer.TCP: [], Layer.UDP: []}
    for (layer, _), (table, *others) in parts.items():
        if others:
            table = Packets(*(np.concatenate(columns, axis=-1) for columns in zip(table, *others, strict=True)))
            table = table.take(np.argsort(table.frame))
        tables[layer].append(table)
    return Batch(frames, stripper.data, stripper.earlier_fragments, tables[Layer.TCP], tables[Layer.UDP])


def _packets(frames: Frames, stripper: Stripper, layer: Layer, cursor: Cursor) -> Packets:
    cursor, header = stripper.header(cursor, 14 if layer is Layer.TCP else 8)  # up to the last field that is used
    if layer is Layer.TCP:
        header_bytes = 4 * (header.number(12) >> 4)
        is_valid = (header_bytes >= 20) & (cursor.at + header_bytes <= cursor.end)
        numbers = [header.number(4, 4), header.number(8, 4), header.number(13)]
    else:
        header_bytes, size = 8, header.number(4, 2)
        cursor, is_valid = cursor.limit(np.where(size == 0, 1 << 32, size)), (size == 0) | (size >= 8)
        numbers = [np.zeros_like(size)] * 3
    offset, address_bytes = _ADDRESSES[cursor.ip_version]
    route = np.empty((address_bytes // 4 + 1, len(cursor.at)), np.uint32)
    route[:-1] = gather(stripper.data, cursor.mark + offset, address_bytes).view(np.uint32).T
    route[-1] = header.table[:, :4].view(np.uint32)[:, 0]
    counts, length = np.ones_like(cursor.frame), frames.length[cursor.frame]
    if stripper.earlier_fragments:
        earlier = [stripper.earlier_fragments.get(frame, ()) for frame in cursor.frame.tolist()]
        counts += np.array([len(each) for each in earlier], np.int64)
        length += np.array([sum(frame[2] for frame in each) for each in earlier], np.int64)
    start = cursor.at + header_bytes
    stop = np.maximum(start, np.minimum(cursor.stop, cursor.end))
    time_ns = frames.time_ns[cursor.frame]
    packets = Packets(cursor.frame, time_ns, counts, length, route, start, stop, cursor.end - start, *numbers)
    if is_valid.all():
        return packets
    stripper.leave_out(MALFORMED, cursor.where(~is_valid))
    return packets.take(np.flatnonzero(is_valid))
