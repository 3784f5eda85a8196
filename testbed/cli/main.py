"""Lists the commands, and runs the one that is asked for."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from . import pcap, power
from .advise import advise
from .compare import compare
from .doctor import doctor
from .encoding import allow_any_locale
from .errors import errors_as_messages
from .grafana import grafana
from .init import init
from .join import join
from .list import list_installed
from .live import live
from .merge import merge
from .plan import plan
from .plot import plot
from .provision import provision
from .report import report
from .run import run
from .setup import setup
from .status import status
from .sync import sync
from .table import table
from .verify import verify

app = typer.Typer(
    help="Measure what transport security costs an IoT device, in joules.",
    epilog="Example: gatewatt run quick --out results/quick",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = (setup, init, plan, run, join, merge, status, report, verify, compare, advise, plot, table)
for command in (*_COMMANDS, provision, doctor, live, sync, grafana):
    app.command()(command)
app.command("list")(list_installed)
app.add_typer(power.app, name="power")
app.add_typer(pcap.app, name="pcap")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gatewatt {version('gatewatt')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Those that come before the command."""


@contextmanager
def _output_written() -> Iterator[None]:
    """Python would write the last of it while it shuts down, when a full disk can no longer be given a message."""
    try:
        yield
    finally:
        with suppress(BrokenPipeError):  # its reader, such as `head`, has all that it wants
            if sys.stdout:
                sys.stdout.close()


def main() -> None:
    allow_any_locale()
    # SIGTERM, or a closed terminal, cleans up as Ctrl-C does.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        with errors_as_messages(), _output_written():
            sys.exit(app(prog_name="gatewatt", standalone_mode=False))
    finally:
        # Nothing is left to clean up, and Python prints a traceback if it is interrupted while it shuts down.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is signal.default_int_handler:
                signal.signal(number, signal.SIG_DFL)
