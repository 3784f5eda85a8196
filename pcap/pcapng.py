"""Reads the blocks of a pcapng file."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ..power.errors import BadInput
from .frames import MAX_BATCH_FRAMES, MAX_RECORD_BYTES, Frames, Ints, gather
from .source import Buffer

MAGIC = b"\n\r\r\n"

_BYTE_ORDERS = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}
_SECTION, _INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, _PACKET = 0x0A0D0D0A, 1, 2, 3, 6
_BLOCK_BYTES, _PACKET_BYTES = 12, 32  # the shortest that each can be
_NANOSECONDS = 1_000_000_000
_LATEST_NS = 1 << 62  # in the year 2116; the difference of two times must fit in 64 bits


class _Interface(NamedTuple):
    link: int
    ticks_per_second: int
    offset_ns: int


def batches(buffer: Buffer) -> Iterator[Frames]:
    interfaces: list[_Interface] = []
    order, at = "<", 0
    while True:
        data = buffer.data
        starts, at = _packet_starts(data, at, order)
        if starts:
            yield from _frames(buffer, np.fromiter(starts, np.int64, len(starts)), order, interfaces)
        kind, size = 0, _BLOCK_BYTES
        if at + size <= len(data):
            if data.startswith(MAGIC, at) and not (order := _BYTE_ORDERS.get(data[at + 8 : at + 12], "")):
                raise buffer.damaged(at, "a section has no byte-order mark")
            kind, size = struct.unpack_from(f"{order}2I", data, at)
            if size % 4 or not _BLOCK_BYTES <= size <= MAX_RECORD_BYTES:
                raise buffer.damaged(at, f"a block claims {size} bytes, not a multiple of 4 up to {MAX_RECORD_BYTES}")
        if at + size > len(data):
            if not buffer.advance(at, size):
                return buffer.warn_if_cut_off()
            at = 0
            continue
        if kind in (_PACKET, _OLD_PACKET):
            if size >= _PACKET_BYTES:
                continue  # it begins the next batch
            raise buffer.damaged(at, "a frame's block is too short")
        if kind == _INTERFACE:
            if size < 20:
                raise buffer.damaged(at, "an interface's block is too short")
            interfaces.append(_interface(data[at + 8 : at + size - 4], order))
        elif kind == _SECTION:
            if size >= 16 and (major := struct.unpack_from(f"{order}H", data, at + 12)[0]) != 1:
                raise BadInput(f"{buffer.name} is in version {major} of pcapng, and only 1 is read. Save it as pcap")
            interfaces = []
        elif kind == _SIMPLE_PACKET:
            raise BadInput(f"{buffer.name} holds simple packet blocks, which have no times. Capture with dumpcap")
        at += size


def _packet_starts(data: bytes, at: int, order: str) -> tuple[list[int], int]:
    """Where the whole packet blocks from `at` on begin, and the first block that needs a closer look."""
    starts: list[int] = []
    unpack = struct.Struct(f"{order}2I").unpack_from
    with suppress(struct.error):  # the end of the data
        for _ in repeat(None, MAX_BATCH_FRAMES):
            kind, size = unpack(data, at)
            if (kind != _PACKET and kind != _OLD_PACKET) or size < _PACKET_BYTES or size % 4:
                break
            starts.append(at)
            at += size
    return starts, starts.pop() if at > len(data) else at


def _frames(buffer: Buffer, starts: Ints, order: str, interfaces: list[_Interface]) -> Iterator[Frames]:
    """Yields the frames before the first damaged one, and then raises for it."""
    words = gather(buffer.data, starts, 28).view(f"{order}u4")
    kind, size, index, _, _, captured, length = words.T.astype(np.int64, order="C")
    index = np.where(kind == _OLD_PACKET, words.view(f"{order}u2")[:, 4], index)
    ticks = words[:, 3].astype(np.uint64) << np.uint64(32) | words[:, 4]
    link, time_ns = np.zeros_like(starts), np.zeros_like(starts)
    for number in np.flatnonzero(np.bincount(index[index < len(interfaces)])):
        own = index == number
        link[own], time_ns[own] = interfaces[number].link, _times_ns(ticks[own], interfaces[number])
    faults = (
        (captured > size - _PACKET_BYTES, "a frame claims {captured} bytes in a block of {size}"),
        (index >= len(interfaces), "a frame is from interface {index}, which the file does not describe"),
        (np.abs(time_ns) >= _LATEST_NS, "a frame's time is more than 146 years from 1970"),
    )
    good, fault = min(((int(bad.argmax()), text) for bad, text in faults if bad.any()), default=(len(starts), ""))
    if good:
        start = starts[:good] + 28
        yield Frames(buffer.data, start, start + captured[:good], length[:good], time_ns[:good], link[:good])
    if fault:
        raise buffer.damaged(starts[good], fault.format(captured=captured[good], size=size[good], index=index[good]))


def _times_ns(ticks: np.ndarray, interface: _Interface) -> Ints:
    tick_ns, remainder = divmod(_NANOSECONDS, interface.ticks_per_second)
    if not remainder and int(ticks.max()) * tick_ns + abs(interface.offset_ns) < _LATEST_NS:
        return ticks.astype(np.int64) * tick_ns + interface.offset_ns
    exact = ticks.astype(object) * _NANOSECONDS // interface.ticks_per_second + interface.offset_ns
    return np.clip(exact, -_LATEST_NS, _LATEST_NS).astype(np.int64)


def _interface(body: bytes, order: str) -> _Interface:
    ticks_per_second, offset_seconds, at = 1_000_000, 0, 8
    while at + 4 <= len(body):
        code, size = struct.unpack_from(f"{order}2H", body, at)
        value = body[at + 4 : at + 4 + size]
        if code == 9 and len(value) == 1:  # if_tsresol
            ticks_per_second = 2 ** (value[0] & 0x7F) if value[0] & 0x80 else 10 ** value[0]
        elif code == 14 and len(value) == 8:  # if_tsoffset
            offset_seconds = struct.unpack(f"{order}q", value)[0]
        at += 4 + size + -size % 4
    return _Interface(struct.unpack_from(f"{order}H", body)[0], ticks_per_second, offset_seconds * _NANOSECONDS)
