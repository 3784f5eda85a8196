"""Finding the factors and values that a flag names, among those of a results folder."""

import os
from collections.abc import Sequence
from contextlib import suppress

from ...power.errors import BadInput
from ...power.wording import unknown
from ...workloads.catalogue import WORKLOADS
from ...workloads.description import OWN_PREFIX
from ...workloads.values import Reader, Value, switch
from ..conditions.chosen import Conditions
from .record import Manifest, Run


def names_in(options: Sequence[str] | None) -> list[str]:
    """The words of a flag that may be repeated, or hold commas."""
    return [word.strip() for option in options or () for word in option.split(",")]


def find_factor(flag: str, written: str, manifest: Manifest) -> str:
    levels, written = manifest.campaign.levels, written.strip()
    spellings = (written, written.lower(), written.removeprefix(OWN_PREFIX))
    if not (factor := next((each for each in spellings if each in levels), None)):
        raise BadInput(f"{flag}: {unknown('factor', written, levels)}")
    return factor


class Levels:
    """The values that one factor has in a campaign."""

    def __init__(self, manifest: Manifest, runs: Sequence[Run], factor: str) -> None:
        # A workload may have resolved a value to another, as a cipher to a suite.
        seen = [value for run in runs if (value := run.cell[factor]) is not None]
        self.factor = factor
        self.known: list[Value] = list(dict.fromkeys([*manifest.campaign.levels[factor], *seen]))
        self.shown = [manifest.description.format_value(factor, value) for value in self.known]
        self._read = _reader(manifest, factor)

    def find(self, text: str) -> Value | None:
        """As the campaign file would read it, as the tables show it, or by the last part of its path."""
        known = self.known
        for value, spelt in zip(known, self.shown, strict=True):
            if text in (str(value), spelt):
                return value
        for each in filter(None, (self._read, float, switch)):
            with suppress(ValueError):
                if (value := each(text)) in known:
                    return known[known.index(value)]
        name = os.path.basename(os.path.normpath(text)).lower()
        alike = [value for value in known if isinstance(value, str) and name == os.path.basename(value).lower()]
        return alike[0] if len(alike) == 1 and ("/" not in text or not os.path.isabs(alike[0])) else None

    def refusal(self, flag: str, text: str) -> BadInput:
        return BadInput(f"{flag}: {unknown(f'value of {self.factor},', text, self.shown)}")


def _reader(manifest: Manifest, name: str) -> Reader | None:
    workload = WORKLOADS.get(manifest.campaign.workload)
    factors = (*(workload.factors if workload else ()), *Conditions.described(manifest.description).factors)
    return next((factor.read for factor in factors if factor.name == name), None)
