"""A primitive on a microcontroller: its firmware, and the conversation that checks and measures it."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...power.errors import BadInput
from ..description import Column
from ..failures import RunFailed
from ..firmware import building, device
from ..firmware.boards import Board, emulated_board
from ..firmware.building import Image, Recipe
from ..firmware.device import Console
from ..firmware.fitting import not_on_bench, try_each
from ..firmware.line import Line, Refused, Reply, facts_of
from ..firmware.sources import source
from ..modelled import Modelled
from ..protocol import Execution, Forecast, Load
from ..values import Value
from .building import SECTIONS, SOURCES
from .checks import check_columns, checks_of, judge
from .factors import Trial
from .hardware import ENGINE, NONE, UNKNOWN
from .job import Check
from .libraries import OWN
from .recipes import recipe_for

PHASES = ("key_setup", "init", "update", "final")
COUNTS = ("instructions", "cycles")
COLUMNS = (
    *(Column(name, name[:-1], f"{name} of an operation") for name in COUNTS),
    *(Column(f"key_setup_{name}", name[:-1], f"{name} of key set-up") for name in COUNTS),
    Column("chip", label="microcontroller or secure element"),
    Column("library_version", label="version of the library's source"),
    *device.WINDOW_COLUMNS,
)
LOG = "serial.log"

_FACTS = "checks.json"
_OUR_VERSION = "gatewatt-"  # how firmware.c's begins
_SPARE_BYTES = 2048  # adapter.h's
_LEAST_HEAP_BYTES = 12 << 10  # for the adapter's context, and the allocator's own use
_PUBLIC_KEY_HEAP_BYTES = 32 << 10
# Before a device is taken to have hung. A key of 4096 bits takes a board minutes; a busy PC emulates little faster.
_PATIENCE_SECONDS, _PUBLIC_KEY_PATIENCE_SECONDS, _LONG_KEY_PATIENCE_SECONDS = 20, 300, 1800


def packages(trials: Sequence[Trial]) -> list[str]:
    recipes = (_recipe(each, emulated_board(each.target)) for each in trials if each.library.name != OWN)
    return list(dict.fromkeys(part.package for recipe in recipes for part in recipe.parts))


def forecast(trial: Trial) -> Forecast:
    instructions = 1000 + 100 * trial.input_bytes if trial.algorithm.sized else 10e6
    return Forecast(
        instructions * device.SECONDS_PER_INSTRUCTION,
        file_bytes=8000,
        emulated_seconds=0.5,
        builds_firmware=trial.library.name != OWN,
    )


def unsupported(console: Console | None, trials: Sequence[Trial]) -> dict[Trial, str | None]:
    if console and not (console.emulated or console.firmware):
        flashed = {trial.library.name for trial in trials if console.board_for(trial.target)}
        if flashed > {OWN}:
            raise BadInput(
                f"the other libraries would erase your firmware on {console.name}. "
                "Give it a gatewatt_firmware, or measure `library: own` in a campaign by itself."
            )
    return try_each(trials, lambda trial: _why_unsupported(console, trial))


def image_of(console: Console, trial: Trial) -> Image | None:
    board = trial.library.name != OWN and console.board_for(trial.target)
    return building.build(_recipe(trial, board), SOURCES / "firmware.c") if board else None


@contextmanager
def prepare(console: Console, trial: Trial, seed: int, folder: Path) -> Iterator[Load]:
    image = image_of(console, trial)
    with console.boot(image) as line, (folder / LOG).open("w") as line.log:
        greeting = line.greet()
        line.ask(f"select {trial.algorithm.name}")
        facts = {"modelled": console.emulated, **_about(trial, image, greeting)}
        if console.emulated and greeting.facts["counts"] != "instructions":
            raise RunFailed("this QEMU does not count instructions exactly. Use Debian's")
        yield _Operations(trial, checks_of(trial, seed), line, folder, facts)


def results(trial: Trial, folder: Path) -> dict[str, Value | None]:
    """An emulated run's count is that of its load, so that its energy is exactly the model's for it."""
    facts = json.loads((folder / _FACTS).read_text())
    emulated, greeting, inspected = facts.pop("modelled"), answers(folder, "hello")[-1], answers(folder, "inspect")[-1]
    load, unit = answers(folder, "load")[-1 if emulated else 0], greeting.facts["counts"]
    seconds = device.SECONDS_PER_INSTRUCTION if emulated else 1 / greeting.number("hz") if unit == "cycles" else None

    def told(name: str) -> int | None:
        return inspected.number(name) if name in inspected.facts else None

    phases = {name: told(name) for name in (*PHASES, "overhead")}
    return {
        "input_bytes": trial.input_bytes or None,
        **facts,
        "comparison_only": trial.algorithm.weakness,
        unit: round(load.number("count") / max(1, load.number("operations"))),
        f"key_setup_{unit}": phases["key_setup"],
        **{
            f"{name}_seconds": None if count is None or not seconds else count * seconds
            for name, count in phases.items()
        },
        **{f"{name}_bytes": told(name) for name in ("context", "stack", "heap")},
    }


def recompute(trial: Trial, folder: Path, counts: Sequence[int]) -> dict[str, Value | None]:
    loads = answers(folder, "load")[-len(counts) :]
    found = results(trial, folder) | {"operations": sum(load.number("operations") for load in loads)}
    if json.loads((folder / _FACTS).read_text())["modelled"]:
        found["server_modelled_instructions"] = sum(load.number("count") for load in loads)
    return found


def answers(folder: Path, command: str) -> list[Reply]:
    lines = (folder / LOG).read_text(errors="replace").splitlines()
    pairs = zip(lines[::2], lines[1::2], strict=False)
    found = [Reply(facts_of(answer), b"", 0, 0) for asked, answer in pairs if asked.split()[1:2] == [command]]
    if not found:
        raise RunFailed(f"{LOG} holds no answer to `{command}`")
    return found


@dataclass
class _Operations:
    trial: Trial
    checks: Sequence[Check]
    line: Line
    folder: Path
    facts: dict[str, Value | None]
    expected: bytes = b""
    operation_seconds: float = 0  # on this machine's clock
    counted: int = 0  # in the last load
    batch = 1
    probe_first = True  # it leaves the job for the load
    may_defer = False

    def probe(self) -> dict[str, Value | None]:
        self.expected = [self._answer(check) for check in self.checks][-1]
        self.line.ask("inspect", self._patience_seconds())
        self.operation_seconds = self.run(1, self._patience_seconds()).seconds
        (self.folder / _FACTS).write_text(json.dumps(self.facts | check_columns(self.checks, self.expected)))
        return results(self.trial, self.folder) | ({} if self.facts["modelled"] else device.serial_window(self.line))

    def run(self, count: int, deadline_seconds: float) -> Execution:
        done = self.line.ask(f"load {count}", max(deadline_seconds, 5 * self.operation_seconds))
        if done.number("operations") != count or not done.number("count"):
            raise RunFailed(f"the firmware did not count the {count} operations that were asked for")
        if self.line.ask("check").number("crc") != zlib.crc32(self.expected) and self.expected:
            raise RunFailed(f"{self.trial.library.name} gave a wrong answer under load")
        self.counted = done.number("count")
        return Execution(count, "controller", done.sent_ns, done.received_ns)

    def modelled(self) -> dict[str, Modelled]:
        return {"server": device.modelled(self.counted)} if self.facts["modelled"] else {}

    def _answer(self, check: Check) -> bytes:
        for name, data in vars(check.job).items():
            self.line.put(name, data)
        return judge(self.trial, check, self.line.ask("answer", self._patience_seconds()).data)

    def _patience_seconds(self) -> float:
        if self.trial.algorithm.sized:  # the answer's bytes take time too
            return _PATIENCE_SECONDS + self.trial.input_bytes / 1000
        long_key = self.trial.algorithm.primitive == "rsa" and self.trial.algorithm.bits > 2048
        return _LONG_KEY_PATIENCE_SECONDS if long_key else _PUBLIC_KEY_PATIENCE_SECONDS


def _about(trial: Trial, image: Image | None, greeting: Reply) -> dict[str, Value | None]:
    if not image:  # only its own firmware knows
        said = greeting.facts
        return {
            "hardware": said["hardware"] if said.get("hardware") in (ENGINE, NONE) else UNKNOWN,
            "chip": said.get("chip"),
            "library_version": said.get("version"),
            **dict.fromkeys(SECTIONS),
        }
    recipe = _recipe(trial, image.board)
    return {
        "hardware": NONE,
        "chip": image.board.chip,
        "library_version": source(recipe.parts[0].package).version if recipe.parts else None,
        **_footprint(recipe),
    }


def _why_unsupported(console: Console | None, trial: Trial) -> str | None:
    if not console or not console.is_a(trial.target):
        return not_on_bench(console, "server", trial.target)
    if trial.library.name == OWN:
        return _why_not_in_own_firmware(console, trial)
    if not (image := image_of(console, trial)):
        return f"gatewatt has no board file for {console.name}, so it can measure only `library: own` there"
    _footprint(_recipe(trial, image.board))  # now, so that no run waits for it
    heap_bytes = _LEAST_HEAP_BYTES if trial.algorithm.sized else _PUBLIC_KEY_HEAP_BYTES
    if reason := image.why_too_large(heap_bytes + 2 * trial.input_bytes + _SPARE_BYTES):
        size = f" on {trial.input_bytes:,} B" * trial.algorithm.sized
        return f"{_recipe(trial, image.board).name}{size} does not fit: {reason}"
    return None


def _why_not_in_own_firmware(console: Console, trial: Trial) -> str | None:
    if console.emulated:
        return "`library: own` needs your own device; describe it in an inventory, and give that as --bench"
    with console.boot(None) as line:
        version = line.greet().facts.get("version", "")
        if version.startswith(_OUR_VERSION) and console.board_for(trial.target) and not console.firmware:
            return (
                f"{console.name} holds gatewatt's firmware from an earlier run ({version}), not your own. "
                "Flash yours again, or give it a gatewatt_firmware"
            )
        try:
            line.ask(f"select {trial.algorithm.name}")
        except Refused:
            return f"the firmware on {console.name} has no {trial.algorithm.name}"
    return None


def _footprint(recipe: Recipe) -> dict[str, int]:
    return building.footprint(recipe, SOURCES / "footprint.c", SOURCES / "firmware.c")


def _recipe(trial: Trial, board: Board) -> Recipe:
    return recipe_for(trial.library.name, trial.algorithm, board, trial.for_size)
