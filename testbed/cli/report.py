"""`gatewatt report`."""

import textwrap
from collections import Counter

from ..messages import say, warn
from .options import FolderArgument
from .output import Format, FormatOption, print_rows, print_table

_MAX_ROWS = 48
_MAX_REASONS = 5
_LINE = 120


def report(folder: FolderArgument, format: FormatOption = Format.table) -> None:
    """Rebuild the tables, the figures and report.html.

    It also prints the summary.

    \b
    Example:
      gatewatt report results/quick --format csv
    """
    from ...dashboards.report.answer import answer
    from ...dashboards.report.build import rebuild
    from ...dashboards.report.notices import warnings
    from ...dashboards.report.tables import summary_table
    from ..results.cells import cell_columns
    from ..results.folder import Folder

    study = rebuild(results := Folder(folder))
    if format is not Format.table:
        print_rows(cell_columns(results.manifest, study.raw_cells), study.raw_cells, format)
    elif study.cells:
        table = summary_table(study)
        print(table.caption, *([f"With {study.fixed}."] if study.fixed else []), "", sep="\n")
        print_table(table.headings, [list(map(str, row)) for row in table.rows[:_MAX_ROWS]])
        print(f"... and {len(table.rows) - _MAX_ROWS} more in cells.csv\n" if len(table.rows) > _MAX_ROWS else "")
        found = answer(study)
        print(*(textwrap.fill(line, _LINE) for line in (found.headline, *found.saving)), sep="\n", end="\n\n")
    for reason, count in Counter(run["reason"] for run in study.runs if run["reason"]).most_common(_MAX_REASONS):
        warn(f"{count} of {len(study.runs)} runs: {reason}")
    for warning in warnings(study):
        warn(warning)
    say(f"Report: {folder / 'report.html'}")
