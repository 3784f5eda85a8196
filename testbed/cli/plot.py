"""`gatewatt plot`, and the options that it shares with `table`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..messages import say, warn
from .compare import Energy
from .options import FolderArgument

if TYPE_CHECKING:
    from ...dashboards.report.chosen.choice import Choice


class Scale(StrEnum):
    auto = "auto"
    linear = "linear"
    log = "log"


WhereOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FACTOR=VALUE", help="Use only these cells, such as payload=512,4KiB. May be repeated."),
]
ChannelOption = Annotated[
    list[str] | None, typer.Option(metavar="CHANNEL", help="Show only this channel. May be repeated.")
]
MetricOption = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Show this column, such as wire_bytes. May be repeated.")
]
EnergyOption = Annotated[
    Energy, typer.Option(case_sensitive=False, help="Show energy above idle, total energy, or both.")
]
BaselineOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FACTOR=VALUE", help="Show ratios to the cells that have this value. May be repeated."),
]
SeparateOption = Annotated[
    bool,
    typer.Option(
        "--separate-intervals",
        help="Give each ratio its own 95% interval. Default: the intervals all hold together with 95% confidence.",
    ),
]
WidthOption = Annotated[
    str,
    typer.Option(metavar="LENGTH", help="The printed width: column (8 cm), page (16.4 cm), or a length such as 3.5in."),
]


def plot(
    folder: FolderArgument,
    x: Annotated[str, typer.Option("--x", metavar="FACTOR", help="The factor along the axis.")],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="The figure to write: a .pdf, .svg or .png file. A .csv, .md or .tex file gets its numbers.",
        ),
    ],
    by: Annotated[str | None, typer.Option(metavar="FACTOR", help="The factor whose values are the series.")] = None,
    where: WhereOption = None,
    channel: ChannelOption = None,
    metric: MetricOption = None,
    energy: EnergyOption = Energy.net,
    baseline: BaselineOption = None,
    separate_intervals: SeparateOption = False,
    width: WidthOption = "column",
    height: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="The printed height. Default: what the panels need.")
    ] = None,
    scale: Annotated[Scale, typer.Option(case_sensitive=False, help="The scale of the values.")] = Scale.auto,
) -> None:
    """Draw a figure by the factors that you choose, at its printed width.

    Any other factor that varies gets panels: cells are never averaged together.

    \b
    Example:
      gatewatt plot results/quick --x security --by server --out energy.pdf
      gatewatt plot results/quick --x security --channel server --baseline security=http --out ratios.png
    """
    from ...dashboards.report.chosen.figure import make_figure

    choice = read_choice(folder, where, channel, metric, energy, baseline, separate_intervals)
    figure = make_figure(choice, x, by, width, height, scale.value)
    warnings = [*choice.warnings(), *figure.save(out)]
    print(figure.caption, flush=True)
    for warning in warnings:
        warn(warning)
    say(f"Wrote {out}")


def read_choice(
    folder: Path,
    where: Sequence[str] | None,
    channel: Sequence[str] | None,
    metric: Sequence[str] | None,
    energy: Energy,
    baseline: Sequence[str] | None,
    separate_intervals: bool,
) -> "Choice":
    from ...dashboards.report.chosen.choice import Choice, Request
    from ..results.folder import Folder

    request = Request(where or (), channel or (), metric or (), energy.value, baseline or (), separate_intervals)
    return Choice(Folder(folder), request)
