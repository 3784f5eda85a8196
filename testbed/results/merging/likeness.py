"""What folders must have in common to be one campaign."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ....power.errors import BadInput
from ....workloads.catalogue import WORKLOADS
from ....workloads.values import Cell
from ..differences import bench_differences, differences, software_changes
from ..record import VIRTUAL, CampaignRecord, Manifest
from ..resume_check import bound_settings
from .shares import Share

KEPT = "merge"  # the `condition` of the factor that keeps unlike benches apart


def common_campaign(shares: Sequence[Share]) -> CampaignRecord:
    """The one with the most factors and columns. An older folder had those that it lacks at their defaults."""
    for share in shares:
        if name := next(
            (name for name, each in share.manifest.description.factors.items() if each.condition == KEPT), None
        ):
            raise BadInput(
                f"{share.folder.path} keeps its benches apart as `{name}`. Merge the folders that it was made from."
            )
    fullest = max(
        shares, key=lambda each: (len(each.manifest.campaign.factors), len(each.manifest.description.columns))
    )
    for share in shares:
        if found := _few(list(_campaign_differences(fullest.manifest, share))):
            raise BadInput(
                f"{fullest.block.name} and {share.block.name} are different campaigns ({found}). Only repeats and seed "
                "may differ: run the same campaign for each, or use `gatewatt compare`."
            )
        if found := _few(list(differences(*map(_meter_facts, (fullest.manifest, share.manifest))))):
            raise BadInput(
                f"{fullest.block.name} and {share.block.name} were measured differently ({found}), so they cannot "
                "share a table. Use `gatewatt compare --force`."
            )
    return replace(fullest.manifest.campaign, description=fullest.manifest.description)


def completed(cell: Cell, campaign: CampaignRecord) -> dict:
    workload = WORKLOADS.get(campaign.workload)
    whole = workload.complete(cell) if workload else cell
    return {name: whole.get(name) for name in campaign.factors}


def kinds_of(shares: Sequence[Share], apart: bool, force: bool, warn: Callable[[str], None]) -> list[str]:
    """For each share, the name of the first block that has the same hardware and software."""
    firsts: list[Share] = []
    kinds = []
    for share in shares:
        like = next((each for each in firsts if not _unlike(each, share)), share)
        if like is share and firsts and not apart:
            unlike = (
                f"{firsts[0].block.name} and {share.block.name} are different benches ({_unlike(firsts[0], share)})"
            )
            if not force:
                raise BadInput(f"{unlike}. Keep them apart with --as-factor NAME, or average them anyway with --force.")
            warn(f"{unlike}, and are averaged")
        firsts += [share] * (like is share)
        kinds.append(like.block.name)
    return kinds


def _unlike(one: Share, other: Share) -> str:
    return _few([*bench_differences(one.manifest, other.manifest), *software_changes(one.manifest, other.manifest)])


def _campaign_differences(fullest: Manifest, share: Share) -> Iterator[str]:
    def facts(manifest: Manifest) -> dict[str, object]:
        campaign = manifest.campaign
        settings = {name: value for name, value in bound_settings(campaign).items() if name != "seed"}
        levels = {name: sorted(map(str, values)) for name, values in campaign.levels.items() if name not in later}
        rules = {"exclude": campaign.exclude, "cells": campaign.cell_count, "command": campaign.command}
        return {"workload": campaign.workload, "factor": levels, **rules, **settings}

    workload, own = WORKLOADS.get(fullest.campaign.workload), share.manifest
    later = {factor.name for factor in (workload.factors if workload else ())} - own.campaign.factors.keys()
    yield from (found := list(differences(facts(fullest), facts(own))))
    if later and not found:
        cells = [completed(each.run.cell, fullest.campaign) for each in share.runs.values()]
        for name in sorted(later & fullest.campaign.factors.keys()):
            if strange := {cell[name] for cell in cells} - {None, *fullest.campaign.levels[name]}:
                yield from differences({name: fullest.campaign.levels[name]}, {name: list(strange)})


def _meter_facts(manifest: Manifest) -> dict[str, object]:
    meters = {f"the {name}'s meter": meter["meter"] for name, meter in manifest.meters.items()}
    return {"bench": VIRTUAL if manifest.bench == VIRTUAL else "real", **meters}


def _few(lines: Sequence[str]) -> str:
    return "; ".join([*lines[:4], *([f"and {len(lines) - 4} more"] if len(lines) > 4 else [])])
