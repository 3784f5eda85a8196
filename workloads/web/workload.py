"""The web workload: requests for one JSON document, over HTTP or TLS."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import acceleration
from ..base import TransferTest, Workload, shell_on
from ..bench import ROLES, Bench
from ..capture import DUMPCAP, probing
from ..failures import RunFailed
from ..idle import Waiting
from ..keys import OPENSSL, PLAIN, missing_algorithms
from ..protocol import Execution, Forecast, Load, Program
from ..values import Cell, Value
from . import builtin, probe
from .advice import WebAdvisor
from .factors import FACTORS, GENERATORS, resolve, site_of
from .forecast import forecast
from .generator import PROBE_REQUESTS, Generator
from .payload import payload
from .servers import SERVERS, serving
from .site import DOCUMENT, Site

if TYPE_CHECKING:
    from ...dashboards.report.section import Section
    from ...dashboards.report.study import Study
    from ...testbed.results.folder import Folder
    from ...testbed.results.record import Run


class Web(Workload):
    name = "web"
    operation = "request"
    needs = shell_on(*ROLES, "capture")
    factors = FACTORS
    columns = probe.COLUMNS
    baseline = ("security", "rsa-2048")
    concurrency_factor = "clients"
    advisor = WebAdvisor()
    transfer_test = TransferTest({"security": PLAIN, "payload": 1 << 20, "clients": 2}, bytes_per_operation=1 << 20)

    def resolve(self, cell: Cell, factors: Mapping[str, Sequence[Value]]) -> Cell:
        return resolve(cell, factors)

    def has_traffic_in(self, cell: Cell) -> bool:
        return bool(cell["traffic"])

    def programs(self, cells: Sequence[Cell] | None) -> dict[str, list[Program]]:
        sites = [site_of(cell) for cell in cells or ()]
        servers = dict.fromkeys(site.server for site in sites) or SERVERS
        generators = dict.fromkeys(site.generator for site in sites) or GENERATORS
        return {
            "server": [*(SERVERS[name].program for name in servers), OPENSSL],
            "client": [*(program for name in generators for program in GENERATORS[name].programs), OPENSSL],
            "capture": [DUMPCAP],
            "controller": [OPENSSL],
        }

    def missing_requirements(self, bench: Bench, cells: Sequence[Cell]) -> list[str]:
        """Also makes the keys and the generator, so that no run waits for them."""
        sites = [site_of(cell) for cell in cells]
        secured = list(dict.fromkeys(site.tls for site in sites if site.tls))
        found = missing_algorithms(bench, (name for tls in secured for name in tls.algorithms))
        for node in (bench.shell("server"), bench.shell("client")) if any(site.unaccelerated for site in sites) else ():
            try:
                acceleration.switched_off(acceleration.cpu_settings(node, acceleration.OFF))
            except RunFailed as failure:
                found.append(f"{node.name}: {failure}. Leave acceleration on.")
        try:
            if any(site.generator == "builtin" for site in sites):
                builtin.build(bench.shell("client"))
        except RunFailed as failure:
            found.append(f"{bench['client'].name}: {failure}. Reinstall gcc and libssl-dev there.")
        for tls in () if found else secured:
            for role in tls.certificates.kinds:
                tls.certificates.keys(bench, role)
        return found

    def for_closed_server(self, cells: Sequence[Cell], stated: Set[str]) -> "Web":
        from . import closed

        closed.check(cells, stated)
        return closed.ClosedWeb()

    def forecast(self, cell: Cell) -> Forecast:
        return forecast(site_of(cell)) if cell["traffic"] else Forecast(batch_seconds=1, file_bytes=2000)

    @contextmanager
    def prepare(self, bench: Bench, cell: Cell, seed: int, folder: Path) -> Iterator[Load]:
        site = site_of(cell, bench.shell("server").address)
        bench.shell("server").put(f"www/{DOCUMENT}", payload(site.payload_bytes, seed))
        if site.tls:
            site.tls.certificates.distribute(bench)
        environments = {}
        for role, node in (("server", bench.shell("server")), ("client", bench.shell("client"))):
            environments[role] = site.environment(node, role, folder)
            if site.unaccelerated:
                settings = acceleration.cpu_settings(node, environments[role])
                (folder / probe.CPU_LOG.format(role=role)).write_text(settings)
        with serving(bench.shell("server"), site, environments["server"], folder):
            if cell["traffic"]:
                generator = GENERATORS[site.generator](bench.shell("client"), site, environments["client"], folder)
                yield _Requests(bench, site, generator, environments["client"], folder)
            else:
                yield Waiting(bench.time, batch=1, counted=False)

    def recompute(self, cell: Cell, folder: Path, counts: Sequence[int]) -> dict[str, Value | None]:
        if not cell["traffic"]:
            return {"operations": 0}
        site = site_of(cell)
        generator = GENERATORS[site.generator]
        operations = sum(generator.successes(folder)[-len(counts) :])
        if not cell["server"]:
            from . import closed

            return closed.results(closed.measured_site(cell), folder) | {"operations": operations}
        return probe.results(site, generator.answers(folder), folder) | {"operations": operations}

    def analyse(self, folder: "Folder", runs: Sequence["Run"]) -> Mapping[str, Any]:
        from .analysis.baseline import baseline
        from .analysis.reproduction import reproduction

        return {"paper": reproduction(folder, runs), "baseline": baseline(folder, runs)}

    def sections(self, study: "Study") -> Iterable["Section"]:
        from .report import sections

        return sections(study)


@dataclass(frozen=True)
class _Requests:
    bench: Bench
    site: Site
    generator: Generator
    client_environment: Mapping[str, str]
    folder: Path
    probe_first = False
    may_defer = False

    @property
    def batch(self) -> int:
        return self.site.requests

    def probe(self) -> dict[str, Value | None]:
        requests = 1 + PROBE_REQUESTS + self.site.kept_probe_requests
        size = requests * self.site.payload_bytes
        seconds = self.bench.link.deadline(60 + size / 1e6, 5 * requests, size + 20_000 * requests)
        with probing(self.bench, self.folder, seconds):
            self.generator.inspect(seconds)
        results = probe.results(self.site, self.generator.answers(self.folder), self.folder)
        probe.check_certificates(self.bench, self.site, self.client_environment, self.folder)
        return results

    def run(self, count: int, deadline_seconds: float) -> Execution:
        return self.generator.load(count, deadline_seconds)
