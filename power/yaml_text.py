"""YAML as people type it, with an error at the line that is at fault."""

import re

import yaml

from .errors import BadInput


def compose(text: str, source: str) -> yaml.Node | None:
    """`source` is the file's name, or the flag that the text came with."""
    # Editors put in tabs, where YAML wants spaces.
    spaced = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(4), text).replace("\t", " ")
    try:
        return yaml.compose(spaced, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = faulty_line(error, spaced)
        remedy = "Check its colons, brackets, quotes and indentation"
        tabbed = [number for number, each in enumerate(text.split("\n"), 1) if re.match(r" *\t\s*[^#\s]", each)]
        if tabbed and re.search(r"(?m)^ +[^#\s]", text) and tabbed[0] <= line:
            line, remedy = line if line in tabbed else tabbed[0], "It mixes tabs and spaces: indent with spaces"
        place = source if source.startswith("--") else f"{source}:{line}"
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise BadInput(f"{place}: this is not valid YAML ({cause}). {remedy}.") from None
    except (yaml.YAMLError, RecursionError):
        raise BadInput(f"{source}: this is not YAML text. Save it as plain text, in UTF-8.") from None


def faulty_line(error: yaml.MarkedYAMLError, text: str) -> int:
    """The parser stops where it can go no further, which may be after the mistake."""
    # An open bracket, quote or key is at fault where it begins. A block may have begun long before.
    opened = error.context_mark if "block" not in (error.context or "") else None
    line = mark.line if (mark := opened or error.problem_mark) else 0
    if "mapping values" in (error.problem or ""):
        # A key that lacks its colon, or the space after it, is read as text that runs on into the next key.
        above = [(at, each) for at, each in enumerate(text.split("\n")[:line]) if re.match(r"\s*[^#\s]", each)]
        if above and not re.search(r":(\s|$)|^\s*- ", above[-1][1]):
            line = above[-1][0]
    return line + 1
