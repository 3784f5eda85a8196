"""Which cells each panel of a chosen figure, or each row of a table, shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....workloads.values import Value
from .choice import Choice
from .quantities import Quantity
from .selection import Entry, Selection, agree

Key = tuple[Value | None, ...]

_MIN_POINTS_FOR_LINE = 3


@dataclass(frozen=True)
class Panel:
    title: str
    quantity: Quantity
    entries: Mapping[Key, Entry]  # by their values on the axes


def panels_of(choice: Choice, axes: Sequence[str], others: Sequence[str]) -> list[Panel]:
    """One for each quantity and each combination of the `others`, which are the factors that are on no axis."""
    facets = facets_of(choice.selection, choice.entries, axes, others)
    words = choice.selection.words
    return [
        Panel(": ".join(filter(None, (each.metric.channel, words(dict(zip(others, key, strict=True)))))), each, entries)
        for each in choice.quantities
        for key, entries in facets.items()
    ]


def facets_of(
    selection: Selection, entries: Sequence[Entry], axes: Sequence[str], others: Sequence[str]
) -> dict[Key, dict[Key, Entry]]:
    """The entries by their values of the `others`, and then of the `axes`.

    A cell to which a factor does not apply, as plain HTTP has no cipher, stands beside each of that factor's values.
    """
    facets: dict[Key, dict[Key, Entry]] = {key: {} for key in selection.keys(others, entries)}
    for entry in entries:
        facets[entry.key(others)][entry.key(axes)] = entry
    for key in sorted((key for key in facets if None in key), key=lambda key: -key.count(None)):
        fuller = [other for other in facets if agree(key, other) and _applying(key) < _applying(other)]
        if fuller and not any(facets[key].keys() & facets[other].keys() for other in fuller):
            for other in fuller:
                facets[other] |= facets[key]
            del facets[key]
    return facets


def numbers_of(selection: Selection, factor: str) -> dict[Value | None, float]:
    """Each value's place on a numeric axis, in order. Empty unless they are all numbers, and enough for a line."""
    description, places = selection.manifest.description.factor(factor), {}
    for value in selection.values(factor):
        # A user's own factor may hold its numbers as text. A version is text too, but is a choice.
        written = isinstance(value, str) and description.kind != "choice" and value.replace(".", "", 1).isdecimal()
        if value is None or not (written or description.is_number(value)) or not math.isfinite(float(value)):
            return {}
        places[value] = float(value)
    enough = len(set(places.values())) == len(places) >= _MIN_POINTS_FOR_LINE
    return dict(sorted(places.items(), key=lambda each: each[1])) if enough else {}


def _applying(key: Key) -> set[int]:
    return {at for at, value in enumerate(key) if value is not None}
