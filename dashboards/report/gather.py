"""Gathering a folder's runs into the `Study` that a report is made from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ...testbed.results.advice.contests import reader_of
from ...testbed.results.bounds import with_bounds
from ...testbed.results.cautions import cautions
from ...testbed.results.cells import good, summarise
from ...testbed.results.comparer import Comparer
from ...testbed.results.differences import bench_differences, software_changes
from ...testbed.results.effects import effects
from ...testbed.results.folder import Folder
from ...testbed.results.health import health
from ...testbed.results.record import VIRTUAL, Block, Joined, Manifest, Run
from ...testbed.results.rows import link_mbits, run_row
from ...testbed.results.standings import standings
from ...testbed.results.step_energy import step_energies
from ...testbed.results.validate import SoundRuns
from ...workloads.catalogue import WORKLOADS
from .damage import despite_damage, missing_traces
from .study import Study

# What the generic sections need beyond the tables. Each is given the counted runs, and is `Study.analyses[name]`.
ANALYSES: dict[str, Callable[[Folder, Sequence[Run]], Any]] = {
    "effects": effects,
    "health": health,
    "cautions": cautions,
    "steps": step_energies,
}


def study_of(folder: Folder) -> Study:
    folder = SoundRuns(folder)
    manifest, runs = folder.manifest, folder.counted_runs()
    campaign = manifest.campaign
    workload = WORKLOADS.get(campaign.workload)  # if it is not installed, the report has the generic sections
    cells, comparer, unread = summarise(manifest, runs), Comparer(manifest, runs), list(missing_traces(folder, runs))
    analyses = {name: despite_damage(analyse, folder, runs, unread) for name, analyse in ANALYSES.items()}
    analyses["standings"] = standings(comparer, analyses["health"].outliers)
    own = despite_damage(workload.analyse, folder, runs, unread) if workload else {}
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
        comparer=comparer,
        analyses={**analyses, **own},
        damaged={name: str(damage) for name, damage in folder.damaged.items()},
        unread=list(dict.fromkeys(unread)),
        devices=_devices(manifest, good(runs)),
        shared_cores=manifest.bench == VIRTUAL,
        link_mbits=sorted({speed for run in runs if (speed := link_mbits(manifest, run))}),
        blocks=len(manifest.blocks),
        generic_figures=not workload or workload.generic_figures,
        real_meters={
            name: str(each["meter"]) for name, each in manifest.meters.items() if each["meter"] != "simulated"
        },
    )


def _devices(manifest: Manifest, runs: Sequence[Run]) -> dict[str, str]:
    """A workload that measures one role has no server and client, whatever that role is called."""
    advisor, workload = reader_of(manifest).advisor, WORKLOADS.get(manifest.campaign.workload)
    found = {name: "microcontroller" for name in manifest.meters if runs and all(name in run.modelled for run in runs)}
    if workload and len(workload.roles) == 1:
        small = runs and all(advisor.on_microcontroller(workload.complete(run.cell)) for run in runs)
        found[workload.roles[0]] = "microcontroller" if small else "device"
    return found


def _provenance(manifest: Manifest) -> dict[str, dict]:
    made = "merged" if manifest.blocks else "begun"
    begun = {"bench": manifest.bench, made: manifest.created, "gatewatt": manifest.gatewatt}
    return {
        "campaign": begun | manifest.plugin_versions | manifest.campaign.settings,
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
        replace(manifest, bench=each.bench, nodes=each.nodes, meters=each.meters, plugins=each.plugins, joined=[])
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
