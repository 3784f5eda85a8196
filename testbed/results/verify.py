"""Recomputing a folder's results from its raw files, and naming what differs. Nothing is written."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...power.errors import BadInput, GatewattError
from ...workloads.base import Workload
from ...workloads.catalogue import WORKLOADS
from ..conditions.chosen import Conditions
from .cells import cell_columns, summarise
from .energy import METHODS
from .files import sha256
from .folder import CELLS_CSV, MANIFEST, RUNS_CSV, TRACE, Folder, counted, read_run
from .integrity import edits, foreign_runs, manifest_edit
from .joining.verify import joined_differences
from .modelled import with_model
from .plugins import other_version, why_no_workload
from .record import Run
from .rows import Row, run_columns, run_row
from .spreadsheet import read_sheet
from .table_check import Note, same, table_differences
from .validate import validate_runs


def differences(folder: Folder) -> Iterator[str]:
    """Among them may be a `Note`, which is no fault."""
    runs, faults = {}, []
    for path in folder.run_folders():
        try:
            if run := read_run(path):
                runs[path] = run
        except BadInput as damage:
            faults.append(str(damage))
    yield from faults
    workload = None
    if missing := why_no_workload(folder.manifest):
        unchecked = ", ".join(["operations", *folder.manifest.description.column_names])
        yield Note(
            f"{missing[0]}. So these were taken as recorded, and not recomputed: {unchecked}. Each run's energy, the "
            f"files' hashes and the tables were checked. {missing[1]}"
        )
    else:
        workload = WORKLOADS[folder.manifest.campaign.workload]
        if other := other_version(folder.manifest):
            yield Note(f"{other}, and recomputes the workload's own columns")
    every_run = list(runs.values())
    if edit := manifest_edit(folder, every_run):
        yield f"{MANIFEST} {edit}"
    foreign = {id(run): reason for run, reason in foreign_runs(folder.manifest, every_run)}
    for path, run in runs.items():
        found = [foreign[id(run)]] if id(run) in foreign else _run_differences(folder, path, run, workload)
        yield from (f"run {path.name}: {each}" for each in found)
    yield from (joined := list(joined_differences(folder, every_run)))
    if faults or foreign or joined:  # the tables' expected content is then unknown
        return
    every_run = [folder.with_joined(run) for run in every_run]
    try:
        validate_runs(folder, counted(every_run))
    except BadInput as damage:
        yield str(damage)
    else:
        yield from _tables(folder, counted(every_run), may_be_old=not any(run.campaign_id for run in every_run))


def _tables(folder: Folder, runs: Sequence[Run], *, may_be_old: bool) -> Iterator[str]:
    manifest = folder.manifest

    def run_table(method: int) -> tuple[list[str], list[Row]]:
        return run_columns(manifest, method), [run_row(manifest, run) for run in runs]

    def cell_table(method: int) -> tuple[list[str], list[Row]]:
        return cell_columns(manifest, cells := summarise(manifest, runs, method)), cells

    for name, table, key in ((RUNS_CSV, run_table, ["run"]), (CELLS_CSV, cell_table, list(manifest.campaign.factors))):
        if not (folder.path / name).exists():  # `report` rebuilds it
            continue
        sheet, (columns, rows) = read_sheet((folder.path / name).read_bytes()), table(2)
        if may_be_old and set(sheet.headings) & set(columns) <= set((old := table(1))[0]):
            columns, rows = old
        elif name == CELLS_CSV and list(table_differences(name, sheet, columns, rows, key)):
            earlier = summarise(manifest, runs, first_outlier_rule=True)
            rows = min(rows, earlier, key=lambda each: len(list(table_differences(name, sheet, columns, each, key))))
        yield from table_differences(name, sheet, columns, rows, key)


def _run_differences(folder: Folder, path: Path, run: Run, workload: Workload | None) -> Iterator[str]:
    yield from edits(path, run)
    for name, digest in run.files.items():
        if not (path / name).is_file():
            yield f"{name} is missing"
            return
        if sha256(path / name) != digest:
            yield f"{name} has changed since it was recorded"
    if not run.window:
        return
    if run.method not in METHODS:
        raise BadInput(f"{path} was measured by method {run.method}, which this gatewatt lacks. Upgrade gatewatt.")
    try:
        conditions = Conditions.described(folder.manifest.description)
        trace = path / TRACE if folder.manifest.own_meters else None
        sampled = METHODS[run.method](run, trace) if TRACE in run.files or not run.modelled else run
        again = conditions.with_results(with_model(sampled), path)
        cell = conditions.workloads_part(run.cell)
        recounted = workload.recompute(workload.complete(cell), path, run.counts) if workload else {}
    except (GatewattError, OSError, ValueError, LookupError) as error:  # a plug-in's parser may raise any of these
        yield f"its raw files no longer give a result: {error}"
        return
    stored = _flat(run)
    fresh = _flat(again) | {name: value for name, value in recounted.items() if name in stored}
    for name, value in fresh.items():
        if not same(stored.get(name), value):
            yield f"{name} is recorded as {stored.get(name)}, but the raw files give {value}"
    meters = next((each for each in folder.manifest.blocks if each.name == run.block), folder.manifest).meters
    for name, channel in again.channels.items():
        if name not in run.modelled and channel.calibration != meters.get(name):
            yield f"its trace has another {name} meter ({channel.meter}) or calibration than manifest.json names"


def _flat(run: Run) -> dict[str, Any]:
    energies = {
        f"{name}_{key}": value for name, channel in run.channels.items() for key, value in asdict(channel).items()
    }
    counted = {f"{role}_modelled_instructions": work.instructions for role, work in run.modelled.items()}
    return {"status": run.status, "operations": run.operations, **energies, **counted, **run.results}
