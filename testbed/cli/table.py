"""`gatewatt table`."""

from pathlib import Path
from typing import Annotated

import typer

from ..messages import say, warn
from .compare import Energy
from .options import FolderArgument
from .output import print_table
from .plot import (
    BaselineOption,
    ChannelOption,
    EnergyOption,
    MetricOption,
    SeparateOption,
    WhereOption,
    WidthOption,
    read_choice,
)


def table(
    folder: FolderArgument,
    rows: Annotated[
        list[str] | None, typer.Option(metavar="FACTOR", help="The factor down the side. May be repeated.")
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="FACTOR", help="The factor across the top. May be repeated.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The table to write: a .tex, .md, .csv, .pdf, .svg or .png file. Default: print it."
        ),
    ] = None,
    where: WhereOption = None,
    channel: ChannelOption = None,
    metric: MetricOption = None,
    energy: EnergyOption = Energy.net,
    baseline: BaselineOption = None,
    separate_intervals: SeparateOption = False,
    width: WidthOption = "column",
) -> None:
    """Make a table by the factors that you choose, to fit a paper's column.

    Any other factor that varies gets rows: cells are never averaged together.

    \b
    Example:
      gatewatt table results/quick --rows security --columns server
      gatewatt table results/quick --rows security --columns server --baseline security=http --out ratios.tex
    """
    from ...dashboards.report.chosen.table import make_table
    from ..results.formatting import printable

    choice = read_choice(folder, where, channel, metric, energy, baseline, separate_intervals)
    made = make_table(choice, rows or (), columns or (), width)
    warnings = list(choice.warnings())
    if out:
        warnings += made.save(out)
    else:
        headings, *lines = ([printable(str(entry)) for entry in row] for row in (made.table.headings, *made.table.rows))
        print(printable(made.table.caption), end="\n\n")
        print_table(headings, lines)
        print("", printable(" ".join(made.table.notes)), sep="\n", flush=True)
    for warning in warnings:
        warn(warning)
    if out:
        say(f"Wrote {out}")
