"""Parsing a campaign file, or a `--set` override, into entries."""

from pathlib import Path

import yaml

from ...power.errors import BadInput
from ...power.text import decode_typed
from ...power.yaml_text import compose
from ...workloads.entry import Entry, entries_of, normalise_key

MAX_BYTES = 256 << 10


def read_document(path: Path) -> list[Entry]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path} is over {MAX_BYTES >> 10} KiB, which is too large for a campaign file.")
    root = compose(decode_typed(data), str(path))
    if not isinstance(root, yaml.MappingNode):
        raise BadInput(f"{path}: this is not a campaign. It should start with a line such as `workload: web`.")
    return entries_of(root, str(path))


def read_override(assignment: str) -> Entry:
    """`--set KEY=VALUE`. A value in square brackets is a list; any other is taken as it stands."""
    source = f"--set {assignment}"
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise BadInput(f"{source}: write KEY=VALUE, such as repeats=3.")
    node = compose(value, source) if value.startswith("[") else None
    return Entry(normalise_key(key).removeprefix("factors."), source, node or yaml.ScalarNode("", value), source)
