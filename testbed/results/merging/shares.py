"""Each bench's or day's share of the runs, with no run in it twice."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ....power.errors import BadInput
from ..folder import Folder, read_run
from ..integrity import edits, foreign_runs, manifest_edit
from ..record import Block, Manifest, Original, Run
from ..validate import validate_runs


@dataclass(frozen=True)
class Found:
    """A run as it lies in one of the folders that are being merged."""

    folder: Folder
    run: Run

    @property
    def original(self) -> Original:
        return self.run.original or Original(self.run.id, self.run.repeat, self.run.seal)


@dataclass
class Share:
    block: Block
    folder: Folder  # the first that held it
    runs: dict[str, Found] = field(default_factory=dict)  # by the number that it was measured under

    @property
    def manifest(self) -> Manifest:
        """As its own folder had it, without joined logs."""
        block = self.block
        own = replace(self.folder.manifest, bench=block.bench, nodes=block.nodes, meters=block.meters)
        return replace(own, plugins=block.plugins, joined=[])


def read_source(path: Path) -> list[Found]:
    """Merging seals each run again, which would hide an edit. The raw files keep their hashes, for `verify`."""
    folder = Folder(path)
    if folder.in_use():
        raise BadInput(f"{path} is in use by a running campaign. Merge it once that has ended.")
    runs = {place: run for place in folder.run_folders() if (run := read_run(place))}
    faults = [
        *(f"its manifest {edit}" for edit in [manifest_edit(folder, list(runs.values()))] if edit),
        *(f"run {run.id}: {reason}" for run, reason in foreign_runs(folder.manifest, list(runs.values()))),
        *(f"run {place.name}: {edit}" for place, run in runs.items() for edit in edits(place, run)),
    ]
    if faults:
        raise BadInput(f"{path}: {faults[0]}. See `gatewatt verify`, and restore it from a copy. Nothing was merged.")
    validate_runs(folder, [folder.with_joined(run) for run in runs.values()])
    return [Found(folder, run) for run in runs.values()]


def shares_of(sources: Sequence[Sequence[Found]]) -> list[Share]:
    """A copy that was taken earlier or later adds to its original. One that went its own way is another block."""
    shares: list[Share] = []
    seen: set[str] = set()
    for source, name in zip(sources, _names([source[0].folder.path for source in sources]), strict=True):
        for block, runs in _blocks(source, name):
            fresh = {each.original.id: each for each in runs if each.original.seal not in seen}
            seen |= {each.original.seal for each in runs}
            if not fresh:
                continue
            kin = (each for each in shares if each.block.campaign_id == block.campaign_id)
            if share := next((each for each in kin if not each.runs.keys() & fresh.keys()), None):
                share.block = replace(share.block, repeats=max(share.block.repeats, block.repeats))
            else:
                unused = _unused(block.name, [each.block.name for each in shares])
                shares.append(share := Share(replace(block, name=unused), source[0].folder))
            share.runs = dict(sorted((share.runs | fresh).items()))
    return shares


def _blocks(source: Sequence[Found], name: str) -> Iterator[tuple[Block, list[Found]]]:
    manifest = source[0].folder.manifest
    for block in manifest.blocks:
        yield block, [each for each in source if each.run.block == block.name]
    if not manifest.blocks:
        settings = manifest.campaign.settings
        facts = (manifest.id, manifest.created, manifest.bench, manifest.nodes, manifest.own_meters)
        repeats, seed = int(settings["repeats"]), int(settings.get("seed", 1))
        yield Block(name, *facts, repeats, seed, plugins=manifest.plugins), list(source)


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest ends of the paths that tell them apart, as for a/results and b/results."""
    parts = [Path(os.path.abspath(path)).parts[1:] for path in paths]
    length = 1
    while len({each[-length:] for each in parts}) < len(set(parts)):
        length += 1
    names = ("/".join(each[-length:]) for each in parts)
    return ["".join(letter if letter.isprintable() else "?" for letter in name) or "root" for name in names]


def _unused(name: str, taken: Sequence[str]) -> str:
    return next(
        each for each in (name, *(f"{name} ({number + 2})" for number in range(len(taken)))) if each not in taken
    )
