"""What a comparison judges: a channel's energy, or another column of the tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ...power.errors import BadInput
from ...power.wording import unknown
from ...workloads.bench import ROLES
from ...workloads.description import OWN_PREFIX
from .cells import per_operation, rates, watts
from .pairs import Measure
from .record import Manifest, Run
from .statistics import in_block

QUANTITIES = {"net": "net_joules", "total": "joules"}
_STEADY_UNITS = ("", "B", "bit", "instruction", "cycle", "cycle/B")


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    measure: Measure
    channel: str = ""  # or the role, if it belongs to one
    energy: str = ""  # a key of QUANTITIES, if it is a channel's energy
    modelled: bool = False  # no meter read it

    @property
    def drifts(self) -> bool:
        """Bytes and counts do not follow the machine's speed."""
        return self.unit not in _STEADY_UNITS

    @property
    def higher_is_better(self) -> bool:
        return self.unit.endswith("/s")


def energy_of(channel: str, energy: str) -> Metric:
    measure = partial(per_operation, channel=channel, quantity=QUANTITIES[energy])
    return Metric(f"{channel}_{QUANTITIES[energy]}", "J", measure, channel, energy)


def power_of(channel: str) -> Metric:
    return Metric(f"{channel}_watts", "W", partial(watts, channel=channel), channel, "total")


def choose(
    manifests: Sequence[Manifest], names: Sequence[str], channels: Sequence[str], energies: Sequence[str]
) -> list[Metric]:
    """Those of `names`, or else these energies, that all the campaigns have. No `channels` means all."""
    offers = [{each.name: each for each in offered(manifest)} for manifest in manifests]
    known = {name: each for name, each in offers[-1].items() if all(name in offer for offer in offers)}
    sides = list(dict.fromkeys(each.channel for each in known.values() if each.channel and (names or each.energy)))
    if not sides and not names:
        raise BadInput("they have no channel in common. Measure both with the same meter, or give --metric.")
    for channel in channels:
        if channel not in sides:
            raise BadInput(f"--channel: {unknown('channel', channel, sides)}")
    sides = list(dict.fromkeys(channels)) or sides
    if not names:
        return [energy_of(side, energy) for side in sides for energy in energies]
    chosen = {}
    for written in names:
        name = written if written in known else written.removesuffix("_per_operation")
        spellings = (OWN_PREFIX + name, name, *(f"{side}_{name}" for side in sides))
        if not (found := [known[name]] if name in known else [known[each] for each in spellings if each in known]):
            raise BadInput(f"--metric: {unknown('column', written, list(known))}")
        if channels and found[0].channel not in ("", *channels):
            raise BadInput(
                f"--metric {written} is the {found[0].channel}'s, which --channel leaves out. Choose another --metric "
                "or --channel."
            )
        chosen |= {each.name: each for each in found}
    return list(chosen.values())


def offered(manifest: Manifest) -> Iterator[Metric]:
    """Amounts are for one operation, since runs differ in how many they hold."""
    for channel in manifest.meters:
        yield from (*(energy_of(channel, energy) for energy in QUANTITIES), power_of(channel))
    yield Metric("operations_per_second", "/s", rates)
    yield Metric("seconds", "s", _each(lambda run: run.window and _per(run.window.seconds, run)))
    for role in (role for role in ROLES if role in manifest.nodes):
        yield Metric(f"{role}_cpu_seconds", "s", _each(partial(_cpu_seconds, role=role)), role)
        yield Metric(f"{role}_cpu_percent", "%", _each(partial(_cpu_percent, role=role)), role)
    for column in manifest.description.columns:
        role = next((role for role in ROLES if column.name.startswith(f"{role}_")), "")
        measure = _each(lambda run, name=column.name: run.results.get(name))
        yield Metric(column.name, column.unit, measure, role, modelled=column.label.startswith("modelled"))


def _each(read: Callable[[Run], object]) -> Measure:
    def measure(runs: Sequence[Run]) -> list[float]:
        found = ((read(run), run.block) for run in runs)
        return [in_block(float(value), block) for value, block in found if isinstance(value, int | float)]

    return measure


def _per(amount: float, run: Run) -> float | None:
    return amount / run.operations if run.operations else None


def _cpu_seconds(run: Run, role: str) -> float | None:
    return _per(run.nodes[role].cpu_seconds, run) if role in run.nodes else None


def _cpu_percent(run: Run, role: str) -> float | None:
    return run.nodes[role].cpu_percent if role in run.nodes else None
