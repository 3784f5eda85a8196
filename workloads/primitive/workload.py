"""The primitive workload: one algorithm of one library, repeated on the server or a microcontroller."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ..base import Workload
from ..bench import Bench
from ..compiling import COMPILER
from ..description import Column
from ..failures import RunFailed
from ..firmware import sources
from ..firmware.boards import LINUX
from ..firmware.building import TOOLS, versions
from ..firmware.device import EMULATOR, Console
from ..keys import OPENSSL
from ..logs import LoggedRuns, logged
from ..protocol import Execution, Forecast, Load, Program
from ..shell import Shell
from ..values import Cell, Value
from . import building, on_device, secure_element
from .advice import PrimitiveAdvisor
from .algorithms import POST_QUANTUM
from .checks import check_columns, checks_of, judge
from .factors import FACTORS, Trial, resolve
from .hardware import Hardware, Unavailable, hardware_of
from .job import Check
from .libraries import ATECC608, KERNEL, LIBRARIES, OWN, library_named
from .on_device import PHASES

if TYPE_CHECKING:
    from ...dashboards.report.section import Section
    from ...dashboards.report.study import Study
    from ...testbed.results.folder import Folder
    from ...testbed.results.record import Run

MEMORY = ("context_bytes", "stack_bytes", "heap_bytes")

_LOG, _FACTS, _SECTIONS = "harness.log", "checks.json", "sections.txt"
_SECONDS = 300


class Primitive(Workload):
    name = "primitive"
    needs = MappingProxyType({"server": frozenset()})  # a Shell or a Console, by each cell's target
    roles = ("server",)
    factors = FACTORS
    columns = (
        Column("input_bytes", "B", "input after padding"),
        Column("hardware", label="kind of hardware used"),
        Column("switched_off", label="acceleration switched off"),
        Column("kernel_driver", label="kernel driver"),
        Column("checked_against", label="source of the known answer"),
        Column("answer", label="digest of the answer"),
        Column("comparison_only", label="why it is for comparison only"),
        *(Column(f"{name}_seconds", "s", name.replace("_", " ")) for name in (*PHASES, "overhead")),
        *(Column(name, "B", name.removesuffix("_bytes").replace("_", "-")) for name in (*MEMORY, *building.SECTIONS)),
        *on_device.COLUMNS,
    )
    per_byte_factor = "size"
    advisor = PrimitiveAdvisor()
    generic_figures = False  # its costs lie too many orders of magnitude apart, so it draws its own

    def resolve(self, cell: Cell, factors: Mapping[str, Sequence[Value]]) -> Cell:
        return resolve(cell)

    def programs(self, cells: Sequence[Cell] | None) -> dict[str, list[Program]]:
        """The microcontroller's tools are large, so they are asked for only by cells that use them."""
        names = dict.fromkeys(str(cell["library"]) for cell in cells if cell["target"] == LINUX) if cells else LIBRARIES
        libraries = (program for name in names for program in library_named(name).programs)
        on_linux = [*COMPILER, Program("size", "binutils"), Program("python3", "python3"), OPENSSL, *libraries]
        return {
            "server": on_linux if names else [],
            "controller": [OPENSSL, *([*TOOLS, EMULATOR] if _built_for_devices(cells or ()) else [])],
        }

    def extras(self, cells: Sequence[Cell]) -> dict[str, str]:
        return {"cryptoauthlib": "cryptoauthlib"} if any(cell["library"] == ATECC608 for cell in cells) else {}

    def fetch(self, cells: Sequence[Cell]) -> None:
        sources.fetch(on_device.packages(_built_for_devices(cells)))

    def software(self, bench: Bench, cells: Sequence[Cell]) -> dict[str, dict[str, str]]:
        if not (console := bench["server"].get(Console)) or all(cell["target"] == LINUX for cell in cells):
            return {}
        trials = [trial for trial in _built_for_devices(cells) if console.board_for(trial.target)]
        sources.fetch(packages := on_device.packages(trials))
        return {"server": (versions(packages) if trials else {}) | console.software()}

    def unsupported_cells(self, bench: Bench, cells: Sequence[Cell], wildcards: Set[str]) -> list[str | None]:
        trials = [Trial.of(cell) for cell in cells]
        trials = [replace(each, input_bytes=0, threads=1) if each.target == LINUX else each for each in trials]
        server, distinct = bench["server"], dict.fromkeys(trials)
        if not server.get(Console):
            bench.shell("server")
        in_chips = [each for each in distinct if each.library.name == ATECC608 and server.get(Shell)]
        reasons = {each: _why_unsupported(server.get(Shell), each) for each in distinct if each.target == LINUX}
        reasons |= secure_element.unsupported(bench, in_chips)
        reasons |= on_device.unsupported(server.get(Console), [each for each in distinct if each.target != LINUX])
        return [reasons[trial] for trial in trials]

    def is_modelled(self, bench: Bench, cell: Cell) -> bool:
        if cell["library"] == ATECC608:
            return secure_element.emulated(bench)
        return cell["target"] != LINUX and bench.require("server", Console).emulated

    def forecast(self, cell: Cell) -> Forecast:
        if (trial := Trial.of(cell)).target != LINUX:
            return on_device.forecast(trial)
        if trial.library.name == ATECC608:
            return secure_element.forecast(trial)
        public = trial.algorithm.mode in ("encrypt", "verify") and trial.algorithm.primitive == "rsa"
        seconds = 1e-7 + 3e-9 * trial.input_bytes if trial.algorithm.sized else 1e-4 if public else 2e-3
        return Forecast(batch_seconds=seconds, file_bytes=8000, once_seconds=1)

    def prepare(self, bench: Bench, cell: Cell, seed: int, folder: Path) -> AbstractContextManager[Load]:
        if (trial := Trial.of(cell)).target != LINUX:
            return on_device.prepare(bench.require("server", Console), trial, seed, folder)
        if trial.library.name == ATECC608:
            return secure_element.prepare(bench, trial, seed, folder)
        return nullcontext(_prepare(bench.shell("server"), trial, seed, folder))

    def recompute(self, cell: Cell, folder: Path, counts: Sequence[int]) -> dict[str, Value | None]:
        if (trial := Trial.of(cell)).target != LINUX:
            return on_device.recompute(trial, folder, counts)
        if trial.library.name == ATECC608:
            return secure_element.recompute(folder, counts)
        loads = logged(folder / _LOG)[-len(counts) :]
        operations = sum(json.loads(printed)["operations"] for _, printed in loads)
        return _results(trial, folder) | {"operations": operations}

    def analyse(self, folder: "Folder", runs: Sequence["Run"]) -> Mapping[str, Any]:
        from .analysis import break_even_points

        return {"break_even": break_even_points(folder, runs)}

    def sections(self, study: "Study") -> Iterable["Section"]:
        from .report import sections

        return sections(study)


def _built_for_devices(cells: Sequence[Cell]) -> list[Trial]:
    return [Trial.of(cell) for cell in cells if cell["target"] != LINUX and cell["library"] != OWN]


def _prepare(node: Shell, trial: Trial, seed: int, folder: Path) -> Load:
    harness = building.harness(node, trial)
    (folder / _SECTIONS).write_text(building.section_listing(node, trial))
    try:
        hardware = hardware_of(node, trial, harness)
    except Unavailable as reason:
        raise RunFailed(str(reason)) from None
    runs = LoggedRuns("the harness", node, hardware.environment, folder / _LOG)
    return _Operations(trial, checks_of(trial, seed), hardware, harness, runs, folder)


@dataclass(frozen=True)
class _Operations:
    trial: Trial
    checks: Sequence[Check]
    hardware: Hardware
    harness: str
    runs: LoggedRuns
    folder: Path
    batch = 1
    probe_first = True  # it leaves the job for the load
    may_defer = False

    def probe(self) -> dict[str, Value | None]:
        """Leaves the last check's job on the node, with the answer that every load must give again."""
        expected = [self._answer(check) for check in self.checks][-1]
        self.runs.node.put("job", self.checks[-1].job.packed(expected, self.hardware.driver or ""))
        self._run("inspect", "job")
        facts = {
            "hardware": self.hardware.kind,
            "switched_off": self.hardware.switched_off,
            "kernel_driver": self.hardware.driver,
            **check_columns(self.checks, expected),
        }
        (self.folder / _FACTS).write_text(json.dumps(facts))
        return _results(self.trial, self.folder)

    def run(self, count: int, deadline_seconds: float) -> Execution:
        done = json.loads(self._run("load", "job", str(self.trial.threads), str(count), seconds=deadline_seconds))
        return Execution(done["operations"], "server", done["start_ns"], done["end_ns"])

    def _answer(self, check: Check) -> bytes:
        node, copy = self.runs.node, self.folder / "answer"
        node.put("job", check.job.packed(driver=self.hardware.driver or ""))
        self._run("answer", "job", "answer")
        try:
            node.take(f"{node.folder}/answer", copy)
            answer = copy.read_bytes()
        finally:
            copy.unlink(missing_ok=True)  # it may be a private key
        return judge(self.trial, check, answer)

    def _run(self, *arguments: str, seconds: float = _SECONDS) -> str:
        finished = self.runs.run([self.harness, *arguments], seconds)
        if finished.status:
            raise RunFailed(
                f"{self.trial.algorithm.name} failed in {self.trial.library.name}: {finished.error_summary}"
            )
        return finished.stdout


def _results(trial: Trial, folder: Path) -> dict[str, Value | None]:
    inspected = next(json.loads(printed) for command, printed in logged(folder / _LOG) if " inspect " in command)
    rounds = inspected["rounds_ns"]
    seconds = {name: max(0, median(each[name] - each["clock"] for each in rounds)) / 1e9 for name in PHASES}
    seconds["overhead"] = median(each["overhead"] for each in rounds) / 1e9
    return {
        "input_bytes": trial.input_bytes or None,
        **json.loads((folder / _FACTS).read_text()),
        "comparison_only": trial.algorithm.weakness,
        **{f"{name}_seconds": value for name, value in seconds.items()},
        # A process cannot see the kernel's memory use.
        **{name: None if trial.library.name == KERNEL else max(0, inspected[name]) for name in MEMORY},
        **building.footprint((folder / _SECTIONS).read_text()),
    }


def _why_unsupported(node: Shell | None, trial: Trial) -> str | None:
    if not node:
        return "this bench's server is a microcontroller; set target to its core"
    if trial.accelerated and trial.library.name != KERNEL and trial.algorithm.primitive not in POST_QUANTUM:
        return None
    try:
        hardware_of(node, trial, building.harness(node, trial) if trial.library.name == "nettle" else "")
    except Unavailable as reason:
        return str(reason)
    return None
