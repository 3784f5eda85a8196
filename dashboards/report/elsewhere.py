"""Where the answer would be another: in other circumstances, at a slower pace, by one meter, or in total energy."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from ...testbed.results.advice.contests import reader_of
from ...testbed.results.comparer import Place, Ranking
from ...testbed.results.formatting import counted, listed, with_unit
from ...testbed.results.sure import Difference
from ...workloads.advice import KeepAlive
from . import words
from .study import Study

_MOST_WINNERS = 3
_SAME_RADIO = 0.05
_UNTESTED_RATIO = 0.9


def sentences(study: Study) -> Iterator[str]:
    first, *others = study.standings.rankings
    if not first.hidden:
        yield from _pace(study, first)
        yield from _radio(study, first)
        yield from _by_meter(study, first.first)
    if others and study.choices:
        yield from _by_circumstances(study, first, others)
    elif others:
        yield from _costs(study, others)


def _by_meter(study: Study, best: Place) -> Iterator[str]:
    shares = []
    for ranking in study.standings.by_channel:
        who, own = words.subjects(study, ranking.channels), ranking.place_of(best.entry.configuration)
        if len(ranking.contest.candidates) == 1:
            shares += (f"{words.cost(each)} for {who}" for each in (*ranking.ranked, *ranking.undetected))
        elif own and own.saving and _matters(own.saving):
            yield _beaten(study, f"For {who} alone,", ranking, own)
    if shares:
        yield f"Meter by meter, it is {listed(shares, len(shares))}."
    total = study.standings.by_total
    if total and (own := total.place_of(best.entry.configuration)) and _surely_beaten(own):
        yield _beaten(study, "If the idle power during the work is counted too, which favours speed,", total, own)


def _by_circumstances(study: Study, first: Ranking, others: list[Ranking]) -> Iterator[str]:
    best = None if first.hidden else first.first.entry.configuration
    holding, unranked = 0, 0
    beaten, doubted, absent = defaultdict(list), defaultdict(list), defaultdict(list)
    for ranking in others:
        own = ranking.place_of(best) if best else None
        if ranking.hidden or any(each.entry.configuration == best for each in ranking.undetected):
            unranked += 1
        elif own and (not own.saving or not _matters(own.saving)):
            holding += 1
        else:
            kind = absent if not own else beaten if _surely_beaten(own) else doubted
            kind[ranking.ranked[0].entry.configuration].append(ranking)
    if beaten:
        yield f"The answer depends on the circumstances. {_winners(study, list(beaten.values()), 'is surely cheaper')}"
    if doubted:
        lead = "The answer may depend on the circumstances. " * (not beaten)
        yield lead + _winners(study, list(doubted.values()), "used less, though that is not sure")
    if absent:
        lead = f"This is only one of {len(others) + 1} circumstances that were measured."
        few = len(absent) <= _MOST_WINNERS
        yield f"{lead} " + (
            _winners(study, list(absent.values()), "measured cheapest")
            if few
            else "The ranking below names the cheapest in each."
        )
    if holding and not absent:
        share = f"{holding} of the {len(others)}" if holding < len(others) else f"all {holding}"
        where = f"in {share} other circumstances that were measured"
        where = f"with {words.circumstances(study, others[0].contest)}" if len(others) == 1 else where
        yield f"The choice named at the top is also the cheapest, or tied for cheapest, {where}."
    if unranked:
        yield f"In {counted(unranked, 'other circumstance')}, too little energy was detected to tell."


def _winners(study: Study, groups: list[list[Ranking]], verb: str) -> str:
    parts = []
    for ranking, *more in groups[:_MOST_WINNERS]:
        winner = ranking.ranked[0].entry
        also = f" (and in {counted(len(more), 'more circumstance')})" * bool(more)
        weak = ", but is not secure" * bool(winner.weakness)
        parts.append(
            f"With {words.circumstances(study, ranking.contest)}{also}, {words.named(study, winner)} {verb}{weak}."
        )
    if rest := groups[_MOST_WINNERS:]:
        parts.append(f"The ranking below has {counted(sum(map(len, rest)), 'more such circumstance')}.")
    return " ".join(parts)


def _costs(study: Study, others: list[Ranking]) -> Iterator[str]:
    known = sorted((each for each in others if each.ranked), key=lambda each: each.ranked[0].estimate.value)
    for ranking in {id(each): each for each in (*known[:1], *known[-1:])}.values():
        who = words.subjects(study, ranking.channels)
        yield f"With {words.circumstances(study, ranking.contest)}, it costs {who} {words.cost(ranking.ranked[0])}."
    if len(others) > len(known[:2]):
        yield f"The ranking below has all {len(others) + 1} circumstances that were measured."


def _pace(study: Study, ranking: Ranking) -> Iterator[str]:
    """A connection that stays open is cheap only while it is used often."""
    advisor = reader_of(study.comparer.manifest).advisor

    def pings(place: Place) -> KeepAlive | None:
        return advisor.keepalive(place.entry.cell, [run.results for run in study.comparer.runs_of(place.entry.cells)])

    if kept := pings(ranking.first):
        text = (
            f"The answer holds only while {study.operation}s are frequent: the connection stays open, which takes a "
            f"keep-alive message after every {kept.seconds:g} s of silence."
        )
        if other := next((each for each in ranking.ranked if not pings(each)), None):
            text += (
                f" The cheapest that needs none is {words.named(study, other.entry)}, at {words.cost(other, ranking)}."
            )
        yield text


def _radio(study: Study, ranking: Ranking) -> Iterator[str]:
    column, cells = study.description.own_name("radio_joules"), (each.entry.cell for each in ranking.ranked)
    means = [fmean(values) for cell in cells if (values := study.repeats(cell, column))]
    if len(means) == len(ranking.ranked) and any(means):
        least, own = ranking.ranked[means.index(min(means))], with_unit(means[:1], "J")[0]
        text = f"The radio is not counted. At the measured pace, a model of it adds {own} per {study.operation}"
        if means[0] > (1 + _SAME_RADIO) * min(means):
            text += f", against {with_unit([min(means)], 'J')[0]} with {words.named(study, least.entry)}"
        dwarfs = means[0] > ranking.ranked[-1].estimate.value
        yield f"{text}." + " That is more than any choice here costs, so the radio matters most." * dwarfs


def _matters(saving: Difference) -> bool:
    """Between single runs, some choice is always a little cheaper."""
    large = saving.ratio is not None and saving.ratio.value < _UNTESTED_RATIO
    return saving.grade in ("sure", "likely") or (saving.grade == "untested" and large)


def _surely_beaten(place: Place) -> bool:
    return bool(place.saving and place.saving.sure)


def _beaten(study: Study, lead: str, ranking: Ranking, own: Place) -> str:
    assert own.saving
    winner, found = words.named(study, ranking.ranked[0].entry), own.saving
    saving = words.amount(found, "energy") + words.bracketed(found)
    if not found.sure:
        return f"{lead} the answer may be different: {winner} used {saving}, but that is not sure."
    return f"{lead} the answer is different: {winner} surely uses {saving}."
