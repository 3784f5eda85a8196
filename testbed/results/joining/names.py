"""Which names a joined channel may take."""

import re
from dataclasses import replace

from ....power.errors import BadInput
from ....workloads.bench import ROLES
from ..cells import summarise
from ..record import Manifest, Run
from ..rows import run_columns

_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
_STAND_IN = "\0"


def check_name(manifest: Manifest, run: Run, name: str) -> None:
    """A role that has no meter has only empty columns, which its log may fill."""
    if not _NAME.fullmatch(name):
        raise BadInput(f"--as {name[:60]!r}: give a letter, then up to 31 letters, digits, _ or -.")
    if name == "both":
        raise BadInput(
            "--as both: that name is reserved, since `advise --channel both` means the sum of the server and the "
            "client. Choose another name."
        )
    taken = _columns(manifest, run)
    one_more = replace(manifest, meters=manifest.meters | {_STAND_IN: {"meter": ""}})
    own = {column.replace(_STAND_IN, name) for column in _columns(one_more, run) - taken}
    if name in ROLES and name not in manifest.meters:
        taken -= {f"{name}_joules", f"{name}_net_joules"} - {*manifest.campaign.factors, *run.results}
    if clashes := sorted(own & taken, key=lambda column: (column != f"{name}_joules", len(column), column)):
        raise BadInput(f"--as {name}: the folder already has a column {clashes[0]}. Choose another name.")


def _columns(manifest: Manifest, run: Run) -> set[str]:
    return {column.lower() for column in (*run_columns(manifest), *summarise(manifest, [run])[0])}
