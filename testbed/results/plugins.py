"""The plug-ins that a folder was measured with, and how those that are installed differ from them."""

from collections.abc import Iterator, Mapping

from ...power.meters import METERS
from ...workloads.catalogue import WORKLOADS
from .record import Manifest, PluginRecord, Value


def plugins_in_use(workload: str, meters: Mapping[str, Mapping[str, Value]]) -> list[PluginRecord]:
    found = []
    if (offer := WORKLOADS.offer(workload)) and not offer.is_built_in:
        found.append(PluginRecord(WORKLOADS.noun, workload, offer.package, offer.version))
    for kind in dict.fromkeys(str(meter.get("chip")) for meter in meters.values()):
        if (offer := METERS.offer(kind)) and not offer.is_built_in:
            found.append(PluginRecord(METERS.noun, kind, offer.package, offer.version, METERS[kind].notice))
    return found


def why_no_workload(manifest: Manifest) -> tuple[str, str] | None:
    """The cause and the remedy, unless the workload that measured the folder is at hand."""
    name, recorded = manifest.campaign.workload, _workloads_plugin(manifest)
    offer = WORKLOADS.offer(name)
    if offer and recorded and offer.package != recorded.package:
        cause = f"the workload {name!r} here is that of {offer.package}, and these results used that of {recorded}"
        return cause, f"Install {recorded.package} instead"
    if name in WORKLOADS:
        return None
    if offer:
        return f"the workload {name!r} of {offer.package} cannot be loaded", "`gatewatt list` says why"
    if recorded:
        return f"the workload {name!r} comes from the plug-in {recorded}, which is not installed", "Install it"
    return f"this gatewatt has no workload {name!r}", "Upgrade gatewatt"


def other_version(manifest: Manifest) -> str | None:
    """Of the workload's plug-in, if the installed one is not the one that measured the folder."""
    recorded, offer = _workloads_plugin(manifest), WORKLOADS.offer(manifest.campaign.workload)
    if recorded and offer and offer.package == recorded.package and offer.version != recorded.version:
        return f"the runs were made with the plug-in {recorded}, but {offer.version} is installed"
    return None


def plugin_cautions(manifest: Manifest) -> Iterator[str]:
    if missing := why_no_workload(manifest):
        yield f"{missing[0]}, so any sections of its own are left out of the report"
    for each in manifest.plugins:
        if each.notice and each.name not in METERS:  # an installed meter gives its notice itself
            yield f"the meter {each.name} comes from the plug-in {each}, which says: {each.notice.rstrip('.')}"


def _workloads_plugin(manifest: Manifest) -> PluginRecord | None:
    return next((each for each in manifest.plugins if each.type == WORKLOADS.noun), None)
