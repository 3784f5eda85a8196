"""Differences, choices and circumstances, as every part of the report words them."""

import math
from collections.abc import Callable, Sequence

from ...testbed.results.advice.contests import Contest, Entry
from ...testbed.results.cells import columns
from ...testbed.results.comparer import Place, Ranking
from ...testbed.results.formatting import Number, Row, below, joule_unit, listed, percent, plus_minus, rounded
from ...testbed.results.statistics import Estimate
from ...testbed.results.sure import Difference, Grade
from .study import Study

GRADES: dict[Grade, str] = {
    "sure": "sure",
    "likely": "likely, not sure",
    "unclear": "unclear",
    "untested": "untested",
    "undetected": "too small to detect",
}
_WIDEST = 100  # an interval that reaches this many times its ratio tells nothing


def change(ratio: float, noun: str = "") -> str:
    """Such as "48% less energy", "35% more" or "2.4 times as much"."""
    if ratio >= 2:
        return f"{rounded(ratio, 2)} times as much {noun}".strip()
    return f"{_share(abs(ratio - 1))} {'less' if ratio < 1 else 'more'} {noun}".strip()


def interval(found: Difference) -> str:
    """Such as "44% to 52% less", rounded outwards. Empty if there is none, or the repeats were equal."""
    if not (ends := _ends(found)) or math.isclose(*ends):
        return ""
    low, high = ends
    if low >= 2:
        return f"{_outwards(low, math.floor)} to {_outwards(high, math.ceil)} times"
    if high < 1:
        return f"{_share(1 - high, math.floor)} to {_share(1 - low, math.ceil)} less"
    top = f"{_outwards(high, math.ceil)} times as much" if high >= 2 else f"{_share(high - 1, math.ceil)} more"
    if low > 1:
        return f"{_share(low - 1, math.floor)}{' more' * (high >= 2)} to {top}"
    return f"{_share(min(1, 1 - low), math.ceil)} less to {top}"


def amount(found: Difference, noun: str = "") -> str:
    """The change, with "about" before one that has no interval."""
    assert found.ratio
    return "about " * (not _ends(found)) + change(found.ratio.value, noun)


def against(found: Difference) -> str:
    """Such as "48% less energy than", or "2.4 times as much energy as"."""
    return f"{amount(found, 'energy')} {'as' if found.ratio and found.ratio.value >= 2 else 'than'}"


def bracketed(found: Difference) -> str:
    """Such as " (95% interval: 44% to 52% less)"."""
    return f" (95% interval: {ends})" if (ends := interval(found)) else ""


def saving(found: Difference | None) -> Number:
    """For a table, such as "48% (44 to 52), sure"."""
    if not found or not found.ratio:
        return Number("")
    share = found.ratio.through(lambda each: 100 * (1 - each))
    number = percent(columns("saving", share if _ends(found) else Estimate(share.value)), "saving")
    return Number(f"{number}, {found.grade}", share.value, share.low, share.high, unit=number.unit, grade=found.grade)


def cost(place: Place, beside: Ranking | None = None) -> str:
    """In the unit of the ranking that it stands `beside`, since 231 µJ looks like more than 2.49 mJ."""
    if place.series.net and place.series.net.bound is not None:
        return below(place.series.net.bound) if place.series.net.bound else "too little to detect"
    unit, scale = joule_unit(
        each.estimate.value for each in (beside.ranked[:1] if beside and beside.ranked else [place])
    )
    return (
        "about " * (place.estimate.low is None) + f"{plus_minus(columns('cost', place.estimate), 'cost', scale)} {unit}"
    )


def source(study: Study) -> str:
    """The label that goes with an energy, for a reader who does not know a meter by its name."""
    return study.energy_label if study.simulated else f"meter: {study.energy_label}"


def subjects(study: Study, channels: Sequence[str]) -> str:
    """Such as "the server and the client together"."""
    return listed([study.subject(name) for name in channels]) + " together" * (len(channels) > 1)


def choice(study: Study, entry: Entry) -> str:
    """Such as "nginx, ecdsa-p256", or "PSK, low or normal" where two cells are one configuration."""
    cells = [dict(zip(study.factors, values, strict=True)) for values in entry.cells]
    parts = (dict.fromkeys(_value(study, cell, name) for cell in cells) for name in study.choices)
    return ", ".join(filter(None, (" or ".join(filter(None, each)) for each in parts))) or str(entry.configuration)


def named(study: Study, entry: Entry) -> str:
    """For a sentence, where the commas in a name would mislead."""
    return f"“{choice(study, entry)}”"


def circumstances(study: Study, contest: Contest) -> str:
    parts = [
        f"{name.replace('_', ' ')} {study.format_value(name, value)}"
        for name, value in contest.circumstances.items()
        if value is not None
    ]
    return listed(parts, len(parts)) if parts else ""


def secure(ranking: Ranking) -> str:
    """The word, with its space, if the ranked choices are known to deserve it."""
    entries = ranking.contest.candidates
    known = all(
        not each.weakness and (each.configuration.cipher or each.configuration.strength_bits) for each in entries
    )
    return "secure " * known


def at_most(findings: Sequence[str], count: int) -> list[str]:
    """The first few, and then a sentence that owns up to the rest."""
    if len(findings) <= count:
        return list(findings)
    return [*findings[:count], f"That is {count} of {len(findings)} such findings. The section's table has the rest."]


def _value(study: Study, cell: Row, factor: str) -> str:
    """With its factor's name where the word alone would puzzle, as "none" does, or "size" for "optimise size"."""
    text = study.format_cell(cell, [factor])
    puzzling = text == "none" or any(value in study.factors for value in study.factors[factor])
    return f"{factor} {text}" if puzzling and text == cell[factor] else text


def _ends(found: Difference) -> tuple[float, float] | None:
    ratio = found.ratio
    if not ratio or ratio.low is None or ratio.high is None or ratio.high > _WIDEST * ratio.value:
        return None
    return ratio.low, ratio.high


def _share(share: float, towards: Callable[[float], int] = round) -> str:
    """In whole per cent, but with enough digits that it never reads 0% or 100% unless it is."""
    nearest = min(share, abs(1 - share)) if share < 1 else 1
    decimals = 0 if nearest >= 0.01 or nearest < 1e-7 else -math.floor(math.log10(100 * nearest))
    return f"{towards(round(100 * share * 10**decimals, 6)) / 10**decimals:.{decimals}f}%"


def _outwards(ratio: float, towards: Callable[[float], int]) -> str:
    return f"{towards(ratio * 10) / 10:.1f}" if ratio < 10 else f"{towards(ratio)}"
