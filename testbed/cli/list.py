"""`gatewatt list`."""

import inspect
import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .output import Format, FormatOption, print_rows, print_table

if TYPE_CHECKING:
    from ...power.plugins import Registry

_COLUMNS = ("type", "name", "package", "version", "description", "workload", "factors", "keys", "provides", "error")

Row = dict[str, Any]


class Part(StrEnum):
    workloads = "workloads"
    meters = "meters"
    campaigns = "campaigns"
    plugins = "plugins"


def list_installed(
    part: Annotated[
        Part | None, typer.Argument(help="List only this part. Default: all of them.", case_sensitive=False)
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the workloads with their factors, the meters with their keys, the campaigns and the plug-ins.

    A plug-in that cannot be loaded is named, with the cause.

    \b
    Example:
      gatewatt list
      gatewatt list workloads --format json
    """
    parts = {Part.workloads: _workloads, Part.meters: _meters, Part.campaigns: _campaigns, Part.plugins: _plugins}
    listed = {name: list(rows()) for name, rows in parts.items() if part in (name, None)}
    rows = [row for rows in listed.values() for row in rows]
    if format is not Format.table:
        print_rows(_COLUMNS, rows if format is Format.json else map(_as_text, rows), format)
        return
    for number, (name, rows_of_part) in enumerate(listed.items()):
        print("\n" * bool(number), end="")
        _print_part(name, [_as_text(row) for row in rows_of_part if name is Part.plugins or not row["error"]])
    if errors := dict.fromkeys(line for row in rows for line in (row.get("error") or "").splitlines()):
        print("", *(f"warning: {error}." for error in errors), sep="\n")


def _print_part(part: Part, rows: list[Row]) -> None:
    """The longest column comes last, where it may wrap."""
    columns = {
        Part.workloads: ("package", "factors"),
        Part.meters: ("package", "keys"),
        Part.campaigns: ("workload", "description"),
        Part.plugins: ("version", "provides"),
    }[part]
    if rows:
        print_table([rows[0]["type"], *columns], [[row[key] for key in ("name", *columns)] for row in rows])
    else:
        print(f"No {part.replace('plugins', 'plug-ins')} are installed.")


def _as_text(row: Row) -> Row:
    return {key: ", ".join(value) if isinstance(value, list | dict) else value for key, value in row.items()}


def _workloads() -> Iterator[Row]:
    from ...workloads.catalogue import WORKLOADS

    for row in _offered(WORKLOADS):
        if not row["error"]:
            workload = WORKLOADS[row["name"]]
            row["description"] = _summary(inspect.getdoc(inspect.getmodule(type(workload))))
            row["factors"] = {name: factor.default for name, factor in workload.describe().factors.items()}
        yield row


def _meters() -> Iterator[Row]:
    from ...power.meter import keys_of
    from ...power.meters import METERS
    from .init.sensor import manual

    for row in _offered(METERS):
        if not row["error"]:
            meter_class = METERS[row["name"]]
            row |= {"description": _summary(manual(meter_class)), "keys": list(keys_of(meter_class))}
        yield row


def _campaigns() -> Iterator[Row]:
    from ...workloads.catalogue import WORKLOADS, campaigns

    workloads = [row for row in _offered(WORKLOADS) if not row["error"]]
    owners = {path: row for row in workloads for path in WORKLOADS[row["name"]].campaigns()}
    for name, path in campaigns().items():
        lines = path.read_text("utf-8-sig", errors="replace").splitlines()
        comment = " ".join(line.lstrip("# ") for line in takewhile(lambda line: line.startswith("#"), lines))
        owner = owners[path]
        yield owner | {"type": "campaign", "name": name, "workload": owner["name"], "description": _summary(comment)}


def _plugins() -> Iterator[Row]:
    from ...power.meters import METERS
    from ...power.plugins import OWN_PACKAGE
    from ...workloads.catalogue import WORKLOADS

    rows = [row for registry in (WORKLOADS, METERS) for row in _offered(registry) if row["package"] != OWN_PACKAGE]
    for package in sorted({row["package"] for row in rows}):
        own = [row for row in rows if row["package"] == package]
        provides = [f"{row['type']} {row['name']}{' (failed)' * bool(row['error'])}" for row in own]
        error = "\n".join(row["error"] for row in own if row["error"]) or None
        yield own[0] | {"type": "plug-in", "name": package, "provides": provides, "error": error}


def _offered(registry: "Registry") -> Iterator[Row]:
    for offer in registry.offers:
        row = {"type": registry.noun, "name": offer.name, "package": offer.package, "version": offer.version}
        yield row | {"error": registry.problem(offer)}


def _summary(text: str | None) -> str:
    """The first sentence."""
    paragraph = " ".join((text or "").partition("\n\n")[0].split())
    return re.split(r"(?<=\.) (?=[A-Z])", paragraph, maxsplit=1)[0]
