"""What is said beside the tables: about the winner, and about where the advice falls short of the question."""

from collections import Counter
from collections.abc import Iterator

from ....workloads.advice import Snippet
from ....workloads.description import quantity
from ..detection import remedy
from ..formatting import counted, rounded, with_unit
from .choice import BACK_TO_BACK, CONCURRENCY, INTERVAL, PINGS
from .needs import LATENCY, Needs
from .ranking import Advice
from .standards import cautions
from .tables import hidden_sides
from .use import DAY_SECONDS, Use


def remarks(advice: Advice, use: Use) -> Iterator[str]:
    if advice.ranked:
        yield from _winner(advice)
        yield from _battery(advice, use)
    else:
        yield "Nothing can be ranked: every configuration is under the detection limit."
    if advice.left_out:
        yield f"Left out: {', '.join(f'{count} {reason}' for reason, count in Counter(advice.left_out).items())}."


def settings(advice: Advice) -> list[Snippet]:
    """The winner's, for the side that is spared. Any other channel may measure either."""
    advisor, found = advice.reader.advisor, []
    for best in advice.ranked[:1]:
        server, client = advisor.snippet(best.run.cell), advisor.client_snippet(best.run.cell)
        own = {"server": [server], "client": [client or server]}.get(advice.channels[0])
        found = own if own and len(advice.channels) == 1 else [server, client]
    return [snippet for snippet in found if snippet]


def _winner(advice: Advice) -> Iterator[str]:
    first, *others = advice.ranked
    if advice.unranked:
        yield f"First of those that can be ranked: {first.configuration}. An unranked one may cost less."
    else:
        yield f"Cheapest: {first.configuration}."
    if any(choice.tied is None for choice in others):
        yield "Single runs cannot tell a difference from chance. Measure with more repeats."
    elif tied := sum(bool(choice.tied) for choice in others):
        yield f"It is statistically tied with {counted(tied, 'other')}: choose among them, or add repeats."
    elif others:
        which = "other that is ranked" if advice.unranked else "other"
        yield f"Every {which} clearly costs more, with 95% confidence for all the comparisons together."
    if others and any(choice.beyond for choice in advice.ranked):
        yield (
            "That holds for what was measured. The intervals do not allow for extrapolating from it, so the order "
            "may change."
        )
    yield from cautions(first.configuration)


def _battery(advice: Advice, use: Use) -> Iterator[str]:
    batteries = advice.ranked[0].batteries
    for channel, battery in batteries.items() if use.battery_joules else ():
        if not battery.days:
            yield f"No days are given for the {channel}, whose energy is under the detection limit."
            continue
        idle = advice.idle_watts[channel].value
        share = 100 * idle * DAY_SECONDS * battery.days.value / (use.battery_joules or 1)
        source = "as given" if use.idle_watts else "as on the bench; see --idle"
        yield f"Idling at {with_unit([idle], 'W')[0]} ({source}) takes {rounded(share, 4)}% of the {channel}'s battery."
    if any(battery.days or battery.watt_hours for battery in batteries.values()):
        what = "days assume" if use.battery_joules else "size assumes"
        yield f"The {what} that the battery gives all of its rated energy, with no loss in the converter."


def warnings(advice: Advice, needs: Needs, use: Use) -> Iterator[str]:
    reader, choices = advice.reader, advice.choices
    if advice.unranked:
        yield (
            f"{len(advice.unranked)} of {counted(len(choices), 'configuration')} cannot be ranked: the energy "
            f"is under the detection limit. {remedy(choice.cost for choice in advice.unranked)}"
        )
    if partly := [choice for choice in advice.ranked if hidden_sides(choice)]:
        sides = (side for choice in partly for side in choice.sides.values())
        yield (
            f"in {counted(len(partly), 'ranked configuration')}, one side is under its detection limit. The sum of "
            f"both sides is above its own limit, and its interval allows for the hidden side. {remedy(sides)}"
        )
    if advice.conditions:
        chosen = reader.description.format_cell(advice.conditions)
        flags = " ".join(f"--where {name}=..." for name in advice.conditions)
        yield f"only cells with {chosen} are compared. Choose others with {flags}"
        if ranked := [name for name in advice.conditions if reader.advisor.for_deployment().kinds.get(name)]:
            yield f"give --every to rank each {' and '.join(ranked)} against the others"
    yield from reader.advisor.warnings([choice.run.cell for choice in choices])
    yield from _beyond_sizes(advice, use)
    yield from _beyond_pace(advice, use)
    if use.idle_watts and len(advice.channels) > 1:
        yield (
            f"--idle is counted for the {' and for the '.join(advice.channels)}. If only one of them is your device, "
            "name it with --channel"
        )
    if use.per_day > choices[0].most_per_day:
        yield (
            f"the bench managed only {choices[0].most_per_day:,.0f} of these operations a day, which is fewer than "
            "you asked for"
        )
    results = choices[0].run.results
    delayed = results.get(reader.description.own_name("seen_rtt_seconds")) is not None
    if (use.radio or LATENCY in needs.limits) and results.get("wire_bytes") and not delayed:
        yield "the link was the bench's own. A real one is slower, and keeps a radio awake for longer. See --link"
    if not use.radio and any(choice.budget.radio for choice in choices):
        yield (
            "the radio's modelled energy is left out of the totals, the ranking and the battery's life. Give --radio "
            "to count it"
        )
    if use.radio:
        yield "the radio is modelled, and added to the meter's joules: leave --radio out if the meter powers the modem"


def _beyond_sizes(advice: Advice, use: Use) -> Iterator[str]:
    prices = [choice.price for choice in advice.choices]
    if advice.size is None and use.size is not None:
        yield "--payload has no effect, since these cells have no factor for the payload"
    if bounds := sorted({price.size for price in prices if price.basis.endswith("bound")}):
        yield (
            f"{advice.size} B was not measured, so the bounds are the figures for {' or '.join(map(str, bounds))} "
            f"B, and the order may change. Measure with --set {advice.reader.advisor.size_factor}={advice.size}"
        )
    if any(price.basis == "extrapolated" for price in prices):
        yield f"{advice.size} B is outside the measured sizes, so its cost is extrapolated"


def _beyond_pace(advice: Advice, use: Use) -> Iterator[str]:
    marks, cell = {mark for choice in advice.choices for mark in choice.beyond}, advice.choices[0].run.cell
    if BACK_TO_BACK in marks:
        yield (
            "operations were measured back to back. One that follows a sleep also pays for waking up and for cold "
            "caches, so the processor's energy is a lower bound"
        )
    if INTERVAL in marks:
        seconds = (advice.reader.advisor.interval_seconds(cell), use.interval_seconds)
        measured, asked = (quantity(each, "s") for each in seconds)
        yield f"an interval of {asked} was not measured, so an operation is taken to cost what it did at {measured}"
    if PINGS in marks:
        yield (
            "the energy of a keep-alive ping was not measured, so it is modelled as that of an operation on the open "
            "connection"
        )
    if CONCURRENCY in marks:
        yield f"{advice.reader.concurrency(cell)} operations were measured at once, and one alone may cost more"
