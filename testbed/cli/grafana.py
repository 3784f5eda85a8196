"""`gatewatt grafana`."""

from pathlib import Path
from typing import Annotated

import typer


def grafana(
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder in which to write the files.")],
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A results folder, whose private InfluxDB Grafana is to read."),
    ] = None,
    influx: Annotated[
        str | None,
        typer.Option(
            "--influx",
            metavar="URL",
            help="Read your own InfluxDB, at this address. `gatewatt sync --help` says how to give its secret.",
        ),
    ] = None,
    grafana_home: Annotated[
        str, typer.Option("--grafana-home", metavar="DIR", help="The folder in which Grafana will find these files.")
    ] = "/etc/grafana",
) -> None:
    """Write the data source and dashboards for your own Grafana.

    \b
    Example:
      gatewatt grafana results/quick --out grafana
    """
    import shlex

    from ...dashboards.grafana import provisioning
    from ...dashboards.influx.address import database_at
    from ...dashboards.influx.private import PrivateServer
    from ...power.errors import BadInput
    from ..messages import say
    from ..results.folder import Folder
    from ..views.destination import campaign_home

    if folder and out.resolve().is_relative_to(folder.resolve()):
        raise BadInput(
            "--out: these files hold a password, which a results folder must not. Choose a folder outside it."
        )
    if influx:
        database = database_at(influx)
    elif folder:
        database = PrivateServer(campaign_home(Folder(folder).manifest.id)).reader
    else:
        raise BadInput("no InfluxDB is named for Grafana to read. Name a results folder, or give --influx URL.")
    home = grafana_home.rstrip("/")
    for path in provisioning.write(out, database, home):
        print(path)
    steps = [
        ["sudo", "cp", "-r", f"{out}/.", home],
        ["sudo", "chown", "grafana", f"{home}/{provisioning.DATA_SOURCE}"],
        ["sudo", "systemctl", "restart", "grafana-server"],
        *([] if influx else [["gatewatt", "live", str(folder)]]),
    ]
    say("\n  ".join(["Next, for a Grafana on this machine:", *map(shlex.join, steps)]))
