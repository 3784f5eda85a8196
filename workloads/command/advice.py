"""What `advise` reads from a user's own programs: their factors are choices, and the wire tells their security."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ...certs.kinds import KINDS
from ..advice import Advisor, Configuration, Plain, Snippet
from ..capture import PROBE
from ..tls import GROUP_BITS
from ..tls_advice import is_post_quantum
from ..values import Cell
from . import pace
from .recipe import Recipe, fill, placeholders

if TYPE_CHECKING:
    from ...testbed.results.record import CampaignRecord

_SUITE = re.compile(r"TLS_(?:(\w+)_WITH_)?(\w+)")
_LONGEST_SECONDS = 86_400


class CommandAdvisor(Advisor):
    def __init__(self, recipe: Recipe | None = None) -> None:
        self._recipe = recipe or Recipe()
        self._pace_key = ""
        self._free_pace_key = ""  # one that a campaign could add

    def for_campaign(self, record: "CampaignRecord") -> "CommandAdvisor":
        """A factor that sets how much work there is cannot be a choice, or the least work would win."""
        recipe = Recipe(**{key: record.command[key] for key in ("server", "client", "port", "operations", "keys")})
        advisor, levels = CommandAdvisor(recipe), record.levels
        theirs = dict.fromkeys(placeholders(*recipe.server, *recipe.client, recipe.operations, recipe.keys))
        amounts = [name for name in theirs if name in ("payload", "size", "clients", *placeholders(recipe.operations))]
        whole = [name for name in amounts if all(type(value) is int for value in levels[name])]
        advisor.kinds = MappingProxyType({name: "choice" for name in theirs if name in levels and name not in amounts})
        advisor.size_factor = next((name for name in ("payload", "size") if name in whole), None)
        advisor.preferred = {name: min(map(int, levels[name])) for name in whole if name != advisor.size_factor}
        keys = [key for key in pace.FACTORS if key not in theirs]
        advisor._pace_key = next((key for key in keys if key in levels), "")
        advisor._free_pace_key = advisor._pace_key or keys[0]
        advisor.pace_factors = (advisor._free_pace_key,)
        advisor.block = _as_written(record.command)
        return advisor

    def configuration(self, cell: Cell) -> Configuration:
        program = Path(fill(self._recipe.client[0], self._values(cell))).name
        return Plain(program, key=self._recipe.key_kind(cell))

    def as_seen(self, configuration: Configuration, results: Cell) -> Configuration:
        """Its strength is known only where gatewatt made the keys."""
        if not (suite := _SUITE.fullmatch(str(results.get("cipher_suite")))):
            return replace(configuration, key=None)
        version, group = str(results["tls_version"]), str(results.get("tls_group") or "") or None
        exchange = (suite[1] or ("ECDHE" if group else "PSK")).replace("_", "-")
        cipher = re.sub(r"-(sha\d*|md5)$", "", suite[2].lower().replace("_", "-"))
        key = None if "PSK" in exchange else configuration.key
        cipher_bits = 256 if "256" in cipher or "chacha20" in cipher else 128
        bits = min(cipher_bits, KINDS[key].strength_bits if key else 0, GROUP_BITS.get(group, 0) if group else 256)
        return replace(
            configuration,
            tls=version,
            suite=suite[0],
            key_exchange=exchange,
            cipher=cipher,
            key=key or ("certificate" if "RSA" in exchange or "ECDSA" in exchange else None),
            group=group,
            strength_bits=bits,
            forward_secrecy="DHE" in exchange and not (results.get("resumed") and version != "1.3"),
            post_quantum=is_post_quantum(group),
            client_auth="PSK" in exchange,
        )

    def share_up(self, cell: Cell, results: Cell, folder: Path) -> float | None:
        from ...pcap.radio.traffic import read_traffic

        traffic = read_traffic(folder / PROBE)
        return traffic.bytes_up / (traffic.bytes_up + traffic.bytes_down)

    def interval_seconds(self, cell: Cell) -> float:
        return pace.interval_seconds(self._pace_key, float(cell[self._pace_key] or 0)) if self._pace_key else 0

    def paced(self, cell: Cell, interval_seconds: float) -> Cell:
        key = self._free_pace_key
        return {key: pace.interval_seconds(key, min(interval_seconds, _LONGEST_SECONDS))}  # a rate is its inverse

    def snippet(self, cell: Cell) -> Snippet | None:
        return self._command("the server", self._recipe.server, cell) if self._recipe.server else None

    def client_snippet(self, cell: Cell) -> Snippet:
        return self._command("the client", self._recipe.client, cell)

    def warnings(self, cells: Sequence[Cell]) -> Iterator[str]:
        if (most := max(map(self._recipe.operations_in, cells))) > 1:
            yield (
                f"each operation bears only its share of the cost of starting the client, which did up to {most} in "
                "one execution"
            )

    def _command(self, place: str, argv: Sequence[str], cell: Cell) -> Snippet:
        return Snippet(place, shlex.join(fill(word, self._values(cell)) for word in argv))

    def _values(self, cell: Cell) -> Cell:
        return {**cell, "address": "ADDRESS", "port": self._recipe.port, "count": self._recipe.operations_in(cell)}


def _as_written(record: Mapping[str, Any]) -> dict[str, object]:
    """The block of a campaign file, from the manifest's record of it."""
    usual = Recipe().record()
    given = {key.removesuffix("_seconds"): value for key, value in record.items() if value != usual.get(key)}
    return {key: list(value) if key == "files" else value for key, value in given.items()}
