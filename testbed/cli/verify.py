"""`gatewatt verify`."""

import typer

from ..messages import say, warn
from .options import FolderArgument
from .output import Format, FormatOption, print_rows


def verify(folder: FolderArgument, format: FormatOption = Format.table) -> None:
    """Recompute every result from the raw files.

    If anything differs from the recorded results, it names it and exits 1.

    \b
    Example:
      gatewatt verify results/quick
    """
    from ..results.folder import Folder
    from ..results.formatting import counted
    from ..results.plugins import why_no_workload
    from ..results.table_check import Note
    from ..results.verify import differences

    results = Folder(folder)
    found = []
    for line in differences(results):
        (warn if isinstance(line, Note) else found.append)(line)
    if format is Format.table:
        print("".join(f"{line}\n" for line in found), end="")
    else:
        print_rows(["difference"], ({"difference": line} for line in found), format)
    if found:
        remedy = "Restore the named files from a copy; `gatewatt report` rebuilds the tables."
        say(f"{counted(len(found), 'difference')}. {remedy}")
        raise typer.Exit(1)
    runs = list(results.runs())
    if why_no_workload(results.manifest):
        say(f"The energy of all {len(runs)} runs, and the tables, agree with their raw files.")
    else:
        say(f"All {len(runs)} runs, and the tables, agree with their raw files.")
    if untied := sum(not run.campaign_id for run in runs):
        say(f"The first release made {untied} of them: they fit the manifest, but cannot prove that it is unchanged.")
