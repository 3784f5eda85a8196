"""The file that `--out` names."""

import os
from pathlib import Path

from ....power.errors import BadInput
from ....testbed.results.files import write_atomically
from ....testbed.results.folder import CELLS_CSV, MANIFEST, RUNS_CSV

_FORMATS = ("pdf", "svg", "png", "tex", "md", "csv")


def format_of(path: str | os.PathLike[str]) -> str:
    if (format := Path(path).suffix.lower().removeprefix(".")) not in _FORMATS:
        endings = ", ".join(f".{each}" for each in _FORMATS)
        raise BadInput(f"--out: the ending of {path} names no format. End it in one of {endings}.")
    return format


def write(path: str | os.PathLike[str], data: bytes) -> None:
    path = Path(path).expanduser().resolve()  # a link is written through
    if path.name in (RUNS_CSV, CELLS_CSV) and path.with_name(MANIFEST).exists():
        raise BadInput(f"--out: {path} is one of a results folder's own tables. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data, durable=False)
