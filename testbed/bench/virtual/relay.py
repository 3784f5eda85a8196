"""The virtual bench's shaper: relay.c takes the switch's place between the client and the server.

It runs outside the nodes' namespaces, so its own work is in neither one's power. That of the receiver's kernel is.
"""

import json
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ....workloads.compiling import compile_on
from ....workloads.failures import RunFailed
from ....workloads.link import Link
from ....workloads.shaper import Counts, rtt_tolerance_seconds
from ...targets.agent import AgentTarget
from ...targets.connection import Fault
from ..shaping import QUEUE_FRAMES, Ends
from .constants import RECEIVING

_PORTS = ("client", "server")


@dataclass(frozen=True)
class Relay(Ends):
    switch: AgentTarget
    enter: Sequence[str]  # the command that runs a program beside the switch, at the best priority that there is
    holders: Sequence[int]  # a process of each node

    def lacking(self) -> list[str]:
        try:
            compile_on(self.switch, "the link's relay", "relay", [Path(__file__).with_name("relay.c")], ["-O2"])
        except RunFailed as failure:
            return [f"{failure}. Run `gatewatt setup`."]
        return []

    @contextmanager
    def shaping(self, link: Link, seed: int) -> Iterator[Counts]:
        delay_ns, tolerance_ns = (round(each / 2 * 1e9) for each in (link.rtt_seconds, rtt_tolerance_seconds(link)))
        rates = (link.down_bits_per_second, link.up_bits_per_second)
        numbers = (delay_ns, link.loss, *rates, QUEUE_FRAMES, tolerance_ns, seed)
        argv = [*self.enter, f"{self.switch.folder}/relay", *_PORTS, *map(str, numbers), *map(RECEIVING.format, _PORTS)]
        counts, pipe = Counts("relay"), subprocess.PIPE
        with (
            self._unplugged(),
            subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True) as relay,
        ):
            assert relay.stdout
            try:
                if relay.stdout.readline():
                    yield counts
            finally:
                # nsenter stops if the relay is stopped, and does not go on when the relay does.
                os.killpg(relay.pid, signal.SIGCONT)
            printed, errors = relay.communicate()
        if relay.returncode:
            raise Fault(f"the link's relay ended: {errors.strip() or f'status {relay.returncode}'}")
        vars(counts).update(json.loads(printed))

    @contextmanager
    def _unplugged(self) -> Iterator[None]:
        # TCP would otherwise begin with the round trip that it saw in the cell before.
        forget = "nsenter --net=/proc/{}/ns/net sh -c 'echo 1 > /proc/sys/net/ipv4/tcp_no_metrics_save'"
        self._run(*map(forget.format, self.holders), *(f"ip link set {port} nomaster" for port in _PORTS))
        plug = [f"ip link set {port} master switch" for port in _PORTS]
        try:
            yield
        except Fault:
            raise  # the bench is closed next, and may have ended already
        except BaseException:
            self._run(*plug)
            raise
        self._run(*plug)

    def _run(self, *commands: str) -> None:
        script = "\n".join(["PATH=$PATH:/usr/sbin:/sbin", *commands])
        done = subprocess.run([*self.enter, "sh", "-ec", script], capture_output=True, text=True)
        if done.returncode:
            raise Fault(f"the virtual bench's switch cannot be changed: {done.stderr.strip()}")
