"""What matters: each factor's effect on the energy, in words and as a table."""

import math
from collections.abc import Iterator, Sequence

from ....testbed.results.advice.use import BOTH, spared_channels
from ....testbed.results.effects import Effect
from ....testbed.results.formatting import Number, listed
from .. import words
from ..section import Section, Table
from ..study import Study

_MAX_FINDINGS = 8
_LEAST_TOTAL_PERCENT = 1


def section(study: Study) -> Section | None:
    effects: Sequence[Effect] = [each for each in study.analyses.get("effects", ()) if _worth_a_row(study, each)]
    if not effects:
        return None
    about = (
        "Each row shows what happens to the energy when one factor is changed and all else stays the same. Every pair "
        "of cells that differ in just that way gives one change, and the row sums them up. For a factor that is a "
        "number, the largest value is compared with the smallest."
    )
    if study.loaded:
        about += f" Total energy has a row only where it surely changed, by {_LEAST_TOTAL_PERCENT}% or more."
    if any(each.undetected for each in effects):
        about += " A pair with an energy under its detection limit is left out."
    headings = ["factor", "value", "against", "channel", "energy", "pairs", "median %", "least %", "most %"]
    rows = [
        [
            each.factor,
            study.format_value(each.factor, each.value),
            study.format_value(each.factor, each.against),
            each.channel,
            "above idle" if each.net else "total",
            str(each.pairs),
            *(_signed(it) for it in (each.median_percent, each.least_percent, each.most_percent)),
            *(str(count) for count in (each.lower, each.higher)),
        ]
        for each in sorted(effects, key=lambda each: not each.net)
    ]
    caption = f"Change in energy per {study.operation} ({study.energy_label})."
    table = Table("effects", caption, [*headings, "surely lower", "surely higher"], rows, label_columns=5)
    return Section("What matters", [about], list(_findings(study, effects)), tables=[table])


def _worth_a_row(study: Study, effect: Effect) -> bool:
    """Where idle power dwarfs the work, every total changes by next to nothing."""
    largest = max(abs(effect.least_percent), abs(effect.most_percent))
    return effect.net == study.loaded or bool(effect.lower + effect.higher and largest >= _LEAST_TOTAL_PERCENT)


def _signed(percent: float) -> Number:
    return Number(f"{percent:+z.{1 if abs(percent) < 10 or percent < -99 else 0}f}", percent)


def _findings(study: Study, effects: Sequence[Effect]) -> Iterator[str]:
    """The largest changes first. The table has the totals, and any further meters."""
    sides = spared_channels(study.comparer.manifest, BOTH)
    contrasts: dict[tuple[object, ...], list[Effect]] = {}
    for effect in effects:
        if effect.net == study.loaded and effect.channel in sides:
            contrasts.setdefault((effect.factor, effect.value), []).append(effect)
    ordered = sorted(contrasts.values(), key=lambda group: -max(map(_size, group)))
    # Where one side was too small to detect, there may be a large difference that no pair shows.
    whole = (group for group in ordered if len(group) == len(sides) and not any(each.undetected for each in group))
    flat = [group for group in whole if all(_grade(each) == "unclear" for each in group)]
    shown = [group for group in ordered if group not in flat]
    yield from words.at_most([_sentence(study, group) for group in shown], _MAX_FINDINGS)
    if flat:
        names = [f"“{_contrast(study, group[0])}”" for group in flat]
        yield f"There was no clear difference with {listed(names)}."


def _size(effect: Effect) -> float:
    return abs(math.log(max(1e-9, 1 + effect.median_percent / 100)))


def _grade(effect: Effect) -> str:
    """Of most of its pairs. Among many, a few are likely or even sure by chance alone."""
    grades = [each.grade for each in effect.differences]
    if 2 * grades.count("untested") > len(grades):
        return "untested"
    clear = grades.count("sure") + grades.count("likely")
    return "clear" if 2 * clear > len(grades) or 4 * grades.count("sure") >= len(grades) else "unclear"


def _contrast(study: Study, effect: Effect) -> str:
    value, against = (study.format_value(effect.factor, each) for each in (effect.value, effect.against))
    return f"{effect.factor.replace('_', ' ')} {value} rather than {against}"


def _sentence(study: Study, channels: Sequence[Effect]) -> str:
    changes = ", and ".join(f"{study.subject(each.channel)} {_change(each)}" for each in channels)
    return f"With {_contrast(study, channels[0])}, {changes}."


def _change(effect: Effect) -> str:
    if _grade(effect) == "unclear":
        return "shows no clear change"
    if effect.pairs == 1:
        return f"uses {words.amount(effect.differences[0])} ({words.GRADES[effect.differences[0].grade]})"
    if effect.lower and effect.higher:
        verdict = f"surely less in {effect.lower} of {effect.pairs} comparisons, but surely more in {effect.higher}"
    elif sure := effect.lower + effect.higher:
        every = "both" if sure == 2 else f"all {sure}"
        verdict = f"sure in {every if sure == effect.pairs else f'{sure} of {effect.pairs}'} comparisons"
        if bool(effect.lower) != (effect.median_percent < 0):
            verdict = f"but surely {'less' if effect.lower else 'more'} in {sure} of {effect.pairs} comparisons"
    else:
        verdict = words.GRADES["untested" if _grade(effect) == "untested" else "likely"]
    return f"typically uses {words.change(1 + effect.median_percent / 100)} ({verdict})"
