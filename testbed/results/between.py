"""Reading `--between FACTOR=A,B`."""

from collections.abc import Sequence

from ...power.errors import BadInput
from ...workloads.values import Value
from .levels import Levels, find_factor
from .record import Manifest, Run


def read_between(text: str, manifest: Manifest, runs: Sequence[Run]) -> tuple[str, tuple[Value, Value]]:
    """A factor that has just two values needs none written."""
    written, _, values = (part.strip() for part in text.partition("="))
    factor = find_factor("--between", written, manifest)
    levels = Levels(manifest, runs, factor)
    known, shown = levels.known, levels.shown
    if len(known) < 2:
        raise BadInput(f"--between: {factor} is {shown[0]} throughout. Run a campaign that gives it both values.")
    if not values and len(known) == 2:
        return factor, (known[0], known[1])
    splits = [(values[:at].strip(), values[at + 1 :].strip()) for at, mark in enumerate(values) if mark == ","]
    for split in splits:
        first, second = map(levels.find, split)
        if first is not None and second is not None:
            if first == second:
                raise BadInput(f"--between: both values are {split[0]}. Name two different ones.")
            return factor, (first, second)
    if len(splits) == 1:
        raise levels.refusal("--between", next(each for each in splits[0] if levels.find(each) is None))
    raise BadInput(f"--between takes two values, the old one first, as in {factor}={shown[0]},{shown[1]}.")
