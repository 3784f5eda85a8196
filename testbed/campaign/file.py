"""From a campaign file and `--set` overrides to a checked campaign."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...power.errors import BadInput
from ...power.wording import nearest, unknown
from ...workloads.base import Workload
from ...workloads.catalogue import DEFAULT_WORKLOAD, WORKLOADS, campaigns
from ...workloads.description import OWN_PREFIX
from ...workloads.entry import Entry, Text
from ...workloads.factor import Factor
from ...workloads.values import AUTO, Reader, Value, choice
from ..conditions.chosen import Conditions, factor_names
from ..results.rows import own_name
from .campaign import MAX_RUNS, SETTING_READERS, Campaign, Choices, Settings, expand, unmatched
from .deciding import OFF, compared_factor
from .document import read_document, read_override
from .factor_names import check_factor_name
from .steps import with_steps_chosen

MAX_NAME_LENGTH = 200

_HEADINGS = ("name", "workload", "factors", "exclude", "add")
_MIN_FIRST_STAGE = 3
_ALL = "all"


def load_campaign(name: str, overrides: Sequence[str] = ()) -> Campaign:
    path = _find(name)
    top = {entry.key: entry for entry in read_document(path)}
    changes = {entry.key: entry for entry in map(read_override, overrides)}
    workload = _workload(changes.pop("workload", top.get("workload")), top, path)
    offered = Conditions.offered(workload, path.parent)
    readers = {factor.name: _reader(factor, workload) for factor in (*workload.factors, *offered.factors)}
    names: dict[str, str] = {}
    for factor in workload.factors:
        other_keys = dict.fromkeys(factor.aliases, readers[factor.name]) | dict(factor.other_keys)
        readers |= other_keys
        names |= dict.fromkeys(other_keys, factor.name)
    changes = _by_key(changes.values(), readers)
    setting_keys = {own_name(key, readers): key for key in SETTING_READERS}
    _check_keys(
        top, [*_HEADINGS, *_block_keys(), *setting_keys], [*readers], "is a factor. Indent it under `factors:`."
    )
    _check_keys(changes, ["name", *readers, *setting_keys], [], "")

    overridden = _read_factors({key: entry for key, entry in changes.items() if key in readers}, readers, names)
    given = (_choices(top["factors"], readers, names) if "factors" in top else {}) | overridden
    exclude, add = (
        [_choices(rule, readers, names) for rule in top[key].mappings()] if key in top else []
        for key in ("exclude", "add")
    )
    conditions = offered.only(set(given).union(*exclude, *add))
    known = (*workload.factors, *conditions.factors)
    factors = {factor.name: [factor.default] for factor in known} | given
    add = [added | {key: overridden[key] for key in added if key in overridden} for added in add]
    wildcards = _expand_wildcards(known, [factors, *add])
    _expand_wildcards(known, exclude)
    narrowed = overridden and path != Path(name)  # a built-in campaign's rules are not the user's to correct
    warnings = list(_idle_rules(top["exclude"], exclude, factors, names)) if exclude and not narrowed else []
    entries = top | changes
    settings = _settings({key: entries[written] for written, key in setting_keys.items() if written in entries})

    combinations = sum(math.prod(map(len, (factors | added).values())) for added in [{}, *add])
    if combinations * settings.repeats > MAX_RUNS:
        raise BadInput(
            f"{name}: {combinations:,} cells × {settings.repeats:,} repeats is over the limit of {MAX_RUNS:,} runs. "
            "Shorten a list, or lower repeats."
        )
    factors, exclude, add = with_steps_chosen(workload, conditions, factors, exclude, add)
    cells, left_out = expand(workload, conditions, factors, exclude, add)
    if not cells:
        raise BadInput(f"{name}: no cell is left: {'; '.join(left_out) or 'all are excluded'}. Change its factors.")
    if workload.block_help:
        captures = settings.capture == "full" or any(map(conditions.captures, cells))
        workload.check_block(top[workload.name], list(map(conditions.workloads_part, cells)), full_capture=captures)
    at_default = [factor.name for factor in known if factors[factor.name] == [factor.default]]
    for key in (key for key in at_default if factors[key] == [AUTO]):
        factors[key] = list(dict.fromkeys(value for cell in cells if (value := cell[key]) is not None)) or [AUTO]
    title = str(_single(entries["name"], _name)) if "name" in entries else _name(path.stem[:MAX_NAME_LENGTH])
    defaulted = frozenset(at_default).difference(*exclude, *add)
    campaign = Campaign(title, workload, factors, exclude, add, settings, cells, left_out, wildcards, defaulted)
    campaign = replace(campaign, conditions=conditions, warnings=warnings, stated=frozenset(given).union(*add))
    if settings.until_decided != OFF and not compared_factor(campaign):
        raise BadInput(
            f"{name}: until_decided needs something to compare. Give `programs` two values, or vary just one factor."
        )
    return campaign


def _idle_rules(heading: Entry, exclude: Sequence[Choices], factors: Choices, names: dict[str, str]) -> Iterator[str]:
    """They are no error, since `--set` may have narrowed the campaign."""
    for entry, rule in zip(heading.mappings(), exclude, strict=True):
        if name := unmatched(rule, factors):
            written = next(
                each
                for each in entry.entries()
                if name in (each.key, each.key.removeprefix(OWN_PREFIX), names.get(each.key))
            )
            values = " or ".join(text.text for text in written.texts())
            yield (
                f"{entry.place}: this exclude rule matches nothing, since no combination has {written.key} {values}. "
                "Correct it, or remove it."
            )


def _workload(chosen: Entry | None, top: dict[str, Entry], path: Path) -> Workload:
    """A file that has a workload's block need not name the workload."""
    blocks = [key for key in WORKLOADS.names() if key in top and _is_block(key)]
    name = str(_single(chosen, choice(*WORKLOADS.names()))) if chosen else next(iter(blocks), DEFAULT_WORKLOAD)
    workload = WORKLOADS.find(name)
    if other := next((key for key in blocks if key != name), None):
        raise BadInput(
            f"{top[other].place}: {other} is only for `workload: {other}`. Name that workload, or remove this section."
        )
    if not workload.block_help:
        return workload
    if name not in top:
        raise BadInput(f"{chosen.place if chosen else path}: this workload needs `{name}:`, {workload.block_help}.")
    ours = factor_names() - workload.placeholders(top[name]) | {OWN_PREFIX + each for each in factor_names()}
    factors = [each for each in (top["factors"].entries() if "factors" in top else []) if each.key not in ours]
    for factor in factors:
        check_factor_name(factor)
    return workload.with_block(top[name], factors, path.parent)


def _is_block(key: str) -> bool:
    """A plug-in that fails to load may have one, and is then named."""
    return key not in (*_HEADINGS, *SETTING_READERS) and bool(WORKLOADS.find(key).block_help)


def _block_keys() -> list[str]:
    return [name for name, workload in WORKLOADS.items() if workload.block_help]


def _reader(factor: Factor, workload: Workload) -> Reader:
    words = [_ALL] * bool(factor.every) + [AUTO] * (factor.name in workload.steps)
    return lambda text: text.lower() if text.lower() in words else factor.read(text)


def _expand_wildcards(factors: Sequence[Factor], lists: Sequence[Choices]) -> frozenset[str]:
    """Replaces each `all` with the values that it stands for, and gives the factors that had one."""
    found = set()
    for choices, factor in itertools.product(lists, factors):
        if factor.every and _ALL in choices.get(factor.name, ()):
            choices[factor.name] = list(dict.fromkeys([*factor.every, *choices[factor.name]]))
            choices[factor.name].remove(_ALL)
            found.add(factor.name)
    return frozenset(found)


def _choices(heading: Entry, readers: dict[str, Reader], names: dict[str, str]) -> Choices:
    entries = _by_key(heading.entries(), readers)
    _check_keys(
        entries,
        [*readers],
        [*_HEADINGS, *_block_keys(), *SETTING_READERS.keys() - readers],
        "is not a factor. Remove its indentation.",
    )
    return _read_factors(entries, readers, names)


def _read_factors(entries: dict[str, Entry], readers: dict[str, Reader], names: dict[str, str]) -> Choices:
    """`names` gives the factor that each of its other keys stands for."""
    for key, entry in entries.items():
        if names.get(key) in entries:
            raise BadInput(f"{entry.place}: {key} is another way to write {names[key]}. Keep one.")
    return {names.get(key, key): _values(entry, readers[key]) for key, entry in entries.items()}


def _by_key(entries: Iterable[Entry], readers: dict[str, Reader]) -> dict[str, Entry]:
    """A condition's factor may be written with our prefix even where it needs none."""
    found: dict[str, Entry] = {}
    for entry in entries:
        plain = entry.key.removeprefix(OWN_PREFIX)
        if plain in factor_names() and entry.key not in readers:
            if plain not in readers:
                raise BadInput(f"{entry.place}: {plain} is for a workload with traffic, and this has none. Remove it.")
            entry = replace(entry, key=plain)
        if entry.key in found:
            raise BadInput(f"{entry.place}: {plain} is given twice, first at {found[entry.key].place}. Keep one.")
        found[entry.key] = entry
    return found


def _settings(entries: dict[str, Entry]) -> Settings:
    given: dict[str, Any] = {
        key: _single(entries[key], read) for key, read in SETTING_READERS.items() if key in entries
    }
    settings = Settings(**given)
    rule = "precision" if settings.precision else "until_decided" if settings.until_decided != OFF else None
    if rule and settings.repeats < _MIN_FIRST_STAGE:
        raise BadInput(
            f"{entries[rule].place}: {rule} needs the spread of a first few runs. "
            f"Set repeats to {_MIN_FIRST_STAGE} or more; 5 is better."
        )
    return settings


def _find(name: str) -> Path:
    path = Path(name)
    if path.exists() and not path.is_dir():
        return path
    built_in = campaigns()
    if name.lower() in built_in:
        return built_in[name.lower()]
    guess = nearest(name, built_in)
    question = f" Did you mean {guess}?" if guess else ""
    unloaded = "".join(f"\nIt may belong to a workload that failed: {problem}." for problem in WORKLOADS.problems())
    raise BadInput(
        f"{name} is neither a file nor a built-in campaign.{question} Built in: {', '.join(built_in)}.{unloaded}"
    )


def _check_keys(entries: dict[str, Entry], allowed: list[str], misplaced: list[str], remedy: str) -> None:
    for key, entry in entries.items():
        if key in misplaced:
            raise BadInput(f"{entry.place}: {key} {remedy}")
        if key not in allowed:
            raise BadInput(f"{entry.place}: {unknown('key', key, allowed)}")


def _name(text: str) -> str:
    if len(text) > MAX_NAME_LENGTH:
        raise ValueError(f"it is over {MAX_NAME_LENGTH} characters. Shorten it.")
    return text.encode(errors="replace").decode()


def _single(entry: Entry, read: Reader) -> Value:
    texts = entry.texts()
    if len(texts) > 1:
        raise BadInput(f"{entry.place}: {entry.key} takes one value. Only factors take lists.")
    return _read(entry.key, texts[0], read)


def _values(entry: Entry, read: Reader) -> list[Value]:
    values: dict[Value, str] = {}
    for text in (part for whole in entry.texts() for part in _split(entry.key, whole, read)):
        value = _read(entry.key, text, read)
        if value in values:
            raise BadInput(f"{text.place}: {entry.key} lists {values[value]} twice, again as {text.text}. Keep one.")
        values[value] = text.text
    return list(values)


def _split(key: str, whole: Text, read: Reader) -> list[Text]:
    """`nginx, apache` is a list even without brackets. `131,072` is one number, and `128,512` could be either."""
    parts = [Text(part.strip(), whole.place) for part in re.split("[,;]", whole.text)]
    if whole.quoted and _readable(whole.text, read):
        return [whole]
    if whole.place.startswith("--set") and all(_readable(part.text, read) for part in parts):
        return parts  # there, a comma is the documented way to write a list
    if re.match(r"\d+,\d{1,2}\s*[a-zA-Z]", whole.text) or re.fullmatch(r"0,\d+", whole.text):
        raise BadInput(
            f"{whole.place}: {key}: the comma in {whole.text} may be a decimal one. "
            "Write a decimal point, or put a space after a list's commas."
        )
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", whole.text) and _readable(joined := whole.text.replace(",", ""), read):
        if all(_readable(part.text, read) for part in parts):
            listed = ", ".join(part.text for part in parts)
            raise BadInput(f"{whole.place}: {key}: {whole.text} is ambiguous. Write {joined}, or [{listed}].")
        return [Text(joined, whole.place)]
    return parts


def _readable(text: str, read: Reader) -> bool:
    try:
        read(text)
    except ValueError:
        return False
    return True


def _read(key: str, text: Text, read: Reader) -> Value:
    try:
        return read(text.text)
    except ValueError as error:
        raise BadInput(f"{text.place}: {key}: {error}") from None
