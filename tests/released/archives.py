"""Folders that a released gatewatt wrote. Never make them again: add an archive for each new format or method."""

import tarfile
from pathlib import Path

FORMATS = Path(__file__).parents[1] / "formats"


def unpack(archive, into):
    with tarfile.open(FORMATS / f"{archive}.tar.xz") as opened:
        opened.extraction_filter = getattr(tarfile, "data_filter", None)  # which Debian 12's Python may lack
        opened.extractall(into)
    return into
