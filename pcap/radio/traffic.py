"""The frames that one device of a capture sent and received."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

import numpy as np

from ...power.errors import BadInput
from ...power.wording import counted
from ..bursts import ACK, SYN
from ..clock import ClockCheck
from ..files import read_batches
from ..frames import Frames, Ints, Mask
from ..headers.cursor import Layer
from ..headers.fragments import Fragments
from ..headers.strip import Stripper
from ..notices import Warn, ignore
from ..source import Source, name_of

Address = IPv4Address | IPv6Address

_ADDRESSES = {Layer.IPV4: (12, 4), Layer.IPV6: (8, 16)}  # their offset in the header, and the size of each
_TCP, _UDP = 6, 17
_FIRST_CLIENT_PORT = 32768  # systems choose a client's port from here up
_MOST_NAMED = 5


@dataclass(frozen=True)
class Traffic:
    """In the order of time, with one entry for each frame in every array."""

    time_ns: Ints
    size: Ints
    sent: Mask
    device: tuple[Address, ...] = ()

    def between(self, start_ns: int, end_ns: int) -> "Traffic":
        rows = slice(*np.searchsorted(self.time_ns, (start_ns, end_ns)))
        return Traffic(self.time_ns[rows], self.size[rows], self.sent[rows], self.device)

    @property
    def bytes_up(self) -> int:
        return int(self.size[self.sent].sum())

    @property
    def bytes_down(self) -> int:
        return int(self.size[~self.sent].sum())


def read_traffic(source: Source, device: Collection[Address] = (), warn: Warn = ignore) -> Traffic:
    """Of every IP protocol. With no `device`, it is the host whose own conversations hold the most frames."""
    name, hosts, left_out, clock = name_of(source), _Hosts(), Counter[str](), ClockCheck()
    parts = [np.empty((3, 0), np.int64)]
    for frames in read_batches(source, warn):
        clock.add(frames.time_ns)
        parts += hosts.read(frames, left_out)
    time_ns, size, pair = np.concatenate(parts, axis=1)
    if left_out and not len(pair):
        reason, count = left_out.most_common(1)[0]
        raise BadInput(f"{name} has no frame whose sender can be told: it holds {counted(count, 'frame')} {reason}")
    counts = dict(zip(hosts.pairs, np.bincount(pair).tolist(), strict=True))
    device = tuple(device or hosts.busiest_client(counts))
    sends, receives = (np.array([each[side] in device for each in hosts.pairs], np.bool_)[pair] for side in (0, 1))
    if others := Counter({each: count for each, count in counts.items() if not set(each) & set(device)}):
        senders = dict.fromkeys(str(sender) for (sender, _), _ in others.most_common(_MOST_NAMED))
        reason = f"between other hosts than {', '.join(map(str, device))}, such as {', '.join(senders)}"
        if len(others) == len(counts):
            raise BadInput(f"{name} holds only frames {reason}. Give one of those as --device.")
        left_out[f"{reason}. Give --device for each address of the device"] = others.total()
    for reason, count in left_out.most_common():
        warn(f"{name}: left out {counted(count, 'frame')} {reason}")
    if looped := int(np.count_nonzero(sends & receives)):
        warn(f"{name}: counted {counted(looped, 'frame')} from the device to itself, as on loopback, as sent")
    if clock.warning():
        warn(f"{name}: its frames are out of order, and were sorted by time. If its clock was set, split it there")
    rows = np.flatnonzero(sends | receives)
    rows = rows[np.argsort(time_ns[rows], kind="stable")]
    return Traffic(time_ns[rows], size[rows], sends[rows], device)


class _Hosts:
    """Numbers each pair of sender and receiver, and notes which of two hosts began their conversation."""

    def __init__(self) -> None:
        self.pairs: dict[tuple[Address, Address], int] = {}
        self._clients: dict[frozenset[Address], Address] = {}

    def read(self, frames: Frames, left_out: Counter[str]) -> Iterator[Ints]:
        """Tables whose rows are times, sizes and pairs. The outermost IP header counts, as that is the radio's."""
        stripper = Stripper(frames, left_out, Fragments())
        for layer, cursor in stripper.until(_ADDRESSES):
            offset, size = _ADDRESSES[layer]
            cursor, header = stripper.header(cursor, offset + 2 * size)
            order = np.argsort(frames.time_ns[cursor.frame], kind="stable")
            addresses = np.ascontiguousarray(header.table[order, offset:]).view(f"V{2 * size}")[:, 0]
            distinct, firsts, which = np.unique(addresses, return_index=True, return_inverse=True)
            numbers = np.empty(len(distinct), np.int64)
            for index in np.argsort(firsts).tolist():
                both, row = distinct[index].tobytes(), order[firsts[index]]
                pair = ip_address(both[:size]), ip_address(both[size:])
                numbers[index] = self.pairs.setdefault(pair, len(self.pairs))
                packet = frames.data[cursor.at[row] : cursor.stop[row]]
                self._clients.setdefault(frozenset(pair), pair[_is_answer(packet, layer)])
            frame = cursor.frame[order]
            yield np.stack([frames.time_ns[frame], frames.length[frame], numbers[which]])

    def busiest_client(self, counts: dict[tuple[Address, Address], int]) -> list[Address]:
        frames = Counter[Address]()
        for pair, count in counts.items():
            frames[self._clients[frozenset(pair)]] += count
        return [client for client, _ in frames.most_common(1)]


def _is_answer(packet: bytes, layer: Layer) -> bool:
    """Whether the first packet between two hosts is the server's, because the capture began late."""
    protocol, header_bytes = (packet[9], 4 * (packet[0] & 15)) if layer is Layer.IPV4 else (packet[6], 40)
    transport = packet[header_bytes:].ljust(14, b"\0")
    if protocol == _TCP and transport[13] & SYN:
        return bool(transport[13] & ACK)
    source, destination = int.from_bytes(transport[:2]), int.from_bytes(transport[2:4])
    if protocol == _TCP:
        return source < min(destination, _FIRST_CLIENT_PORT)
    return protocol == _UDP and source < _FIRST_CLIENT_PORT <= destination
