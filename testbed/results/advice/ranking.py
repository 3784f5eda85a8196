"""The configurations that meet the needs, from the cheapest, with their ties."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ....power.errors import Failure
from ....workloads.advice import Configuration
from ..cells import first_stage
from ..folder import Folder
from ..formatting import energy_label
from ..record import Manifest, Run, meter_label
from ..statistics import Estimate
from ..sure import Series, difference, noise_margin
from .choice import Appraiser, Choice
from .conditions import CellReader, Conditions
from .day import idle_watts
from .needs import LIFE, Needs
from .operation import Operations
from .standards import deprecation
from .use import Unanswered, Use, spared_channels


@dataclass(frozen=True)
class Advice:
    reader: CellReader
    choices: Sequence[Choice]  # from the cheapest, and then those without a rank
    left_out: Sequence[str]  # why, for each configuration
    size: int | None  # None if an operation has none
    channels: Sequence[str]  # the spared ones
    idle_watts: Mapping[str, Estimate]
    conditions: Conditions  # those in which the campaign's other cells differ

    @property
    def ranked(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.rank]

    @property
    def unranked(self) -> list[Choice]:
        return [choice for choice in self.choices if not choice.rank]


def advise(
    folder: Folder, reader: CellReader, runs: Sequence[Run], chosen: Sequence[Run], needs: Needs, use: Use
) -> Advice:
    """`runs` are the good ones with energy on every spared channel, and `chosen` those of them that may be ranked."""
    channels, stage = spared_channels(folder.manifest, use.spared), first_stage(folder.manifest)
    groups, conditions = candidates(reader, chosen, needs, use)
    secure = [run for each, group in groups.items() if not needs.unmet_security(each) for run in group]
    sizes = [size for run in secure or chosen if (size := reader.size(run.cell)) is not None]
    size = None if all(reader.size(group[0].cell) is None for group in groups.values()) else use.size
    size = min(sizes, default=None) if use.size is None else size
    compared = [run for group in groups.values() for run in group]
    idle = {name: idle_watts(_on_same_device(chosen, compared, name), name, use) for name in channels}
    appraiser = Appraiser(reader, Operations(folder, reader, use, channels, runs), use, idle, stage)

    fitting, left_out, measured = [], [], []
    for configuration, group in groups.items():
        if obstacle := reader.advisor.obstacle(group[0].cell, use.interval_seconds):
            left_out.append(obstacle)
            continue
        choice = appraiser.appraise(configuration, group, size)
        measured.append((configuration, choice.figures))
        if not (unmet := needs.unmet(configuration, choice.figures)):
            fitting.append(choice)
        elif unknown := [flag for flag in unmet if choice.figures.get(flag, 0) is None]:
            left_out.append(f"not measured for {unknown[0]}")
        else:
            left_out.append("deprecated" if deprecation(configuration) else "short of your needs")
    if not measured:
        raise Unanswered(f"at this interval, each measured configuration is one {left_out[0]}. Measure others.")
    if not fitting:
        no_memory = needs.limits_memory and not any(reader.advisor.memory(run.cell, run.results) for run in secure)
        error = Unanswered if no_memory or not secure else Failure
        shortfall = needs.shortfall(measured)
        message = (
            f"none of the {len(measured)} measured configurations meets these needs. "
            f"Either {', or '.join(shortfall.ways)}, or measure {reader.advisor.more_to_measure}."
        )
        if LIFE in shortfall.missed:
            label = energy_label(meter_label({name: folder.manifest.meters[name] for name in channels}))
            hint = "" if use.idle_watts else ", with the bench's idle power. Give your device's idle power with --idle"
            message += f" Those days are computed from this folder's energy ({label}){hint}."
        raise error(message)
    return Advice(reader, _ranked(folder.manifest, fitting), left_out, size, channels, idle, conditions)


def candidates(
    reader: CellReader, runs: Sequence[Run], needs: Needs, use: Use
) -> tuple[dict[Configuration, list[Run]], Conditions]:
    """Each configuration's runs, under the circumstances that suit the cells nearest to the needs."""
    firsts = {str(run.cell): run for run in reversed(runs)}
    configurations = {key: reader.configuration(run.cell, run.results) for key, run in firsts.items()}
    unmet = {
        key: len(needs.unmet_security(configurations[key]))
        + (needs.limits_memory and not reader.advisor.on_microcontroller(run.cell))
        for key, run in firsts.items()
    }
    fewest = min(unmet.values())
    nearest = [run for key, run in sorted(firsts.items()) if unmet[key] == fewest]
    compared, conditions = reader.comparable(runs, nearest, use.interval_seconds)
    groups: dict[Configuration, list[Run]] = defaultdict(list)
    for run in sorted(compared, key=lambda run: (reader.size(run.cell) or 0, run.repeat)):
        groups[configurations[str(run.cell)]].append(run)
    return dict(sorted(groups.items(), key=lambda each: str(each[0]))), conditions


def _on_same_device(runs: Sequence[Run], compared: Sequence[Run], channel: str) -> Sequence[Run]:
    """An emulated device does not idle as the bench's host does, nor one kind of board as another."""
    if channel in compared[0].modelled:
        return compared
    blocks = {run.block for run in compared}
    return [run for run in runs if channel not in run.modelled and run.block in blocks]


def _ranked(manifest: Manifest, choices: Sequence[Choice]) -> list[Choice]:
    """A lower bound from another size may be far too low, so it ranks after every estimate."""
    detected = (choice for choice in choices if choice.cost.detected)
    order = sorted(detected, key=lambda choice: (choice.price.basis == "lower bound", choice.cost.estimate.value))

    series = {each.configuration: Series(each.costs, each.cost) for each in choices}
    margins = {name: noise_margin(manifest, each, list(series.values())) for name, each in series.items()}

    def tied(choice: Choice) -> bool | None:
        first, own = order[0].configuration, choice.configuration
        found = difference(manifest, series[first], series[own], len(choices), max(margins[first], margins[own]))
        return None if found.grade == "untested" else not found.sure

    ranked = [replace(choice, rank=rank, tied=tied(choice)) for rank, choice in enumerate(order, start=1)]
    return [*ranked, *(choice for choice in choices if not choice.cost.detected)]
