"""Detecting edits and foreign runs, by the manifest's seal, and the manifest's id and digest in each run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from ...workloads.catalogue import WORKLOADS
from ...workloads.values import AUTO
from .files import seal
from .folder import CAPTURE, MANIFEST, RUN, Folder
from .record import VIRTUAL, Manifest, Run
from .resume_check import ADDED_SETTINGS, bound_settings


def digest(manifest: Manifest) -> str:
    """Of the parts that resuming may not change. Only the seal covers the meters and the description.

    A channel may be joined later, and each trace names its own meter. Resuming adds a description to an old manifest.
    """
    campaign = manifest.campaign
    settings = {key: value for key, value in bound_settings(campaign).items() if value != ADDED_SETTINGS.get(key)}
    parts = [
        manifest.id,
        manifest.created,
        manifest.gatewatt,
        manifest.bench == VIRTUAL,
        campaign.name,
        campaign.workload,
        campaign.factors,
        campaign.cell_count,
        campaign.exclude,
        campaign.add,
        settings,
        {key: value for key, value in campaign.command.items() if value is not None},
        {role: (node.host, node.hardware, node.software, node.settings) for role, node in manifest.nodes.items()},
    ]
    return seal({"parts": json.loads(json.dumps(parts), parse_int=float)})  # 1 and 1.0 are the same setting


def with_campaign_id(run: Run, manifest: Manifest) -> Run:
    return replace(run, campaign_id=manifest.id, manifest_digest=digest(manifest))


def sealed(manifest: Manifest, stored: Manifest, newest_run: int) -> Manifest:
    """The first seal notes which runs were there before it, so that no foreign run is taken for one of them."""
    manifest = replace(manifest, untied_runs=stored.untied_runs if stored.seal else newest_run)
    return replace(manifest, seal=seal(asdict(manifest)))


def manifest_edit(folder: Folder, runs: Sequence[Run]) -> str | None:
    """How the stored manifest shows that it was changed, if it does."""
    manifest = folder.manifest
    digests = {run.manifest_digest for run in runs if run.campaign_id == manifest.id}
    if manifest.seal and manifest.seal != seal(json.loads((folder.path / MANIFEST).read_bytes())):
        return "was edited after it was written"
    if digests - {digest(manifest)}:
        return "is not the one that its runs were measured under"
    if digests and not manifest.seal:
        return "has lost its seal, to an edit or to an older gatewatt"
    return None


def edits(path: Path, run: Run) -> Iterator[str]:
    """How the record in a run's folder shows that it was changed or moved."""
    if seal(json.loads((path / RUN).read_bytes())) != run.seal:
        yield f"{RUN} was edited after it was written"
    if run.id != path.name:
        yield f"it holds a copy of run {run.id}"


def foreign_runs(manifest: Manifest, runs: Sequence[Run]) -> Iterator[tuple[Run, str]]:
    """The runs that cannot be this campaign's, each with the reason. `runs` are all the folder's, oldest first."""
    untied = []
    for run in runs:
        if run.campaign_id:
            if run.campaign_id != manifest.id:
                yield run, f"it belongs to campaign {run.campaign_id}, but {MANIFEST} is that of {manifest.id}"
        elif manifest.seal and run.id.isdecimal() and int(run.id) > manifest.untied_runs:
            yield run, "it names no campaign, as all of this one's runs do, so it comes from another folder"
        elif mismatch := next(_mismatches(manifest, run), None):
            yield run, f"{mismatch}, so it comes from another campaign, or {MANIFEST} was edited"
        else:
            untied.append(run)
    for earlier, run in pairwise(untied):
        # If the meter's clock shows them in order, the controller's clock was merely set back.
        in_order = not (run.window and earlier.window) or run.window.start_ns > earlier.window.start_ns
        if run.started_ns < earlier.started_ns and not in_order:
            yield run, f"it began before run {earlier.id}, so one of the two comes from another campaign"


def _mismatches(manifest: Manifest, run: Run) -> Iterator[str]:
    """A run of the first release names no campaign, so its content is compared with the manifest."""
    levels, settings = manifest.campaign.levels, manifest.campaign.settings
    if run.cell.keys() != levels.keys():
        yield "its factors are not the campaign's"
        return
    for name, value in run.cell.items():
        if value is not None and value not in levels[name] and not _was_resolved(manifest, run, name):
            yield f"the campaign has no cell with {name} {value}"
    if isinstance(repeats := settings.get("repeats"), int) and run.repeat > repeats and not settings.get("precision"):
        yield f"it is repeat {run.repeat} of {repeats}"
    if CAPTURE in run.files and settings.get("capture") != "full":
        yield "it has a whole capture, which the campaign does not ask for"
    try:
        created_ns = datetime.fromisoformat(manifest.created).timestamp() * 1e9
    except ValueError:
        yield "the campaign has no readable date"
    else:
        if run.started_ns < created_ns:
            yield "it began before the campaign did"


def _was_resolved(manifest: Manifest, run: Run, factor: str) -> bool:
    """Whether the workload derived the run's value from one of the campaign's, such as a cipher from a suite."""
    asked = manifest.campaign.levels[factor]
    try:
        workload = WORKLOADS[manifest.campaign.workload]
        cells = [workload.default_cell({**run.cell, factor: value}) for value in asked]
    except (LookupError, ValueError):  # values that the workload does not know
        return False
    return AUTO in asked or any(cell.get(factor) == run.cell[factor] for cell in cells)
