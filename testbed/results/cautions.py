"""Warnings about the conditions under which the runs were measured."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from . import statistics
from .bench_cautions import bench_cautions
from .blocks import disagreements
from .cells import by_cell, good
from .folder import Folder
from .formatting import energy_label, with_unit
from .plugins import plugin_cautions
from .record import Manifest, Run
from .rows import wire_checked

JOIN_A_LOG = "Add your meter's log with `gatewatt join DIR LOG --as CHANNEL`"

_RAISED_IDLE = 0.01  # of the idle with no program; less may be a board's drift
_TAIL_SECONDS = 0.05  # closing the last connection may take less


def cautions(folder: Folder, runs: Sequence[Run]) -> list[str]:
    manifest, kept = folder.manifest, good(runs)
    return [
        *([] if manifest.meters else [f"no meter was read, so there is no energy yet. {JOIN_A_LOG}"]),
        *joined_logs(manifest, runs),
        *bench_cautions(manifest, kept),
        *disagreements(manifest, runs),
        *busy(runs),
        *_mixed_methods(kept),
        *_unchecked(manifest, kept),
        *_raised_idle(manifest, kept),
        *_tails(kept),
        *_unknown_throttling(manifest, kept),
        *plugin_cautions(manifest),
    ]


def joined_logs(manifest: Manifest, runs: Sequence[Run]) -> Iterator[str]:
    for name in dict.fromkeys(each.channel for each in manifest.joined):
        if manifest.meter == "simulated" != manifest.meters[name]["meter"]:
            yield f"the channel {name} comes from a joined log; only the other channels are simulated"
        if any(each.channel == name and not each.placement.confirmed for each in manifest.joined):
            yield (
                f"the loads do not stand out in the log of {name}, so nothing confirms the offset that it was joined "
                "with. If that is wrong, so is its energy"
            )
        if lacking := [run.id for run in good(runs) if name not in run.channels]:
            yield (
                f"{name} has no energy in {len(lacking)} of {len(good(runs))} good runs, the first being {lacking[0]}: "
                "its log does not cover them, or does not show their loads where they should be. "
                "`gatewatt join --partial` adds another log"
            )


def busy(runs: Sequence[Run]) -> Iterator[str]:
    during = [loads for run in runs if (loads := {role: load for role, load in run.machines.items() if load.busy})]
    if during:
        roles = dict.fromkeys(role for loads in during for role in loads)
        other = max(load.other_cpu_percent for loads in during for load in loads.values())
        stolen = max(load.steal_percent for loads in during for load in loads.values())
        by_host = f", and up to {stolen:.0f}% was stolen by its host" * (round(stolen) > 0)
        yield (
            f"the machine was busy in {len(during)} of {len(runs)} runs ({', '.join(roles)}): other programs took up "
            f"to {other:.0f}% of its CPU time{by_host}. Throughput and energy "
            "may follow that load; measure again on a quiet machine"
        )


def methods(runs: Sequence[Run]) -> str:
    """Such as "method 1 and method 2"."""
    return " and ".join(f"method {method}" for method in sorted({run.method for run in runs}))


def ways_of_taking_idle(runs: Sequence[Run]) -> set[int]:
    """Each way as the first method that had it. Only methods that differ in this are unsafe to mix."""
    return {min(run.method, 2) for run in runs}


def _mixed_methods(runs: Sequence[Run]) -> Iterator[str]:
    if len(ways_of_taking_idle(runs)) > 1:
        counts = Counter(run.method for run in runs)
        each = " and ".join(f"{count} by method {method}" for method, count in sorted(counts.items()))
        yield (
            f"the runs were measured by different methods, {each}, which take idle differently and are averaged "
            "together here. For one method throughout, run the campaign into a new folder"
        )


def _unchecked(manifest: Manifest, runs: Sequence[Run]) -> Iterator[str]:
    if count := sum(wire_checked(manifest, run) is False for run in runs):
        yield (
            f"nothing checked {count} of {len(runs)} runs on the wire, so only the client's output shows that "
            "the work was done. Give the command a `port`, so that its traffic is captured"
        )


def _unknown_throttling(manifest: Manifest, runs: Sequence[Run]) -> Iterator[str]:
    for role, node in manifest.nodes.items():
        unknown = sum(role in run.nodes and run.nodes[role].throttled is None for run in runs)
        if unknown and "governor" in node.settings:
            yield (
                f"the {role} did not tell whether it was throttled in {unknown} of {len(runs)} runs, so some may have "
                "been. `gatewatt doctor` says what it lacks"
            )


def _raised_idle(manifest: Manifest, runs: Sequence[Run]) -> Iterator[str]:
    cells = by_cell(manifest, runs).values()
    varied = [name for name, values in manifest.campaign.levels.items() if len(values) > 1]
    for channel in manifest.meters:
        raised = [(excess, cell[0].cell) for cell in cells if (excess := _excess_watts(cell, channel))]
        if raised:
            watts, cell = max(raised, key=lambda each: each[0])
            where = (
                f" in {len(raised)} of {len(cells)} cells, most with {manifest.description.format_cell(cell, varied)}"
                if varied
                else ""
            )
            yield (
                f"the {channel} idled up to {with_unit([watts], 'W')[0]} ({energy_label(manifest.meter)}) higher with "
                f"the campaign's programs running than with none{where}. Energy above idle leaves that out; total "
                "energy includes it"
            )


def _excess_watts(runs: Sequence[Run], channel: str) -> float | None:
    """How far one cell's idle power exceeds idle with no program running, if that is significant."""
    pairs = [
        (idle, run.base_idle_watts[channel])
        for run in runs
        if channel in run.base_idle_watts and (idle := getattr(run.channels.get(channel), "idle_watts", None))
    ]
    if not pairs:
        return None
    excess = statistics.mean([idle - base for idle, base in pairs])
    least = excess.value if excess.low is None else excess.low
    return excess.value if least > _RAISED_IDLE * fmean(base for _, base in pairs) else None


def _tails(runs: Sequence[Run]) -> Iterator[str]:
    if tails := [run.tail_seconds for run in runs if run.tail_seconds and run.tail_seconds >= _TAIL_SECONDS]:
        yield (
            f"work went on after the load had ended in {len(tails)} of {len(runs)} runs, for up to {max(tails):.2f} s. "
            "The window includes it, so it counts in the energy and lowers the throughput"
        )
