"""Tells a capture's format, and reads its frames as a stream."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat

import numpy as np

from ..power.errors import BadInput
from . import pcapng
from .frames import MAX_BATCH_FRAMES, MAX_RECORD_BYTES, Frame, Frames, gather
from .notices import Warn, ignore
from .source import Buffer, Source, name_of, open_stream

# Byte order, nanoseconds in a tick, and a record header's size, which Kuznetzov's variant enlarges.
_PCAP = {
    struct.pack(f"{order}I", magic): (order, tick_ns, header_bytes)
    for order in "<>"
    for magic, tick_ns, header_bytes in ((0xA1B2C3D4, 1000, 16), (0xA1B23C4D, 1, 16), (0xA1B2CD34, 1000, 24))
}
_FILE_HEADER_BYTES = 24
_PACKED = {
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\xfd7zX": "xz",
    b"BZh9": "bzip2",
    b"PK\3\4": "zip",
}


def read_frames(source: Source, warn: Warn = ignore) -> Iterator[Frame]:
    return chain.from_iterable(read_batches(source, warn))


def read_batches(source: Source, warn: Warn = ignore) -> Iterator[Frames]:
    """No batch is empty."""
    name = name_of(source)
    with open_stream(source) as stream:
        buffer = Buffer(name, stream, warn)
        buffer.advance(0, 4)
        magic = buffer.data[:4]
        if magic in _PCAP:
            yield from _pcap_batches(buffer)
        elif magic == pcapng.MAGIC:
            yield from pcapng.batches(buffer)
        elif magic in _PACKED:
            raise BadInput(f"{name} is packed with {_PACKED[magic]}. Unpack it first (only gzip is read directly)")
        elif not magic:
            raise BadInput(f"{name} is empty. Check that the program which captured it ran")
        else:
            raise BadInput(f"{name} is not a pcap or pcapng capture. `editcap` converts other capture formats")


def _pcap_batches(buffer: Buffer) -> Iterator[Frames]:
    order, tick_ns, header_bytes = _PCAP[buffer.data[:4]]
    if not buffer.advance(0, _FILE_HEADER_BYTES):
        raise BadInput(f"{buffer.name} is cut off inside its header, and holds no frames")
    link = struct.unpack_from(f"{order}I", buffer.data, 20)[0] & 0xFFFF  # the upper bits describe the checksum
    captured_bytes = struct.Struct(f"{order}8xI{header_bytes - 12}x")
    at = _FILE_HEADER_BYTES
    while True:
        data = buffer.data
        starts, at = _record_starts(data, at, captured_bytes)
        if starts:
            start = np.fromiter(starts, np.int64, len(starts))
            seconds, ticks, captured, length = gather(data, start, 16).view(f"{order}u4").T.astype(np.int64, order="C")
            start += header_bytes
            time_ns = seconds * 1_000_000_000 + ticks * tick_ns
            yield Frames(data, start, start + captured, length, time_ns, np.full(len(starts), link))
        if len(starts) < MAX_BATCH_FRAMES:
            claimed = captured_bytes.unpack_from(data, at)[0] if at + header_bytes <= len(data) else 0
            if claimed > MAX_RECORD_BYTES:
                raise buffer.damaged(at, f"a frame claims {claimed} bytes, and the limit is {MAX_RECORD_BYTES}")
            if not buffer.advance(at, header_bytes + claimed):
                return buffer.warn_if_cut_off()
            at = 0


def _record_starts(data: bytes, at: int, captured_bytes: struct.Struct) -> tuple[list[int], int]:
    """Where the whole records from `at` on begin, and where the next one does. This loop runs for every frame."""
    starts: list[int] = []
    unpack, header_bytes = captured_bytes.unpack_from, captured_bytes.size
    with suppress(struct.error):  # the end of the data
        for _ in repeat(None, MAX_BATCH_FRAMES):
            (captured,) = unpack(data, at)
            starts.append(at)
            at += header_bytes + captured
    return starts, starts.pop() if at > len(data) else at
