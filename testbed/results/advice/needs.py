"""The user's requirements, and how to relax them when no measured configuration meets them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ....workloads.advice import Configuration
from ....workloads.description import quantity
from .standards import deprecation

LATENCY, FLASH, RAM, LIFE = "--max-latency", "--flash", "--ram", "--life"

Figures = dict[str, float | None]  # by the flag that limits each: seconds, bytes or days. None if it was not measured


@dataclass(frozen=True)
class Shortfall:
    ways: Sequence[str]  # each relaxes the needs enough for some configuration
    missed: frozenset[str]  # the flags of the needs that those ways relax, but for any that was not measured


@dataclass(frozen=True)
class Needs:
    strength_bits: int = 0
    forward_secrecy: bool = False
    authentication: Literal["any", "certificate", "psk"] = "any"
    deprecated: bool = False  # whether that is allowed
    post_quantum: bool = False
    client_auth: bool = False
    limits: dict[str, float] = field(default_factory=dict)  # by flag; the least life, and the most of the others

    @property
    def limits_memory(self) -> bool:
        return FLASH in self.limits or RAM in self.limits

    def unmet_security(self, each: Configuration) -> dict[str, str]:
        """By flag, how to relax it so that this configuration would do."""
        shared_key = "PSK" in (each.key_exchange or "") and not each.key
        authenticates = {"any": True, "certificate": each.key, "psk": shared_key}[self.authentication]
        tests = {
            "--strength": (each.strength_bits >= self.strength_bits, f"lower --strength to {each.strength_bits}"),
            "--forward-secrecy": (each.forward_secrecy or not self.forward_secrecy, ""),
            "--auth": (authenticates, ""),
            "--post-quantum": (each.post_quantum or not self.post_quantum, ""),
            "--client-auth": (each.client_auth or not self.client_auth, ""),
            "--allow-deprecated": (self.deprecated or not deprecation(each), "add --allow-deprecated"),
        }
        return {flag: words or f"drop {flag}" for flag, (met, words) in tests.items() if not met}

    def unmet(self, configuration: Configuration, figures: Figures) -> dict[str, str]:
        found = self.unmet_security(configuration)
        for flag, limit in self.limits.items():
            if (figure := figures[flag]) is None:
                found[flag] = f"drop {flag}, which was not measured"
            elif figure < limit if flag == LIFE else figure > limit:
                found[flag] = _relaxed(flag, figure)
        return found

    def shortfall(self, measured: Sequence[tuple[Configuration, Figures]]) -> Shortfall:
        """Each way to an answer that relaxes as few requirements as possible, and those least."""

        def strictness(each: tuple[Configuration, Figures]) -> tuple[float, ...]:
            figures = ((each[1][flag], -1 if flag == LIFE else 1) for flag in self.limits if flag in self.unmet(*each))
            bits = min(each[0].strength_bits, self.strength_bits)
            return -bits, *(math.inf if figure is None else sign * figure for figure, sign in figures)

        failures = [(self.unmet(*each), each[1]) for each in sorted(measured, key=strictness)]
        fewest = min(len(unmet) for unmet, _ in failures)
        ways: dict[tuple[str, ...], str] = {}
        missed = set()
        for unmet, figures in failures:
            if len(unmet) == fewest and tuple(unmet) not in ways:
                ways[tuple(unmet)] = " and ".join(unmet.values())
                missed |= {flag for flag in unmet if figures.get(flag, 0) is not None}
        return Shortfall(list(ways.values()), frozenset(missed))


def _relaxed(flag: str, figure: float) -> str:
    """Rounded so that the new limit is met."""
    step = 10 ** (math.floor(math.log10(figure or 1)) - 2)
    if flag == LIFE:
        return f"shorten {flag} to {math.floor(figure / step) * step:g} days"
    if flag == LATENCY:
        return f"raise {flag} to {quantity((figure // step + 1) * step, 's')}"
    return f"raise {flag} to {math.ceil(figure)}"
