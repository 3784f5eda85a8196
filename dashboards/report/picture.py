"""The picture under the answer: a bar for each choice. It is laid out by the page, so that it reads on a phone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...testbed.results.comparer import Place, Ranking
from ...testbed.results.formatting import plus_minus
from ...testbed.results.modelled import of_one_model
from ...testbed.results.statistics import Estimate
from . import words
from .study import Study

_MOST_BARS, _MOST_UNRANKED = 10, 2


@dataclass(frozen=True)
class Bar:
    name: str
    amount: str
    note: str
    kind: str  # best, tied, plain or aside
    value: float  # these three are shares of the picture's width, once it is scaled
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Picture:
    caption: str
    bars: Sequence[Bar]


def picture(study: Study) -> Picture | None:
    """None where it would be a single bar."""
    rankings = study.standings.rankings
    if not rankings:
        caption, bars = f"Mean power ({study.energy_label}).", _power_bars(study)
    else:
        first = rankings[0]
        where = words.circumstances(study, first.contest) if first.contest.entries[1:] else ""
        caption = (
            f"Energy above idle for one {study.operation}, of {words.subjects(study, first.channels)}"
            f"{f', with {where}' * bool(where)} ({words.source(study)}). Shorter is better."
        )
        bars = _choice_bars(study, first) if first.contest.entries[1:] else _circumstance_bars(study, rankings)
    if len(bars) < 2 or not any(bar.value for bar in bars):
        return None
    shown = _fewer(bars)
    caption += " The thin lines are 95% intervals." * any(bar.low != bar.high for bar in shown)
    best = next((bar for bar in shown if bar.kind == "best"), None)
    if best and best.high and any(bar.kind == "plain" and (bar.low or 0) < best.high for bar in shown):
        caption += " A difference can be sure where they overlap, since the choices are compared round by round."
    caption += f" It shows {len(shown)} of {len(bars)}; the tables below have them all." * (len(shown) < len(bars))
    return Picture(caption, _scaled(shown))


def standing(ranking: Ranking, place: Place) -> str:
    """Such as "tied with the cheapest"."""
    if place in ranking.insecure:
        return "not secure"
    if not place.series.detected:
        return "too small to detect"
    if not place.saving:
        return "cheapest of those detected" if ranking.undetected else "cheapest" * bool(ranking.ranked[1:])
    if place.saving.grade == "likely" and place.saving.lower:
        return "tied, but likely costs more"
    return {"sure": "surely costs more", "untested": "untested"}.get(place.saving.grade, "tied")


def outlier_note(study: Study, place: Place) -> str:
    runs = study.comparer.runs_of(place.entry.cells)
    if not any(run.id in study.analyses["health"].outliers for run in runs):
        return ""
    return "an outlier changes its rank" if study.standings.moves(place.entry) else "has an outlier"


def _choice_bars(study: Study, ranking: Ranking) -> list[Bar]:
    def kind(place: Place) -> str:
        if ranking.hidden:
            return "best" if place in ranking.hidden else "plain" if place in ranking.ranked else "aside"
        if place not in ranking.ranked:
            return "aside"
        return "best" if not place.saving else "plain" if place.saving.sure else "tied"

    return [
        _bar(study, ranking, each, words.choice(study, each.entry), standing(ranking, each), kind(each))
        for each in ranking.places
    ]


def _circumstance_bars(study: Study, rankings: Sequence[Ranking]) -> list[Bar]:
    """Of those that can share a scale with the first."""
    places = [(each, each.first) for each in rankings if each.channels == rankings[0].channels]
    runs = [study.comparer.groups[place.entry.values] for _, place in places]
    return [
        _bar(study, rankings[0], place, study.format_cell(place.entry.cell, study.varied), "", "plain")
        for (ranking, place), own in zip(places, runs, strict=True)
        if all(of_one_model((runs[0], own), channel) for channel in ranking.channels)
    ]


def _power_bars(study: Study) -> list[Bar]:
    return [
        Bar(
            ", ".join(filter(None, (channel, study.format_cell(cell, study.varied)))),
            f"{plus_minus(cell, column)} W",
            "",
            "plain",
            *(cell[column + end] for end in ("", "_low", "_high")),
        )
        for channel in study.channels
        for cell in study.cells
        if cell[column := f"{channel}_watts"] is not None
    ]


def _bar(study: Study, ranking: Ranking, place: Place, name: str, note: str, kind: str) -> Bar:
    found = place.estimate if place.series.detected else Estimate(0)
    notes = "; ".join(filter(None, (note, outlier_note(study, place) * study.standings.moves(place.entry))))
    return Bar(name, words.cost(place, ranking), notes, kind, found.value, found.low, found.high)


def _fewer(bars: Sequence[Bar]) -> list[Bar]:
    """The cheapest, the most costly, and a few of those that have no rank."""
    if len(bars) <= _MOST_BARS:
        return list(bars)
    aside = [bar for bar in bars if bar.kind == "aside"][:_MOST_UNRANKED]
    ranked, room = [bar for bar in bars if bar.kind != "aside"], _MOST_BARS - len(aside)
    return [*(ranked if len(ranked) <= room else [*ranked[: room - 1], ranked[-1]]), *aside]


def _scaled(bars: Sequence[Bar]) -> list[Bar]:
    """An interval is cut at zero, and at the edge if it would dwarf the bars."""
    longest = max(bar.value for bar in bars) or 1
    width = min(1.5 * longest, max(longest, *(bar.high or 0 for bar in bars)))

    def share(value: float) -> float:
        return min(1, max(0, value / width))

    return [
        replace(bar, value=share(bar.value), low=bar.low and share(bar.low), high=bar.high and share(bar.high))
        for bar in bars
    ]
