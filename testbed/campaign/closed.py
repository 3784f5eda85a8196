"""A campaign against a server that we cannot enter, which gets no more than the campaign states."""

from dataclasses import replace

from ...power.errors import BadInput
from ...workloads.closed import LoadsClosedServers, Rationing
from ...workloads.shell import Shell
from ..bench.inventory import Inventory
from ..targets.passive import PassiveTarget
from .campaign import Campaign
from .durations import Durations

_UNKNOWN = "unknown"


def for_inventory(campaign: Campaign, inventory: Inventory | None) -> Campaign:
    server = inventory and inventory.server
    if not (inventory and server and server.access == "none"):
        return campaign
    if not isinstance(campaign.workload, LoadsClosedServers):
        if Shell in campaign.workload.needs.get("server", ()):  # so that `plan` finds it too
            raise BadInput(PassiveTarget(f"server {server.name}").why_not(Shell))
        return campaign
    workload = campaign.workload.for_closed_server(campaign.workload_cells, campaign.stated)
    assert isinstance(workload, Rationing)
    rations = [workload.ration(cell) for cell in campaign.workload_cells]
    most = (
        f"at most {sum(each.count for each in rations) * campaign.most_repeats:,} {workload.sent} go to {server.name}, "
        f"at up to {max(each.rate_hz for each in rations):g} a second. There are no reference runs and no retries"
    )
    periods = (sensor.sample_seconds(campaign.settings.sampling) or 0 for sensor in inventory.sensors)
    needed_seconds = Durations(replace(campaign.settings, min_seconds=0), max(periods, default=0)).load_seconds
    shortest_seconds = min((each.count - 1) / each.rate_hz for each in rations)
    too_short = (
        f"the load that the campaign states lasts only {shortest_seconds:.3g} s at its rate, and the slowest meter "
        f"needs {needed_seconds:.3g} s to give any energy. Raise the count, or lower the rate"
    )
    return replace(
        campaign,
        workload=workload,
        factors=campaign.factors | {name: [_UNKNOWN] for name in workload.uncontrolled},
        cells=[cell | dict.fromkeys(workload.uncontrolled) for cell in campaign.cells],
        settings=replace(campaign.settings, reference_every=0, retries=0, max_wait_seconds=0),
        warnings=[*campaign.warnings, most, *[too_short] * (shortest_seconds < needed_seconds)],
    )
