"""`gatewatt pcap`."""

import atexit
import gc
import io
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from functools import partial
from ipaddress import ip_address
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ...power.errors import BadInput, Failure
from ..messages import say, warn
from .options import check_plot, read_option
from .output import Format, FormatOption, print_record, print_rows

if TYPE_CHECKING:
    from ...pcap.source import Source
    from ...pcap.summary import Summary

app = typer.Typer(
    help="Time and replay packet captures, and model a radio's energy from them.",
    epilog="Example: gatewatt pcap timing probe.pcapng",
    no_args_is_help=True,
)

FileArgument = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A pcap or pcapng capture, which may be gzipped. Give - for standard input."),
]

UdpOption = Annotated[bool, typer.Option("--udp", help="Include UDP flows, such as DTLS, QUIC and CoAP.")]

MAX_BARS = 24
# A terminal has no room for every column. Those of these that are empty throughout are left out as well.
_TABLE_COLUMNS = (
    *("connection", "client", "server", "protocol", "frames", "bytes", "tls_version", "cipher_suite", "group"),
    *("resumed", "http_status", "client_hello", "server_hello", "first_data", "response", "last_frame"),
)

T = TypeVar("T")


@app.command()
def timing(
    file: FileArgument,
    format: FormatOption = Format.table,
    summary: Annotated[
        bool,
        typer.Option(
            "--summary",
            help="Print percentiles of each step for each server and cipher suite, in place of a row for each "
            "connection.",
        ),
    ] = False,
    keylog: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Decrypt with this SSLKEYLOGFILE, to time the encrypted steps too."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the median times into this PNG, SVG or PDF file.")
    ] = None,
    udp: UdpOption = False,
) -> None:
    """Time the steps of each TCP connection in a capture, and with --udp of each UDP flow.

    Times are seconds from its first frame. The table shows the main columns; CSV and JSON have them all.

    \b
    Example:
      gatewatt pcap timing probe.pcapng --format csv
      gatewatt pcap timing probe.pcapng --summary --plot steps.png
      gatewatt pcap timing sensor.pcap --udp
    """
    _tune_for_throughput()
    from ...pcap import summary as summaries
    from ...pcap.timing import COLUMNS, read_connections, read_csv_lines

    check_plot(plot)
    if format is Format.csv and not (summary or keylog or plot):
        _print_csv(COLUMNS, _read_first(read_csv_lines(_source(file), warn, udp=udp), file, udp))
        return
    if keylog:
        from ...pcap.keylog import read_decrypted

        connections = _read_first(read_decrypted(_source(file), keylog, warn, udp=udp), file, udp)
    else:
        connections = _read_first(read_connections(_source(file), warn, udp=udp), file, udp)
    tally = summaries.Tally()
    if summary:
        found = summaries.summarise(connections)
        _print(summaries.COLUMNS, (row for each in found for row in each.rows()), format)
    else:
        if plot:
            connections = map(tally.add, connections)
        if format is Format.csv:
            _print_csv(COLUMNS, (connection.csv_line() for connection in connections))
        else:
            rows = (connection.row() for connection in connections)
            _print(_TABLE_COLUMNS if format is Format.table else COLUMNS, rows, format)
        found = tally.summaries()
    if plot:
        _plot(found, plot)


@app.command()
def energy(
    file: FileArgument,
    radio: Annotated[
        str,
        typer.Option(metavar="PROFILE", help="The radio to model: wifi, lte, lte-m, or the file of your own profile."),
    ],
    device: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ADDRESS",
            help="The IP address of the device that has the radio. May be repeated. Default: the client's.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the radio's states into this PNG, SVG or PDF file.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Model the energy that a radio would spend on a capture's frames: waking, sending, and the tail.

    Nothing is measured. The radio sleeps before the first frame, and the last tail is counted whole.

    \b
    Example:
      gatewatt pcap energy sensor.pcap --radio lte-m --plot radio.png
      gatewatt pcap energy sensor.pcap --radio modem.yml --device 192.0.2.11
    """
    from ...pcap.radio.model import energy_once
    from ...pcap.radio.profile import find_profile
    from ...pcap.radio.traffic import read_traffic

    check_plot(plot)
    profile, addresses = find_profile(radio), [read_option("--device", text, ip_address) for text in device or ()]
    traffic = read_traffic(_source(file), addresses, warn)
    total, frames = energy_once(profile, traffic), len(traffic.time_ns)
    if not frames:
        warn(f"{file} holds no frame, so the radio never wakes{f' and {plot} was not drawn' if plot else ''}")
    record = {"meter": "modelled", "radio": profile.name, "device": " ".join(map(str, traffic.device)) or None}
    counts = {"frames": frames, "bytes_up": traffic.bytes_up, "bytes_down": traffic.bytes_down}
    print_record(record | {"joules": total.joules, **asdict(total), **counts, "idle_watts": profile.idle}, format)
    if plot and frames:
        from ...dashboards.radio_figure import radio_figure

        radio_figure(profile, traffic).savefig(plot, dpi=150)
        say(f"drew {plot}")


@app.command()
def replay(
    file: FileArgument,
    speed: Annotated[
        float,
        typer.Option(metavar="NUMBER", help="Play this many times faster than the capture. With inf, it never waits."),
    ] = 1,
    connection: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Play only this connection, as `gatewatt pcap timing` numbers them."),
    ] = None,
    wire: Annotated[
        bool, typer.Option("--wire", help="Send the frames over a private link, and report the timing error.")
    ] = False,
    interface: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="With --wire, send on this real interface in place of the private link."),
    ] = None,
    format: FormatOption = Format.table,
    udp: UdpOption = False,
) -> None:
    """Play a capture back at its own pace, as a ladder or on a wire.

    \b
    Example:
      gatewatt pcap replay probe.pcapng --connection 0 --speed 0.01
      gatewatt pcap replay probe.pcapng --wire
    """
    if interface is not None and not wire:
        raise BadInput(f"--interface would send real frames on {interface}. Add --wire if that is what you want")
    if wire:
        _replay_on_wire(_source(file), speed, connection, interface, format, udp)
        return

    from ...dashboards.ladder import ladder_lines
    from ...pcap.ladder import Rung, rungs
    from ...pcap.playback import paced

    played = _read_first(paced(rungs(_source(file), connection, warn, udp=udp), speed), file, udp)
    if format is Format.table:
        for line in ladder_lines(played, shutil.get_terminal_size((100, 24)).columns):
            print(line, flush=True)
    else:
        print_rows([field.name for field in fields(Rung)], map(vars, played), format)


def _replay_on_wire(
    source: "Source", speed: float, connection: int | None, name: str | None, format: Format, udp: bool
) -> None:
    from ...pcap import wire
    from ..bench.private_link import FAR, NEAR, on_private_link

    planned = wire.plan(source, speed, connection, warn, udp=udp)
    say(f"sending {len(planned)} frames over {planned[-1].due_ns / 1e9:.3f} s on {name or 'a private link'}")
    outcome = on_private_link(partial(wire.replay, planned, NEAR, FAR)) if name is None else wire.replay(planned, name)
    print_rows(list(asdict(outcome)), [asdict(outcome)], format)
    if outcome.captured < outcome.frames:
        raise Failure(
            f"{outcome.frames - outcome.captured} of {outcome.frames} frames were not captured again: they are "
            f"longer than the link's MTU (the longest has {max(len(frame.data) for frame in planned)} bytes), "
            "or came too fast for it. Raise the MTU or lower --speed"
        )


def _tune_for_throughput() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads spin as it is imported
    gc.set_threshold(1_000_000)  # reading makes no cycles, so looking for them is wasted
    atexit.register(gc.freeze)  # also as Python exits
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(write_through=False)  # PYTHONUNBUFFERED would make a system call of each row


def _source(file: Path) -> "Source":
    if str(file) != "-":
        return file
    if sys.stdin.isatty():
        raise BadInput("standard input is a terminal. Pipe a capture in, or name a file")
    return sys.stdin.buffer


def _read_first(items: Iterable[T], file: Path, udp: bool) -> Iterable[T]:
    """Reads up to the first item, so that a file which is no capture is refused before any heading is printed."""
    rest = iter(items)
    first = list(islice(rest, 1))
    if not first:
        warn(f"{file} holds no TCP connection{' or UDP flow' if udp else ''}")
    return chain(first, rest)


def _print_csv(columns: Sequence[str], lines: Iterable[str]) -> None:
    print(*columns, sep=",")
    sys.stdout.writelines(lines)


def _print(columns: Sequence[str], rows: Iterable[dict[str, object]], format: Format) -> None:
    if format is Format.table:
        rows = [{column: _microseconds(row[column]) for column in columns} for row in rows]
        columns = [column for column in columns if not rows or any(row[column] is not None for row in rows)]
    print_rows(columns, rows, format)


def _microseconds(value: object) -> object:
    return f"{value:.6f}" if isinstance(value, float) else value


def _plot(summaries: "Sequence[Summary]", path: Path) -> None:
    from ...dashboards.frame_figures import timing_figure

    if not summaries:
        raise BadInput(f"{path} was not drawn, as there is no connection to draw")
    if len(summaries) > MAX_BARS:
        warn(f"{path} shows the commonest {MAX_BARS} of {len(summaries)} kinds of connection")
    shown = sorted(summaries[:MAX_BARS], key=lambda summary: str(summary.kind))
    timing_figure({f"{each.kind} (n={each.connections})": each.medians() for each in shown}).savefig(path, dpi=150)
    say(f"drew {path}")
