"""Plain text in LaTeX: its source, and its width in Computer Modern, which is wider than journals' Times."""

import re
import unicodedata
from functools import lru_cache

# Each character's source, and its width in ems.
_SIGNS = {
    **{
        sign: (f"\\{sign}", width)
        for sign, width in zip("&%$#_{}", (0.78, 0.84, 0.5, 0.84, 0.36, 0.5, 0.5), strict=True)
    },
    "\\": (r"\textbackslash{}", 0.5),
    "~": (r"\textasciitilde{}", 0.5),
    "^": (r"\textasciicircum{}", 0.5),
    "<": (r"\textless{}", 0.78),
    ">": (r"\textgreater{}", 0.78),
    "|": (r"\textbar{}", 0.28),
    # At the start of a row, these would be read as arguments of the line break before it.
    "[": ("{[}", 0.28),
    "*": ("{*}", 0.5),
    "]": ("{]}", 0.28),
    '"': ("''", 0.5),
    "`": ("'", 0.28),
    "±": (r"$\pm$", 0.78),
    "×": (r"$\times$", 0.78),
    "≈": (r"$\approx$", 0.78),
    "µ": (r"$\mu$", 0.61),
    "−": ("$-$", 0.78),
    "≤": (r"$\le$", 0.78),
    "≥": (r"$\ge$", 0.78),
    "°": (r"$^\circ$", 0.5),
    "†": (r"\dag{}", 0.45),
    "‡": (r"\ddag{}", 0.45),
    "–": ("--", 0.5),
    "—": ("---", 1.0),
}
_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"'}
_ALIKE = {
    0.278: "il.,:;'!",
    0.306: "fj",
    0.334: " -",
    0.362: "I",
    0.393: "rst()",
    0.445: "cez",
    0.5: "0123456789ago/?",
    0.528: "kqvxyJ",
    0.556: "bdhnpuS",
    0.625: "LZ",
    0.681: "EFP",
    0.723: "wBCT",
    0.75: "AHNRUVXY",
    0.78: "DGKOQ+=@",
    0.834: "m",
    0.917: "M",
    1.028: "W",
}
_EMS = {character: width for width, characters in _ALIKE.items() for character in characters}
_SPECIAL = re.compile(r"[^A-Za-z0-9 .,:;()/+='@!?-]|-(?=-)")


def escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _character(found[0])[0], text)


@lru_cache(maxsize=1 << 14)
def ems(text: str) -> float:
    """In the font of 10 points, without kerning."""
    return sum(_EMS.get(character) or _character(character)[1] for character in text)


def _character(character: str) -> tuple[str, float]:
    if character == "-":  # or two hyphens would become a dash
        return "-{}", _EMS["-"]
    if character in _SIGNS:
        return _SIGNS[character]
    if character.isspace():
        return " ", _EMS[" "]
    letter, *marks = unicodedata.normalize("NFD", character)
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}", max(_EMS[letter], 0.5)
    code = f"(U+{ord(character):04X})"  # pdfLaTeX stops at a character that its fonts lack
    return code, ems(code)
