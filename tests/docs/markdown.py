"""The little of Markdown that the tests of the manual read."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
_FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"(?:#!.*\n)?[#%] ([\w./-]*[./][\w-]+)\n")


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    @property
    def file_name(self):
        """A block is a file to save if it opens, after any `#!` line, with a comment of only a file name."""
        found = _FILE_NAME.match(self.text)
        return found and found[1]

    @property
    def commands(self):
        """One to a line, which a backslash continues."""
        lines = (line.strip() for line in re.sub(r" *\\\n *", " ", self.text).splitlines())
        return [line for line in lines if line and not line.startswith("#")]


def blocks(page):
    return [Block(found[2], textwrap.dedent(found[3])) for found in _FENCED.finditer(page.read_text())]


def _prose(page):
    return _FENCED.sub("", page.read_text())


def links(page):
    """The targets of links and pictures."""
    return re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`\n]*`", "", _prose(page)))


def anchors(page):
    """As GitHub makes them from the headings."""
    found = set()
    for heading in re.findall(r"^#+ +(.*)", _prose(page), re.MULTILINE):
        text = re.sub(r"\]\([^)]*\)", "", heading)
        name = re.sub(r"[^\w -]", "", text.strip().lower()).replace(" ", "-")
        found.add(next(each for n in range(len(found) + 1) if (each := f"{name}-{n}" if n else name) not in found))
    return found
