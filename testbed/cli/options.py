"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ...power.errors import BadInput

_MOST_SECONDS = 1e8
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")

CampaignArgument = Annotated[
    str, typer.Argument(metavar="CAMPAIGN", help="A campaign's YAML file, or the name of a built-in campaign.")
]
FolderArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override a factor or a setting of the campaign. Separate several values with commas.",
    ),
]
BenchOption = Annotated[
    str | None,
    typer.Option(
        "--bench", metavar="INVENTORY", help="The inventory of the bench to use. Default: 'virtual', the virtual bench."
    ),
]
MeterOption = Annotated[
    str | None,
    typer.Option(
        "--meter",
        metavar="KIND",
        help="Give 'none' to read no meter, and join a meter's own log later. On the virtual bench, name a real "
        "meter to read in place of the emulated one, such as rapl for this PC's whole processor.",
    ),
]
InfluxOption = Annotated[
    str | None,
    typer.Option(
        "--influx",
        metavar="URL",
        help="The address of your own InfluxDB. Its secret comes from GATEWATT_INFLUX_PASSWORD (with "
        "GATEWATT_INFLUX_USER) or GATEWATT_INFLUX_TOKEN. Default: the bench's monitor, or else the campaign's "
        "private one.",
    ),
]
PortOption = Annotated[
    int,
    typer.Option(
        "--port", min=0, max=65535, metavar="PORT", help="The port of the live page. With 0, any free port is used."
    ),
]


def read_option(flag: str, text: str, read: Callable[[str], Any]) -> Any:
    """Reads an option's value as a campaign file's would be."""
    try:
        return read(text.strip())
    except ValueError as error:
        raise BadInput(f"{flag}: {error}") from None


def read_time(flag: str, text: str, least: float = 0.001) -> float:
    """Seconds, from `10`, `500ms` or `72h`."""
    from ...workloads.values import seconds

    return read_option(flag, text, seconds(least, _MOST_SECONDS))


def check_plot(plot: Path | None) -> None:
    """Before any slow reading."""
    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise BadInput(f"--plot {plot}: the name must end in one of {', '.join(_PLOT_SUFFIXES)}. Rename it.")
    if plot and not plot.parent.is_dir():
        raise BadInput(f"--plot {plot}: there is no folder {plot.parent}. Make it, or choose another.")
