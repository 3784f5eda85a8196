"""What every meter implements. A meter is a description, which opens a `Reader` on the host that it is attached to."""

import math
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any, ClassVar, get_args, get_origin, get_type_hints

from .limits import Limits
from .plugins import Unusable
from .traceformat import RECORD, ChannelHeader, Flag


@dataclass(frozen=True)
class Key:
    """Annotates a meter's field with the values that it may have."""

    wanted: str  # completes "it must be ..."
    low: float = -math.inf
    high: float = math.inf
    percent: bool = False  # a fraction, which may be written as 1%
    flag_default: int | str | None = None  # for `--sensor`; an inventory has to state it
    choices: tuple[str, ...] = ()  # for text that is one of a few words
    free_text: bool = False  # it may hold commas, or a secret, so no message repeats it


_ANY_OF_TYPE = {int: Key("a whole number"), float: Key("a number, without a unit"), str: Key("text")}


@dataclass(frozen=True)
class Sampling:
    """What the sampler asks of one meter."""

    mode: str = "energy"
    channel: int = 0  # its index in the trace
    sharing: int = 1  # the meters that take turns on its bus, this one included
    now: Callable[[], int] = time.monotonic_ns
    on_bus: tuple["Meter", ...] = ()  # those meters, in the order in which they are opened


class Reader(ABC):
    """Turns an open meter into records. The sampler calls `read` at `due_ns` or soon after, and empties `records`."""

    def __init__(self, sampling: Sampling, header: ChannelHeader) -> None:
        self.header = header
        self.now = sampling.now
        self.due_ns = 0
        self.records = bytearray()
        self._channel = sampling.channel
        self._latest_ns = 0
        self._latest_is_sample = False

    @abstractmethod
    def read(self) -> None:
        """Adds any samples and sets `due_ns`. A fault of the meter is recorded with `fault`, and never raised."""

    def flush(self) -> None:  # noqa: B027
        """At the end of a recording, for a reader that gathers samples before it makes records of them."""

    def sample(self, time_ns: int, first: int, second: int = 0, flags: int = 0) -> None:
        """`first` and `second` are counts, which the header scales."""
        if time_ns <= self._latest_ns:  # it was measured during the fault before it
            return
        if time_ns - self._latest_ns > self.header.max_step_ns and self._latest_is_sample:
            self.records += RECORD.pack(time_ns - 1, 0, 0, self._channel, Flag.STALLED)
        self._latest_ns, self._latest_is_sample = time_ns, True
        self.records += RECORD.pack(time_ns, first, second, self._channel, flags)

    def fault(self, flag: Flag, detail: int = 0) -> None:
        self._latest_ns, self._latest_is_sample = max(self.now(), self._latest_ns + 1), False
        self.records += RECORD.pack(self._latest_ns, detail, 0, self._channel, flag)


@dataclass(frozen=True)
class Meter(ABC):
    """One channel of a trace. A subclass's fields, of type int, float or str, are its keys in the inventory."""

    name: str

    kind: ClassVar[str]  # its name in an inventory; by default, that of its file
    limits: ClassVar[Limits] = Limits()
    default_name: ClassVar[str] = "sensor"
    label: ClassVar[str] = ""  # for captions, where the kind alone would mislead
    notice: ClassVar[str] = ""  # what a report's reader must know about its energy
    measures_its_host: ClassVar[bool] = False  # and so cannot measure any other device
    if_duplicated: ClassVar[str] = "give each a meter of its own"
    packages: ClassVar[tuple[str, ...]] = ()  # of Debian, which its host needs
    groups: ClassVar[tuple[str, ...]] = ()  # of the host's users, such as dialout, which may open its device

    def __init_subclass__(cls) -> None:
        cls.kind = vars(cls).get("kind", cls.__module__.rpartition(".")[2])

    @abstractmethod
    def open(self, sampling: Sampling) -> AbstractContextManager[Reader]:
        """Raises MeterError, with the cause and remedy, if the meter cannot be read."""

    @property
    def location(self) -> str:
        """Where it is attached, for messages and results, so with no secret. A folder resumes only at the same one."""
        return ", ".join(f"{key} {value}" for key, value in asdict(self).items() if key != "name")

    @property
    def device(self) -> str:
        """A short name for the hardware, which only one channel and one campaign may use at a time."""
        return f"{self.kind}/{zlib.crc32(self.location.encode()):08x}"

    @property
    def shared_bus(self) -> str:
        """Meters with the same one take turns on one thread. Each of the others has a thread of its own."""
        return self.device

    def sample_seconds(self, mode: str) -> float | None:
        """From one sample to the next, for `plan`. Zero for the usual few ms, and None if only opening it can tell."""
        return 0

    def entry(self) -> dict[str, Any]:
        """As `--sensors` takes it, secrets included."""
        given = {key_name(field): value for field, value in asdict(self).items() if value is not None}
        return {"kind": self.kind} | given

    def __str__(self) -> str:
        return f"{sensor_called(self.name)} ({self.location or self.kind})"


def sensor_called(name: str) -> str:
    """How a message names a sensor, which may not have been given a name."""
    return "the sensor" if name == Meter.default_name else f"sensor {name}"


def key_name(field: str) -> str:
    """A field ends in an underscore where its key is the name of something else here, as `device` is."""
    return field.removesuffix("_")


def keys_of(meter_class: type[Meter]) -> dict[str, tuple[type, Key]]:
    hints, keys = get_type_hints(meter_class, include_extras=True), {}
    for field in fields(meter_class)[1:]:
        hint, key = (
            get_args(hints[field.name]) if get_origin(hints[field.name]) is Annotated else (hints[field.name], None)
        )
        value_type = (*get_args(hint), hint)[0]  # int, from `int | None` too
        if value_type not in _ANY_OF_TYPE:
            raise Unusable(f"its key {field.name} must be of type int, float or str")
        keys[key_name(field.name)] = value_type, key or _ANY_OF_TYPE[value_type]
    return keys
