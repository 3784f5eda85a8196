"""The sampler on one host, and the records that it has written."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ...power.meter import Meter
from ...power.trace import RECORDS
from ...power.traceformat import RECORD_BYTES, Header
from ..targets.agent import AgentProcess, AgentTarget
from ..targets.connection import Fault
from . import meter_code

POLL_SECONDS = 0.04
_START_SECONDS = 60


class Stream:
    def __init__(self, host: AgentTarget, sampler: AgentProcess) -> None:
        self.host = host
        self._sampler = sampler
        self._unread = b""
        deadline = time.monotonic() + _START_SECONDS
        while b"\n" not in self._unread:
            if time.monotonic() > deadline:
                raise Fault(f"the sampler on {host.name} does not start. Run `gatewatt doctor`.")
            time.sleep(POLL_SECONDS)
            self._fetch()
        line, _, self._unread = self._unread.partition(b"\n")
        self.header = Header.decode(line)

    def read(self) -> np.ndarray:
        """The whole records since the last call, with the host's own times and channel numbers."""
        self._fetch()
        records = np.frombuffer(self._unread, RECORDS, len(self._unread) // RECORD_BYTES).copy()
        self._unread = self._unread[records.nbytes :]
        return records

    def _fetch(self) -> None:
        data = self._sampler.read()
        if data is None:
            cause = self._sampler.stop().error_summary.removeprefix("error: ")
            raise Fault(f"the sampler on {self.host.name} stopped: {cause}")
        self._unread += data


@contextmanager
def sampling(host: AgentTarget, meters: Sequence[Meter], mode: str) -> Iterator[Stream]:
    argv = [*meter_code.command(host, meter_code.SAMPLER), "--sampling", mode, "--out", "-"]
    with host.start(argv, environment=meter_code.environment(meters), instrument=True, stream=True) as sampler:
        yield Stream(host, sampler)
