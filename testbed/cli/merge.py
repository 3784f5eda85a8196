"""`gatewatt merge`."""

from pathlib import Path
from typing import Annotated

import typer

from ..messages import say, warn
from .output import Format, FormatOption
from .report import report


def merge(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="The results folders to merge, all of the same campaign.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the merged campaign.")],
    as_factor: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Keep benches that differ apart, as the values of a new factor with this name."
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Average the folders even if their hardware or software differs.")
    ] = False,
    format: FormatOption = Format.table,
) -> None:
    """Make one campaign from several benches or days.

    The confidence intervals include the spread between the folders. No run is counted twice.

    \b
    Example:
      gatewatt merge results/bench-a results/bench-b results/bench-c --out results/all
    """
    from ..results.formatting import counted
    from ..results.merging import merge as merging

    manifest = merging.merge(folders, out, warn, as_factor, force).manifest
    shares = ", ".join(f"{block.name} ({counted(block.repeats, 'round')})" for block in manifest.blocks)
    say(f"Merged {counted(len(manifest.blocks), 'block')}: {shares}.")
    report(out, format)
