"""What a radio draws in each of its states, from a built-in profile or the user's file."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ...power.errors import BadInput
from ...power.quantities import CURRENT, ENERGY, POWER, TIME, VOLTAGE, Units, parse_quantity
from ...power.text import decode_typed
from ...power.yaml_text import compose

BUILT_IN = dict(sorted((path.stem, path) for path in Path(__file__).with_name("profiles").glob("*.yml")))
MAX_BYTES = 64 << 10

_EXAMPLES = {
    "source": "measured on our own modem",
    "voltage": "3.7 V",
    "wake": "260 ms at 1.2 W",
    "tail": "10 s at 50 mW",
    "send": "2 uJ/bit, 16 uJ/byte or 438 mW/Mbps",
    "receive": "2 uJ/bit, 16 uJ/byte or 52 mW/Mbps",
    "idle": "20 mW",
}
# What may follow the slash: the units before it, and the bytes that it stands for.
_PER = {
    "bit": (ENERGY, 1 / 8),
    "byte": (ENERGY, 1),
    **dict.fromkeys(("mbps", "mbit/s"), (POWER, 1e6 / 8)),
    **dict.fromkeys(("kbps", "kbit/s"), (POWER, 1e3 / 8)),
}
_LARGEST = 1e6  # of any quantity, in its SI unit


class Stage(NamedTuple):
    seconds: float
    watts: float


@dataclass(frozen=True)
class Profile:
    name: str
    text: str  # as it was written
    tail: tuple[Stage, ...]  # which each frame starts again
    wake: Stage = Stage(0, 0)  # noqa: RUF009 (a tuple)
    send: float = 0  # joules for a byte, beyond staying awake
    receive: float = 0
    idle: float = 0  # watts
    source: str = ""


def find_profile(name: str, folder: Path = Path()) -> Profile:
    """A built-in one, or else a file, whose path starts at `folder`."""
    for known, path in BUILT_IN.items():
        if re.sub(r"[-_ ]", "", name.lower()) == known.replace("-", ""):
            return read_profile(path, known)
    path = folder / os.path.expanduser(name)
    if not path.is_file():
        raise BadInput(f"there is no radio profile {path}. Name one of {', '.join(BUILT_IN)}, or a file of your own.")
    return read_profile(path, f"./{path.name}" if path.name in BUILT_IN else path.name)


def read_profile(path: Path, name: str) -> Profile:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path} is over {MAX_BYTES >> 10} KiB, which is too large for a radio profile.")
    text = decode_typed(data)
    nodes = _nodes(text, path)

    def read(key: str, node: yaml.Node, reader: Callable[[str], Any]) -> Any:
        try:
            if not isinstance(node, yaml.ScalarNode):
                raise ValueError("this must be one value")
            return reader(node.value.strip(" “”‘’"))
        except ValueError as error:
            place = f"{path}:{node.start_mark.line + 1}"
            raise BadInput(f"{place}: {key}: {error}. Write it like {_EXAMPLES[key]}.") from None

    tail = nodes.pop("tail", None)
    if not (stages := tail.value if isinstance(tail, yaml.SequenceNode) else [tail] if tail else []):
        raise BadInput(f"{path} has no tail. Add a line such as `tail: {_EXAMPLES['tail']}`.")
    volts = read("voltage", nodes.pop("voltage"), partial(_amount, units=VOLTAGE)) if "voltage" in nodes else 0
    stage, watts = partial(_stage, volts=volts), partial(_watts, volts=volts)
    readers = {"source": str, "wake": stage, "send": _per_byte, "receive": _per_byte, "idle": watts}
    given = {key: read(key, node, readers[key]) for key, node in nodes.items()}
    return Profile(name, text, tuple(read("tail", node, stage) for node in stages), **given)


def _nodes(text: str, path: Path) -> dict[str, yaml.Node]:
    root = compose(text, str(path))
    if not isinstance(root, yaml.MappingNode):
        raise BadInput(f"{path} is not a radio profile. A profile has lines such as `tail: {_EXAMPLES['tail']}`.")
    nodes = {}
    for key_node, node in root.value:
        key, place = str(key_node.value).strip().lower(), f"{path}:{key_node.start_mark.line + 1}"
        if key not in _EXAMPLES:
            raise BadInput(f"{place}: a radio profile has no key {key[:40]!r}. Its keys are {', '.join(_EXAMPLES)}.")
        if key in nodes:
            raise BadInput(f"{place}: {key} is given twice. Keep one. Write a tail of several stages as a list.")
        nodes[key] = node
    return nodes


def _amount(text: str, units: Units) -> float:
    if (amount := parse_quantity(text, units)) is None:
        raise ValueError(f"cannot read {text[:60]!r}, which needs a unit, and a point for any decimals")
    if not 0 <= amount <= _LARGEST:
        raise ValueError(f"{text[:60]} is {'negative' if amount < 0 else 'too large'}")
    return float(amount)


def _watts(text: str, volts: float) -> float:
    if parse_quantity(text, CURRENT) is None:
        return _amount(text, POWER)
    if not volts:
        raise ValueError(f"{text} is a current, so the profile needs a line such as `voltage: 3.7 V`")
    return volts * _amount(text, CURRENT)


def _stage(text: str, volts: float) -> Stage:
    parts = re.split(r"(?i)\s+at\s+|\s*@\s*", text)
    if len(parts) != 2:
        raise ValueError(f"{text[:60]!r} is not one time and one power")
    return Stage(_amount(parts[0], TIME), _watts(parts[1], volts))


def _per_byte(text: str) -> float:
    amount, _, per = (part.strip() for part in text.partition("/"))
    if (per := "byte" if per == "B" else per.lower()) not in _PER:
        raise ValueError(f"{text[:60]!r} does not say whether it is for a bit or a byte")
    units, size = _PER[per]
    return _amount(amount, units) / size
