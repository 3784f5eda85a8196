"""The libraries' source: from Debian's source packages, or from the user's folder. None of it is part of gatewatt."""

import contextlib
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...power.errors import BadInput, Failure
from ..protocol import Program

VARIABLE = "GATEWATT_SOURCES"

_SUITE = "trixie"  # Debian 13, whatever this machine runs: Debian 12's Mbed TLS has no TLS 1.3
_DEBIAN_SUITES = ("bookworm", "trixie", "forky", "sid", "oldstable", "stable", "testing", "unstable")
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_REMEDY = f"Or put the source in a folder, and name that in {VARIABLE} (docs/microcontrollers.md)."

FETCHERS = (Program("dpkg-source", "dpkg-dev"), Program(_KEYRING, "debian-archive-keyring"))


@dataclass(frozen=True)
class Package:
    landmark: str  # a file that tells its version, by the pattern
    pattern: str
    code: tuple[str, ...]  # the folders that a build reads
    includes: tuple[str, ...]


PACKAGES = {
    "mbedtls": Package(
        "include/mbedtls/build_info.h", r'VERSION_STRING +"(.+)"', ("include", "library"), ("include", "library")
    ),
    "wolfssl": Package("wolfssl/version.h", r'VERSION_STRING +"(.+)"', ("wolfssl", "wolfcrypt/src", "src"), (".",)),
    "libtomcrypt": Package("src/headers/tomcrypt.h", r'SCRYPT +"(.+)"', ("src",), ("src/headers",)),
    "libtommath": Package("makefile_include.mk", r"VERSION=(.+)", (".",), (".",)),
}


@dataclass(frozen=True)
class Source:
    folder: Path
    version: str  # which changes whenever the code does
    includes: tuple[Path, ...]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "gatewatt" / "firmware"


def source(name: str) -> Source:
    """Fetches it, if need be."""
    if folder := _users(name):
        return _describe(name, folder, own=True)
    fetch([name])
    return _describe(name, _fetched(name), own=False)


def missing(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if not (_users(name) or _fetched(name).is_dir())]


def fetch(names: Iterable[str]) -> None:
    """With lists of its own, so that it needs no root and changes nothing in the system."""
    if not (names := missing(names)):
        return
    print(f"Fetching the source of {', '.join(names)} from Debian.", file=sys.stderr)
    with scratch_folder() as scratch:
        (scratch / "lists/partial").mkdir(parents=True)
        (scratch / "sources.list").write_text(f"deb-src [signed-by={_KEYRING}] {_mirror()} {_SUITE} main\n")
        places = {"Etc::sourcelist": scratch / "sources.list", "Etc::sourceparts": "-", "Cache": scratch / "cache"}
        apt = ["apt-get", "-qq", f"-oDir::State::lists={scratch}/lists"]
        apt += [f"-oDir::{key}={place}" for key, place in places.items()]
        _run([*apt, "--error-on=any", "update"], scratch)
        _run([*apt, "source", "--download-only", "--only-source", *names], scratch)
        for name in names:
            # apt has checked the files against the archive's signature.
            _run(["dpkg-source", "--no-check", "--extract", str(next(scratch.glob(f"{name}_*.dsc"))), name], scratch)
            keep(scratch / name, _fetched(name))


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the cache, so that `keep` is a rename."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix="unfinished-", dir=cache_folder())
    except OSError as error:
        raise BadInput(f"{cache_folder()} cannot be written: {error.strerror}. Set XDG_CACHE_HOME.") from None
    with scratch as path:
        yield Path(path)


def keep(made: Path, place: Path) -> None:
    """A folder appears whole or not at all. If another process was quicker, its copy stays."""
    place.parent.mkdir(exist_ok=True)
    try:
        made.rename(place)
    except OSError:
        if not place.is_dir():
            raise


def _fetched(name: str) -> Path:
    return cache_folder() / "sources" / name


def _users(name: str) -> Path | None:
    if not (given := os.environ.get(VARIABLE)):
        return None
    if not (root := Path(given).expanduser().absolute()).is_dir():
        raise BadInput(f"{VARIABLE} is {given}, which is not a folder. Correct it, or unset it.")
    folders = [root, *sorted(root.glob("*/"))]
    if not any((folder / package.landmark).is_file() for folder in folders for package in PACKAGES.values()):
        raise BadInput(f"{VARIABLE}: {root} holds no source of {', '.join(PACKAGES)}. Correct it, or unset it.")
    found = [folder for folder in folders if _is_source_of(name, folder)]
    if len(found) > 1:
        raise BadInput(f"{VARIABLE}: both {found[0]} and {found[1]} hold {name}. Leave only one there.")
    if not found and (named := [folder for folder in folders[1:] if folder.name.lower().startswith(name)]):
        raise BadInput(f"{VARIABLE}: {named[0]} lacks {PACKAGES[name].landmark}. Use a release like Debian 13's.")
    return found[0] if found else None


def _is_source_of(name: str, folder: Path) -> bool:
    # LibTomCrypt has a makefile of the same name as LibTomMath's.
    return (folder / PACKAGES[name].landmark).is_file() and (name != "libtommath" or (folder / "tommath.h").is_file())


@cache
def _describe(name: str, folder: Path, own: bool) -> Source:
    package = PACKAGES[name]
    if own:
        found = re.search(package.pattern, (folder / package.landmark).read_text(errors="replace"))
        digest = hashlib.sha256()
        for path in sorted(path for part in package.code for path in (folder / part).rglob("*.[chiS]")):
            digest.update(path.read_bytes())
        version = f"{found[1].strip() if found else 'unknown'} (yours, sha256:{digest.hexdigest()[:12]})"
    else:
        version = (folder / "debian/changelog").read_text().split(maxsplit=2)[1].strip("()") + " (Debian)"
    return Source(folder, version, tuple(folder / each for each in package.includes))


def _mirror() -> str:
    listing = _run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"], Path("/"))
    for address, _, suite in (line.partition(" ") for line in listing.splitlines()):
        if suite in _DEBIAN_SUITES and address.rstrip("/").endswith("/debian"):
            return address
    raise BadInput(f"this machine's apt names no Debian mirror to fetch source from. Add one. {_REMEDY}")


def _run(argv: list[str], folder: Path) -> str:
    try:
        done = subprocess.run(argv, cwd=folder, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    except FileNotFoundError:
        raise BadInput(f"this machine has no {argv[0]}, with which to fetch source. Install it. {_REMEDY}") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"{argv[0]} failed"]
        cause = next((line for line in lines if line.startswith("E:")), lines[-1])
        raise Failure(f"the libraries' source could not be fetched ({cause}). Try again. {_REMEDY}")
    return done.stdout
