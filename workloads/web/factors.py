"""The web workload's factors, and how each combination is resolved."""

from collections.abc import Mapping, Sequence

from .. import certificates
from ..factor import Factor
from ..keys import PLAIN, read_security
from ..link import is_impaired
from ..protocol import Impossible
from ..tls import SUITES, cipher_reader, read_group, read_session, read_version
from ..values import AUTO, Cell, Value, choice, count, interval_as_rate, per_second, seconds, size, switch
from . import payload
from .builtin import Builtin
from .generator import Generator
from .servers import SERVERS
from .siege import Siege
from .site import Site

GENERATORS: dict[str, type[Generator]] = {"siege": Siege, "builtin": Builtin}

FACTORS = (
    Factor("server", "nginx", choice(*SERVERS, aliases={"apache2": "apache", "httpd": "apache"}), kind="choice"),
    Factor("security", "ecdsa-p256", read_security, kind="choice"),
    Factor("tls", "1.2", read_version, kind="choice", minor=True),
    Factor("cipher", "aes-128-gcm", cipher_reader(SUITES), kind="choice", minor=True),
    Factor("group", "secp256r1", read_group, kind="choice", minor=True),
    Factor("session", "full", read_session, minor=True),
    Factor("client_auth", False, switch, minor=True),
    *certificates.FACTORS,
    Factor("acceleration", True, switch, minor=True),
    Factor("generator", AUTO, choice(AUTO, *GENERATORS), minor=True),
    Factor("payload", 512, size(payload.MIN_BYTES, payload.MAX_BYTES), unit="B", aliases=("size",)),
    Factor("gzip", False, switch, kind="choice"),
    Factor("clients", 16, count(1, 1000)),
    Factor("requests", 200, count(1, 1_000_000)),
    # Siege rounds a longer pause to whole seconds.
    Factor("pause", 0.0, seconds(0, 0.49), unit="s", minor=True),
    Factor(
        "rate",
        0.0,
        per_second(1 / 3600, 100_000),
        unit="1/s",
        spelling={"0": "unlimited"},
        minor=True,
        other_keys={"interval": interval_as_rate(1e-5, 3600)},
    ),
    Factor("traffic", True, switch, minor=True),
)

_OF_TLS = ("tls", "cipher", "group", "client_auth", "chain", "client_key", "acceleration")
_DEFAULTS = {factor.name: factor.default for factor in FACTORS} | {"generator": "siege"}


def site_of(cell: Cell, address: str = "") -> Site:
    """Uses the default for a factor that does not apply to the cell, or did not exist when it was run."""
    return Site.of(_DEFAULTS | {name: value for name, value in cell.items() if value is not None}, address)


def resolve(cell: Cell, factors: Mapping[str, Sequence[Value]]) -> Cell:
    if not cell["traffic"]:
        return {name: value if name in ("server", "traffic") else None for name, value in cell.items()}
    if cell["security"] == PLAIN and cell["session"] == "resumed":
        raise Impossible("plain HTTP has no session to resume")
    if cell["rate"] and cell["pause"]:
        raise Impossible("rate and pause each set the pace, so a cell can have only one")
    generator = cell["generator"]
    if generator == AUTO:  # the same for every cell, or the generator's effect would be mistaken for the session's
        # A slow link fits fewer requests in a window, and Siege's start-up would then pass for the link's cost.
        special = any(factors["rate"]) or set(factors["session"]) != {"full"} or is_impaired(factors)
        generator = "builtin" if special else "siege"
    if generator == "siege" and cell["rate"]:
        raise Impossible("Siege cannot hold a rate; `generator: builtin` can")
    if generator == "siege" and cell["session"] != "full":
        what = "resume a session" if cell["session"] == "resumed" else "show that it kept its connections alive"
        raise Impossible(f"Siege cannot {what}; `generator: builtin` can")
    if not (tls := site_of(cell).tls):
        return {**cell, "generator": generator, **dict.fromkeys(_OF_TLS)}
    return {**certificates.resolve_client_key(cell, factors), "generator": generator, "cipher": tls.suite.cipher}
