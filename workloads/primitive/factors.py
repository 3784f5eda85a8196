"""The primitive workload's factors, and the trial that each combination describes."""

import re
from dataclasses import dataclass

from ..factor import Factor
from ..firmware.boards import LINUX, TARGET
from ..protocol import Impossible
from ..values import AUTO, Cell, choice, count, size, switch
from .algorithms import ADDED_LATER, ALGORITHMS, POST_QUANTUM, Algorithm, read_algorithm
from .libraries import ATECC608, KERNEL, LIBRARIES, OURS, OWN, Library, library_named
from .recipes import rules

_MAX_KERNEL_BYTES = 32 << 10  # one request must fit the socket's buffer, and the kernel's list of pages
_MAX_ATECC608_BYTES = 4 << 10  # which takes it seconds
_OTHER_NAMES = {"libtomcrypt": "tomcrypt", "wolfcrypt": "wolfssl", "af_alg": KERNEL}
_OTHER_NAMES |= dict.fromkeys(("cryptoauthlib", "atecc608a", "atecc608b"), ATECC608)


def _read_driver(text: str) -> str:
    if not re.fullmatch(r"[\w(),.-]{1,63}", text, re.ASCII):
        raise ValueError(
            f"{text[:60]!r} is not a driver's name. Write one from /proc/crypto, such as cbc-aes-sun8i-ce."
        )
    return text


def _read_i2c_device(text: str) -> str:
    found = re.fullmatch(r"(?:/dev/)?(?:i2c-)?(\d{1,3})(?:-00|[:-]0x)([0-7][\da-f])", text.lower(), re.ASCII)
    if not found or int(found[1]) > 255 or not 0x08 <= int(found[2], 16) <= 0x77:
        raise ValueError(
            f"{text[:60]!r} is not an I2C device. Write its bus and its 7-bit address as Linux does, such as 1-0060."
        )
    return f"{int(found[1])}-00{found[2]}"


FACTORS = (
    Factor(
        "library",
        "openssl",
        choice(*LIBRARIES, ATECC608, OWN, aliases=_OTHER_NAMES),
        every=tuple(LIBRARIES),
        kind="choice",
    ),
    Factor("algorithm", "aes-128-gcm", read_algorithm, every=tuple(ALGORITHMS), kind="choice", added_later=ADDED_LATER),
    Factor("size", 512, size(1, 1 << 20), unit="B", aliases=("payload",)),
    Factor("acceleration", True, switch, kind="choice", minor=True),
    Factor("threads", 1, count(1, 64), minor=True),
    Factor(
        "optimise",
        "speed",
        choice("speed", "size", aliases={"O2": "speed", "Os": "size"}),
        kind="choice",
        minor=True,
        aliases=("optimize",),
    ),
    Factor("driver", AUTO, _read_driver, kind="choice"),
    TARGET,
    Factor("i2c_device", "1-0060", _read_i2c_device, minor=True),
)


def resolve(cell: Cell) -> Cell:
    library, algorithm = library_named(str(cell["library"])), ALGORITHMS[str(cell["algorithm"])]
    if on_device := cell["target"] != LINUX:
        _check_for_device(cell, library)
    elif library.name == OWN:
        raise Impossible("`library: own` means your own firmware, so it needs a microcontroller as the target")
    if on_device and not library.has(algorithm):
        able = ", ".join(name for name in rules() if library_named(name).has(algorithm))
        if not able:
            raise Impossible(f"no library that gatewatt builds for a microcontroller has {algorithm.name}; try own")
        raise Impossible(f"{library.name} has no {algorithm.name} that gatewatt calls; try {able}")
    if algorithm.primitive in POST_QUANTUM and library.name == "wolfssl":
        raise Impossible(f"Debian's wolfssl has at most a draft of {algorithm.name}, not the standard; try openssl")
    if not library.has(algorithm):
        others = ", ".join(name for name in (*LIBRARIES, ATECC608) if library_named(name).has(algorithm))
        raise Impossible(f"{library.name} has no {algorithm.name} that gatewatt calls; try {others}")
    if library.why_not_switchable and not cell["acceleration"]:
        raise Impossible(f"{library.name} cannot switch acceleration off: {library.why_not_switchable}")
    if library.name == KERNEL and int(cell["size"] or 0) > _MAX_KERNEL_BYTES:
        raise Impossible(f"the kernel takes at most {_MAX_KERNEL_BYTES >> 10} KiB at once")
    if library.name == ATECC608 and cell["threads"] != 1:
        raise Impossible("an ATECC608 does one thing at a time, so threads must be 1")
    if library.name == ATECC608 and algorithm.sized and int(cell["size"] or 0) > _MAX_ATECC608_BYTES:
        raise Impossible(f"gatewatt gives an ATECC608 at most {_MAX_ATECC608_BYTES >> 10} KiB at once")
    compiled_here = library.name != OWN if on_device else library.name == OURS  # Debian compiled the others
    driver = cell["driver"] if library.name == KERNEL and cell["driver"] != AUTO else None
    return {
        **cell,
        "size": cell["size"] if algorithm.sized else None,
        "acceleration": None if driver else cell["acceleration"],
        "optimise": cell["optimise"] if compiled_here else None,
        "driver": driver,
        "i2c_device": cell["i2c_device"] if library.name == ATECC608 else None,
    }


def _check_for_device(cell: Cell, library: Library) -> None:
    if library.name not in (*rules(), OWN):
        raise Impossible(f"gatewatt does not build {library.name} for a microcontroller; try {', '.join(rules())}")
    if cell["threads"] != 1:
        raise Impossible("a microcontroller runs one thread")


@dataclass(frozen=True)
class Trial:
    library: Library
    algorithm: Algorithm
    input_bytes: int  # padded; 0 for a public key
    accelerated: bool
    threads: int
    for_size: bool
    driver: str | None  # if the cell names one
    target: str
    i2c_device: str  # the secure element's

    @classmethod
    def of(cls, cell: Cell) -> "Trial":
        algorithm = ALGORITHMS[str(cell["algorithm"])]
        return cls(
            library_named(str(cell["library"])),
            algorithm,
            input_bytes=algorithm.padded(int(cell["size"] or 0)) if algorithm.sized else 0,
            accelerated=cell["acceleration"] is not False,
            threads=int(cell["threads"] or 1),
            for_size=cell["optimise"] == "size",
            driver=str(cell["driver"]) if cell["driver"] else None,
            target=str(cell["target"]),
            i2c_device=str(cell.get("i2c_device") or ""),
        )
