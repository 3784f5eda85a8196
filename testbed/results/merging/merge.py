"""Writing the merged folder. It is a results folder like any other, whose runs name their blocks."""

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from ....power.errors import BadInput
from ....workloads.description import FactorDescription
from ..cells import cell_columns, summarise
from ..files import seal, sha256, write_record
from ..folder import JOINED_RUNS, MANIFEST, RUN, TRACE, Folder
from ..integrity import sealed, with_campaign_id
from ..record import FORMAT, Block, CampaignRecord, Joined, JoinedRuns, Manifest, Run
from ..rows import run_columns
from ..store import hold
from .likeness import KEPT, common_campaign, completed, kinds_of
from .shares import Found, Share, read_source, shares_of

_PAUSE_NS = 10 * 10**9  # between blocks, in a view
_UNKNOWN_RUN_SECONDS = 60


def merge(
    paths: Sequence[Path], out: Path, warn: Callable[[str], None], factor: str | None = None, force: bool = False
) -> Folder:
    sources = _read_all(paths, out, warn)
    shares = shares_of(sources)
    taken = {id(each) for share in shares for each in share.runs.values()}
    for source in sources:
        if twice := sum(id(each) not in taken for each in source):
            warn(f"{source[0].folder.path}: {twice} of its {len(source)} runs were given already, and are counted once")
    campaign = common_campaign(shares)
    kinds = kinds_of(shares, factor is not None, force, warn)
    if alike := _same_seed(shares, kinds):
        warn(
            f"{' and '.join(alike)} have the same seed, so they ran in the same order, and a lossy link lost the same "
            "frames. The intervals may be too narrow. Next time give each its own, with --set seed=N"
        )
    runs = list(_renumbered(shares, campaign, [{factor: kind} if factor else {} for kind in kinds]))
    first = shares[0].block
    now = datetime.now(UTC).isoformat(timespec="seconds")
    manifest = Manifest(
        FORMAT,
        str(uuid.uuid4()),
        now,
        version("gatewatt"),
        _with_rounds(campaign, shares),
        first.bench,
        first.nodes,
        first.meters,
    )
    manifest = replace(manifest, blocks=_placed(shares), plugins=first.plugins)
    if factor is not None:
        manifest = _with_factor(manifest, factor, kinds, [run for _, run in runs])
    if (out / MANIFEST).exists():
        raise BadInput(f"{out} holds a campaign already. Give --out a new or empty folder.")
    with hold(out):
        try:
            return _write(out, manifest, runs, sources)
        except BaseException:
            for name in ("runs", "joined"):
                shutil.rmtree(out / name, ignore_errors=True)
            raise


def _read_all(paths: Sequence[Path], out: Path, warn: Callable[[str], None]) -> list[list[Found]]:
    sources = []
    for path in paths:
        if out.resolve().is_relative_to(path.resolve()):
            raise BadInput(f"--out lies in {path}, which is being merged. Give it a new folder of its own.")
        if source := read_source(path):
            sources.append(source)
        else:
            warn(f"{path} has no finished run, and is left out")
    if not sources:
        raise BadInput("none of these folders has a finished run. Run the campaign first.")
    return sources


def _same_seed(shares: Sequence[Share], kinds: Sequence[str]) -> tuple[str, ...]:
    """The first two blocks that will be averaged, although chance repeats itself in them."""
    firsts: dict[tuple[str, int], str] = {}
    for share, kind in zip(shares, kinds, strict=True):
        if (first := firsts.setdefault((kind, share.block.seed), share.block.name)) != share.block.name:
            return first, share.block.name
    return ()


def _renumbered(
    shares: Sequence[Share], campaign: CampaignRecord, labels: Sequence[Mapping[str, str]]
) -> Iterator[tuple[Found, Run]]:
    """Every planned round comes before those that a stopping rule added, as in any campaign."""
    number, planned, added = 0, 0, sum(share.block.repeats for share in shares)
    for share, label in zip(shares, labels, strict=True):
        repeats = share.block.repeats
        for found in share.runs.values():
            number, repeat = number + 1, found.original.repeat
            repeat = repeat and (planned + repeat if repeat <= repeats else added + repeat - repeats)
            cell = completed(found.run.cell, campaign) | dict(label)
            yield (
                found,
                replace(
                    found.run,
                    id=f"{number:07d}",
                    repeat=repeat,
                    cell=cell,
                    block=share.block.name,
                    original=found.original,
                ),
            )
        planned += repeats
        added += max(0, *(found.original.repeat - repeats for found in share.runs.values()))


def _with_rounds(campaign: CampaignRecord, shares: Sequence[Share]) -> CampaignRecord:
    repeats = sum(share.block.repeats for share in shares)
    # In proportion, so that a stopping rule's looks stay as many.
    most = -(-int(campaign.settings.get("max_repeats", 0)) * repeats // int(campaign.settings["repeats"]))
    return replace(campaign, settings=campaign.settings | {"repeats": repeats, "max_repeats": most})


def _placed(shares: Sequence[Share]) -> list[Block]:
    """A block that overlaps a later one is shown earlier, so that none is shown in the future."""
    blocks, number = [], 1
    spans = []
    for share in shares:
        runs = [each.run for each in share.runs.values()]
        ends = (run.started_ns + round((run.spent_seconds or _UNKNOWN_RUN_SECONDS) * 1e9) for run in runs)
        spans.append((max(ends), min(run.started_ns for run in runs), len(blocks)))
        blocks.append(replace(share.block, first_run=number))
        number += len(runs)
    free_ns = max(spans)[0]
    for end_ns, start_ns, at in sorted(spans, reverse=True):
        blocks[at] = replace(blocks[at], shift_ns=min(0, free_ns - end_ns))
        free_ns = start_ns + blocks[at].shift_ns - _PAUSE_NS
    return blocks


def _with_factor(manifest: Manifest, name: str, kinds: Sequence[str], runs: Sequence[Run]) -> Manifest:
    campaign, description = manifest.campaign, manifest.description
    taken = [*run_columns(manifest), *cell_columns(manifest, summarise(manifest, runs[:1]))]
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name in (
        *taken,
        "channel",
        "energy",
        "unit",
        "before",
        "after",
        "verdict",
    ):
        raise BadInput(f"--as-factor: {name[:60]!r} is taken, or is not one word in lower case. Try `hardware`.")
    description = replace(description, factors=description.factors | {name: FactorDescription(condition=KEPT)})
    factors = campaign.factors | {name: list(dict.fromkeys(kinds))}
    return replace(manifest, campaign=replace(campaign, factors=factors, description=description))  # pyright: ignore[reportArgumentType]


def _write(
    out: Path, manifest: Manifest, runs: Sequence[tuple[Found, Run]], sources: Sequence[Sequence[Found]]
) -> Folder:
    """The manifest comes last, so an interrupted merge is no results folder."""
    folder = Folder(out, manifest)
    for found, run in runs:
        (place := folder.run_folder(run.id)).mkdir(parents=True)
        for name in run.files:
            _copy(found.folder.run_folder(found.run.id), place, name)
        run = with_campaign_id(run, manifest)
        write_record(place / RUN, replace(run, seal=seal(asdict(run))), durable=False)
    joined, meters = _copy_logs(folder, sources, {found.original.seal: run.id for found, run in runs})
    manifest = replace(manifest, joined=joined, meters=meters)
    os.sync()
    write_record(out / MANIFEST, sealed(manifest, manifest, 0))
    return Folder(out)


def _copy_logs(
    out: Folder, sources: Sequence[Sequence[Found]], numbers: Mapping[str, str]
) -> tuple[list[Joined], dict]:
    """A run's channel comes from the first folder that has it, which may be a copy."""
    logs, meters, covered = [], dict(out.manifest.meters), set()
    for source in sources:
        folder, renamed = source[0].folder, {each.run.id: numbers[each.original.seal] for each in source}
        for joined in folder.manifest.joined:
            meter = folder.manifest.meters[joined.channel]
            if meters.setdefault(joined.channel, meter) != meter:
                raise BadInput(
                    f"{folder.path} has another kind of meter as {joined.channel}. Join it under another name."
                )
            old, results = folder.joined_folder(joined), folder.joined_runs(joined)
            if sha256(old / JOINED_RUNS) != joined.files.get(JOINED_RUNS):
                raise BadInput(f"{old / JOINED_RUNS} has changed since it was joined. Restore it from a copy.")
            fresh = [name for name in results if name in renamed and (joined.channel, renamed[name]) not in covered]
            if not fresh:
                continue
            covered |= {(joined.channel, renamed[name]) for name in fresh}
            joined = replace(joined, number=len(logs) + 1)
            new = out.joined_folder(joined)
            _copy(old, new, joined.log)
            for name in fresh:
                _copy(old / "runs" / name, new / "runs" / renamed[name], TRACE)
            write_record(new / JOINED_RUNS, JoinedRuns({renamed[name]: results[name] for name in fresh}), durable=False)
            logs.append(replace(joined, files=joined.files | {JOINED_RUNS: sha256(new / JOINED_RUNS)}))
    return logs, meters


def _copy(old: Path, new: Path, name: str) -> None:
    if Path(name).name != name or not (old / name).is_file():
        raise BadInput(f"{old / name} is missing. Restore it from a copy. Nothing was merged.")
    new.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(old / name, new / name)
