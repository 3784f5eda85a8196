"""Cross-compiling an image. Whatever is built is cached under a digest of all that went into it."""

import hashlib
import re
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...power.errors import BadInput
from ..protocol import Program
from . import boards
from .boards import Board
from .sources import FETCHERS, cache_folder, keep, scratch_folder, source

FOLDER = Path(__file__).with_name("c")

_GCC, _SIZE = "arm-none-eabi-gcc", "arm-none-eabi-size"
_NEWLIB = Program("/usr/lib/arm-none-eabi/newlib/libc.a", "libnewlib-arm-none-eabi")
_RUNTIME = ("startup.c", "line.c", "heap.c", "system.c")
_WRAPPED = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free"
_WARNINGS = ("-Wall", "-Wextra", "-Werror=implicit-function-declaration")
_CAUSE = re.compile("error|undefined reference|relocation", re.IGNORECASE)

TOOLS = (Program(_GCC, "gcc-arm-none-eabi"), _NEWLIB, *FETCHERS)


@dataclass(frozen=True)
class Part:
    """Some of a library, compiled once for all the programs that use the same."""

    package: str  # a key of sources.PACKAGES
    files: tuple[str, ...]  # patterns, in its folder
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE; the program is compiled with them too
    uses: tuple[str, ...] = ()  # other packages, whose headers it includes


@dataclass(frozen=True)
class Recipe:
    name: str  # for messages
    board: Board
    files: tuple[Path, ...]  # our own C, without `main`. The headers beside them are found
    parts: tuple[Part, ...] = ()
    defines: tuple[str, ...] = ()  # for our own files alone
    for_size: bool = False  # -Os and newlib-nano, rather than -O2 and newlib
    stack_bytes: int = 16 << 10


@dataclass(frozen=True)
class Image:
    path: Path  # an ELF file
    board: Board
    flash_bytes: int
    ram_bytes: int  # static data and the stack. The rest is the heap's

    def why_too_large(self, heap_bytes: int = 0) -> str | None:
        needs = (
            ("flash", self.flash_bytes, self.board.flash_bytes),
            ("RAM", self.ram_bytes + heap_bytes, self.board.ram_bytes),
        )
        for kind, needed, present in needs:
            if needed > present:
                return f"it needs {needed:,} B of {kind}, and the {self.board.chip} has {present:,} B"
        return None


def build(recipe: Recipe, main: Path) -> Image:
    """Raises BadInput if it does not compile. An image that is too large for its board is built all the same."""
    board = recipe.board
    runtime = _compile(
        "the firmware", [*(FOLDER / name for name in _RUNTIME), boards.FOLDER / board.source], _flags(recipe)
    )
    symbols = {"flash_origin": board.flash_origin, "ram_origin": board.ram_origin, "ram_size": board.ram_bytes}
    flags = [f"-Wl,--defsym={name}={value}" for name, value in (symbols | {"stack_size": recipe.stack_bytes}).items()]
    path = _link(recipe, [*runtime, *_program(recipe, main)], [*flags, f"-T{FOLDER / 'firmware.ld'}", _WRAPPED])
    sizes = sections(path)
    flash = sum(sizes.get(name, 0) for name in (".vectors", ".text", ".rodata", ".data"))
    return Image(path, board, flash, sum(sizes.get(name, 0) for name in (".stack", ".data", ".bss")))


def footprint(recipe: Recipe, main: Path, harness: Path) -> dict[str, int]:
    """What the recipe adds to an empty program, with what it needs of the C library, and no harness.

    `main` calls all that is to be counted, and does nothing when it is compiled without the recipe's defines.
    `harness` is the `main` of the real image.
    """
    system = _compile("the firmware", [FOLDER / "system.c"], _flags(recipe))
    # Their functions are not counted, but the linker must know that they are Thumb code.
    uncounted = _compile("the firmware", [FOLDER / "line.c", boards.FOLDER / recipe.board.source], _flags(recipe))
    uncounted.append(_program(recipe, harness)[-1])
    flags = ["-emain", "-Wl,--unresolved-symbols=ignore-all", *(f"-Wl,--just-symbols={path}" for path in uncounted)]
    whole = sections(_link(recipe, [*system, *_program(recipe, main)], flags))
    empty = sections(_link(recipe, _compile("an empty program", [main], _flags(recipe)), flags))

    def added(*names: str) -> int:
        return sum(whole.get(name, 0) - empty.get(name, 0) for name in names)

    return {
        "code_bytes": added(".text"),
        "read_only_bytes": added(".rodata", ".ARM.exidx", ".data"),  # flash holds the first values of variables
        "writable_bytes": added(".data", ".bss"),
    }


def sections(image: Path) -> dict[str, int]:
    listing = image.with_name("sections.txt").read_text()
    return {name: int(size) for name, size in re.findall(r"^(\.\S+) +(\d+)", listing, re.MULTILINE)}


def versions(packages: Iterable[str]) -> dict[str, str]:
    return _toolchain() | {f"{name} source": source(name).version for name in sorted(set(packages))}


def _flags(recipe: Recipe) -> list[str]:
    aim = ["-Os", "--specs=nano.specs"] if recipe.for_size else ["-O2"]
    core = [f"-mcpu={recipe.board.target}", "-mthumb", "-mfloat-abi=soft"]
    return [*core, *aim, "-ffunction-sections", "-fdata-sections", f"-I{FOLDER}", f"-I{FOLDER / 'include'}"]


def _program(recipe: Recipe, main: Path) -> list[Path]:
    def compiled(
        what: str, files: Sequence[Path], defines: Iterable[str], packages: Iterable[str], *flags: str
    ) -> list[Path]:
        used = [source(name) for name in packages]
        includes = [f"-I{folder}" for each in used for folder in each.includes]
        flags = (*_flags(recipe), *flags, *includes, *(f"-D{each}" for each in defines))
        return _compile(what, files, flags, [each.version for each in used])

    objects = []
    for part in recipe.parts:
        files = [path for pattern in part.files for path in _matches(source(part.package).folder, pattern)]
        objects += compiled(f"{part.package} for {recipe.name}", files, part.defines, [part.package, *part.uses], "-w")
    defines = [*recipe.defines, *(each for part in recipe.parts for each in part.defines)]
    for files in (recipe.files, [main]):
        objects += compiled(recipe.name, files, defines, [part.package for part in recipe.parts], *_WARNINGS)
    return objects


@cache
def _matches(folder: Path, pattern: str) -> list[Path]:
    if not (found := sorted(folder.glob(pattern))):
        raise BadInput(f"{folder} has no {pattern}. Use a release like Debian 13's (docs/microcontrollers.md).")
    return found


def _compile(what: str, files: Sequence[Path], flags: Sequence[str], source_versions: Sequence[str] = ()) -> list[Path]:
    if not files:
        return []
    argv = [_GCC, "-c", *flags, *map(str, dict.fromkeys(files))]
    # A library's files are known by its version, and ours by their content.
    contents = [] if "-w" in flags else [_read(path) for file in files for path in (file, *_headers(file.parent))]
    folder = _cached([*argv, *source_versions, *contents], lambda folder: _run(what, argv, folder))
    return sorted(folder.glob("*.o"))


def _link(recipe: Recipe, objects: Sequence[Path], flags: Sequence[str]) -> Path:
    argv = [_GCC, *_flags(recipe), "-nostartfiles", "-Wl,--gc-sections", *map(str, objects), *flags, "-oimage.elf"]

    def make(folder: Path) -> None:
        _run(recipe.name, argv, folder)
        (folder / "sections.txt").write_text(_run(recipe.name, [_SIZE, "-A", "image.elf"], folder))

    return _cached([*argv, _read(FOLDER / "firmware.ld")], make) / "image.elf"


def _cached(inputs: Sequence[str], make: Callable[[Path], object]) -> Path:
    shared = [*_toolchain().values(), *map(_read, _headers(FOLDER))]
    place = cache_folder() / "builds" / hashlib.sha256("\0".join([*shared, *inputs]).encode()).hexdigest()[:24]
    if not place.is_dir():
        with scratch_folder() as scratch:
            (scratch / "made").mkdir()
            make(scratch / "made")
            keep(scratch / "made", place)
    return place


@cache
def _headers(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.h"))


def _read(path: Path) -> str:
    return path.read_text()


@cache
def _toolchain() -> dict[str, str]:
    compiler = _run("the firmware", [_GCC, "--version"], Path("/")).splitlines()[0].removeprefix(_GCC).strip()
    macros = _run("the firmware", [_GCC, "-dM", "-E", "-include", "newlib.h", "-xc", "/dev/null"], Path("/"))
    newlib = re.search(r'_NEWLIB_VERSION "(.+)"', macros)
    return {_GCC: compiler, "newlib": newlib[1] if newlib else "unknown"}


def _run(what: str, argv: Sequence[str], folder: Path) -> str:
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"{argv[0]} was stopped"]
        cause = next((line for line in lines if _CAUSE.search(line)), lines[-1])
        raise BadInput(f"{what} does not compile: {cause[:400]}. Use source like Debian 13's, or leave it out.")
    return done.stdout
