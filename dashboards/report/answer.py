"""The answer: the cheapest secure choice, what it saves and how surely, and what is tied with it.

Its reader may know nothing of gatewatt, so it says neither "cell" nor "channel".
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...testbed.results.comparer import Place, Ranking
from ...testbed.results.formatting import counted, listed, plus_minus, with_unit
from ...workloads.advice import Configuration
from . import elsewhere, words
from .study import Study

_ALIKE = 0.9  # a saving against so nearly the same cost is not said twice
_MOST_LETTERS = 100
_DRAWBACKS: tuple[tuple[str, str, Callable[[Configuration], bool]], ...] = (
    (
        "needs a secret key to be placed on each device in advance",
        "The cheapest that needs none",
        lambda each: not each.psk_bits,
    ),
    (
        "has no forward secrecy: whoever steals its key later can read traffic that they recorded",
        "The cheapest that has it",
        lambda each: each.forward_secrecy,
    ),
)


@dataclass(frozen=True)
class Answer:
    headline: str
    cost: Sequence[str] = ()  # each of these is a list of short paragraphs
    saving: Sequence[str] = ()  # with the ties
    conditions: Sequence[str] = ()  # where the answer is another, and what was not ranked


def answer(study: Study) -> Answer:
    if not study.standings.rankings:
        return _without_ranking(study)
    ranking = study.standings.rankings[0]
    where, text = words.circumstances(study, ranking.contest), _headline(study, ranking)
    headline = f"With {where}, {text}." if where else f"{text[0].upper()}{text[1:]}."
    savings = (
        _above_the_limit(study, ranking) if ranking.hidden else (*_savings(study, ranking), *_ties(study, ranking))
    )
    return Answer(
        headline + " It is not secure." * bool(ranking.first.entry.weakness and ranking.ranked and study.choices),
        [_cost(study, ranking)],
        [*savings, *_unranked(study, ranking)],
        [*elsewhere.sentences(study), *_security(study, ranking)],
    )


def _headline(study: Study, ranking: Ranking) -> str:
    secure = words.secure(ranking)
    if not ranking.ranked:
        unranked = f", so no {secure}choice can be called the cheapest" * (len(ranking.undetected) > 1)
        return f"the work took too little energy to detect{unranked}"
    if not study.choices:
        return _costs(study, ranking, ranking.ranked[0])
    name = words.named(study, ranking.first.entry)
    if ranking.hidden:
        name = f"one of {len(ranking.undetected)}" if ranking.undetected[1:] else f"{name},"
        return f"the cheapest {secure}choice is probably {name} whose energy is too small to detect"
    if ranking.undetected:
        return f"the cheapest {secure}choice that the meter could detect is {name}"
    if len(ranking.ranked) == 1:
        return f"the only {secure}choice that has been measured is {name}"
    if len(ranking.ranked[0].series.rounds) == 1:
        return f"the cheapest {secure}choice seems to be {name}, but a single run cannot rule out chance"
    if len(ranking.tied) == len(ranking.ranked) - 1:
        others = f"all {len(ranking.tied)} others" if ranking.tied[1:] else "the other"
        return f"no {secure}choice is surely the cheapest: {name} measured lowest, but is tied with {others}"
    tied = f", but it is tied with {counted(len(ranking.tied), 'other')}" * bool(ranking.tied)
    return f"the cheapest {secure}choice is {name}{tied}"


def _costs(study: Study, ranking: Ranking, place: Place) -> str:
    who = words.subjects(study, ranking.channels)
    return f"one {study.operation} costs {who} {words.cost(place)} of energy ({words.source(study)})"


def _cost(study: Study, ranking: Ranking) -> str:
    meaning = "This counts only the energy above idle, which is what the work adds to a device at rest."
    if ranking.hidden:
        largest = max(ranking.hidden, key=lambda each: (each.series.net and each.series.net.bound) or 0)
        known = largest.series.net and largest.series.net.bound
        lead = "With it," if ranking.ranked and not ranking.undetected[1:] else "All that is known is that"
        return f"{lead} {_costs(study, ranking, largest)}. {meaning}" if known else meaning
    if not study.choices:
        return f"{meaning} Only one choice was measured, so there is nothing to rank."
    return f"With it, {_costs(study, ranking, ranking.ranked[0])}. {meaning}"


def _above_the_limit(study: Study, ranking: Ranking) -> Iterator[str]:
    for place in ranking.ranked[:1]:
        yield (
            f"Too little energy was detected to rank {_names(study, ranking.undetected)}, or to give a saving. The "
            f"cheapest that the meter could detect is {words.named(study, place.entry)}, at {words.cost(place)}."
        )


def _unranked(study: Study, ranking: Ranking) -> Iterator[str]:
    """What might have been cheaper, had it been measured."""
    if failed := [f"“{study.format_cell(cell, study.varied)}”" for cell in study.cells if not cell["runs"]]:
        yield f"Every run failed for {listed(failed)}, which could therefore not be ranked."
    placed = {place.entry.values for place in ranking.places}
    if missed := [words.named(study, each) for each in ranking.contest.entries if each.values not in placed]:
        yield f"The energy is not known for {listed(missed)}, which could therefore not be ranked."


def _savings(study: Study, ranking: Ranking) -> Iterator[str]:
    """Against the cheapest that is not tied with it, and against the most costly."""
    others = [each for each in ranking.ranked[1:] if each.saving and each.saving.ratio]
    untied = [each for each in others[:-1] if each.saving and each.saving.sure]
    nearer = [each for each in untied[:1] if each.estimate.value < _ALIKE * others[-1].estimate.value]
    for place in (*nearer, *others[-1:]):
        found = place.saving
        assert found
        if place is others[-1]:
            which = f"the {'most costly' if others[1:] else 'other'} {words.secure(ranking)}choice"
        else:
            which = "the next cheapest" + " that is not tied" * (place is not others[0])
        claim = f"{words.against(found)} {which}, {words.named(study, place.entry)}{words.bracketed(found)}"
        (gap,) = with_unit([place.estimate.value - ranking.ranked[0].estimate.value], "J")
        yield {
            "sure": f"It surely uses {claim}. That saves about {gap} on each {study.operation}.",
            "likely": f"It likely uses {claim}, but that is not yet sure.",
            "unclear": f"It used {claim}, but that may be chance.",
        }.get(found.grade, f"It used {claim}, but that is untested.")


def _ties(study: Study, ranking: Ranking) -> Iterator[str]:
    if ranking.undetected:
        yield f"Too little energy was detected to rank {_names(study, ranking.undetected)}, which may be cheaper still."
    if not (tied := ranking.tied):
        return
    if len(ranking.ranked[0].series.rounds) == 1:
        yield "No difference from it can be tested until it has been measured again, with more repeats."
        return
    text = f"It is tied with {_names(study, tied)}: the measurements do not show for sure which is cheaper."
    likelies = [each for each in tied if each.saving and each.saving.grade == "likely"]
    if cheaper := [each for each in likelies if each.saving and not each.saving.lower]:
        yield f"{text} In the runs that they had side by side, {_names(study, cheaper)} used less, so measure again."
    elif likely := len(likelies):
        which = f"{likely} of them" if likely < len(tied) else "They" if tied[1:] else "That one"
        yield f"{text} {which} likely cost{'s' * (likely == 1)} more, and more repeats could settle that."
    else:
        yield f"{text} Choose on other grounds, or measure more repeats."


def _security(study: Study, ranking: Ranking) -> Iterator[str]:
    first = ranking.first.entry
    if first.weakness and ranking.contest.entries[1:]:
        yield f"None of these choices is secure. For {words.named(study, first)}, the reason is that {first.weakness}."
    elif first.weakness:
        yield f"What was measured is not secure: {first.weakness}."
    elif not words.secure(ranking) and ranking.contest.entries[1:]:
        yield "These results do not say how secure each choice is, so the ranking is by energy alone."
    elif first.configuration.cipher and not first.configuration.strength_bits:
        yield "Security is judged from the traffic alone, which shows neither how strong a key is nor who checks it."
    for lack, instead, meets in _DRAWBACKS if ranking.ranked and first.configuration.cipher else ():
        if not meets(first.configuration):
            other = next((each for each in ranking.ranked if meets(each.entry.configuration)), None)
            text = f"{words.named(study, first) if study.choices else 'What was measured'} {lack}."
            if other:
                text += f" {instead} is {words.named(study, other.entry)}, at {words.cost(other, ranking)}."
            yield text
    if insecure := ranking.insecure:
        name, reason = words.named(study, insecure[0].entry), insecure[0].entry.weakness
        more = f" It is the cheapest of {len(insecure)} that are left out." * bool(insecure[1:])
        yield f"{name} costs {words.cost(insecure[0], ranking)}, but is left out as insecure: {reason}.{more}"


def _names(study: Study, places: Sequence[Place]) -> str:
    """Long names are hard to take in, and the picture has them all."""
    names = [words.named(study, each.entry) for each in places]
    return listed(names, 4 if sum(map(len, names[:4])) <= _MOST_LETTERS else 2)


def _without_ranking(study: Study) -> Answer:
    good = [cell for cell in study.cells if cell["runs"]]
    if not good:
        reasons = Counter(run["reason"] for run in study.failed_runs).most_common(1)
        if not reasons:
            return Answer("There is no answer yet, because no run has finished.")
        return Answer(
            "There is no answer, because every run failed.",
            [f"The commonest reason, in {counted(count, 'run')}, was: {reason}" for reason, count in reasons],
        )
    powers = [text for channel in study.channels if (text := _power(study, channel))]
    if not powers:
        return Answer(
            "There is no answer yet, because no energy has been measured.",
            ["The work was done, and its speed and traffic are below. A meter's log can still be added to it."],
        )
    if study.loaded:
        why = "The energy that the work adds to the idle power is not known, so no choice can be ranked."
    else:
        why = "No work was done, so there is no choice to rank. This is the power that is drawn at rest."
    text = f"{listed(powers, len(powers))} ({words.source(study)})."
    return Answer(f"{text[0].upper()}{text[1:]}", [why])


def _power(study: Study, channel: str) -> str:
    column = f"{channel}_watts"
    cells = sorted((cell for cell in study.cells if cell[column] is not None), key=lambda cell: cell[column])
    ends = dict.fromkeys(plus_minus(cell, column) for cell in (*cells[:1], *cells[-1:]))
    return f"{study.subject(channel)} draws {'from ' * (len(ends) > 1)}{' to '.join(ends)} W" if ends else ""
