"""Waits until each frame is due. Due times count from the start, so that delays never add up."""

import math
import time
from collections.abc import Iterable, Iterator

from ..power.errors import BadInput
from .ladder import Rung

MIN_SPEED = 1e-6


def check_speed(speed: float) -> None:
    if not speed >= MIN_SPEED:
        raise BadInput(
            f"a speed of {speed:g} cannot be played. Give 1 for the capture's own pace, or `inf` never to wait"
        )


def wait_until(due_ns: float, spin_ns: int = 0) -> None:
    """On the monotonic clock. A sleep overshoots, so the last `spin_ns` are spent watching the clock."""
    while (left_ns := due_ns - time.monotonic_ns()) > spin_ns:
        time.sleep(min(left_ns - spin_ns, 1e9) / 1e9)
    while time.monotonic_ns() < due_ns:
        pass


def paced(rungs: Iterable[Rung], speed: float = 1) -> Iterator[Rung]:
    check_speed(speed)
    first_ns = start_ns = None
    for rung in rungs:
        if first_ns is None or start_ns is None:
            first_ns, start_ns = rung.time_ns, time.monotonic_ns()
        elif math.isfinite(speed):
            wait_until(start_ns + (rung.time_ns - first_ns) / speed)
        yield rung
