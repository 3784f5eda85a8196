"""`gatewatt advise`."""

import sys
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...power.errors import BadInput
from ..messages import warn
from .options import FolderArgument, read_option
from .output import Format, FormatOption, print_rows, print_table

if TYPE_CHECKING:
    from ..results.advice.needs import Needs
    from ..results.advice.ranking import Advice
    from ..results.advice.selection import Selection
    from ..results.advice.use import Use
    from ..results.record import Run

_MAX_ROWS = 15
_BOTH = "both"
_CONNECTIONS = 1440
_BARE_LATENCY_SECONDS = 10  # from which a number without a unit is more likely milliseconds


class Auth(StrEnum):
    any = "any"
    certificate = "certificate"
    psk = "psk"


def advise(
    folder: FolderArgument,
    strength: Annotated[
        int,
        typer.Option(
            min=0,
            max=256,
            metavar="BITS",
            help="Require at least this security strength, such as 128.",
            show_default=False,
        ),
    ] = 0,
    forward_secrecy: Annotated[bool, typer.Option("--forward-secrecy", help="Require forward secrecy.")] = False,
    auth: Annotated[
        Auth, typer.Option(case_sensitive=False, help="Require the server to authenticate in this way.")
    ] = Auth.any,
    post_quantum: Annotated[bool, typer.Option("--post-quantum", help="Require a post-quantum key exchange.")] = False,
    client_auth: Annotated[bool, typer.Option("--client-auth", help="Require the client to authenticate too.")] = False,
    max_latency: Annotated[
        str | None, typer.Option(metavar="TIME", help="Require an operation to take at most this long, such as 500ms.")
    ] = None,
    flash: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Require a microcontroller's code to fit in this much flash, such as 64KiB."),
    ] = None,
    ram: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Require a microcontroller's data to fit in this much RAM, such as 32KiB."),
    ] = None,
    channel: Annotated[
        str,
        typer.Option(
            "--channel",
            "--spare",
            metavar="CHANNEL",
            help="Rank by the energy of this channel, and print its settings: client, server, another channel, or "
            "both.",
        ),
    ] = _BOTH,
    every: Annotated[
        str | None,
        typer.Option(
            "--every",
            "--interval",
            metavar="TIME",
            help="The time from one operation to the next, such as 10s. With it, reconnecting, resuming and staying "
            "connected are ranked against each other.",
        ),
    ] = None,
    connections: Annotated[
        str | None,
        typer.Option(
            metavar="COUNT", help=f"The number of operations in a day, in place of --every. Default: {_CONNECTIONS}."
        ),
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(
            "--payload",
            "--bytes",
            metavar="SIZE",
            help="The payload of each operation. Default: the smallest that was measured.",
        ),
    ] = None,
    link: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use the cells that were measured over this link, such as lte-m.")
    ] = None,
    radio: Annotated[
        str | None,
        typer.Option(
            metavar="PROFILE",
            help="Add the modelled energy of the client's radio. Give a profile's name, such as lte-m, or its file.",
        ),
    ] = None,
    life: Annotated[
        str | None, typer.Option(metavar="TIME", help="Find the battery that would last this long, such as 5y.")
    ] = None,
    battery: Annotated[
        str | None,
        typer.Option(
            metavar="ENERGY", help="Find how many days this battery would last, such as 10Wh or '2000 mAh 3.7 V'."
        ),
    ] = None,
    idle: Annotated[
        str | None, typer.Option(metavar="POWER", help="Your device's idle power, such as 5mW. Default: the bench's.")
    ] = None,
    allow_deprecated: Annotated[
        bool, typer.Option("--allow-deprecated", help="Also rank configurations that are broken or deprecated.")
    ] = False,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="FACTOR=VALUE", help="Use only these cells, such as server=nginx. May be repeated."),
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Name the cheapest measured configuration that meets your needs, with its energy, traffic and battery.

    \b
    Example:
      gatewatt advise results/telemetry --channel client --every 10s --radio lte-m --idle 20uW --life 5y
      gatewatt advise results/suites --strength 128 --forward-secrecy --auth certificate --channel client
      gatewatt advise results/quick --connections 8640 --battery '2000 mAh 3.7 V'
    """
    from ...pcap.radio.profile import find_profile
    from ...workloads import values
    from ..results.advice.battery import read_days, read_joules, read_watts
    from ..results.advice.needs import FLASH, LATENCY, LIFE, RAM, Needs
    from ..results.advice.selection import Selection
    from ..results.advice.use import DAY_SECONDS, Use
    from ..results.folder import Folder

    if every is not None and connections is not None:
        raise BadInput("--every and --connections each say how often an operation happens. Keep one.")
    seconds = _read("--every", every, values.seconds(0.001, 366 * DAY_SECONDS))
    count = _read("--connections", connections, values.count(1, 10**10)) or _CONNECTIONS
    radio = None if radio is None or radio.strip().lower() in ("none", "off") else radio.strip()
    use = Use(
        spared=channel.lower(),
        per_day=DAY_SECONDS / seconds if seconds else count,
        size=_read("--payload", size, values.size(0, 1 << 30)),
        battery_joules=_read("--battery", battery, read_joules),
        idle_watts=_read("--idle", idle, read_watts),
        life_days=_read("--life", life, read_days),
        radio=_read("--radio", radio, find_profile),
        spaced=bool(seconds),
    )
    if use.idle_watts and not (use.battery_joules or _shows_budget(use)):
        raise BadInput("--idle only affects a day's energy and a battery. Add --battery, --life or --every.")
    limits = {
        LATENCY: _read(LATENCY, max_latency, _read_latency),
        FLASH: _read(FLASH, flash, values.size(1, 1 << 30)),
        RAM: _read(RAM, ram, values.size(1, 1 << 30)),
        LIFE: use.battery_joules and use.life_days,
    }
    limits = {flag: limit for flag, limit in limits.items() if limit}
    needs = Needs(strength, forward_secrecy, auth.value, allow_deprecated, post_quantum, client_auth, limits)

    selection = Selection(Folder(folder), use)
    for name, _, text in (condition.partition("=") for condition in where or ()):
        selection.ask(name.strip().lower(), text.strip(), f"--where {name.strip()}")
    for name, text in (("link", link), ("radio", radio)):
        if text is not None:
            selection.ask(selection.key_of(name), text.strip(), f"--{name}")
    _answer(selection, needs, use, format)


def _read(flag: str, text: str | None, read: Callable[[str], Any]) -> Any:
    return None if text is None else read_option(flag, text, read)


def _read_latency(text: str) -> object:
    from ...workloads.values import seconds

    if text.replace(".", "", 1).isdecimal() and float(text) >= _BARE_LATENCY_SECONDS:
        raise ValueError(f"{text} could be seconds or milliseconds. Write its unit, such as {text}ms.")
    return seconds(1e-9, 86_400)(text)


def _shows_budget(use: "Use") -> bool:
    return bool(use.spaced or use.life_days or use.radio)


def _answer(selection: "Selection", needs: "Needs", use: "Use", format: Format) -> None:
    from ..results.advice import ranking, remarks, rows
    from ..results.advice.followup import Followup
    from ..results.advice.use import Unanswered
    from ..results.modelled import SIMULATED
    from ..results.record import meter_label

    folder, reader = selection.folder, selection.reader
    followup = Followup(selection.workload, reader, selection.conditions, needs, use, selection.asked)

    def offer(best: Sequence["Run"]) -> None:
        """Standard output stays CSV or JSON alone."""
        if campaign := followup.campaign(best, selection.runs):
            print(f"\n{campaign}\n", file=sys.stdout if format is Format.table else sys.stderr, flush=True)

    for warning in selection.warnings():
        warn(warning)
    try:
        selection.narrow()
        advice = ranking.advise(folder, reader, selection.runs, selection.chosen, needs, use)
    except Unanswered:
        groups, _ = ranking.candidates(reader, selection.chosen, needs, use)
        offer([groups[each][0] for each in sorted(groups, key=lambda each: len(needs.unmet_security(each)))])
        raise
    emulated = any(advice.choices[0].run.modelled.get(name) for name in advice.channels)
    meter = SIMULATED if emulated else meter_label({name: folder.manifest.meters[name] for name in advice.channels})
    if format is Format.table:
        _print_tables(advice, needs, use, meter)
    else:
        found = rows.rows(advice, use, meter)
        print_rows(list(found[0]), found, format)
    if any(choice.beyond for choice in advice.choices):
        offer([choice.run for choice in advice.choices])
    failures = (each for first in advice.ranked[:1] for each in selection.failures(first.run))
    for warning in (*failures, *remarks.warnings(advice, needs, use)):
        warn(warning)
    if meter == SIMULATED:
        warn("the energy is simulated: it compares work, and does not predict a board's joules or days")


def _print_tables(advice: "Advice", needs: "Needs", use: "Use", meter: str) -> None:
    from ..results.advice import remarks, tables
    from ..results.formatting import energy_label

    shown = [*advice.ranked[:_MAX_ROWS], *advice.unranked[:_MAX_ROWS]]
    more = len(advice.choices) - len(shown)
    print(tables.caption(advice, use, energy_label(meter)), end="\n\n")
    print_table(*tables.ranking(shown, needs, use))
    print(f"... and {more} more with --format csv\n" if more else "")
    if _shows_budget(use):
        print(tables.budget_caption(shown, use, meter), end="\n\n")
        print_table(*tables.budget(shown, use))
        print()
    print(*remarks.remarks(advice, use), sep="\n")
    for snippet in remarks.settings(advice):
        print(f"\nFor {snippet.place}:\n\n{snippet.text.rstrip()}")
