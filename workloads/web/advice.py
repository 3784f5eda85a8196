"""What `advise` reads from a web cell, and the lines that make nginx or Apache do what it measured."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from types import MappingProxyType

import jinja2

from ..advice import Advisor, Configuration, Snippet, operations_to_fill
from ..certificates import SAME
from ..tls import GROUP_BITS
from ..tls_advice import ALTERNATIVES, SESSIONS, is_post_quantum
from ..values import Cell
from . import probe
from .factors import site_of

_PLACES = {"nginx": "nginx's server block", "apache": "Apache's virtual host"}
_CLOSED = "closed server"
_KEPT = "keep-alive"
_LONGEST_SECONDS, _WEEK_SECONDS = 3600, 7 * 86_400  # between a cell's requests; of a session
_LASTING = {
    ("nginx", "resumed"): "ssl_session_timeout 7d;\n",
    ("nginx", _KEPT): "keepalive_requests 1000000000;\nkeepalive_time 24d;\nkeepalive_timeout 7d;\n",
    ("apache", "resumed"): f"SSLSessionCacheTimeout {_WEEK_SECONDS}\n",
    ("apache", _KEPT): f"KeepAlive On\nMaxKeepAliveRequests 0\nKeepAliveTimeout {_WEEK_SECONDS}\n",
}


class WebAdvisor(Advisor):
    reads = ("server", "security", "tls", "cipher", "group", "gzip")
    size_factor = "payload"
    preferred = MappingProxyType(
        {"session": "full", "client_auth": False, "chain": "leaf", "client_key": SAME, "acceleration": True}
    )
    alternatives = MappingProxyType(ALTERNATIVES)
    example_campaign = "quick"
    more_to_measure = "a web campaign with other values of security, group and cipher, or for PSK the campaign suites"

    def for_deployment(self) -> Advisor:
        return _Deployed()

    def configuration(self, cell: Cell) -> Configuration:
        site = site_of(cell)
        software = site.server if cell["server"] else _CLOSED
        if not (tls := site.tls):
            return Configuration(software, gzip=site.gzip)
        cipher_bits = 128 if "-128-" in tls.suite.cipher else 256
        return Configuration(
            software=software,
            tls=tls.version,
            suite=tls.suite.iana_name,
            key_exchange="ECDHE",
            cipher=tls.suite.cipher,
            key=tls.security,
            authority=tls.security,
            group=tls.group,
            strength_bits=min(cipher_bits, tls.certificates.strength_bits, GROUP_BITS[tls.group]),
            forward_secrecy=(site.session, tls.version) != ("resumed", "1.2"),  # which exchanges no key
            gzip=site.gzip,
            post_quantum=is_post_quantum(tls.group),
            client_auth=tls.client_auth,
        )

    def share_up(self, cell: Cell, results: Cell, folder: Path) -> float | None:
        return probe.share_up(site_of(cell), folder)

    def interval_seconds(self, cell: Cell) -> float:
        return 1 / float(rate) if (rate := cell["rate"]) else float(cell["pause"] or 0)

    def snippet(self, cell: Cell) -> Snippet:
        site = site_of(cell)
        place = _PLACES[site.server] if cell["server"] else "the closed server, as nginx would spell it"
        return Snippet(place, self._render(site.server, cell))

    def client_snippet(self, cell: Cell) -> Snippet:
        return Snippet("the client, as curl spells it", self._render("client", cell))

    def warnings(self, cells: Sequence[Cell]) -> Iterator[str]:
        if any(cell["session"] == _KEPT for cell in cells):
            yield (
                "connections were kept alive, so each operation here is a request on a connection that is already open"
            )

    def _render(self, program: str, cell: Cell) -> str:
        site, source = site_of(cell), (Path(__file__).with_name("conf") / f"{program}-snippet.j2").read_text()
        return jinja2.Template(source, trim_blocks=True).render(site=site, tls=site.tls)


class _Deployed(WebAdvisor):
    """One device, which can choose its kind of session."""

    kinds = MappingProxyType({"session": "choice"})
    rivals = MappingProxyType(SESSIONS)
    pace_factors = ("rate", "requests")
    preferred = MappingProxyType({**WebAdvisor.preferred, "clients": 1, "pause": 0.0})

    def paced(self, cell: Cell, interval_seconds: float) -> Cell:
        seconds = min(interval_seconds, _LONGEST_SECONDS)
        requests = operations_to_fill(seconds, least=20)
        return {"rate": 1 / seconds, "requests": requests, "clients": 1, "pause": 0.0, "generator": "builtin"}

    def snippet(self, cell: Cell) -> Snippet:
        """By default, both servers forget a connection or a session within minutes."""
        usual, site = super().snippet(cell), site_of(cell)
        return Snippet(usual.place, f"{usual.text.rstrip()}\n{_LASTING.get((site.server, site.session), '')}")

    def obstacle(self, cell: Cell, interval_seconds: float) -> str | None:
        forgotten = cell["session"] != "full" and interval_seconds >= _WEEK_SECONDS
        return "whose session would not last a week" if forgotten else None

    def warnings(self, cells: Sequence[Cell]) -> Iterator[str]:
        if kept := [cell for cell in cells if cell["session"] == _KEPT]:
            yield (
                f"a kept connection shares one handshake among {kept[0]['requests']} requests, and sends no pings, "
                "without which a router may drop it. The workload telemetry counts them"
            )
