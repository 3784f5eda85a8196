"""Advice as rows for a program, and as words for a person."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from ....dashboards.report.numbers import byte_size, counted, joule_unit, plus_minus, rounded
from ....dashboards.report.study import describe
from ..cells import columns
from .pasting import lines_for
from .ranking import DAY_SECONDS, Advice, Choice, Use
from .standards import cautions, deprecation

_BOUNDS = {"lower bound": ("≥ ", "≤ "), "upper bound": ("≤ ", "≥ ")}  # before an energy, and before days


def rows(advice: Advice, use: Use, meter: str) -> list[dict[str, Any]]:
    return [
        {"rank": rank, "tied": choice.tied, **asdict(choice.configuration)}
        | {"deprecated": deprecation(choice.configuration), "meter": meter, "spared": "+".join(advice.channels)}
        | {"bytes": choice.price.size, "basis": choice.price.basis, "runs": len(choice.price.samples)}
        | columns("net_joules_per_connection", choice.joules)
        | {"net_joules_per_day": use.connections_per_day * choice.joules.value}
        | {key: value for name, days in choice.days.items() for key, value in columns(f"{name}_days", days).items()}
        | {"lines": lines_for(choice.configuration.software, choice.cell)}
        for rank, choice in enumerate(advice.choices, start=1)
    ]


def caption(advice: Advice, use: Use, label: str) -> str:
    size = byte_size(advice.size)
    sides = " and ".join(advice.channels) + " together" * (len(advice.channels) > 1)
    return f"Energy above idle ({label}) of the {sides}, for {use.connections_per_day:,} connections a day of {size}."


def table(advice: Advice, use: Use, choices: Sequence[Choice]) -> tuple[list[str], list[list[str]]]:
    unit, scale = joule_unit(choice.joules.value for choice in choices[:1])
    day_unit, day_scale = joule_unit(use.connections_per_day * choice.joules.value for choice in choices[:1])
    words = [choice.configuration.words for choice in choices]
    shown = [name for name in words[0] if len({each[name] for each in words}) > 1 or name in ("suite", "key")]
    lines = []
    for rank, (choice, named) in enumerate(zip(choices, words, strict=True), start=1):
        at_energy, at_days = _BOUNDS.get(choice.price.basis, ("", ""))
        notes = ("tied with 1" * bool(choice.tied and rank > 1), "deprecated" * bool(deprecation(choice.configuration)))
        lines.append(
            [
                *(str(rank), *(named[name] for name in shown), str(choice.configuration.strength_bits)),
                at_energy + plus_minus(columns("each", choice.joules), "each", scale),
                at_energy + rounded(use.connections_per_day * choice.joules.value * day_scale),
                *(at_days + plus_minus(columns("days", days), "days") for days in choice.days.values()),
                ", ".join(filter(None, notes)),
            ]
        )
    days = [f"{channel} days" for channel in choices[0].days]
    return ["", *shown, "bits", f"{unit} each", f"{day_unit} a day", *days, ""], lines


def remarks(advice: Advice, use: Use) -> Iterator[str]:
    first, *others = advice.choices
    yield f"Cheapest: {first.configuration}."
    if any(choice.tied is None for choice in others):
        yield "Single runs cannot tell a difference from chance. Measure with more repeats."
    elif tied := sum(bool(choice.tied) for choice in others):
        yield f"It is statistically tied with {counted(tied, 'other')}: choose among them, or add repeats."
    elif others:
        yield "Every other is clearly dearer, with 95% confidence for all the comparisons together."
    yield from cautions(first.configuration)
    for channel in first.days:
        idle, days = advice.idle_watts[channel].value, first.days[channel].value
        share = 100 * idle * DAY_SECONDS * days / (use.battery_joules or 1)
        source = "as given" if use.idle_watts else "as on the bench; see --idle"
        yield f"Idling at {idle:.3g} W ({source}) takes {rounded(share, 4)}% of the {channel}'s battery."
    if use.battery_joules:
        yield "The days assume that the battery gives all of its rated energy, with no loss in the converter."
    if advice.left_out:
        reasons = Counter("deprecated" if deprecation(each) else "short of your needs" for each in advice.left_out)
        yield f"Left out: {', '.join(f'{count} {reason}' for reason, count in reasons.items())}."


def doubts(advice: Advice, use: Use) -> Iterator[str]:
    """Where the answer is not quite to the question."""
    if advice.conditions:
        yield f"only cells with {describe(advice.conditions)} are compared; choose others with --where"
    if any(choice.cell.get("session") == "keep-alive" for choice in advice.choices):
        yield "connections were kept alive, so each one here stands for a request on a connection that is already open"
    bases = {choice.price.basis for choice in advice.choices}
    if bounds := sorted({choice.price.size for choice in advice.choices if choice.price.basis in _BOUNDS}):
        yield (
            f"{advice.size} B was not measured, so the bounds are the figures for {' or '.join(map(str, bounds))} "
            f"B, and the order may change. Measure with --set payload={advice.size}"
        )
    if "extrapolated" in bases:
        yield f"{advice.size} B is outside the measured sizes, so the line through them is carried on"
    if use.connections_per_day > advice.choices[0].most_per_day:
        yield f"the bench kept up only {advice.choices[0].most_per_day:,.0f} of these connections a day"
