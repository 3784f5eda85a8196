"""`gatewatt plan`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from ...power.errors import BadInput
from ..messages import say
from .options import BenchOption, CampaignArgument, MeterOption, SetOption
from .output import Format, FormatOption, print_record, print_rows

_MAX_ROWS = 50


def plan(
    campaign: CampaignArgument,
    overrides: SetOption = None,
    earlier: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="DIR", help="Estimate the time and disk space from the runs in this results folder."
        ),
    ] = None,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="Estimate the time and disk space from a short trial on the bench.")
    ] = False,
    bench: BenchOption = None,
    meter: MeterOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Check a campaign, and print its cells and the time and disk space it needs.

    \b
    Example:
      gatewatt plan quick --set payload=512,128k --set repeats=3
      gatewatt plan paper --pilot --bench inventory.yml
    """
    from ..campaign.estimate import Estimator
    from ..campaign.file import load_campaign
    from ..results.formatting import counted, duration
    from ..results.record import NO_METER

    chosen = load_campaign(campaign, overrides or ())
    timings, basis = [], "a rough forecast for the virtual bench; boards are slower, so try --pilot"
    pilot = pilot and not earlier
    periods: Sequence[float | None] = ()
    metered = (meter or "").lower() != NO_METER
    builds_firmware = any(chosen.forecast(cell).builds_firmware for cell in chosen.cells)
    needs_bench = chosen.workload.cells_depend_on_bench and not builds_firmware
    if earlier or pilot or bench or needs_bench:
        from ...workloads.bench import ROLES
        from ..bench.opening import find_inventory
        from ..campaign.closed import for_inventory
        from ..campaign.durations import periods_seconds
        from ..campaign.opening import open_campaign
        from ..campaign.timings import from_pilot, from_runs, periods_of
        from ..results.folder import Folder

        inventory = find_inventory(bench)
        chosen = for_inventory(chosen, inventory)
        unused = set(ROLES) - set(chosen.workload.roles)
        meters = [each for each in inventory.sensors if each.name not in unused] if inventory else []
        if inventory and not meters:
            metered, meter = False, NO_METER
        periods = [each.sample_seconds(chosen.settings.sampling) for each in meters if metered]
        if needs_bench or pilot:
            with open_campaign(chosen, inventory, meter) as opened:
                chosen, periods = opened.campaign, periods_seconds(opened.recorder.header.channels)
                if pilot:
                    timings = from_pilot(chosen, opened.bench)
                    basis = f"from a pilot of {len(timings)} cells" if timings else "from the stated rate and count"
        if earlier:
            results = Folder(earlier)
            record = results.manifest.campaign
            if record.workload == chosen.workload.name:
                timings = from_runs(chosen.completed(results.counted_runs()), float(record.settings["rest_seconds"]))
            if not timings:
                raise BadInput(f"{earlier} holds no good run of the {chosen.workload.name} workload. Try --pilot.")
            basis = f"from {len(timings)} runs in {earlier}"
            if metered and (not periods or None in periods):
                periods = periods_of(next(run for run in results.counted_runs() if run.status == "ok"))
    estimator, settings = Estimator(chosen, timings, list(filter(None, periods)), metered=metered), chosen.settings
    with_references = 1 + 1 / settings.reference_every if 0 < settings.reference_every < chosen.run_count else 1
    seconds, disk_bytes = (
        settings.repeats * with_references * sum(map(cost, chosen.cells))
        for cost in (estimator.run_seconds, estimator.run_bytes)
    )
    for line in chosen.omissions:
        say(line)
    if builds_firmware and not pilot:
        say(
            "`gatewatt run` will first build this campaign's firmware, which may take minutes that are not counted "
            "here. It will then leave out any cell that does not fit, or that the bench cannot run."
        )
    if not metered:
        say(estimator.durations.notice_for_log)
    if None in periods:
        say("A meter's sample rate is not known until it is read, and a slow one makes every run longer. Try --pilot.")
    if notice := estimator.durations.notice:
        usual = Estimator(chosen, timings)
        usual_seconds = settings.repeats * with_references * sum(map(usual.run_seconds, chosen.cells))
        say(f"{notice} That adds about {duration(seconds - usual_seconds)} to the campaign.")
    cells, runs = len(chosen.cells), chosen.run_count
    if format is not Format.table:
        facts = {"name": chosen.name, "cells": cells, "runs": runs, "seconds": round(seconds, 1)}
        print_record(facts | {"disk_bytes": round(disk_bytes)}, format)
        return
    shown = {name: factor.format for name, factor in chosen.description.factors.items() if factor.with_unit}
    rows = [cell | {name: show(cell[name]) for name, show in shown.items()} for cell in chosen.cells[:_MAX_ROWS]]
    print_rows(list(chosen.factors), rows, format)
    if cells > _MAX_ROWS:
        print(f"... and {cells - _MAX_ROWS} more")
    goal = "for the precision" if settings.precision else "until it is decided"
    more = f", and up to {cells * chosen.most_repeats} {goal}" if chosen.most_repeats > settings.repeats else ""
    print(f"\n{counted(cells, 'cell')} × {counted(settings.repeats, 'repeat')} = {counted(runs, 'run')}{more}")
    print(f"About {duration(seconds)} and {disk_bytes / 2**20:,.1f} MiB ({basis}).")
