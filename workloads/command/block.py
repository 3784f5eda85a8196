"""Reading a campaign's `command:`, and the factors that the campaign makes up for it."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...power.errors import BadInput
from ...power.wording import unknown
from ..capture import PORTS
from ..entry import Entry
from ..values import Cell, Reader, count, seconds
from .client import COLUMNS
from .recipe import GIVEN, File, Recipe, placeholders

MAX_FILE_BYTES = 64 << 20

_KEYS = ("server", "client", "port", "ready", "deadline", "operations", "tally", "keys", "files", "executions")
_SHELL_WORDS = re.compile(r"\|\|?|&&?|;|\d?>.*|<")


def read_recipe(block: Entry, factors: Sequence[Entry], folder: Path) -> Recipe:
    """`folder` is the campaign file's."""
    entries = {entry.key: entry for entry in block.entries()}
    for key, entry in entries.items():
        if key not in _KEYS:
            raise BadInput(f"{entry.place}: {unknown('key', key, _KEYS)}")
    if "client" not in entries:
        raise BadInput(f"{block.place}: command needs a client, such as `client: [my-client, '{{address}}']`.")
    if "server" in entries and not {"port", "ready"} & set(entries):
        raise BadInput(
            f"{entries['server'].place}: gatewatt cannot tell when the server is ready. Give the `port` that it "
            "listens on, or give as `ready` a text that it prints on standard error."
        )
    given: dict[str, Any] = {key: _argv(entries[key]) for key in ("server", "client") if key in entries}
    readers: dict[str, Reader] = {
        "port": count(1024 if "server" in entries else 1, 65_535),  # a server of ours never runs as root
        "deadline": seconds(0.01, 86_400),
        "tally": _pattern,
        "executions": count(2, 1_000_000),
    }
    for key in ("port", "ready", "deadline", "operations", "tally", "keys", "executions"):
        if key in entries:
            given["deadline_seconds" if key == "deadline" else key] = _one(entries[key], readers.get(key, str))
    recipe = Recipe(**given, files=_files(entries["files"], folder) if "files" in entries else {})
    for factor in factors:
        if factor.key in (*GIVEN, *(column.name for column in COLUMNS)):
            raise BadInput(f"{factor.place}: gatewatt has its own use for the name {factor.key}. Rename this factor.")
    _check_placeholders(recipe, entries, factors)
    return recipe


def used_placeholders(block: Entry) -> set[str]:
    filled = (entry for entry in block.entries() if entry.key in ("server", "client", "operations", "keys"))
    return set(placeholders(*(word for entry in filled for word in entry.words())))


def check_recipe(block: Entry, recipe: Recipe, cells: Iterable[Cell], *, full_capture: bool) -> None:
    """What can be judged only once the cells and settings are known."""
    places = {entry.key: entry.place for entry in block.entries()}
    for cell in cells:
        for key, read in (("operations", recipe.operations_in), ("keys", recipe.key_kind)):
            try:
                read(cell)
            except ValueError as error:
                raise BadInput(f"{places[key]}: {key}: {error}") from None
    if full_capture and recipe.port not in PORTS:
        raise BadInput(
            f"{block.place}: `capture: full` and the factor `radio` need a port from {PORTS[0]} to {PORTS[-1]}, since "
            "only those are captured. Give the command such a `port`, or leave them out."
        )


def _argv(entry: Entry) -> list[str]:
    words = entry.words()
    if not entry.is_list():
        try:
            words = shlex.split(words[0])
        except ValueError as error:
            raise BadInput(f"{entry.place}: {entry.key}: {str(error).lower()}. Write it as a list.") from None
        if operator := next(filter(_SHELL_WORDS.fullmatch, words), None):
            raise BadInput(
                f"{entry.place}: {entry.key} is run without a shell, so {operator} would do nothing. "
                "Put it in a script under files, or write a list if it is meant as an argument."
            )
    if not (words and words[0]):
        raise BadInput(f"{entry.place}: {entry.key} is empty. Name a program, and then its arguments.")
    return words


def _one(entry: Entry, read: Reader) -> Any:
    words = entry.words()
    if len(words) != 1 or not words[0]:
        raise BadInput(f"{entry.place}: {entry.key} takes one value.")
    try:
        return read(words[0])
    except ValueError as error:
        raise BadInput(f"{entry.place}: {entry.key}: {error}") from None


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise ValueError(f"this is not a regular expression ({error}). Put a backslash before ( [ * + ?.") from None


def _files(entry: Entry, folder: Path) -> dict[str, File]:
    files = {}
    for name in entry.words():
        path = folder / name
        if not (path.is_file() and os.access(path, os.R_OK)):
            raise BadInput(
                f"{entry.place}: files: {path} is not a readable file. Paths start at the campaign's folder."
            )
        if path.name in files:
            raise BadInput(
                f"{entry.place}: files: two are named {path.name}, and all are copied into one folder. Rename one."
            )
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{entry.place}: files: {path} is over {MAX_FILE_BYTES >> 20} MiB. Install it on the hosts.")
        files[path.name] = File(path.read_bytes(), os.access(path, os.X_OK))
    return files


def _check_placeholders(recipe: Recipe, entries: Mapping[str, Entry], factors: Sequence[Entry]) -> None:
    names = [factor.key for factor in factors]
    network = ["address", *(["port"] if recipe.port else [])]
    uses = {
        "server": (placeholders(*recipe.server), [*names, *network]),
        "client": (placeholders(*recipe.client), [*names, *network, "count"]),
        "operations": (placeholders(recipe.operations), names),
        "keys": (placeholders(recipe.keys), names),
    }
    for key, (used, known) in uses.items():
        for name in used:
            if name not in known:
                problem = unknown("placeholder", name, known) if known else f"{name} is not a factor."
                raise BadInput(f"{entries[key].place}: {key}: {problem} For the text itself, write {{{{{name}}}}}.")
    for factor in factors:
        if not any(factor.key in used for used, _ in uses.values()):
            raise BadInput(
                f"{factor.place}: nothing under command uses {{{factor.key}}}, so its values would all measure the "
                "same thing. Use it, or remove it."
            )
