"""Runs tshark, which decrypts TLS and dissects DTLS and QUIC."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO

from ..power.errors import Failure


def is_installed() -> bool:
    return shutil.which("tshark") is not None


def path_of(file: IO[bytes]) -> str:
    """For a file without a name, which cannot outlive this process."""
    return f"/dev/fd/{file.fileno()}"


def read_fields(
    capture: IO[bytes], fields: Sequence[str], options: Sequence[str], *other_files: IO[bytes]
) -> Iterator[dict[str, str]]:
    """One mapping for each frame. A field that occurs several times has its values joined by commas."""
    files = (capture, *other_files)
    for file in files:
        file.flush()
    command = ["tshark", "-n", "-r", path_of(capture), *options, "-T", "fields", *(f"-e{field}" for field in fields)]
    with tempfile.TemporaryDirectory() as empty:  # the user's own Wireshark preferences must not change a result
        environment = os.environ | {"WIRESHARK_CONFIG_DIR": empty}
        done = subprocess.run(command, capture_output=True, pass_fds=[file.fileno() for file in files], env=environment)
    if done.returncode and b"cut short" not in done.stderr:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise Failure(f"tshark failed with status {done.returncode} ({said}). Check that it is version 4.0 or later")
    for line in done.stdout.splitlines():
        yield dict(zip(fields, line.decode(errors="replace").split("\t", len(fields) - 1), strict=False))


def numbers(cell: str) -> list[int]:
    return [int(number, 0) for number in cell.split(",")] if cell else []
