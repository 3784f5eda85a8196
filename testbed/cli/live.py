"""`gatewatt live`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from .options import BenchOption, InfluxOption, MeterOption, PortOption


def live(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A results folder, whose campaign may be running.")
    ] = None,
    capture: Annotated[
        Path | None, typer.Option("--capture", metavar="FILE", help="Replay this capture as a ladder diagram.")
    ] = None,
    bench: BenchOption = None,
    meter: MeterOption = None,
    influx: InfluxOption = None,
    port: PortOption = 0,
    listen: Annotated[
        str,
        typer.Option(
            "--listen",
            metavar="ADDRESS",
            help="The address to listen on. With 0.0.0.0, the whole network can see the page, with no login.",
        ),
    ] = "127.0.0.1",
) -> None:
    """Show a campaign's or a bench's power in a browser.

    With no DIR it is an oscilloscope on the bench. With a DIR it also starts the campaign's private InfluxDB again,
    unless --influx is off.

    \b
    Example:
      gatewatt live results/quick
      gatewatt live --bench inventory.yml
      gatewatt live --capture handshake.pcapng
    """
    from ...power.errors import BadInput
    from ..views import live_command

    if (folder or capture) and (bench or meter):
        raise BadInput("--bench and --meter are for the oscilloscope. Leave them out to show a folder or a capture.")
    if capture:
        capture = live_command.check_capture(capture)
        folder = folder or live_command.folder_of(capture)
    with suppress(KeyboardInterrupt):  # which is how this command is meant to end
        if folder:
            live_command.watch_folder(folder, capture, influx, listen, port)
        if capture:
            live_command.watch_capture(capture, listen, port)
        live_command.watch_bench(bench, meter, influx, listen, port)
