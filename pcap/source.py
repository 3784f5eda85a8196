"""Opens a capture, from a file or a pipe and gzipped or not, and reads it in large pieces."""

import io
import select
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from ..power.errors import BadInput
from .notices import Warn

Source = Path | BinaryIO

CHUNK_BYTES = 8 << 20  # enough frames that NumPy's cost for each call does not count
_PIPE_PATIENCE_SECONDS = 0.02


def name_of(source: Source) -> str:
    return str(source if isinstance(source, Path) else getattr(source, "name", "the capture"))


class Buffer:
    """A window that moves through the capture's bytes."""

    def __init__(self, name: str, stream: BinaryIO, warn: Warn) -> None:
        self.name, self.warn = name, warn
        self.data = b""
        self.offset = 0  # of `data` in the unpacked file
        self._chunks = _chunks(stream)
        self._file = stream if isinstance(stream, io.BufferedReader) and stream.seekable() else None
        if self.advance(0, 2) and self.data.startswith(b"\x1f\x8b"):
            self._chunks, self._file, self.data = self._gunzip(self.data, self._chunks), None, b""

    def advance(self, used: int, wanted: int) -> bool:
        """Drops the first `used` bytes, and reads until `wanted` are at hand. False if the file ends first."""
        self.offset += used
        parts, size = [self.data[used:]], len(self.data) - used
        if self._file and size < wanted:
            self._file.seek(-size, io.SEEK_CUR)  # reading a little twice is cheaper than copying a chunk to join it
            parts, size = [], 0
        while size < wanted and (chunk := next(self._chunks, b"")):
            parts.append(chunk)
            size += len(chunk)
        self.data = b"".join(parts)
        return size >= wanted

    def warn_if_cut_off(self) -> None:
        if self.data:
            self.warn(
                f"{self.name} is cut off in the record at byte {self.offset}. The whole frames before it are used"
            )

    def damaged(self, at: int, fault: str) -> BadInput:
        place = self.offset + at
        return BadInput(
            f"{self.name} is damaged at byte {place}: {fault}. The first {place} bytes can be read on their own"
        )

    def _gunzip(self, packed: bytes, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Unlike the gzip module, this yields every byte of a file that is cut off."""
        inflater = zlib.decompressobj(wbits=31)
        while packed:
            if inflater.eof:
                if not packed.strip(b"\0"):
                    return
                inflater = zlib.decompressobj(wbits=31)
            try:
                if chunk := inflater.decompress(packed, CHUNK_BYTES):
                    yield chunk
            except zlib.error as error:
                raise BadInput(f"{self.name} is a damaged gzip file ({error}). Copy it again") from None
            packed = (inflater.unused_data if inflater.eof else inflater.unconsumed_tail) or next(chunks, b"")
        if not inflater.eof:
            self.warn(f"{self.name} is a gzip file that is cut off")
            yield inflater.flush()


@contextmanager
def open_stream(source: Source) -> Iterator[BinaryIO]:
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream:
        yield stream


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    """A pipe is read for as long as it keeps up, so a live capture is shown without waiting for a whole chunk."""
    read = getattr(stream, "read1", stream.read)
    is_pipe = isinstance(stream, io.BufferedReader) and not stream.seekable()
    while part := read(CHUNK_BYTES):
        parts, size = [part], len(part)
        deadline = time.monotonic() + _PIPE_PATIENCE_SECONDS
        while is_pipe and part and size < CHUNK_BYTES and _is_ready(stream, deadline):
            parts.append(part := read(1 << 16))
            size += len(part)
        yield b"".join(parts)


def _is_ready(pipe: BinaryIO, deadline: float) -> bool:
    left = deadline - time.monotonic()
    return left > 0 and bool(select.select([pipe], [], [], left)[0])
