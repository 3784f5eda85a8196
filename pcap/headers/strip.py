"""Follows each frame of a batch from its link header inwards."""

from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from ..frames import Frame, Frames, gather
from . import ip, links, tunnels, wifi
from .cursor import MALFORMED, Cursor, Groups, Header, Layer, Next
from .fragments import Fragments, read_fragment

MAX_HEADERS = 64
CUT = "cut off inside the headers. Capture with a longer snap length"
TOO_DEEP = f"with more than {MAX_HEADERS} headers"

_READERS = links.READERS | wifi.READERS | ip.READERS | tunnels.READERS


class Stripper:
    """For one batch. Every frame is yielded by `until`, counted in `left_out`, or kept as a fragment."""

    def __init__(self, frames: Frames, left_out: Counter[str], fragments: Fragments) -> None:
        self.data = frames.data  # reassembled packets are added to it
        self.earlier_fragments: dict[int, list[Frame]] = {}  # for each frame that completes an IP packet
        self._frames, self._left_out, self._fragments = frames, left_out, fragments

    def until(self, wanted: Collection[Layer]) -> Iterator[tuple[Layer, Cursor]]:
        groups = list(self._by_link())
        for _ in range(MAX_HEADERS):
            inner: list[tuple[Next, Cursor]] = []
            for layer, cursor in groups:
                if not len(cursor.frame):
                    continue
                if isinstance(layer, str):
                    self.leave_out(layer, cursor)
                elif layer in wanted:
                    yield layer, cursor
                elif layer is Layer.FRAGMENT:
                    inner += self._reassemble(cursor)
                else:
                    size, read = _READERS[layer]
                    inner += read(*self.header(cursor, size))
            if not (groups := inner):
                return
        for _, cursor in groups:
            self.leave_out(TOO_DEEP, cursor)

    def header(self, cursor: Cursor, size: int) -> tuple[Cursor, Header]:
        """Leaves out the frames that end within `size` bytes."""
        fits = np.minimum(cursor.stop, cursor.end) - cursor.at >= size
        if not fits.all():
            was_sent = cursor.end - cursor.at >= size
            self.leave_out(CUT, cursor.where(~fits & was_sent))
            self.leave_out(MALFORMED, cursor.where(~was_sent))
            cursor = cursor.where(fits)
        return cursor, Header(gather(self.data, cursor.at, size))

    def leave_out(self, reason: str, cursor: Cursor) -> None:
        if count := len(cursor.frame):
            if self.earlier_fragments:
                count += sum(len(self.earlier_fragments.get(frame, ())) for frame in cursor.frame.tolist())
            self._left_out[reason] += count

    def _by_link(self) -> Groups:
        frames = self._frames
        end = np.maximum(frames.stop, frames.start + frames.length)
        cursor = Cursor(np.arange(len(frames)), frames.start, frames.stop, end, frames.start)
        for link in np.flatnonzero(np.bincount(frames.link)).tolist():
            yield links.LINK_TYPES.get(link, f"of the unknown link type {link}"), cursor.where(frames.link == link)

    def _reassemble(self, cursor: Cursor) -> Groups:
        """A whole packet goes on as the frame that completed it."""
        added, whole = bytearray(), []
        for frame, at, stop, end, ip_at in zip(*(column.tolist() for column in cursor[:5]), strict=True):
            frames = [*self.earlier_fragments.pop(frame, ()), self._frames[frame]]
            if packet := self._fragments.add(read_fragment(self.data, ip_at, at, stop, end, frames)):
                self.earlier_fragments[frame] = packet.frames[:-1]
                start = len(self.data) + len(added)
                added += packet.payload
                whole.append((frame, start, start + len(packet.payload), start + packet.size, ip_at, packet.protocol))
        if whole:
            self.data += added
            frame, at, stop, end, ip_at, protocol = np.array(whole).T
            yield from ip.by_protocol(Cursor(frame, at, stop, end, ip_at, cursor.ip_version), protocol)
