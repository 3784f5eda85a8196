"""Breaking text into lines of a measured width, for tables and figures alike."""

import re
from collections.abc import Callable

_PIECE = re.compile(r".+?(?: +|(?<=[^\W\d]{2})[-_/](?=\w\w)|(?<=\w\w)_(?=\w)|$)")


def wrap(text: str, width: float, measure: Callable[[str], float]) -> list[str]:
    """Lines break at spaces, and inside names such as aes-128-gcm. A piece that is too wide has a line to itself."""
    lines = [""]
    for word in re.findall(r"\S+ ?", " ".join(text.split())):
        for piece in _PIECE.findall(word) if measure(word.rstrip()) > width else [word]:
            if lines[-1] and measure((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]
