"""`gatewatt setup`."""

import sys
from typing import Annotated

import typer

from ..messages import say, warn
from .options import SetOption
from .output import Format, FormatOption, print_rows


def setup(
    campaign: Annotated[
        str | None,
        typer.Argument(
            metavar="[CAMPAIGN]", help="Install only what this campaign needs. Give a YAML file or a built-in name."
        ),
    ] = None,
    overrides: SetOption = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also install the large tools for microcontrollers.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Install nothing. List what is missing, and exit 1 if anything is.")
    ] = False,
    format: FormatOption = Format.table,
) -> None:
    """List and install the system packages that this machine lacks. No new service is started or left enabled.

    Without a campaign it installs all but the tools for microcontrollers.

    \b
    Example:
      gatewatt setup --check
      gatewatt setup quick
    """
    from ...power.errors import BadInput, Failure
    from ...workloads import catalogue
    from .. import packages
    from ..campaign.file import load_campaign

    if campaign and everything:
        raise BadInput(f"--all installs what every campaign needs. Leave out either --all or {campaign}.")
    if overrides and not campaign:
        raise BadInput("--set changes a campaign. Name one, as in `gatewatt setup quick --set server=apache`.")
    for problem in () if campaign else catalogue.WORKLOADS.problems():
        warn(problem)
    names = [campaign] if campaign else map(str, catalogue.campaigns().values()) if everything else []
    campaigns = [load_campaign(name, overrides or ()) for name in names]
    wanted = [program for each in campaigns for program in packages.needed_by(each.workload, each.workload_cells)]
    lacking = packages.missing(wanted if campaign else [*packages.everything(), *wanted])
    extras = packages.missing_extras(each.workload.extras(each.workload_cells) for each in campaigns)
    rows = [{"missing": each.command, "package": each.package} for each in lacking]
    rows += [{"missing": module, "package": f"{package} (pip)"} for module, package in extras.items()]
    if rows or format is not Format.table:
        print_rows(("missing", "package"), rows, format)
    if rows and check:
        raise typer.Exit(1)
    if lacking:
        packages.install(sorted({program.package for program in lacking}))
    if lacking := packages.missing(lacking):
        raise Failure(f"this user still cannot run {packages.describe(lacking)}. Check its permissions.")
    for each in () if check else campaigns:
        each.workload.fetch(each.workload_cells)
    if extras:
        remedy = f"Read its licence, and run `{sys.executable} -m pip install {' '.join(extras.values())}`"
        problem = (
            f"this machine lacks {', '.join(extras)}, which is optional and which setup does not install. {remedy}"
        )
        if campaign:
            raise Failure(problem)
        warn(problem)
        return
    say(f"Everything that {campaign} needs is installed." if campaign else "Everything is installed.")
