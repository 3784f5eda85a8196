"""Builds the relay library on first use."""

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

from ..errors import MeterError

SOURCE = Path(__file__).with_name("relay.c")


def preload_environment(folder: str | os.PathLike[str]) -> dict[str, str]:
    """What to add to a program's environment, for its /dev/i2c-N to be the bus emulated in `folder`."""
    library = _library()
    environment = {"LD_PRELOAD": str(library), "GATEWATT_I2C_FOLDER": os.path.abspath(folder)}
    if " " in str(library):  # LD_PRELOAD splits at spaces, and the search path does not
        environment |= {"LD_PRELOAD": library.name, "LD_LIBRARY_PATH": str(library.parent)}
    return environment


def _library() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "gatewatt"
    library = cache / f"i2c-relay-{os.uname().machine}-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:16]}.so"
    if not library.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            built = Path(scratch, library.name)
            _compile(built)
            built.replace(library)  # at once, since another bench may be starting too
    return library


def _compile(library: Path) -> None:
    remedy = "Run `gatewatt setup`, which installs gcc and libc6-dev."
    try:
        command = ["cc", "-shared", "-fPIC", "-O2", "-o", library, SOURCE, "-ldl"]
        subprocess.run(command, check=True, capture_output=True, text=True)
    except FileNotFoundError:
        raise MeterError(f"the emulated sensor needs a C compiler. {remedy}") from None
    except subprocess.CalledProcessError as error:
        raise MeterError(f"the emulated sensor did not compile. {remedy} cc said: {error.stderr.strip()}") from None
