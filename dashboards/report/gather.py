"""Gathering a folder's runs into the `Study` that a report is made from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ...testbed.results.bounds import with_bounds
from ...testbed.results.cautions import cautions
from ...testbed.results.cells import summarise
from ...testbed.results.differences import bench_differences, software_changes
from ...testbed.results.effects import effects
from ...testbed.results.folder import Folder
from ...testbed.results.health import health
from ...testbed.results.record import VIRTUAL, Block, Joined, Manifest, Run
from ...testbed.results.rows import link_mbits, run_row
from ...testbed.results.step_energy import step_energies
from ...testbed.results.validate import validated_runs
from ...workloads.catalogue import WORKLOADS
from .study import Study

# What the generic sections need beyond the tables. Each is given the counted runs, and is `Study.analyses[name]`.
ANALYSES: dict[str, Callable[[Folder, Sequence[Run]], Any]] = {
    "effects": effects,
    "health": health,
    "cautions": cautions,
    "steps": step_energies,
    "runs": lambda _, runs: runs,  # for the page's explorer, which pairs them by round
}


def study_of(folder: Folder) -> Study:
    manifest, runs = folder.manifest, validated_runs(folder)
    campaign = manifest.campaign
    workload = WORKLOADS.get(campaign.workload)  # if it is not installed, the report has the generic sections
    cells = summarise(manifest, runs)
    analyses = {name: analyse(folder, runs) for name, analyse in ANALYSES.items()}
    return Study(
        name=campaign.name,
        workload=campaign.workload,
        description=manifest.description,
        meter=manifest.meter,
        channels=list(manifest.meters),
        factors=campaign.levels,
        planned_runs=campaign.run_count + sum(run.repeat > int(campaign.settings["repeats"]) for run in runs),
        cells=[with_bounds(manifest, cell) for cell in cells],
        raw_cells=cells,
        runs=[run_row(manifest, run) for run in runs],
        provenance=_provenance(manifest),
        analyses={**analyses, **(workload.analyse(folder, runs) if workload else {})},
        shared_cores=manifest.bench == VIRTUAL,
        link_mbits=sorted({speed for run in runs if (speed := link_mbits(manifest, run))}),
        blocks=len(manifest.blocks),
        generic_figures=not workload or workload.generic_figures,
        real_meters={
            name: str(each["meter"]) for name, each in manifest.meters.items() if each["meter"] != "simulated"
        },
    )


def _provenance(manifest: Manifest) -> dict[str, dict]:
    made = "merged" if manifest.blocks else "begun"
    begun = {"bench": manifest.bench, made: manifest.created, "gatewatt": manifest.gatewatt}
    return {
        "campaign": begun | manifest.campaign.settings,
        **{f"block {block.name}": _block_facts(manifest, block) for block in manifest.blocks},
        "factors": {
            name: ", ".join(manifest.description.format_value(name, value) for value in values)
            for name, values in manifest.campaign.levels.items()
        },
        **{
            f"{role} node": {"host": node.host} | node.hardware | node.settings | node.software
            for role, node in manifest.nodes.items()
        },
        **{
            f"{name} meter": {key: value for key, value in meter.items() if value}
            for name, meter in manifest.own_meters.items()
        },
        **{f"{each.channel} meter, log {each.number}": _joined_facts(manifest, each) for each in manifest.joined},
    }


def _block_facts(manifest: Manifest, block: Block) -> dict[str, Any]:
    """The nodes and meters that the page lists are the first block's."""
    first, own = (
        replace(manifest, bench=each.bench, nodes=each.nodes, meters=each.meters, joined=[])
        for each in (manifest.blocks[0], block)
    )
    facts = {"bench": block.bench, "begun": block.created, "repeats": block.repeats, "seed": block.seed}
    return facts | {"unlike the first": "; ".join([*bench_differences(first, own), *software_changes(first, own)])}


def _joined_facts(manifest: Manifest, joined: Joined) -> dict[str, Any]:
    placement = joined.placement
    return manifest.meters[joined.channel] | {
        "read from": joined.log_channel,
        "offset": f"{placement.offset_seconds:.3f} s ({'given' if placement.given else 'found'})",
        "drift": f"{placement.drift_ppm:z.1f} ppm",
        "loads found": f"{placement.runs_found} of {placement.runs_covered}",
        "margin": f"{placement.margin_ns / 1e9:.3g} s",
        "SHA-256": joined.files[joined.log][:16],
    }
