"""`gatewatt power energy`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...messages import warn
from ..log_flags import with_log_flags
from ..options import check_plot, read_time
from ..output import Format, FormatOption, print_rows

if TYPE_CHECKING:
    from ....power.logs import Hints
    from ....power.summary import Summary

TABLE_COLUMNS = ("channel", "meter", "joules", "error_joules", "mean_watts", "seconds", "samples", "gap_seconds")
TABLE_COLUMNS += ("rate_hz", "coverage")
MORE_COLUMNS = ("clipped_seconds", "missed_samples", "bridged_seconds", "min_volts", "faults", "started")


@with_log_flags
def energy(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A gatewatt trace, or another meter's CSV log.")],
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Start at this time, counted from the first sample.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="End at this time, counted from the first sample.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the trace into this PNG, SVG or PDF file.")
    ] = None,
    format: FormatOption = Format.table,
    *,
    hints: "Hints",
) -> None:
    """Integrate a trace, or another meter's log. Gaps are reported and left out.

    \b
    Example:
      gatewatt power energy meter.csv --from 2 --to 12 --plot meter.png
    """
    from ....power.summary import summarise

    check_plot(plot)
    first, last = (
        read_time(flag, text, least=0) if text else None for flag, text in (("--from", start), ("--to", end))
    )
    summary = summarise(file, first, last, hints)
    if plot:
        from ....power.plot import draw

        draw(summary, file.name, plot)
    print_summary(summary, format)


def print_summary(summary: "Summary", format: Format) -> None:
    for warning in summary.warnings:
        warn(warning)
    rows = [
        {"channel": each.channel.name, "meter": each.channel.meter, "started": each.started} | asdict(each.energy)
        for each in summary.channels
    ]
    print_rows(TABLE_COLUMNS if format is Format.table else TABLE_COLUMNS + MORE_COLUMNS, rows, format)
