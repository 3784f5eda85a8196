"""A log's text, a block of whole lines at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from ..errors import BadInput

# Latin-1 is Windows-1252 with no undefined bytes, so it takes the noise that a serial port prints as a board starts.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]
MAX_BYTES = 1 << 32
MAX_LINE = 1 << 16
HEAD = 1 << 18
BLOCK = 1 << 21
QUOTED_LINES = 20  # how far a quoted cell may reach past the end of a block
OTHER_FILES = {b"PK\3\4": "a workbook or an archive", b"\xd0\xcf\x11\xe0": "a workbook", b"\x1f\x8b": "compressed"}
OTHER_FILES |= dict.fromkeys((b'{"', b"[{"), "JSON")


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    def head(self) -> list[str]:
        _, text = next(self.blocks(size=HEAD), (1, ""))
        if not text.strip():
            raise BadInput("it is empty, so it holds no samples. Export the log again")
        return text.split("\n")

    def blocks(self, first_line: int = 1, size: int | None = None) -> Iterator[tuple[range, str]]:
        """Each block, with the numbers of its lines."""
        with open(self.path, encoding=self.encoding, errors="replace") as file:
            for _ in range(first_line - 1):
                file.readline()
            line = first_line
            while text := file.read(size or BLOCK):
                text += file.readline(MAX_LINE + 1)
                for _ in range(QUOTED_LINES if '"' in text else 0):
                    if text.count('"') % 2 == 0:
                        break
                    text += file.readline(MAX_LINE + 1)
                # A logger that loses power leaves zeros. pandas would end a number at one, and keep its first digits.
                text = text.removeprefix("\ufeff").rstrip("\0\x1a").replace("\0", "\ufffd")
                _check_line_lengths(text, line)
                lines = range(line, line + text.count("\n") + (not text.endswith("\n")))
                if text:
                    yield lines, text
                line = lines.stop


def open_text(path: Path) -> TextFile:
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"it is larger than {MAX_BYTES >> 30} GiB. Split it")
    with open(path, "rb") as file:
        head = file.read(HEAD)
    for magic, kind in OTHER_FILES.items():
        if head.startswith(magic):
            raise BadInput(f"it is {kind}. Save or unpack it as CSV")
    # The sample must not end inside a character. An even offset beside a line end is safe in all of the encodings.
    end = max(head.rfind(b"\n"), head.rfind(b"\r"))
    sample = head[: end + end % 2] if end > 1 else head
    # A table looks nothing like prose, so no threshold may reject it as noise.
    match = from_bytes(sample, cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False)[0]
    if str(match)[:1024].rstrip("\0").count("\0") > 2:
        raise BadInput("it is neither a gatewatt trace nor text. Export the log as CSV")
    return TextFile(path, match.encoding)


def _check_line_lengths(text: str, first_line: int) -> None:
    start = 0
    while len(text) - start > MAX_LINE:
        end = text.rfind("\n", start, start + MAX_LINE + 1)
        if end < 0:
            line = first_line + text.count("\n", 0, start)
            raise BadInput(
                f"line {line} is longer than the limit of {MAX_LINE:,} characters. "
                "Export fewer columns, with one sample to a line"
            )
        start = end + 1
