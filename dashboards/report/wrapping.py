"""Breaking text into lines of a measured width, for tables and figures alike."""

import re
from collections.abc import Callable

_PIECE = re.compile(r".+?(?:(?<=[^\W\d]{2})[-_/](?=\w\w)|(?<=\w\w)[_/](?=\w)|$)")


def wrap(text: str, width: float, measure: Callable[[str], float], *, cut: bool = False) -> list[str]:
    """Lines break at spaces, and inside names such as aes-128-gcm.

    A piece that is still too wide has a line to itself or, with `cut`, breaks anywhere.
    """
    lines = [""]
    for word in re.findall(r"\S+ ?", " ".join(text.split())):
        pieces = _PIECE.findall(word) if measure(word.rstrip()) > width else [word]
        for piece in (bit for each in pieces for bit in (each if cut and measure(each.rstrip()) > width else [each])):
            if lines[-1] and measure((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]
