"""What passes between the runner and a workload."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from .values import Value

# How long a light load keeps its node quiet before and after, so that a meter can separate it from our control traffic.
QUIET_SECONDS = 0.05


@dataclass(frozen=True)
class Program:
    command: str
    package: str  # Debian's
    version_flag: str | None = None  # given for the software that is measured


@dataclass(frozen=True)
class Execution:
    """One execution of a load, timed on the monotonic clock of the node that drove it."""

    operations: int
    clock: str  # "server", "client" or "controller"
    start_ns: int
    end_ns: int
    quiet_seconds: float = 0  # for which that node did nothing just before the start, and just after the end
    events: tuple[tuple[int, int], ...] = ()  # of a paced load: the start and end of each operation

    @property
    def seconds(self) -> float:
        return (self.end_ns - self.start_ns) / 1e9


class Load(Protocol):
    """A cell, set up and waiting. Its methods raise RunFailed when what happened is not what was asked."""

    @property
    def batch(self) -> int:
        """The count that the cell asks for. A run is a whole number of batches."""
        ...

    @property
    def probe_first(self) -> bool:
        """Whether the probe must come before the warm-up. After it, the wait for the capture is a part of the rest."""
        ...

    @property
    def may_defer(self) -> bool:
        """Whether the server is one that we do not know, which may put work off until well after a load."""
        ...

    def probe(self) -> dict[str, Value | None]:
        """Checks the cell outside the energy window, and gives the workload's own results."""
        ...

    def run(self, count: int, deadline_seconds: float) -> Execution: ...


@runtime_checkable
class Timed(Protocol):
    """A load that watches the clock itself. It never falls short, so no second start of it lies in the window."""

    def run_for(self, seconds: float, deadline_seconds: float) -> Execution:
        """One batch, and more operations until `seconds` have passed."""
        ...


@runtime_checkable
class Tallied(Protocol):
    """A load whose server has the last word on what was done. Asking it earlier would disturb the idle window."""

    def tally(self, executions: int) -> dict[str, Value | None]:
        """Once `prepare` has ended: `operations`, and more results, for that many last executions."""
        ...


class Impossible(Exception):
    """A combination of factors that cannot exist. The plan leaves it out, and gives this reason."""


@dataclass(frozen=True)
class Forecast:
    """A rough estimate of a cell's time and disk space on the virtual bench."""

    batch_seconds: float
    file_bytes: int  # the workload's raw files for one run
    batch_wire_bytes: int = 0
    once_seconds: float = 0  # work that a cell's repeats share
    light: bool = False  # it draws so little that idle is measured for as long as the load
    batch_round_trips: float = 0  # those that follow one another, each of which a link's delay lengthens
    deadline_seconds: float = 3600  # the plan leaves out a cell whose link would add more than this to a batch
    paced_seconds: float = 0  # what a batch takes at its rate, if the run fails where the link cannot carry that
    run_seconds: float = 0  # further work in each run, outside its load
    emulated_seconds: float = 0  # a whole run, if an emulator can stand for its device: it then needs no rest
    builds_firmware: bool = False  # before the first run, which takes too long for `plan` to wait for it
