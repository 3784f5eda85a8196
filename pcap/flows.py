"""Sorts packets into TCP connections and UDP flows."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from . import retention, tshark
from .bursts import Burst, find_bursts
from .dissect import dissect
from .flow import Flow, OpenFlow
from .notices import Warn
from .outlines import find_outlines
from .packets import Batch, Packet, Packets, read_packets
from .routes import Route, reverse
from .short import ShortFlow, read_outline
from .source import Source, name_of
from .tcp import TcpFlow
from .udp import UdpFlow


class Event(NamedTuple):
    """A packet, with the flow that it belongs to."""

    packet: Packet
    flow: Flow
    side: int
    client_side: int  # as far as was known then
    labels: list[str]  # for DTLS and QUIC, complete once `Flows.dissect` has run


def read_flows(source: Source, warn: Warn, udp: bool) -> Iterator[Flow]:
    """Each flow, once it is over."""
    flows = Flows(name_of(source), warn)
    for batch in read_packets(source, warn, udp=udp):
        flows.add(batch)
        yield from flows.take_finished()
    yield from flows.take_rest()


class Flows:
    def __init__(self, name: str, warn: Warn) -> None:
        self.count = 0
        self._name, self._warn = name, warn
        self._tcp: dict[Route, Flow] = {}  # by the route of either side
        self._udp: dict[Route, Flow] = {}
        self._begun: dict[int, Flow] = {}  # in this batch, by first frame
        self._kept = retention.Retention(lambda flow: self._table(flow).get(flow.routes[0]) is not flow)
        self._now_ns = self._unchecked_bytes = 0
        self._lacks_tshark = False

    def add(self, batch: Batch) -> None:
        for packets in batch.tcp:
            self._add_bursts(packets, batch.data)
        for packets in batch.udp:
            for packet in packets.rows(batch.data):
                flow, side = self._find(packet, UdpFlow)
                flow.add(side, packet)
        self._end_batch(batch)

    def add_with_events(self, batch: Batch) -> list[Event]:
        """Like `add`, but slower, as it reads every packet by itself."""
        events: list[Event] = []
        for kind, tables in ((TcpFlow, batch.tcp), (UdpFlow, batch.udp)):
            for packet in chain.from_iterable(packets.rows(batch.data) for packets in tables):
                flow, side = self._find(packet, kind)
                labels = flow.transcript.labels = []
                flow.add(side, packet)
                flow.transcript.labels = None
                events.append(Event(packet, flow, side, flow.client_side, labels))
        self._end_batch(batch)
        return sorted(events, key=lambda event: event.packet.frame)

    def dissect(self, flows: Iterable[Flow]) -> None:
        """Runs tshark once for the datagrams that these flows have queued."""
        queued = [flow for flow in flows if type(flow) is UdpFlow and flow.queue]
        if queued and tshark.is_installed():
            dissect(queued)
        elif queued:
            self._lacks_tshark = True
            for flow in queued:
                flow.free_memory()

    def take_finished(self) -> list[Flow]:
        """To be called after each batch."""
        over = self._kept.take_finished(self._now_ns)
        if any(type(flow) is UdpFlow and flow.queue for flow in over):
            self.dissect(chain(over, self._kept))
        for flow in over:
            table = self._table(flow)
            for route in flow.routes:
                if table.get(route) is flow:
                    del table[route]
        if self._unchecked_bytes > retention.MAX_MEMORY_BYTES // 2:
            self._unchecked_bytes = 0
            self._kept.limit_memory(self.dissect)
        return over

    def take_rest(self) -> list[Flow]:
        self.dissect(self._kept)
        self.warn_of_limits()
        return list(self._kept)

    def warn_of_limits(self) -> None:
        for warning in self._kept.warnings():
            self._warn(f"{self._name}: {warning}")
        if self._lacks_tshark:
            self._warn(f"{self._name}: the steps of DTLS and QUIC are empty without tshark. Run `gatewatt setup`")

    def _add_bursts(self, packets: Packets, data: bytes) -> None:
        bursts, table, rows = find_bursts(packets, data), self._tcp, None
        outlines = find_outlines(bursts)
        for index, burst in enumerate(bursts.rows):
            flow = table.get(burst.route)
            if burst.is_plain and burst.opens and (flow is None or self._is_replaced(flow, burst)):
                if (found := outlines.get(index)) and (reading := read_outline(found[0])):
                    self._begin(ShortFlow(burst, reading, found[1]), table)
                else:
                    self._begin(flow := TcpFlow((burst.route, burst.reverse), burst.frame, burst.first_ns), table)
                    flow.open(burst)
                    flow.add_burst(0, burst, bursts.payloads)
                continue
            if burst.is_plain and flow and not burst.opens:
                flow, side = self._open(flow), flow.routes.index(burst.route)
                if flow.continues_with(side, burst):
                    flow.add_burst(side, burst, bursts.payloads)
                    continue
            rows = rows or bursts.packets.row_reader(data)
            for packet in rows(burst.start, burst.stop):
                flow, side = self._find(packet, TcpFlow)
                flow.add(side, packet)

    def _is_replaced(self, flow: Flow, burst: Burst) -> bool:
        if (
            isinstance(flow, ShortFlow)
            and flow.routes[0] == burst.route
            and flow.burst.sequence_out != burst.sequence_out
        ):
            return True  # as below, without reopening it
        return self._open(flow).is_replaced_by_syn(flow.routes.index(burst.route), burst.sequence_out)

    def _find(self, packet: Packet, kind: type[TcpFlow | UdpFlow]) -> tuple[OpenFlow, int]:
        """The packet's flow, which may be a new one, and the side that sent it."""
        table = self._tcp if kind is TcpFlow else self._udp
        if flow := table.get(packet.route):
            flow, side = flow if type(flow) is kind else self._open(flow), flow.routes.index(packet.route)
            if not flow.is_replaced_by(side, packet):
                return flow, side
        self._begin(flow := kind((packet.route, reverse(packet.route)), packet.frame, packet.time_ns), table)
        return flow, 0

    def _open(self, flow: Flow) -> TcpFlow:
        """A TCP connection, in the form that can take more segments."""
        if type(flow) is TcpFlow:
            return flow
        assert isinstance(flow, ShortFlow)
        reopened = self._tcp[flow.routes[0]] = self._tcp[flow.routes[1]] = flow.reopen()
        if flow.index < 0:
            self._begun[flow.first_frame] = reopened
        else:
            self._kept.recent[flow.index] = reopened
        return reopened

    def _begin(self, flow: Flow, table: dict[Route, Flow]) -> None:
        table[flow.routes[0]] = table[flow.routes[1]] = self._begun[flow.first_frame] = flow

    def _table(self, flow: Flow) -> dict[Route, Flow]:
        return self._udp if type(flow) is UdpFlow else self._tcp

    def _end_batch(self, batch: Batch) -> None:
        for index, frame in enumerate(sorted(self._begun), self.count):
            flow = self._kept.recent[index] = self._begun[frame]
            flow.index = index
        self.count += len(self._begun)
        self._begun.clear()
        self._now_ns = int(batch.frames.time_ns[-1])
        self._unchecked_bytes += int(batch.frames.stop[-1] - batch.frames.start[0])
