"""`gatewatt join`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...power.errors import BadInput
from ..messages import say, warn
from .log_flags import with_log_flags
from .options import FolderArgument, read_time
from .output import Format, FormatOption, print_record

if TYPE_CHECKING:
    from ...power.logs import Hints

_MOST_OFFSET_SECONDS = 4e9
_MOST_DRIFT_PPM = 100_000


@with_log_flags
def join(
    folder: FolderArgument,
    log: Annotated[Path, typer.Argument(metavar="LOG", help="Another meter's CSV log, or a gatewatt trace.")],
    name: Annotated[
        str,
        typer.Option(
            "--as",
            metavar="CHANNEL",
            help="The name of the new channel. Use server or client if the log measures that role and it has no "
            "channel yet.",
        ),
    ],
    channel: Annotated[
        str | None, typer.Option(metavar="NAME", help="The channel to take from the log, if the log has several.")
    ] = None,
    offset: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="The time by which the log's clock is ahead. For a log without dates, give its time at the start of "
            "the first load. Default: found from the loads.",
        ),
    ] = None,
    drift: Annotated[
        float | None,
        typer.Option(
            metavar="PPM",
            help="The parts per million by which the log's clock runs fast. Default: found from the loads.",
        ),
    ] = None,
    partial: Annotated[
        bool,
        typer.Option(
            "--partial", help="Accept a log that covers only some runs. Another log may then fill in the rest."
        ),
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the logs that were joined under this name before.")
    ] = False,
    format: FormatOption = Format.table,
    *,
    hints: "Hints",
) -> None:
    """Add another meter's log to a results folder, as a channel.

    It finds the offset and drift of the log's clock from the runs' loads, and refuses a doubtful fit.

    \b
    Example:
      gatewatt run quick --meter none --bench inventory.yml --out results/quick
      gatewatt join results/quick meter.csv --as client
    """
    from ...dashboards.report.build import rebuild
    from ..results.cautions import joined_logs
    from ..results.folder import REPORT, Folder
    from ..results.joining.join import Request, join_log

    if drift is not None and not abs(drift) <= _MOST_DRIFT_PPM:
        raise BadInput(f"--drift {drift:g}: give parts per million, up to {_MOST_DRIFT_PPM} either way.")
    name = name.strip().lower()
    request = Request(log, name, hints, channel, _signed_seconds(offset) if offset else None, drift, partial, replace)
    placement = join_log(folder, request, warn).placement
    results = Folder(folder)
    runs = results.counted_runs()
    rebuild(results)
    measured = [run.channels[name] for run in runs if name in run.channels]
    facts = {
        "channel": name,
        "meter": results.manifest.meters[name]["meter"],
        "offset_seconds": f"{placement.offset_seconds:.3f}" if format is Format.table else placement.offset_seconds,
        "drift_ppm": round(placement.drift_ppm, 2),
        "loads_covered": placement.runs_covered,
        "loads_found": placement.runs_found,
        "correlation": placement.correlation and round(placement.correlation, 3),
        "scatter_seconds": placement.scatter_seconds and round(placement.scatter_seconds, 4),
        "margin_seconds": round(placement.margin_ns / 1e9, 4),
        "runs": len(runs),
        "runs_with_energy": sum(result.net_joules is not None for result in measured),
    }
    print_record(facts, format)
    for reason, count in Counter(run.reason for run in runs if f"{name}: no energy" in run.reason).most_common(5):
        warn(f"{count} of {len(runs)} runs: {reason}")
    for caution in joined_logs(results.manifest, runs):
        warn(caution)
    say(f"Report: {folder / REPORT}")


def _signed_seconds(text: str) -> float:
    text = text.strip()
    try:
        seconds = float(text)
    except ValueError:
        seconds = read_time("--offset", text.removeprefix("-").removeprefix("+"), least=0)
        return -seconds if text.startswith("-") else seconds
    if not abs(seconds) <= _MOST_OFFSET_SECONDS:
        raise BadInput(f"--offset {text}: give seconds, such as 12.5, or a time such as -2h.")
    return seconds
