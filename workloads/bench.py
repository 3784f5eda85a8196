"""A bench: the devices of an experiment, by role. Nothing here says whether one is a board or a namespace."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from ..power.errors import BadInput
from ..power.meter import Meter
from .closed import ClosedServer
from .link import PERFECT, Link
from .shaper import Shaper
from .shell import Shell
from .values import Value

ROLES = ("server", "client")  # the two ends of a load, which are the roles that a meter can measure
CONTROLLER = "controller"  # the machine that runs gatewatt
RELAY = "relay"  # the controller, where it carries the traffic of a client on a serial port

Capability = TypeVar("Capability")


@dataclass(frozen=True)
class NodeRecord:
    """What a target is, as a results folder keeps it."""

    host: str
    hardware: dict[str, Value] = field(default_factory=dict)
    software: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Value] = field(default_factory=dict)


class Target(ABC):
    """One device. Its capabilities, such as `Shell`, say what it can do. It may implement them itself."""

    name: str

    @abstractmethod
    def describe(self) -> NodeRecord: ...

    def get(self, capability: type[Capability]) -> Capability | None:
        return self if isinstance(self, capability) else None

    def why_not(self, capability: type) -> str:
        """The cause and the remedy, for a capability that it lacks."""
        return f"{self.name} offers no {capability.__name__}, which this command or workload needs. Use another device."

    def quiet(self, seconds: float) -> AbstractContextManager[None]:
        """Sends it no keep-alive inside this block, for at most `seconds`. Most targets need none anyway."""
        return nullcontext()


class TimeSource(Protocol):
    """The controller's time. The `time` module is one."""

    def monotonic_ns(self) -> int: ...

    def time_ns(self) -> int: ...

    def sleep(self, seconds: float, /) -> None: ...


@dataclass(frozen=True, eq=False)
class Bench(Mapping[str, Target]):
    name: str  # "virtual", or the inventory's path
    targets: Mapping[str, Target]  # one may have several roles, as a client that also captures does
    meters: tuple[Meter, ...] = ()  # one that is named for a role measures it
    capture_interface: str = ""
    link_mbits: int | None = None  # the speed of the link under test, where it is known
    measured: tuple[str, ...] = ROLES  # the ends that take part, whose use of their processors is recorded
    time: TimeSource = time
    link: Link = PERFECT  # what the cell that is being run adds to the link under test
    shaper: Shaper | None = None  # which adds it, where that can be done
    unmetered: frozenset[str] = frozenset()  # the ends that no meter measures, which are left as they are
    readers: Mapping[str, str] = field(default_factory=dict)  # by meter, the role that reads it, if not "meter"
    machines: Mapping[str, str] = field(default_factory=dict)  # by role: the same text for roles on one machine

    def __getitem__(self, role: str) -> Target:
        return self.targets[role]

    def __iter__(self) -> Iterator[str]:
        return iter(self.targets)

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def metered(self) -> tuple[str, ...]:
        return tuple(role for role in self.measured if role not in self.unmetered)

    @property
    def closed_server(self) -> ClosedServer | None:
        return self["server"].get(ClosedServer) if "server" in self else None

    @property
    def server_address(self) -> str:
        return (self.closed_server or self.shell("server")).address

    def machine(self, role: str) -> str:
        return self.machines.get(role, role)

    def meters_by_reader(self) -> dict[str, list[Meter]]:
        """The role "meter" comes first. Its clock is the one that all times are put on."""
        found: dict[str, list[Meter]] = {role: [] for role in ("meter", *self.readers.values())}
        for meter in self.meters:
            found[self.readers.get(meter.name, "meter")].append(meter)
        return {role: meters for role, meters in found.items() if meters}

    def samplers_on(self, role: str) -> list[str]:
        """The roles that read sensors on this role's machine."""
        return [reader for reader in self.meters_by_reader() if self.machine(reader) == self.machine(role)]

    def require(self, role: str, capability: type[Capability]) -> Capability:
        if role not in self:
            raise BadInput(f"the bench {self.name} has no {role}, which this command or workload needs. Add one to it.")
        if (found := self[role].get(capability)) is None:
            raise BadInput(self[role].why_not(capability))
        return found

    def shell(self, role: str) -> Shell:
        return self.require(role, Shell)

    def having(self, capability: type[Capability], roles: Sequence[str] | None = None) -> dict[str, Capability]:
        """By role, for those of `roles`, or of all, that have it."""
        found = {role: self[role].get(capability) for role in (self if roles is None else roles) if role in self}
        return {role: each for role, each in found.items() if each is not None}

    def measuring(self, roles: Sequence[str]) -> "Bench":
        """Without the meter of a target that a workload leaves idle."""
        idle = set(self.measured).difference(roles)
        meters = tuple(each for each in self.meters if each.name not in idle)
        return replace(self, measured=tuple(role for role in roles if role in self), meters=meters)

    @contextmanager
    def quiet(self, seconds: float) -> Iterator[None]:
        """Keeps every measured target quiet."""
        with ExitStack() as stack:
            for role in self.measured:
                stack.enter_context(self[role].quiet(seconds))
            yield
