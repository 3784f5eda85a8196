"""Our own load generator, which can resume sessions, keep connections and hold a rate. Its source is in c/."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ...certs.authority import SERVER_NAME
from ..compiling import COMPILER, compile_on
from ..failures import RunFailed, TooSlow
from ..link import Link
from ..logs import LoggedRuns, logged
from ..protocol import QUIET_SECONDS, Execution, Program
from ..shell import Shell
from .generator import PROBE_REQUESTS, Answer
from .site import DOCUMENT, Site

_PROGRAM = "./load"
_LOG = "load.log"
SESSION = "session.pem"
_LATE_SHARE, _LATE_SECONDS = 0.05, 0.05


@dataclass(frozen=True)
class Counts:
    """What load.c prints."""

    succeeded: int
    connections: int
    resumed: int
    status: int
    gzipped: int
    body_bytes: int
    start_ns: int
    end_ns: int
    events: Sequence[Sequence[int]] = ()  # each request's start and end, in microseconds from `start_ns`
    server_key: str = ""  # of a server that is not ours: its algorithm and bits


def build(node: Shell) -> None:
    flags = ["-O2", "-pthread", "-lssl", "-lcrypto", "-lz"]
    compile_on(node, "the load generator", _PROGRAM, sorted(Path(__file__).with_name("c").iterdir()), flags)


class Builtin:
    programs: ClassVar[tuple[Program, ...]] = (
        *COMPILER,
        Program("/usr/include/openssl/ssl.h", "libssl-dev"),
        Program("/usr/include/zlib.h", "zlib1g-dev"),
    )

    def __init__(self, node: Shell, site: Site, environment: Mapping[str, str], folder: Path) -> None:
        build(node)
        self._site = site
        self._runs = LoggedRuns("the load generator", node, environment, folder / _LOG)
        self._forget_session()

    def load(self, requests: int, seconds: float) -> Execution:
        site = self._site
        pacing = ["--pause", str(site.pause_seconds), "--rate", str(site.rate_hz)]
        done = self._execution(self._run(site.clients, requests, site.requests_per_connection, seconds, *pacing))
        # Fewer requests than the cell's are a warm-up, too short to judge.
        if site.rate_hz and requests >= site.requests:
            planned_seconds = done.operations / site.rate_hz
            # The last request still has the link before it. To fail a run for its losses would keep only lucky ones.
            allowed_seconds = max(_LATE_SHARE * planned_seconds, _LATE_SECONDS)
            link = Link.of_run(self._runs.log.parent)
            if done.seconds - planned_seconds > link.deadline(allowed_seconds, 2, site.payload_bytes + 1000):
                raise TooSlow(
                    f"the load reached {done.operations / done.seconds:.3g} requests/s, but the cell asks for "
                    f"{site.rate_hz:g}; lower the rate, or add clients"
                )
        return done

    def inspect(self, seconds: float) -> None:
        self._forget_session()  # so that the capture shows the full handshake too
        self._run(1, PROBE_REQUESTS, 1, seconds)
        if kept := self._site.kept_probe_requests:
            self._run(1, kept, kept, seconds)

    @staticmethod
    def answers(folder: Path) -> list[Answer]:
        return [
            Answer(counts.status, "gzip" if counts.gzipped else "identity", counts.body_bytes)
            for counts in _logged(folder, probes=True)
        ]

    @staticmethod
    def successes(folder: Path) -> list[int]:
        return [counts.succeeded for counts in _logged(folder, probes=False)]

    def _execution(self, counts: Counts) -> Execution:
        events = tuple((counts.start_ns + 1000 * start, counts.start_ns + 1000 * end) for start, end in counts.events)
        quiet_seconds = QUIET_SECONDS if self._site.rate_hz else 0
        return Execution(counts.succeeded, "client", counts.start_ns, counts.end_ns, quiet_seconds, events)

    def _forget_session(self) -> None:
        self._runs.node.put(SESSION, b"")

    def _run(self, clients: int, requests: int, each: int, seconds: float, *flags: str) -> Counts:
        amounts = ["--clients", str(clients), "--requests", str(requests), "--per-connection", str(each)]
        finished = self._runs.run([_PROGRAM, *flags, *amounts, *self._options()], seconds)
        try:
            counts = Counts(**json.loads(finished.stdout))
        except ValueError:
            raise RunFailed(f"the load generator gave no result: {finished.error_summary}") from None
        if counts.succeeded != clients * requests:
            raise RunFailed(f"{counts.succeeded} of {clients * requests} requests succeeded: {finished.error_summary}")
        if counts.connections != (wanted := clients * math.ceil(requests / each)):
            raise RunFailed(f"the server did not keep connections alive: {counts.connections} were made, not {wanted}")
        if counts.resumed != (wanted if self._site.session == "resumed" else 0):
            raise RunFailed(
                f"{counts.resumed} of {wanted} sessions were resumed, but the cell asks for {self._site.session} ones"
            )
        return counts

    def _options(self) -> list[str]:
        site, tls = self._site, self._site.tls
        options = ["--address", site.address, "--port", str(site.port), "--host", SERVER_NAME]
        options += ["--path", f"/{DOCUMENT}", "--size", str(site.payload_bytes), *(["--gzip"] if site.gzip else [])]
        if tls:
            options += ["--authority", "server-ca.pem"]
            options += ["--certificate", "client.pem", "--key", "client.key"] if tls.client_auth else []
            options += ["--session", SESSION] if site.session == "resumed" else []
        return options


def server_key(folder: Path) -> str:
    return _logged(folder, probes=True)[0].server_key


def _logged(folder: Path, *, probes: bool) -> list[Counts]:
    """A load's command line has --pause, and a probe's does not."""
    wanted = (printed for command, printed in logged(folder / _LOG) if ("--pause" in command.split()) != probes)
    return [Counts(**json.loads(printed.partition("\n")[0])) for printed in wanted if printed.startswith("{")]
