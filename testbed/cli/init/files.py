"""The two files: their text, and writing them without harming any that exists."""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import jinja2
import yaml

from ....power.errors import BadInput
from ....workloads.catalogue import STARTERS
from ...bench.inventory import read_inventory
from .bench import Draft

_FOR_A_LOG = (
    "# min_seconds: 22                          # for a log of one sample a second; the default needs 22 a second\n"
)


def check_absent(paths: Sequence[Path]) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise BadInput(f"{path} exists, and is never overwritten. Move it, or name another folder.")
        if path.parent.exists() and not path.parent.is_dir():
            raise BadInput(f"{path.parent} is a file. Name a folder.")


def render(bench: Draft, inventory: Path, campaign: Path) -> tuple[str, str]:
    """The inventory is read back, so that `init` writes none that another command would refuse."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).parent, STARTERS]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["scalar"] = _scalar
    steps = [" ".join(step.splitlines()) for step in bench.next_steps(Path(inventory.name), Path(campaign.name))]
    hosts = templates.get_template("inventory.yml.j2").render(bench=bench, steps=steps)
    with tempfile.TemporaryDirectory(prefix="gatewatt-") as folder:
        (trial := Path(folder, inventory.name)).write_text(hosts)
        try:
            read_inventory(trial)
        except BadInput as error:
            raise BadInput(f"this bench cannot work: {str(error).removeprefix(f'{trial}: ')}") from None
    cells = templates.get_template(f"{bench.shape.starter}.yml").render(core=bench.core)
    return hosts, cells + _FOR_A_LOG * bool(bench.logged)


def write_new(texts: Mapping[Path, str]) -> None:
    """Both, or neither."""
    with ExitStack() as undo:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                undo.callback(path.unlink)
                file.write(text)
        undo.pop_all()


def _scalar(value: str | bool) -> str:
    """Bare where YAML reads it as the same word or number, and else in quotes."""
    if isinstance(value, str) and re.fullmatch(r"[\w/][\w./-]*", value, re.ASCII):
        number = re.fullmatch(r"0x[0-9a-fA-F]+|(0|[1-9]\d*)(\.\d+)?", value)
        if number or yaml.SafeLoader("").resolve(yaml.ScalarNode, value, (True, False)).endswith(":str"):
            return value
    return json.dumps(value, ensure_ascii=False)
