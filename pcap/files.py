"""Reads the frames of a pcap or pcapng file as a stream, gzipped or not."""

import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .errors import BadCapture, Warn, ignore

Source = Path | BinaryIO
# Unix ns, link type, length on the wire, captured bytes. A plain tuple, as there are millions.
Frame = tuple[int, int, int, bytes]

MAX_RECORD_BYTES = 16 << 20
_CHUNK_BYTES = 1 << 18

# Byte order, nanoseconds in a tick, and a record header's size, which Kuznetzov's variant enlarges.
_PCAP = {
    struct.pack(f"{order}I", magic): (order, tick_ns, header_bytes)
    for order in "<>"
    for magic, tick_ns, header_bytes in ((0xA1B2C3D4, 1000, 16), (0xA1B23C4D, 1, 16), (0xA1B2CD34, 1000, 24))
}
_PCAPNG = b"\n\r\r\n"
_PCAPNG_ORDER = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}
_SECTION, _INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, _PACKET = 0x0A0D0D0A, 1, 2, 3, 6
_PACKED = {
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\xfd7zX": "xz",
    b"BZh9": "bzip2",
    b"PK\3\4": "zip",
}


def name_of(source: Source) -> str:
    return str(source if isinstance(source, Path) else getattr(source, "name", "the capture"))


def read_frames(source: Source, warn: Warn = ignore) -> Iterator[Frame]:
    name = name_of(source)
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream:
        read = getattr(stream, "read1", stream.read)  # takes what a pipe holds, without waiting for more
        file = _File(name, iter(lambda: read(_CHUNK_BYTES), b""), warn)
        start = file.extend(b"", 0, 4)
        if start.startswith(b"\x1f\x8b"):
            file = _File(name, _inflate(start, file), warn)
            start = file.extend(b"", 0, 4)
        magic = start[:4]
        if magic in _PCAP:
            yield from _pcap(file, start)
        elif magic == _PCAPNG:
            yield from _pcapng(file, start)
        elif magic in _PACKED:
            raise BadCapture(f"{name} is packed with {_PACKED[magic]}; unpack it first (only gzip is read directly)")
        elif not start:
            raise BadCapture(f"{name} is empty, so it is no capture")
        else:
            raise BadCapture(f"{name} is not a pcap or pcapng capture; `editcap` converts other capture formats")


class _File:
    """Refills a reader's buffer, and knows the buffer's place in the file."""

    def __init__(self, name: str, chunks: Iterator[bytes], warn: Warn) -> None:
        self.name, self.chunks, self.warn = name, chunks, warn
        self.offset = 0

    def extend(self, buffer: bytes, at: int, wanted: int) -> bytes:
        """The buffer from `at` on, made `wanted` bytes long or more unless the file ends first."""
        self.offset += at
        parts, size = [buffer[at:]], len(buffer) - at
        while size < wanted and (chunk := next(self.chunks, b"")):
            parts.append(chunk)
            size += len(chunk)
        return b"".join(parts)

    def end(self, rest: bytes) -> None:
        if rest:
            self.warn(
                f"{self.name} is cut off in the record at byte {self.offset}; the whole frames before it are used"
            )

    def damaged(self, at: int, fault: str) -> BadCapture:
        place = self.offset + at
        return BadCapture(
            f"{self.name} is damaged at byte {place}: {fault}; the first {place} bytes can be read on their own"
        )


def _inflate(packed: bytes, file: _File) -> Iterator[bytes]:
    """In small pieces, however well the file compresses; and all that there is of a file that is cut off."""
    inflater = zlib.decompressobj(wbits=31)
    while packed:
        if inflater.eof:
            if not packed.strip(b"\0"):
                return
            inflater = zlib.decompressobj(wbits=31)
        try:
            if chunk := inflater.decompress(packed, _CHUNK_BYTES):
                yield chunk
        except zlib.error as error:
            raise BadCapture(f"{file.name} is a damaged gzip file ({error}); copy it again") from None
        packed = (inflater.unused_data if inflater.eof else inflater.unconsumed_tail) or next(file.chunks, b"")
    if not inflater.eof:
        file.warn(f"{file.name} is a gzip file that is cut off")
        yield inflater.flush()


def _pcap(file: _File, buffer: bytes) -> Iterator[Frame]:
    order, tick_ns, header_bytes = _PCAP[buffer[:4]]
    buffer = file.extend(buffer, 0, 24)
    if len(buffer) < 24:
        raise BadCapture(f"{file.name} is cut off inside its header, and holds no frames")
    link = struct.unpack_from(f"{order}I", buffer, 20)[0] & 0xFFFF  # the upper bits describe the checksum
    unpack = struct.Struct(f"{order}4I").unpack_from
    at = 24
    while True:
        end, wanted = len(buffer), header_bytes
        while (start := at + header_bytes) <= end:
            seconds, ticks, captured, length = unpack(buffer, at)
            if start + captured > end:
                wanted += captured
                if captured > MAX_RECORD_BYTES:
                    raise file.damaged(at, f"a frame claims {captured} bytes, and the limit is {MAX_RECORD_BYTES}")
                break
            at = start + captured
            yield seconds * 1_000_000_000 + ticks * tick_ns, link, length, buffer[start:at]
        buffer, at = file.extend(buffer, at, wanted), 0
        if len(buffer) < wanted:
            return file.end(buffer)


class _Interface(NamedTuple):
    link: int
    ticks_per_second: int
    offset_ns: int


def _pcapng(file: _File, buffer: bytes) -> Iterator[Frame]:
    interfaces: list[_Interface] = []
    order = "<"
    unpack_block, unpack_packet = _unpackers(order)
    at, end = 0, len(buffer)
    while True:
        kind, size = 0, 12
        if at + size <= end:
            kind, size = unpack_block(buffer, at)
            if kind == _SECTION:
                order = _PCAPNG_ORDER.get(buffer[at + 8 : at + 12], "")
                if not order:
                    raise file.damaged(at, "a section has no byte-order mark")
                unpack_block, unpack_packet = _unpackers(order)
                size, interfaces = unpack_block(buffer, at)[1], []
            if size % 4 or not 12 <= size <= MAX_RECORD_BYTES:
                raise file.damaged(at, f"a block claims {size} bytes, not a multiple of 4 up to {MAX_RECORD_BYTES}")
        if at + size > end:
            buffer = file.extend(buffer, at, size)
            at, end = 0, len(buffer)
            if end < size:
                return file.end(buffer)
            continue
        if kind in (_PACKET, _OLD_PACKET):
            if size < 32:
                raise file.damaged(at, "a frame's block is too short")
            index, high, low, captured, length = unpack_packet(buffer, at + 8)
            if kind == _OLD_PACKET:
                index = struct.unpack_from(f"{order}H", buffer, at + 8)[0]
            if captured > size - 32:
                raise file.damaged(at, f"a frame claims {captured} bytes in a block of {size}")
            if index >= len(interfaces):
                raise file.damaged(at, f"a frame is from interface {index}, which the file does not describe")
            link, ticks_per_second, offset_ns = interfaces[index]
            time_ns = (high << 32 | low) * 1_000_000_000 // ticks_per_second + offset_ns
            yield time_ns, link, length, buffer[at + 28 : at + 28 + captured]
        elif kind == _INTERFACE:
            if size < 20:
                raise file.damaged(at, "an interface's block is too short")
            interfaces.append(_interface(buffer[at + 8 : at + size - 4], order))
        elif kind == _SECTION and size >= 16 and (major := struct.unpack_from(f"{order}H", buffer, at + 12)[0]) != 1:
            raise BadCapture(f"{file.name} is in version {major} of pcapng, and only 1 is read; save it as pcap")
        elif kind == _SIMPLE_PACKET:
            raise BadCapture(f"{file.name} holds simple packet blocks, which have no times; capture with dumpcap")
        at += size


def _unpackers(order: str) -> list[Callable[[bytes, int], tuple[int, ...]]]:
    return [struct.Struct(order + fields).unpack_from for fields in ("2I", "5I")]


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
    return _Interface(struct.unpack_from(f"{order}H", body)[0], ticks_per_second, offset_seconds * 1_000_000_000)
