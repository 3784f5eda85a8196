"""`gatewatt init`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ....power.errors import BadInput
from ...messages import say, warn
from .shapes import Shape

INVENTORY, CAMPAIGN = "inventory.yml", "campaign.yml"


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="The folder in which to write inventory.yml and campaign.yml.")
    ] = Path(),
    meter: Annotated[
        list[str] | None,
        typer.Option(
            "--meter",
            "--sensor",
            metavar="KIND[,KEY=VALUE...]",
            help="The kind of your meter, with the keys of its inventory entry. Give 'none' for a meter that has its "
            "own software. For a pair, give the server's and then the client's.",
        ),
    ] = None,
    shape: Annotated[
        Shape | None,
        typer.Option(
            case_sensitive=False,
            metavar="SHAPE",
            help="What is measured. " + " ".join(f"{each}: {each.meaning}." for each in Shape) + " Default: client.",
        ),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="[USER@]ADDRESS",
            help="The host that is measured, or 'local' for this machine. For a pair, give the server. For a "
            "microcontroller, give its serial port.",
        ),
    ] = None,
    peer: Annotated[
        str | None,
        typer.Option(
            metavar="[USER@]ADDRESS",
            help="The host at the other end: the client of a pair, or your remote server. With --shape client, give "
            "this machine's address.",
        ),
    ] = None,
    reader: Annotated[
        str | None,
        typer.Option(
            metavar="[USER@]ADDRESS",
            help="The host that reads the meter, or 'local' for this machine. Default: this machine if the meter is "
            "on one of its ports or on the network, and otherwise the measured board.",
        ),
    ] = None,
    board: Annotated[str | None, typer.Option(metavar="NAME", help="The name of the microcontroller's board.")] = None,
) -> None:
    """Write an inventory and a first campaign for your bench. It overwrites nothing.

    In a terminal, and without --meter, it asks for whatever the flags leave open.

    \b
    Example:
      gatewatt init
      gatewatt init --meter ina260 --host pi@192.0.2.11
      gatewatt init --shape closed --host 192.0.2.1 --meter shelly,url=http://192.0.2.7
    """
    from .bench import Wishes, draft
    from .files import check_absent, render, write_new
    from .questions import ask

    paths = (folder / INVENTORY, folder / CAMPAIGN)
    check_absent(paths)
    wishes = Wishes(shape, tuple(meter or ()), host, peer, reader, board)
    if not wishes.meters:
        if not (sys.stdin and sys.stdin.isatty()):
            raise BadInput(
                "there is no terminal to ask in, so name your meter with --meter, or give `--meter none`. "
                "`gatewatt init --help` has examples."
            )
        wishes = ask(wishes)
    bench = draft(wishes)
    texts = render(bench, *paths)
    write_new(dict(zip(paths, texts, strict=True)))
    print(*paths, sep="\n")
    for guess in bench.guesses:
        warn(f"{paths[0]}: {guess}")
    say("Read both files, and then:")
    say("\n".join(f"  {line}" for line in bench.next_steps(*paths)))
