"""Notices where a capture's time runs backwards."""

import numpy as np

from ..power.wording import counted
from .frames import Ints


class ClockCheck:
    def __init__(self) -> None:
        self._frames = self._steps_back = self._largest_ns = self._largest_frame = 0
        self._last_ns: int | None = None

    def add(self, time_ns: Ints) -> None:
        gaps = np.diff(time_ns, prepend=time_ns[0] if self._last_ns is None else self._last_ns)
        self._steps_back += int(np.count_nonzero(gaps < 0))
        if (back_ns := -int(gaps.min())) > self._largest_ns:
            self._largest_ns, self._largest_frame = back_ns, self._frames + int(gaps.argmin()) + 1
        self._frames += len(time_ns)
        self._last_ns = int(time_ns[-1])

    def warning(self) -> str | None:
        if not self._steps_back:
            return None
        seconds = f"{self._largest_ns / 1e9:.9f}".rstrip("0").rstrip(".")
        others = f" (the largest of {counted(self._steps_back, 'step')} back)" if self._steps_back > 1 else ""
        return (
            f"time runs backwards by {seconds} s at frame {self._largest_frame}{others}, so times across it can be "
            "wrong by that much. If the clock was set there, split the capture with `editcap`, and if the frames are "
            "only out of order, sort them with `reordercap`"
        )
