"""Building a cell's firmware, and starting it on the bench's client."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ...bench import RELAY, Bench
from ...failures import RunFailed
from ...firmware import building, device
from ...firmware.building import Image, Recipe
from ...firmware.device import Console
from ...firmware.fitting import not_on_bench, try_each
from ...firmware.sources import source
from ..scenario import Scenario
from .client import DeviceClient, keys_for
from .recipe import PACKAGE, SOURCES, recipe_for
from .results import keep_facts

# Beside the reading. With P-521, RSA-4096 and intermediate authorities, Mbed TLS takes 34 kB.
_HEAP_BYTES, _SECURED_HEAP_BYTES = 1 << 10, 48 << 10


def relay_role(bench: Bench) -> str:
    """An emulated client has a Linux host of its own."""
    return RELAY if RELAY in bench else "client"


def through_relay(bench: Bench) -> Bench:
    return replace(bench, targets={**bench, "client": bench[relay_role(bench)]})


def packages(scenarios: Sequence[Scenario]) -> list[str]:
    return [PACKAGE] if any(each.on_device and each.security for each in scenarios) else []


def unsupported(console: Console | None, scenarios: Sequence[Scenario]) -> dict[Scenario, str | None]:
    return try_each(scenarios, lambda scenario: _why_unsupported(console, scenario))


@contextmanager
def running(bench: Bench, scenario: Scenario, psk: bytes, folder: Path) -> Iterator[DeviceClient]:
    console = bench.require("client", Console)
    recipe = _recipe(console, scenario)
    assert recipe
    sender = DeviceClient(bench.shell(relay_role(bench)), scenario, bench.server_address, bench.link, folder)
    with console.boot(_image(recipe)) as line:
        greeting = line.greet()
        counts_cycles = (unit := greeting.facts["counts"]) == "cycles"
        if console.emulated and counts_cycles:
            raise RunFailed("this QEMU does not count instructions exactly. Use Debian's")
        version = source(PACKAGE).version if scenario.security else None
        keep_facts(folder, unit, {"chip": recipe.board.chip, "library_version": version, **_footprint(recipe)})
        seconds_per_count = 1 / greeting.number("hz") if counts_cycles else device.SECONDS_PER_INSTRUCTION
        sender.attach(line, keys_for(bench, scenario, psk), seconds_per_count, emulated=console.emulated)
        yield sender


def _why_unsupported(console: Console | None, scenario: Scenario) -> str | None:
    if not console or not console.is_a(scenario.target):
        return not_on_bench(console, "client", scenario.target)
    if not (recipe := _recipe(console, scenario)):
        return f"gatewatt has no board file for {console.name}, so it cannot build the client for it"
    _footprint(recipe)  # now, so that no run waits for it
    heap_bytes = scenario.payload_bytes + (_SECURED_HEAP_BYTES if scenario.security else _HEAP_BYTES)
    reason = _image(recipe).why_too_large(heap_bytes)
    return reason and f"{recipe.name} with readings of {scenario.payload_bytes:,} B does not fit: {reason}"


def _recipe(console: Console, scenario: Scenario) -> Recipe | None:
    return (board := console.board_for(scenario.target)) and recipe_for(scenario, board)


def _image(recipe: Recipe) -> Image:
    return building.build(recipe, SOURCES / "firmware.c")


def _footprint(recipe: Recipe) -> dict[str, int]:
    return building.footprint(recipe, SOURCES / "footprint.c", SOURCES / "firmware.c")
