"""A results folder can be resumed only with the campaign, bench, meters and software that began it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from ...power.errors import BadInput
from ...workloads.bench import ROLES
from .folder import Folder
from .record import VIRTUAL, CampaignRecord, NodeRecord, PluginRecord, Value
from .rows import own_name

# They decide how many runs there are, not what a run measures.
_FREE_SETTINGS = ("repeats", "max_repeats", "retries", "reference_every", "max_wait_seconds")
# Bound settings that older manifests lack, with the defaults at which those campaigns ran.
ADDED_SETTINGS: dict[str, Value] = {"untidy": "off", "until_decided": "off"}


def bound_settings(campaign: CampaignRecord) -> dict[str, Value]:
    return {key: value for key, value in (ADDED_SETTINGS | campaign.settings).items() if key not in _FREE_SETTINGS}


def check_campaign(folder: Folder, campaign: CampaignRecord) -> None:
    def bound(record: CampaignRecord) -> dict[str, Any]:
        # A user's factor may have the name of a setting that came later.
        settings = {own_name(key, record.factors): value for key, value in bound_settings(record).items()}
        cells = {"exclude": str(record.exclude), "add": str(record.add), "command": record.command}
        return {"name": record.name, "workload": record.workload, **record.factors, **cells, **settings}

    _refuse_differences(folder, "another campaign", bound(folder.manifest.campaign), bound(campaign))


def check_bench(folder: Folder, name: str) -> None:
    """Two inventories may describe one bench, so real benches are compared by `check_nodes`."""
    if VIRTUAL in (folder.manifest.bench, name):
        _refuse_differences(folder, "another bench's results", {"bench": folder.manifest.bench}, {"bench": name})


def check_nodes(folder: Folder, nodes: Mapping[str, NodeRecord], meters: Mapping[str, Mapping[str, Value]]) -> None:
    def bound(nodes: Mapping[str, NodeRecord], meters: Mapping[str, Mapping[str, Value]]) -> dict[str, Any]:
        places = {key: value for node in nodes.values() for key, value in node.settings.items() if " sensor" in key}
        return {role: asdict(nodes[role]) for role in ROLES if role in nodes} | places | {"meter": dict(meters)}

    manifest = folder.manifest
    what = "results from another bench, meter or software"
    _refuse_differences(folder, what, bound(manifest.nodes, manifest.own_meters), bound(nodes, meters))


def check_plugins(folder: Folder, plugins: list[PluginRecord]) -> None:
    stored, now = folder.manifest, replace(folder.manifest, plugins=plugins)
    _refuse_differences(folder, "results from other software", stored.plugin_versions, now.plugin_versions)


def check_cells(folder: Folder, count: int) -> None:
    """The same versions may offer less, as when a kernel module is not loaded."""
    stored = folder.manifest.campaign.cell_count
    _refuse_differences(folder, "results from a bench that could run other cells", {"cells": stored}, {"cells": count})


def _refuse_differences(folder: Folder, what: str, stored: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    if found := list(_differences(stored, now)):
        shown = "; ".join(found[:4]) + (f"; and {len(found) - 4} more" if len(found) > 4 else "")
        raise BadInput(f"{folder.path} holds {what}: {shown}. Undo the change, or give --out a new folder.")


def _differences(stored: Mapping[str, Any], now: Mapping[str, Any], path: str = "") -> Iterator[str]:
    for key in dict.fromkeys([*stored, *now]):
        was, has = stored.get(key), now.get(key)
        if isinstance(was, dict) and isinstance(has, dict):
            yield from _differences(was, has, f"{path}{key} ")
        elif was != has:
            yield f"{path}{key} was {_shown(was)}, and is now {_shown(has)}"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if isinstance(value, dict):
        return "present"
    return "absent" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
