"""Decides how long each flow is kept, so that memory has one bound for any capture."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import attrgetter

from ..power.wording import counted
from .flow import Flow, OpenFlow

# A closed connection is kept for stray frames until so many newer ones have begun, and it has been quiet so long.
RECENT_CONNECTIONS = 2048
LINGER_NS = 2_000_000_000
MAX_OPEN_CONNECTIONS = 20_000
MAX_MEMORY_BYTES = 32 << 20  # for all flows' segments behind holes, unfinished messages and datagrams for tshark


class Retention:
    def __init__(self, is_replaced: Callable[[Flow], bool]) -> None:
        self.recent: dict[int, Flow] = {}  # by index, in order
        self._lasting: list[Flow] = []  # older ones that are still open
        self._is_replaced = is_replaced
        self._unswept = self._ended_early = self._freed = 0

    def __iter__(self) -> Iterator[Flow]:
        return chain(self._lasting, self.recent.values())

    def take_finished(self, now_ns: int) -> list[Flow]:
        """The flows that are over: in the order in which they began, except those that last long."""
        over: list[Flow] = []
        recent, lasting, quiet_ns = self.recent, self._lasting, now_ns - LINGER_NS
        for flow in list(islice(recent.values(), max(0, len(recent) - RECENT_CONNECTIONS))):
            if not flow.closed:
                (over if self._is_replaced(flow) else lasting).append(flow)
            elif flow.last_ns < quiet_ns or len(recent) + len(lasting) > MAX_OPEN_CONNECTIONS:
                over.append(flow)
            else:
                break  # it will be over soon, and can keep its place in the order
            del recent[flow.index]
            self._unswept += 1
        if self._unswept > len(lasting) // 16:
            over += self._sweep(quiet_ns)
        return over

    def _sweep(self, quiet_ns: int) -> list[Flow]:
        """Takes out the lasting flows that are over, and the quietest of the others if there is no room."""
        self._unswept = 0
        over, kept = [], []
        for flow in self._lasting:
            (over if (flow.closed and flow.last_ns < quiet_ns) or self._is_replaced(flow) else kept).append(flow)
        if (excess := len(kept) + RECENT_CONNECTIONS - MAX_OPEN_CONNECTIONS) > 0:
            kept.sort(key=attrgetter("last_ns"))
            self._ended_early += sum(not flow.closed for flow in kept[:excess])
            over, kept = over + kept[:excess], kept[excess:]
        self._lasting = sorted(kept, key=attrgetter("index"))
        return sorted(over, key=attrgetter("index"))

    def limit_memory(self, dissect: Callable[[Iterable[Flow]], None]) -> None:
        """Frees the largest holders first, so that a connection with one reordered segment is not harmed."""
        flows = [flow for flow in self if isinstance(flow, OpenFlow)]
        if sum(flow.memory_bytes for flow in flows) <= MAX_MEMORY_BYTES:
            return
        dissect(flows)  # which frees memory without any loss
        excess = sum(flow.memory_bytes for flow in flows) - MAX_MEMORY_BYTES * 3 // 4
        for flow in sorted(flows, key=attrgetter("memory_bytes"), reverse=True):
            if excess <= 0:
                break
            excess -= flow.memory_bytes
            flow.free_memory()
            excess += flow.memory_bytes
            self._freed += 1

    def warnings(self) -> Iterator[str]:
        if self._ended_early:
            yield (
                f"more than {MAX_OPEN_CONNECTIONS} connections were open at once, so the quietest {self._ended_early} "
                "were ended early, and any later frames of theirs count as new connections. Filter or split the capture"
            )
        if self._freed:
            yield (
                f"more than {MAX_MEMORY_BYTES >> 20} MiB of data was waiting for missing frames, so the wait was "
                f"given up {counted(self._freed, 'time')}, and steps may be absent. Filter or split the capture"
            )
