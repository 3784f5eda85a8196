"""The web workload against a server that we cannot enter. It gets only what the campaign states, at that rate."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from ...certs.kinds import KINDS
from ...power.errors import BadInput
from ..base import shell_on
from ..bench import Bench
from ..capture import DUMPCAP, expect, probing
from ..closed import ClosedServer, Ration
from ..failures import RunFailed
from ..keys import OPENSSL, missing_algorithms
from ..protocol import Execution, Load, Program
from ..shell import Shell
from ..values import Cell, Value
from . import builtin, probe
from .factors import site_of
from .generator import PROBE_REQUESTS
from .site import Site
from .workload import Web

_UNCONTROLLED = ("server", "payload", "chain")
_SYSTEM_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
_KEPT_PROBE_REQUESTS = 3


class ClosedWeb(Web):
    needs = MappingProxyType({**shell_on("client"), "server": {ClosedServer}, **shell_on("capture")})
    uncontrolled = _UNCONTROLLED
    sent = "requests"

    def ration(self, cell: Cell) -> Ration:
        site = site_of(cell)
        return Ration(site.clients * site.requests, site.rate_hz)

    def programs(self, cells: Sequence[Cell] | None) -> dict[str, list[Program]]:
        return {"client": [*builtin.Builtin.programs, OPENSSL], "capture": [DUMPCAP]}

    def missing_requirements(self, bench: Bench, cells: Sequence[Cell]) -> list[str]:
        client, server = bench.shell("client"), bench.require("server", ClosedServer)
        secured = [tls for cell in cells if (tls := site_of(cell).tls)]
        found = missing_algorithms(bench, (name for tls in secured for name in tls.algorithms))
        if secured and not server.authority and not client.has(_SYSTEM_AUTHORITIES):
            found.append(
                f"{client.name} trusts no certificate authority. Give the server a gatewatt_ca, or run `gatewatt "
                "provision`."
            )
        try:
            builtin.build(client)
        except RunFailed as failure:
            found.append(f"{client.name}: {failure}. Reinstall gcc and libssl-dev there.")
        return found

    @contextmanager
    def prepare(self, bench: Bench, cell: Cell, seed: int, folder: Path) -> Iterator[Load]:
        site, client = measured_site(cell), bench.shell("client")
        server = bench.require("server", ClosedServer)
        generator = _Generator(client, site, site.environment(client, "client", folder), folder, server)
        yield _Requests(bench, site, generator, folder)


def check(cells: Sequence[Cell], stated: Set[str]) -> None:
    closed = "gatewatt cannot log in to the server (gatewatt_access: none)"
    if not all(cell["traffic"] for cell in cells):
        raise BadInput(f"{closed}, so `traffic: false` cannot start a server there to measure. Use the workload idle.")
    if not ({"rate", "clients", "requests"} <= stated and all(cell["rate"] for cell in cells)):
        raise BadInput(
            f"{closed}, so the campaign must state what it may be sent. Give these factors, such as `rate: 2/s`, "
            "`clients: 1` and `requests: 40`. A run then sends at most clients × requests, its probe included."
        )
    if named := [name for name in _UNCONTROLLED if name in stated]:
        raise BadInput(f"{closed}, so its {' and '.join(named)} cannot be chosen. Leave that out of the factors.")
    for cell in cells:
        if cell["client_auth"] or cell["acceleration"] is False:
            factor = "client_auth" if cell["client_auth"] else "acceleration"
            raise BadInput(f"{closed}, so {factor} cannot be set there. Leave it out, or use the workload command.")
        if (site := measured_site(cell)).requests < 1:
            least = int(cell["requests"] or 0) - site.requests + 1
            raise BadInput(f"the probe would take all of a run's requests. Raise requests to {least} or more.")


@dataclass(frozen=True)
class _ClosedSite(Site):
    @property
    def kept_probe_requests(self) -> int:
        return _KEPT_PROBE_REQUESTS if self.session == "keep-alive" else 0

    @property
    def probe_requests(self) -> int:
        return PROBE_REQUESTS + self.kept_probe_requests + (self.session == "resumed")


def measured_site(cell: Cell) -> _ClosedSite:
    """Its requests are those that the probe leaves for the window."""
    site = _ClosedSite(**vars(site_of(cell)))
    return replace(site, requests=site.requests - math.ceil(site.probe_requests / site.clients))


def results(site: Site, folder: Path) -> dict[str, Value | None]:
    """From the run's raw files alone. The size of the answer is the server's to choose."""
    answers = builtin.Builtin.answers(folder)
    for answer in answers:
        expect("encoding", answer.encoding, "gzip" if site.gzip else "identity")
    if site.tls and (key := _key_kind(builtin.server_key(folder))) != site.tls.security:
        raise RunFailed(f"the server's key is {key}, but the cell asks for {site.tls.security}; change security")
    return probe.wire_results(site, answers[0], folder)


def _key_kind(key: str) -> str:
    """From OpenSSL's name for its algorithm and its bits, such as "EC 256"."""
    algorithm, _, bits = key.partition(" ")
    named = {"RSA": f"rsa-{bits}", "EC": f"ecdsa-p{bits}"}.get(algorithm, algorithm.lower())
    return named if named in KINDS else key


class _Generator(builtin.Builtin):
    def __init__(
        self, node: Shell, site: Site, environment: Mapping[str, str], folder: Path, server: ClosedServer
    ) -> None:
        super().__init__(node, site, environment, folder)
        self._server = server
        self._authority = node.put("server-ca.pem", server.authority) if server.authority else _SYSTEM_AUTHORITIES

    @property
    def port(self) -> int:
        return self._server.https_port if self._site.tls else self._server.http_port

    def paced_probe(self, seconds: float) -> Execution:
        pacing = ("--rate", str(self._site.rate_hz))
        done = self._execution(self._run(1, PROBE_REQUESTS, 1, seconds, *pacing))
        if kept := self._site.kept_probe_requests:
            self._run(1, kept, kept, seconds, *pacing)
        return done

    def _options(self) -> list[str]:
        site, server = self._site, self._server
        options = ["--foreign", "--address", server.address, "--port", str(self.port), "--host", server.host_name]
        options += ["--path", server.path, *(["--gzip"] if site.gzip else [])]
        if site.tls:
            options += ["--authority", self._authority, *(["--session", builtin.SESSION] * (site.session == "resumed"))]
        return options


@dataclass
class _Requests:
    bench: Bench
    site: _ClosedSite
    generator: _Generator
    folder: Path
    _probed: Execution = field(init=False)
    probe_first = True
    may_defer = False

    @property
    def batch(self) -> int:
        return self.site.requests

    @property
    def planned_seconds(self) -> float:
        return self.site.clients * self.site.requests / self.site.rate_hz

    def probe(self) -> dict[str, Value | None]:
        seconds, port = 60 + self.site.probe_requests / self.site.rate_hz, self.generator.port
        try:
            with probing(self.bench, self.folder, seconds, range(port, port + 1)):
                self._probed = self.generator.paced_probe(seconds)
        except RunFailed as failure:
            raise type(failure)(f"{failure}{_remedy(str(failure))}") from None
        return results(self.site, self.folder)

    def probed(self) -> Execution:
        return self._probed

    def run(self, count: int, deadline_seconds: float) -> Execution:
        return self.generator.load(count, deadline_seconds)


def _remedy(failure: str) -> str:
    remedies = {
        "verify failed": "check gatewatt_ca and gatewatt_server_name",
        "handshake failed": "it may not offer this cell's security, tls, cipher or group",
        "status 3": "no redirect is followed, so put the final path in gatewatt_path",
        "status": "check gatewatt_path",
        "cannot connect": "check gatewatt_address, gatewatt_http_port and gatewatt_https_port",
    }
    return next((f"; {remedy}" for sign, remedy in remedies.items() if sign in failure), "")
