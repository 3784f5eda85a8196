"""The programs that this machine needs, and installing those that it lacks."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from ..power.errors import BadInput, Failure
from ..workloads.base import Workload
from ..workloads.catalogue import WORKLOADS
from ..workloads.compiling import COMPILER
from ..workloads.protocol import Program
from ..workloads.values import Cell

# Debian leaves the servers' folder out of an ordinary user's PATH.
SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])

VIRTUAL_BENCH = (
    Program("unshare", "util-linux"),
    Program("nsenter", "util-linux"),
    Program("mount", "mount"),
    Program("ip", "iproute2"),
    Program("tc", "iproute2"),
    Program("ethtool", "ethtool"),
    *COMPILER,
)
TSHARK = Program("tshark", "tshark")
SSH = Program("ssh", "openssh-client")
INFLUXDB = Program("influxd", "influxdb")  # for the private one, which a campaign starts by default


def everything() -> list[Program]:
    """But for the large tools that a workload names only for the cells that use them."""
    return [SSH, TSHARK, *(program for workload in WORKLOADS.values() for program in needed_by(workload, None))]


def needed_by(workload: Workload, cells: Sequence[Cell] | None) -> list[Program]:
    """To run these cells on the virtual bench, where this machine has every role."""
    return [*VIRTUAL_BENCH, INFLUXDB, *(program for each in workload.programs(cells).values() for program in each)]


def missing(programs: Iterable[Program]) -> list[Program]:
    return [
        program
        for program in dict.fromkeys(programs)
        if not (shutil.which(program.command, path=SEARCH_PATH) or Path("/", program.command).is_file())
    ]


def missing_extras(extras: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """The Python modules that cannot be imported, each with pip's name for it."""
    return {module: package for each in extras for module, package in each.items() if not find_spec(module)}


def require(programs: Iterable[Program]) -> None:
    if lacking := missing(programs):
        raise BadInput(f"this machine lacks {describe(lacking)}. Run `gatewatt setup`.")


def describe(programs: Iterable[Program]) -> str:
    return ", ".join(f"{program.command} (package {program.package})" for program in programs)


def install(packages: Sequence[str]) -> None:
    script = Path(__file__).with_name("quiet_install.py")
    if subprocess.run([sys.executable, "-I", script, *packages], stdout=sys.stderr).returncode:
        raise Failure(f"{' '.join(packages)} could not be installed. Fix the error above, and try again.")
