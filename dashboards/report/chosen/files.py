"""The file that `--out` names."""

import os
from collections.abc import Sequence
from pathlib import Path

from ....power.errors import BadInput
from ....testbed.results.files import write_atomically
from ....testbed.results.folder import CELLS_CSV, MANIFEST, RUNS_CSV


def format_of(path: str | os.PathLike[str], formats: Sequence[str], otherwise: str) -> str:
    if (format := Path(path).suffix.lower().removeprefix(".")) not in formats:
        endings = ", ".join(f".{each}" for each in formats[:-1])
        raise BadInput(f"--out: {path} must end in {endings} or .{formats[-1]}, which sets its format. {otherwise}.")
    return format


def write(path: str | os.PathLike[str], data: bytes) -> None:
    path = Path(path).expanduser().resolve()  # a link is written through
    if path.name in (RUNS_CSV, CELLS_CSV) and path.with_name(MANIFEST).exists():
        raise BadInput(f"--out: {path} is one of a results folder's own tables. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data, durable=False)
