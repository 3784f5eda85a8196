"""The handshake workload's factors, and the TLS session that each combination describes."""

from dataclasses import dataclass

from ...certs.kinds import ALL_KINDS
from ..factor import Factor
from ..protocol import Impossible
from ..values import AUTO, Cell, choice, size
from .exchanges import AUTHORITIES, EXCHANGES, KeyExchange
from .levels import LEVELS, Level
from .suites import SUITES, Suite, read_suite, representative_suite

_USUAL_EXCHANGE = "ECDHE-ECDSA"

FACTORS = (
    Factor("key_exchange", AUTO, choice(*EXCHANGES, aliases={AUTO: AUTO}), every=tuple(EXCHANGES), kind="choice"),
    Factor(
        "suite",
        AUTO,
        lambda text: AUTO if text.lower() == AUTO else read_suite(text),
        every=tuple(SUITES),
        kind="choice",
    ),
    Factor("level", "normal", choice(*LEVELS), every=tuple(LEVELS), kind="choice"),
    Factor("payload", 0, size(0, 64 << 20), unit="B", aliases=("size",)),
)


def resolve(cell: Cell) -> Cell:
    """A cell that names no suite stores none, so that only its key exchange distinguishes it."""
    asked = cell["key_exchange"]
    if cell["suite"] == AUTO:
        return {**cell, "key_exchange": _USUAL_EXCHANGE if asked == AUTO else asked, "suite": None}
    exchange = SUITES[str(cell["suite"])].exchange.name
    if asked not in (AUTO, exchange):
        raise Impossible("the suite has another key exchange than the cell's")
    return {**cell, "key_exchange": exchange}


@dataclass(frozen=True)
class Session:
    suite: Suite
    level: Level
    payload_bytes: int

    @classmethod
    def of(cls, cell: Cell) -> "Session":
        level = LEVELS[str(cell["level"])]
        named = SUITES.get(str(cell["suite"]))
        return cls(
            named or representative_suite(EXCHANGES[str(cell["key_exchange"])], level), level, int(cell["payload"] or 0)
        )

    @property
    def exchange(self) -> KeyExchange:
        return self.suite.exchange

    @property
    def key(self) -> str | None:
        """The kind in the server's certificate."""
        if not self.exchange.certificate:
            return None
        return self.level.curve_kind if self.exchange.elliptic_certificate else self.level.modulus_kind

    @property
    def authority(self) -> str | None:
        return AUTHORITIES.get(self.exchange.authority or "")

    @property
    def group(self) -> str | None:
        """Of the ephemeral key, as the wire shows it."""
        return {"ECDHE": self.level.curve, "DHE": self.level.dh_group}.get(self.exchange.agreement or "")

    @property
    def psk_bits(self) -> int | None:
        return self.level.cipher_bits if self.exchange.psk else None

    @property
    def strength_bits(self) -> int:
        """Of its weakest part. The authority's key is the same at every level, and is given apart."""
        ephemeral = {"ECDHE": self.level.curve_kind, "DHE": self.level.modulus_kind}.get(self.exchange.agreement or "")
        keys = [ALL_KINDS[kind].strength_bits for kind in (self.key, ephemeral) if kind]
        return min(self.suite.cipher_bits, *keys, self.psk_bits or self.suite.cipher_bits)
