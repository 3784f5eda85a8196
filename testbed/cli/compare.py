"""`gatewatt compare`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...power.errors import BadInput, Failure, GatewattError
from ..messages import say, warn
from .options import read_option
from .output import Format, print_rows

if TYPE_CHECKING:
    from ..results.comparison import Campaign, Comparison
    from ..results.record import Manifest

_PAIR_THEM = "run both in one campaign, with the factor `programs`, and use --between"


class Energy(StrEnum):
    net = "net"
    total = "total"
    both = "both"


class Output(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    junit = "junit"


def compare(
    before: Annotated[
        Path, typer.Argument(metavar="BEFORE", help="The older results folder. With --between, the only one.")
    ],
    after: Annotated[Path | None, typer.Argument(metavar="[AFTER]", help="The newer results folder.")] = None,
    between: Annotated[
        str | None,
        typer.Option(
            metavar="FACTOR=A,B", help="Compare a factor's value B against its value A in one folder, round by round."
        ),
    ] = None,
    fail_above: Annotated[
        str, typer.Option(metavar="PERCENT", help="Exit 1 if a cell surely got worse by more than this.")
    ] = "5%",
    energy: Annotated[
        Energy, typer.Option(case_sensitive=False, help="Judge energy above idle, total energy, or both.")
    ] = Energy.both,
    channels: Annotated[
        list[str] | None, typer.Option("--channel", metavar="CHANNEL", help="Judge only this channel. May be repeated.")
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="COLUMN", help="Judge this column, such as wire_bytes. May be repeated."),
    ] = None,
    drift: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Allow for this much drift: the amount by which two campaigns on your bench differ when nothing has "
            "changed.",
        ),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exit 1 if anything is undecided, or a cell is missing from AFTER.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Compare the folders even if their benches or meters differ.")
    ] = False,
    format: Annotated[Output, typer.Option(case_sensitive=False, help="How to print the results.")] = Output.table,
) -> None:
    """Compare two values of a factor, or two campaigns, with intervals.

    It exits 1 on a regression.

    \b
    Example:
      gatewatt compare results/pair --between programs=/opt/old,/opt/new --fail-above 5%
      gatewatt compare results/before results/after --metric wire_bytes --format junit
    """
    from ...workloads.values import share
    from ..results import comparison
    from ..results.between import read_between
    from ..results.levels import names_in
    from ..results.metrics import QUANTITIES, choose
    from .compare_output import Shown

    if (after is None) == (between is None):
        raise BadInput("give either a second results folder, or --between FACTOR=A,B for two values in one folder.")
    if between and drift:
        raise BadInput("--drift is for two folders. --between needs none, since drift cancels within a round.")
    threshold = read_option("--fail-above", fail_above, share(0, 100))
    allowed = read_option("--drift", drift, share(0, 100)) if drift else None
    campaigns = {path: _read(path, needs_meter=not metrics) for path in (before, after or before)}
    old, new = campaigns[before], campaigns[after or before]
    changed, warnings = _differences(old[0], new[0], force)
    energies = list(QUANTITIES) if energy is Energy.both else [energy.value]
    judged = choose([old[0], new[0]], names_in(metrics), names_in(channels), energies)
    if between is not None:
        factor, values = read_between(between, *old)
        sides = [f"{factor} {old[0].description.format_value(factor, value)}" for value in values]
        found = comparison.compare_within(old, factor, values, threshold, judged)
        why_not = f"no two cells that have run differ in {factor} alone. Run both values with the other factors equal."
        changed.append(f"Before is {sides[0]}, and after is {sides[1]}.")
    else:
        sides, why_not = ["BEFORE", "AFTER"], _why_incomparable(old[0], new[0])
        found = comparison.compare(old, new, threshold, judged, allowed)
        changed += _drift_notice(found)
    if not found.changes:
        raise BadInput(f"nothing could be compared: {why_not}")
    warnings += [*_cautions(campaigns, found), *_open_points(found, sides)]
    conclusion, error = _conclude(found, f"{100 * threshold:g}%", strict)
    shown = Shown(
        found,
        (old[0], new[0]),
        subject=f"{after} against {before}" if after else f"{sides[1]} against {sides[0]}",
        notes=[*changed, *warnings],
        conclusion=conclusion,
        strict=strict or error is BadInput,
    )
    if format is Output.table:
        shown.print_table()
    elif format in (Output.markdown, Output.junit):
        print(shown.markdown() if format is Output.markdown else shown.junit())
    else:
        print_rows(list((rows := shown.rows())[0]), rows, Format(format.value))
    for line in changed:
        say(line)
    for line in warnings:
        warn(line)
    if error:
        raise error(conclusion)
    (warn if any(change.open for change in found.changes) else say)(conclusion)


def _read(path: Path, needs_meter: bool) -> "Campaign":
    from ..results.cautions import JOIN_A_LOG
    from ..results.folder import Folder, counted
    from ..results.validate import validate_runs

    folder = Folder(path)
    every_run = list(folder.runs())
    runs = sorted([*counted(every_run), *(run for run in every_run if run.kind != "measured")], key=lambda run: run.id)
    validate_runs(folder, runs)
    if needs_meter and not folder.manifest.meters:
        raise BadInput(f"{path} was run with no meter, so it has no energy yet. {JOIN_A_LOG}.")
    return folder.manifest, runs


def _differences(old: "Manifest", new: "Manifest", force: bool) -> tuple[list[str], list[str]]:
    """What was changed on purpose, and what may explain a change by accident."""
    from ..results.differences import bench_differences, command_changes, software_changes, timing_changes

    if old.campaign.workload != new.campaign.workload:
        raise BadInput(
            f"these are results of different workloads, {old.campaign.workload} and {new.campaign.workload}. "
            "Name two folders of the same one."
        )
    warnings = []
    if found := "; ".join(bench_differences(old, new)):
        if not force:
            raise BadInput(f"the benches or meters differ ({found}). Use one bench for both, or add --force.")
        warnings.append(f"the benches or meters differ, which may explain any change ({found})")
    for change in timing_changes(old, new):
        warnings.append(f"the runs were timed differently, which may explain a change ({change})")
    was, now = ({factor.condition for factor in each.description.factors.values()} for each in (old, new))
    for name in sorted((was ^ now) - {"", "programs"}):
        warnings.append(
            f"only one of these campaigns names a factor of the {name}. Even at its default, that can change the energy"
        )
    changed = [f"Software: {change}" for change in software_changes(old, new)]
    return changed + [f"Command: {change}" for change in command_changes(old, new)], warnings


def _cautions(campaigns: "dict[Path, Campaign]", found: "Comparison") -> Iterator[str]:
    from ..results import cautions
    from ..results.blocks import disagreements
    from ..results.cells import good
    from ..results.folder import counted

    for path, (manifest, every_run) in campaigns.items():
        runs = counted(every_run)
        if len(runs) < manifest.campaign.run_count:
            yield f"{path} is partial: {len(runs)} of {manifest.campaign.run_count} runs are done"
        if failed := len(runs) - len(good(runs)):
            yield f"{path}: {failed} of {len(runs)} runs failed, and are left out"
        if any(change.metric.drifts for change in found.changes):
            yield from (f"{path}: {each}" for each in (*cautions.busy(runs), *disagreements(manifest, runs)))
    ways = [cautions.ways_of_taking_idle(good(runs)) for _, runs in campaigns.values()]
    if all(ways) and ways[0] != ways[-1]:
        (before, old), (after, new) = ((path, cautions.methods(good(runs))) for path, (_, runs) in campaigns.items())
        yield (
            f"{before} was measured by {old}, and {after} by {new}. They take idle differently, which "
            "may explain a change. Measure both into new folders with this gatewatt"
        )


def _drift_notice(found: "Comparison") -> Iterator[str]:
    if not (drifting := [change.drift for change in found.changes if change.metric.drifts]):
        return
    if found.allowance and found.allowance.given:
        yield f"Drift: the intervals allow for {max(drifting):.0%} between the campaigns, as given."
    elif found.allowance:
        yield (
            f"Drift: the intervals allow for up to {max(drifting):.0%} between the campaigns, since "
            f"{found.allowance.cause}. More cannot be ruled out: give --drift, or {_PAIR_THEM}."
        )
    else:
        yield (
            "Drift: these intervals cannot allow for drift between the two campaigns, which would pass for a change. "
            f"Give --drift, or {_PAIR_THEM}."
        )


def _why_incomparable(old: "Manifest", new: "Manifest") -> str:
    ours, theirs = old.campaign.levels, new.campaign.levels
    apart = [name for name in ours if name in theirs and not set(ours[name]) & set(theirs[name])]
    cause = f" (they differ in {', '.join(apart)})" if apart else ""
    return f"no cell has been run in both{cause}. Run the same campaign for each."


def _open_points(found: "Comparison", sides: Sequence[str]) -> Iterator[str]:
    from ..results.formatting import counted

    for cells, side in zip((found.only_before, found.only_after), sides, strict=True):
        if cells:
            yield f"not compared: {counted(len(cells), 'cell')} that only {side} has"
    if found.unpaired:
        yield (
            f"{found.unpaired} of {len(found.changes)} are not paired, since their sides ran in different rounds. "
            "Drift between those rounds, or another difference between their benches, would pass for a change"
        )
    for (outcome, reason), count in Counter((each.outcome, each.reason) for each in found.changes).most_common():
        if reason:
            yield f"{count} of {len(found.changes)} {outcome}: {reason}"


def _conclude(found: "Comparison", limit: str, strict: bool) -> tuple[str, type[GatewattError] | None]:
    from ..results.detection import remedy
    from .compare_output import tally

    changes = found.changes
    outcomes, counts, undecided = {each.outcome for each in changes}, tally(changes), [c for c in changes if c.open]
    if outcomes & {"worse", "failed"}:
        return f"regression, with a limit of {limit}: {counts}", Failure
    if "better" not in outcomes and not any(change.ratio and change.ratio.low is not None for change in changes):
        if all(change.undetected for change in changes):
            advice = remedy(net for change in changes for net in change.nets)
            return f"nothing could be compared: every cell is under the detection limit. {advice}.", BadInput
        if not any(change.repeats for change in changes):
            return f"nothing could be compared: there is {changes[0].reason}.", BadInput
        return "nothing could be compared: no cell has an interval. Run both again with more repeats.", BadInput
    remedy = ""
    if needed := [change.repeats_needed for change in undecided if change.repeats_needed]:
        which = "it" if len(needed) == len(undecided) else f"{len(needed)} of them"
        remedy = f" About {max(needed)} repeats would decide {which}."
    if strict and (undecided or found.only_before):
        return (
            f"a regression above {limit} is not ruled out: {counts}, {len(found.only_before)} missing.{remedy}",
            Failure,
        )
    if undecided:
        return f"a regression above {limit} is neither shown nor ruled out: {counts}.{remedy}", None
    return f"No regression above {limit} in these cells: {counts}.", None
