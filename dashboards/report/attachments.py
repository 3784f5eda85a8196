"""The exports inside report.html, which also tell the next report which files this one made."""

import base64
import gzip
import hashlib
import html
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ...testbed.results.files import sha256
from ...testbed.results.folder import REPORT

_TYPES = {".svg": "image/svg+xml", ".pdf": "application/pdf", ".csv": "text/csv", ".tex": "application/x-tex"}
_LARGE_REPORT_BYTES, _LARGE_FILE_BYTES = 2_000_000, 20_000
# The first releases linked to their files, and gave no digest.
_MADE = re.compile(r'<a (?:href|data-file)="((?:figures|tables)/[^"/]+)"(?: data-sha256="(\w+)")?')


@dataclass(frozen=True)
class Attachment:
    path: str  # in the results folder
    sha256: str
    name: str  # that it is saved under, with scripts off
    url: str  # empty for a figure that the page's script saves from its image


def attach(files: Mapping[str, bytes]) -> dict[str, Attachment]:
    """A large report holds each drawing once, and compresses its larger files. The page's script unpacks them."""
    large, attached = sum(map(len, files.values())) > _LARGE_REPORT_BYTES, {}
    for path, data in files.items():
        file, digest = PurePosixPath(path), hashlib.sha256(data).hexdigest()
        if large and file.suffix == ".svg":
            attached[path] = Attachment(path, digest, file.name, "")
        elif large and len(data) > _LARGE_FILE_BYTES and file.suffix != ".pdf":  # a PDF is compressed already
            attached[path] = Attachment(path, digest, f"{file.name}.gz", gzip_url(data))
        else:
            attached[path] = Attachment(path, digest, file.name, _data_url(_TYPES[file.suffix], data))
    return attached


def gzip_url(data: bytes) -> str:
    return _data_url("application/gzip", gzip.compress(data, compresslevel=6, mtime=0))


def remove_outdated(folder: Path, current: Container[str]) -> None:
    """The figures and tables of the folder's last report that are not current. One that was edited is the user's."""
    if not (folder / REPORT).is_file():
        return
    for written, digest in _MADE.findall((folder / REPORT).read_text(encoding="utf-8", errors="replace")):
        name = html.unescape(written)
        if name not in current and (path := folder / name).is_file() and digest in ("", sha256(path)):
            path.unlink()


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
