"""Executing the client at an interval. `paced.py` does so on the node, so that no message is sent in the window."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..description import OWN_PREFIX
from ..factor import Factor
from ..failures import RunFailed, TooSlow
from ..protocol import QUIET_SECONDS, Execution, Program
from ..shell import Finished, Shell
from ..values import interval, per_second
from . import paced

PYTHON = Program("python3", "python3")

_LATE_SHARE = 0.05
_LEAST_SHARE = 0.9


# By each key under which a campaign may name them.
FACTORS = {
    prefix + factor.name: replace(factor, name=prefix + factor.name)
    for factor in (
        Factor("interval", 0.0, interval(0.001, 86_400), unit="s", spelling={"0": "back to back"}, with_unit=True),
        Factor("rate", 0.0, per_second(1 / 86_400, 1000), unit="1/s", spelling={"0": "unlimited"}),
    )
    for prefix in ("", OWN_PREFIX)
}


def interval_seconds(key: str, value: float) -> float:
    """From the value of one of `FACTORS`."""
    return 1 / value if value and FACTORS[key].unit == "1/s" else value


@dataclass(frozen=True)
class Pacer:
    interval_seconds: float
    bursts: bool = True  # whether executions that are late follow each other at once, to catch up

    def command(self, node: Shell, count: int, argv: Sequence[str]) -> list[str]:
        script = node.put(".gatewatt-paced.py", Path(paced.__file__).read_bytes())
        least_seconds = 0 if self.bursts else _LEAST_SHARE * self.interval_seconds
        times_ns = (str(round(each * 1e9)) for each in (self.interval_seconds, least_seconds, QUIET_SECONDS))
        return [PYTHON.command, "-I", script, *times_ns, str(count), *argv]

    @staticmethod
    def split(finished: Finished) -> tuple[Finished, str]:
        """The client's own output, and the pacer's."""
        own, mark, times = finished.stderr.rpartition(paced.MARK)
        return (replace(finished, stderr=own), times) if mark else (finished, "")

    def execution(self, times: str, operations: int) -> Execution:
        if not times:
            raise RunFailed("the client's times were lost; have it leave standard error open, and print less there")
        start_ns, end_ns, ends_us = json.loads(times)
        dues = (start_ns + index * round(self.interval_seconds * 1e9) for index in range(len(ends_us)))
        events = tuple((due_ns, due_ns + 1000 * end_us) for due_ns, end_us in zip(dues, ends_us, strict=True))
        return Execution(operations, "client", start_ns, end_ns, QUIET_SECONDS, events)

    def check_kept(self, done: Execution, count: int) -> None:
        """One slow execution, as after a lost frame, only lengthens the window: failing it would favour lucky runs."""
        overran = sum(end - start > self.interval_seconds * 1e9 for start, end in done.events)
        late = done.seconds > (1 + _LATE_SHARE) * count * self.interval_seconds
        if late and (not done.events or overran > count / 2):
            raise TooSlow(
                f"the client took {done.seconds / count:.3g} s for each execution, but the cell asks for one every "
                f"{self.interval_seconds:g} s; lengthen the interval"
            )
