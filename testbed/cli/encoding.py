"""Text in a locale that is not UTF-8."""

import codecs
import contextlib
import io
import locale
import sys

# A lost sign or prefix would make a wrong number, so these are spelled out. Any other character is shown by its code.
_IN_ASCII = str.maketrans(
    {"±": "+/-", "−": "-", "–": "-", "µ": "u", "μ": "u", "×": "x", "≤": "<=", "≥": ">=", "Ω": "ohm", "·": "|", "°": ""}
)


def allow_any_locale() -> None:
    """Files are UTF-8 everywhere. Only what is printed follows the user's locale."""
    with contextlib.suppress(locale.Error):
        locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    codecs.register_error("gatewatt", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="gatewatt")


def _spell(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    return error.object[error.start : error.end].translate(_IN_ASCII).encode("ascii", "backslashreplace"), error.end
