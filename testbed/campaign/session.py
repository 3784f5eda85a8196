"""One `run` of a campaign, from the checks before it starts to the last run."""

import uuid
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path

from ..bench.inventory import Inventory
from ..bench.opening import bench_name, find_inventory, meter_option
from ..messages import say
from ..results import resume_check
from ..results.folder import Folder
from ..results.plugins import plugins_in_use
from ..results.record import FORMAT, VIRTUAL, Manifest, Progress
from ..results.store import Store, hold
from ..views.destination import open_destination
from ..views.follower_control import show
from .campaign import Campaign
from .closed import for_inventory
from .deciding import OFF, judged_metrics
from .durations import periods_seconds
from .estimate import Estimator
from .opening import OpenCampaign, open_campaign
from .runner import Runner
from .timings import from_pilot, from_runs
from .tracker import Tracker
from .watchers import Watchers
from .wildcards import as_begun


def run_campaign(
    campaign: Campaign,
    out: Path,
    watchers: Watchers,
    *,
    bench: str | None = None,
    meter: str | None = None,
    programs: str | None = None,
    influx: str | None = None,
    port: int = 0,
    budget_seconds: float | None = None,
) -> Progress:
    with hold(out) as earlier, ExitStack() as stack:
        if earlier:
            campaign = as_begun(_with_all_rounds(campaign, earlier), earlier.manifest.campaign)
            if not bench:
                bench = earlier.manifest.bench
            if not meter:
                meter = meter_option(earlier.manifest)
            if not programs and earlier.manifest.bench == VIRTUAL:
                programs = str(earlier.manifest.nodes["server"].settings.get("programs", ""))
        inventory = find_inventory(bench)
        campaign = for_inventory(campaign, inventory)
        if earlier:
            resume_check.check_bench(earlier, bench_name(inventory))
            resume_check.check_campaign(earlier, campaign.record(earlier.manifest.campaign))
            campaign = campaign.resuming(earlier.manifest.campaign)
        destination = stack.enter_context(open_destination(influx, inventory.monitor if inventory else None))
        with Runner(partial(open_campaign, campaign, inventory, meter, programs)) as runner:
            campaign = runner.opened.campaign
            for line in campaign.omissions:
                say(line)
            if earlier:
                resume_check.check_nodes(earlier, runner.opened.nodes, runner.opened.meters)
                resume_check.check_plugins(earlier, plugins_in_use(campaign.workload.name, runner.opened.meters))
                resume_check.check_cells(earlier, len(campaign.cells))
            store = Store(out, _manifest(campaign, inventory, runner.opened, earlier))
            timings = from_runs(campaign.completed(store.counted_runs()), campaign.settings.rest_seconds)
            if budget_seconds and not timings:  # a forecast can be ten times short of a board's time
                say("Timing a few cells, to see what fits in the budget.")
                timings = from_pilot(campaign, runner.opened.bench)
            periods = periods_seconds(runner.opened.recorder.header.channels)
            estimator = Estimator(campaign, timings, periods, metered=bool(periods))
            if notice := estimator.durations.notice if periods else estimator.durations.notice_for_log:
                say(notice)
            if campaign.settings.precision and not periods:
                say("`precision` needs a meter, so each cell gets only its `repeats`.")
            if campaign.settings.until_decided != OFF:
                judged_metrics(campaign, store.folder.manifest)  # which refuses an unknown column before the start
            tracker = Tracker(campaign, store, watchers, estimator, budget_seconds)
            tracker.check_budget()
            store.begin()
            stack.enter_context(show(out, destination, port=port))
            with watchers, tracker:
                runner.run(store, tracker)
    return tracker.progress


def _with_all_rounds(campaign: Campaign, earlier: Folder) -> Campaign:
    """Repeats can be raised but not lowered, which would orphan finished runs."""
    repeats = int(earlier.manifest.campaign.settings["repeats"])
    if repeats <= campaign.settings.repeats:
        return campaign
    say(f"{earlier.path} was begun or extended with {repeats} repeats, and keeps them.")
    return replace(campaign, settings=replace(campaign.settings, repeats=repeats))


def resumed_manifest(campaign: Campaign, earlier: Manifest, bench: str) -> Manifest:
    """A folder keeps its description, and so the columns of its tables."""
    record = replace(campaign.record(earlier.campaign), description=earlier.description)
    return replace(earlier, campaign=record, bench=bench)


def _manifest(
    campaign: Campaign, inventory: Inventory | None, opened: OpenCampaign, earlier: Folder | None
) -> Manifest:
    if earlier:
        return resumed_manifest(campaign, earlier.manifest, bench_name(inventory))
    return Manifest(
        format=FORMAT,
        id=str(uuid.uuid4()),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        gatewatt=version("gatewatt"),
        campaign=campaign.record(),
        bench=bench_name(inventory),
        nodes=opened.nodes,
        meters=opened.meters,
        plugins=plugins_in_use(campaign.workload.name, opened.meters),
    )
