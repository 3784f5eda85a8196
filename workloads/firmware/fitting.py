"""Finding the cells that a bench's microcontroller cannot run."""

import sys
import time
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from .device import Console

Case = TypeVar("Case", bound=Hashable)

_QUIET_SECONDS = 2


def try_each(cases: Sequence[Case], why_not: Callable[[Case], str | None]) -> dict[Case, str | None]:
    """`why_not` builds each image, since only that tells whether it fits. The user is told if that is slow."""
    began, told, reasons = time.monotonic(), False, {}
    for case in cases:
        if not told and (told := time.monotonic() - began > _QUIET_SECONDS):
            print("Building firmware. That may take minutes, and is kept for the next time.", file=sys.stderr)
        reasons[case] = why_not(case)
    return reasons


def not_on_bench(console: Console | None, role: str, target: str) -> str:
    emulated = "" if console else ". The virtual bench emulates one, unless --meter is given"
    return f"this bench's {role} is not a {target} on a serial port{emulated}"
