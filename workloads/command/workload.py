"""The command workload. Its factors and its recipe come from the campaign file."""

from collections.abc import Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...certs.kinds import KINDS
from ...power.errors import BadInput
from ..base import Workload, shell_on
from ..bench import ROLES, Bench
from ..capture import DUMPCAP, PROBE
from ..closed import ClosedServer, Ration
from ..entry import Entry
from ..factor import Factor
from ..keys import OPENSSL, PLAIN, STOCK_OPENSSL, distribute_keys, missing_algorithms
from ..protocol import Forecast, Load, Program
from ..service import Service
from ..shell import Shell
from ..values import Cell, Value
from . import client, pace
from .advice import CommandAdvisor
from .block import check_recipe, read_recipe, used_placeholders
from .recipe import Recipe, as_written, fill, placeholders

_XARGS = Program("xargs", "findutils")
_SIZES = ("payload", "size")  # a user's factors of these names are shown as bytes


class Command(Workload):
    name = "command"
    columns = client.COLUMNS
    advisor = CommandAdvisor()
    block_help = "with a client under it. See docs/command.md"
    uncontrolled = ()
    sent = "executions of the client"

    def __init__(self, recipe: Recipe | None = None, factors: tuple[Factor, ...] = (), pace_key: str = "") -> None:
        """Without a recipe it can only read results. `pace_key` is the factor that sets the pace, if one does."""
        self.recipe = recipe or Recipe()
        self.factors, self._pace_key = factors, pace_key
        if self.recipe.port:
            self.needs = shell_on(*ROLES, "capture")
        elif not (self.recipe.server or self._uses_address or self.recipe.keys != PLAIN):
            self.needs = shell_on("client")
        if any(factor.name == "clients" for factor in factors):
            self.concurrency_factor = "clients"

    def placeholders(self, block: Entry) -> set[str]:
        return used_placeholders(block)

    def with_block(self, block: Entry, factors: Sequence[Entry], folder: Path) -> "Command":
        paces = [each for each in factors if each.key in pace.FACTORS.keys() - used_placeholders(block)]
        if len(paces) > 1:
            raise BadInput(f"{paces[1].place}: {paces[0].key} and {paces[1].key} each set the pace. Keep one.")
        theirs = [factor for factor in factors if factor not in paces]
        own = [Factor(each.key, "", as_written, unit="B" if each.key in _SIZES else "") for each in theirs]
        own += [pace.FACTORS[each.key] for each in paces]
        return Command(read_recipe(block, theirs, folder), tuple(own), paces[0].key if paces else "")

    def check_block(self, block: Entry, cells: Sequence[Cell], *, full_capture: bool) -> None:
        check_recipe(block, self.recipe, cells, full_capture=full_capture)
        if self.recipe.executions and not all(map(self._interval_seconds, cells)):
            raise BadInput(
                f"{block.place}: executions needs a pace. Add a factor such as `rate: 2/s` or `interval: 1 s`."
            )

    def for_closed_server(self, cells: Sequence[Cell], stated: Set[str]) -> "Command":
        recipe, closed = self.recipe, "gatewatt cannot log in to the server (gatewatt_access: none)"
        if recipe.server or recipe.keys != PLAIN:
            key = "server" if recipe.server else "keys"
            raise BadInput(f"{closed}, so nothing can be started or put there. Take {key} out of the command.")
        if not self._uses_address:
            raise BadInput(
                f"{closed}, so the load may go only to its address. Write {{address}} for it in the client's command."
            )
        if not recipe.executions:
            raise BadInput(
                f"{closed}, so the campaign must state what it may be sent. Give a factor such as `rate: 2/s`. Under "
                "command, also give the number of executions in one run, its probe included, such as `executions: "
                "40`."
            )
        workload = copy(self)
        workload.needs = {**shell_on("client"), "server": {ClosedServer}, **shell_on(*["capture"] * bool(recipe.port))}
        return workload

    def ration(self, cell: Cell) -> Ration:
        return Ration(self.recipe.executions or 0, 1 / self._interval_seconds(cell))

    def block_record(self) -> dict[str, Any]:
        return self.recipe.record()

    def default_cell(self, chosen: Cell) -> Cell:
        """A user's factor has no default."""
        return {}

    def programs(self, cells: Sequence[Cell] | None) -> dict[str, list[Program]]:
        on_client = [OPENSSL, _XARGS, *([pace.PYTHON] if self._pace_key else [])]
        return {"server": [OPENSSL], "client": on_client, "capture": [DUMPCAP], "controller": [OPENSSL]}

    def missing_requirements(self, bench: Bench, cells: Sequence[Cell]) -> list[str]:
        found = missing_algorithms(bench, (KINDS[kind].algorithm for kind in map(self.recipe.key_kind, cells) if kind))
        brought = {f"./{name}" for name, file in self.recipe.files.items() if file.executable}
        for role, node in bench.having(Shell, ROLES).items():
            argv = self.recipe.server if role == "server" else self.recipe.client
            programs = {fill(word, self._values(bench, cell) | {"count": 1}) for cell in cells for word in argv[:1]}
            found += [
                f"{node.name} has no program {program!r}. Install it there, or make it executable, "
                f"list it under files, and call it ./{Path(program).name}."
                for program in sorted(programs - brought)
                if not node.has(program)
            ]
        return found

    def forecast(self, cell: Cell) -> Forecast:
        executions = self.recipe.executions or 1
        return Forecast(
            executions * (self._interval_seconds(cell) or 0.1),
            file_bytes=50_000,
            once_seconds=7 * bool(self.recipe.server),
            batch_round_trips=executions * (2 if self.recipe.port else 1),  # to connect, and to be answered
            deadline_seconds=executions * self.recipe.deadline_seconds,
        )

    @contextmanager
    def prepare(self, bench: Bench, cell: Cell, seed: int, folder: Path) -> Iterator[Load]:
        # Lost frames get time to be sent again, since failing the unlucky runs would bias the energy.
        recipe = replace(self.recipe, deadline_seconds=bench.link.deadline(self.recipe.deadline_seconds))
        values = self._values(bench, cell)
        if kind := recipe.key_kind(cell):
            distribute_keys(bench, kind, "server")
            distribute_keys(bench, kind, "client")
        for node in bench.having(Shell, ROLES).values():
            self._bring_files(node)
        with ExitStack() as stack:
            if recipe.server:
                argv = [fill(word, values) for word in recipe.server]
                service = Service("the server", argv, STOCK_OPENSSL, recipe.port, recipe.ready)
                stack.enter_context(service.running(bench.shell("server"), folder / "server.log"))
            interval_seconds = self._interval_seconds(cell)
            pacer = pace.Pacer(interval_seconds, bursts=not recipe.executions) if interval_seconds else None
            yield (client.RationedClient if recipe.executions else client.Client)(bench, recipe, values, folder, pacer)

    def recompute(self, cell: Cell, folder: Path, counts: Sequence[int]) -> dict[str, Value | None]:
        wire = client.wire_results(folder) if (folder / PROBE).exists() else {}
        return wire | {"operations": sum(client.logged_operations(folder)[-len(counts) :])}

    @property
    def _uses_address(self) -> bool:
        return "address" in placeholders(*self.recipe.client)

    def _interval_seconds(self, cell: Cell) -> float:
        return pace.interval_seconds(self._pace_key, float(cell[self._pace_key] or 0)) if self._pace_key else 0

    def _values(self, bench: Bench, cell: Cell) -> dict[str, Value | None]:
        reachable = bench.closed_server or bench.having(Shell, ["server"])
        return {**cell, "address": bench.server_address if reachable else None, "port": self.recipe.port}

    def _bring_files(self, node: Shell) -> None:
        for name, file in self.recipe.files.items():
            path = node.put(name, file.data)
            if file.executable:
                node.run(["chmod", "u+x", path], seconds=60)
