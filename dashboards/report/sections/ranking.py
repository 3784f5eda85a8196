"""The ranking behind the answer, and the cheapest choice in each of the other circumstances."""

from collections.abc import Sequence

from ....testbed.results.bounds import net_columns
from ....testbed.results.comparer import Place, Ranking
from ....testbed.results.formatting import Number, extent, joule_unit, measured
from .. import words
from ..picture import outlier_note, standing
from ..section import Section, Table
from ..study import Study


def section(study: Study) -> Section | None:
    rankings = study.standings.rankings
    tables = [
        *(_choices(study, each) for each in rankings[:1] if each.contest.entries[1:]),
        *([_circumstances(study, rankings)] if rankings[1:] else []),
    ]
    about = (
        "A choice is something that a designer picks, and a circumstance is something that the use dictates, such as "
        "the size of a message. Choices are ranked only against others in the same circumstances. A choice counts as "
        "secure if it protects the data and uses nothing that current standards deprecate. The command `gatewatt "
        "advise` ranks by the same rule, and can also apply your own needs, such as a key strength or a battery."
    )
    return Section("Ranking", [about], tables=tables) if tables else None


def _choices(study: Study, ranking: Ranking) -> Table:
    places = ranking.places
    unit, costs = _costs(places)
    rows = [
        [
            str(ranking.rank_of(place.entry.values) or ""),
            words.choice(study, place.entry),
            "; ".join(filter(None, (standing(ranking, place), place.entry.weakness, outlier_note(study, place)))),
            cost,
            words.saving(place.saving),
        ]
        for place, cost in zip(places, costs, strict=True)
    ]
    where = words.circumstances(study, ranking.contest)
    caption = (
        f"Every choice{f' with {where}' * bool(where)}, by the energy above idle of "
        f"{words.subjects(study, ranking.channels)} for one {study.operation} ({study.energy_label})."
    )
    return Table("ranking", caption, ["rank", "choice", "standing", unit, "the cheapest saves"], rows, 3)


def _circumstances(study: Study, rankings: Sequence[Ranking]) -> Table:
    firsts = [each.first for each in rankings]
    unit, costs = _costs(firsts)
    names = list(rankings[0].contest.circumstances)

    def lead(ranking: Ranking) -> str:
        if ranking.hidden:
            return f"one of {len(ranking.undetected)} " * bool(ranking.undetected[1:]) + "too small to detect"
        notes = (
            f"tied with {len(ranking.tied)}" if ranking.tied else "sure" if ranking.ranked[1:] else "the only one",
            f"{len(ranking.undetected)} too small to detect" * bool(ranking.undetected),
            "not secure" * bool(ranking.ranked[0].entry.weakness),
            "an outlier changes the ranking" * any(map(study.standings.moves, ranking.contest.entries)),
        )
        return "; ".join(filter(None, notes))

    rows = [
        [
            *(study.format_value(name, ranking.contest.circumstances[name]) for name in names),
            words.choice(study, first.entry) if ranking.ranked else "",
            lead(ranking),
            " + ".join(ranking.channels),
            cost,
        ]
        for ranking, first, cost in zip(rankings, firsts, costs, strict=True)
    ]
    caption = (
        f"The cheapest choice in each circumstance: energy above idle for one {study.operation} ({study.energy_label})."
    )
    return Table("cheapest", caption, [*names, "cheapest", "its lead", "channels", unit], rows, len(names) + 3)


def _costs(places: Sequence[Place]) -> tuple[str, list[Number]]:
    rows = [net_columns("cost", each.series.net) for each in places]
    unit, scale = joule_unit(extent(row, "cost") for row in rows)
    return unit, [measured(row, "cost", scale) for row in rows]
