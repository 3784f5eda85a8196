"""`gatewatt run`."""

import errno
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...power.errors import Failure
from ..messages import say
from .options import BenchOption, CampaignArgument, MeterOption, PortOption, SetOption, read_time
from .output import Format, FormatOption
from .report import report


def run(
    campaign: CampaignArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The results folder to write, or to resume.")],
    overrides: SetOption = None,
    bench: BenchOption = None,
    meter: MeterOption = None,
    programs: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Use the programs and libraries in this folder's bin, sbin and lib before the system's. The folder "
            "must exist on the server and the client.",
        ),
    ] = None,
    influx: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="The address of your own InfluxDB, or 'off' for none. `gatewatt sync --help` says how to give its "
            "secret.",
        ),
    ] = None,
    port: PortOption = 0,
    budget: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Stop after the last whole round that fits in this time, such as 72h."),
    ] = None,
    detach: Annotated[
        bool, typer.Option("--detach", help="Run in the background, and keep running after you log out.")
    ] = False,
    notify: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND",
            help="Run this shell command when the campaign pauses or ends. It gets a message on standard input.",
        ),
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Run a campaign, or resume it if the --out folder holds it already.

    \b
    Example:
      gatewatt run quick --out results/quick
      gatewatt run mine.yml --bench inventory.yml --out results/mine --detach
      gatewatt run mine.yml --bench inventory.yml --meter none --out results/mine
    """
    from ..campaign.file import load_campaign

    chosen = load_campaign(campaign, overrides or ())
    budget_seconds = read_time("--budget", budget, least=1) if budget else None

    from ..campaign import detach as background
    from ..campaign.session import run_campaign
    from ..campaign.watchers import Watchers

    if detach:
        raise typer.Exit(background.detach([word for word in sys.argv[1:] if word != "--detach"], out))
    watchers = Watchers(chosen, out, notify)
    try:
        with background.staying_awake():
            progress = run_campaign(
                chosen,
                out,
                watchers,
                bench=bench,
                meter=meter,
                programs=str(programs.absolute()) if programs else None,
                influx=influx,
                port=port,
                budget_seconds=budget_seconds,
            )
        report(out, format)
        say(f"To open the live page again: {shlex.join(['gatewatt', 'live', str(out)])}")
    except KeyboardInterrupt:
        say("Stopped. Every finished run is kept; run the same command again to go on.")
        watchers.notify("stopped", "stopped before its end")
        raise typer.Exit(130) from None
    except Exception as error:
        watchers.notify("stopped", f"stopped by an error: {error}")
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "Every finished run is kept: make room, and run the same command again."
            raise Failure(f"{error.filename or out}: {error.strerror}. {remedy}") from None
        raise
    ending = "finished" if progress.state == "finished" else f"stopped at its budget, short of {progress.total} runs"
    watchers.notify(progress.state, f"{ending}, with {progress.failed} of {progress.done} runs failed")
    if progress.failed:
        raise typer.Exit(1)
