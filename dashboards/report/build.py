"""Rebuilding all that is derived from a folder's runs: tables, figures and report.html."""

from collections.abc import Iterable
from itertools import chain

from ...testbed.conditions.chosen import Conditions
from ...testbed.results.cells import cell_columns
from ...testbed.results.files import write_atomically
from ...testbed.results.folder import CELLS_CSV, RUNS_CSV, Folder
from ...testbed.results.rows import run_columns
from ...testbed.results.spreadsheet import csv_bytes
from ...workloads.catalogue import WORKLOADS
from . import page
from .attachments import remove_outdated
from .gather import study_of
from .section import Section
from .study import Study


def rebuild(folder: Folder) -> Study:
    study, workload = study_of(folder), WORKLOADS.get(folder.manifest.campaign.workload)
    authors = [*([workload] if workload else []), *Conditions.described(study.description)]
    sheets = {
        RUNS_CSV: csv_bytes(run_columns(folder.manifest), study.runs),
        CELLS_CSV: csv_bytes(cell_columns(folder.manifest, study.raw_cells), study.raw_cells),
    }

    def own_sections(study: Study) -> Iterable[Section]:
        return chain.from_iterable(each.sections(study) for each in authors)

    files = dict(page.render(study, own_sections, sheets))
    if not study.damaged:  # or else these two may hold the last copy of a damaged run's results
        files = sheets | files
    remove_outdated(folder.path, files)
    for name, data in files.items():
        (folder.path / name).parent.mkdir(exist_ok=True)
        write_atomically(folder.path / name, data, durable=False)
    return study
