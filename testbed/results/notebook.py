"""A results folder as pandas tables, for a notebook."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from warnings import warn

import pandas as pd

from ...pcap.timing import read_connections
from ...power.errors import BadInput
from ...power.trace import read_trace
from .cautions import JOIN_A_LOG
from .cells import cell_columns, summarise
from .folder import CAPTURE, Folder, read_run
from .numerals import with_numerals
from .record import Manifest, Run
from .rows import run_columns, run_row
from .validate import validated_runs

if TYPE_CHECKING:
    from ...dashboards.report.chosen.choice import Choice
    from ...dashboards.report.chosen.figure import ChosenFigure
    from ...dashboards.report.chosen.table import ChosenTable

Names = str | Sequence[str]
Conditions = Names | Mapping[str, Any]  # "tls=1.3", several such, or {"tls": 1.3, "payload": [512, "4 KiB"]}


@dataclass(frozen=True, eq=False)
class Results:
    path: Path
    manifest: Manifest = field(repr=False)
    runs: pd.DataFrame = field(repr=False)  # as runs.csv
    cells: pd.DataFrame = field(repr=False)  # as cells.csv

    def power(self, run: str | int) -> pd.DataFrame:
        """A run's samples: `channel`, `meter`, `seconds` from the load's start, `watts`, `volts`, `amps`, `in_window`.

        A faulty sample is NaN. A run that failed before its load has its seconds from its first sample.
        """
        _, record = self._run(run)
        if not (paths := Folder(self.path).traces(record.id)):
            raise BadInput(f"run {record.id} has no samples. {JOIN_A_LOG}.")
        channels = [channel for path in paths for channel in read_trace(path).channels.values()]
        first_ns = min((int(channel.time_ns[0]) for channel in channels if len(channel.time_ns)), default=0)
        start_ns, end_ns = (record.window.start_ns, record.window.end_ns) if record.window else (first_ns, -1)
        tables = (
            pd.DataFrame(
                {"channel": channel.name, "meter": channel.meter, "seconds": (channel.time_ns - start_ns) / 1e9}
                | {name: getattr(channel, name) for name in ("watts", "volts", "amps")}
                | {"in_window": (start_ns <= channel.time_ns) & (channel.time_ns <= end_ns)}
            )
            for channel in channels
        )
        return pd.concat(tables, ignore_index=True)

    def connections(self, run: str | int) -> pd.DataFrame:
        """The rows of `pcap timing` for a run's whole capture or, without one, for its probe."""
        path, _ = self._run(run)
        captures = sorted(path.glob("*.pcapng"), key=lambda capture: capture.name != CAPTURE)
        if not captures:
            raise BadInput(f"{path} holds no capture.")
        return with_numerals(pd.DataFrame([connection.row() for connection in read_connections(captures[0])]))

    def plot(
        self,
        x: str,
        by: str | None = None,
        *,
        where: Conditions = (),
        channel: Names = (),
        metric: Names = (),
        energy: str = "net",
        baseline: Conditions = (),
        separate_intervals: bool = False,
        width: str = "column",
        height: str | None = None,
        scale: str = "auto",
        out: str | os.PathLike[str] | None = None,
    ) -> "ChosenFigure":
        """What `gatewatt plot` draws, as a matplotlib figure. Each argument is the flag of that name."""
        from ...dashboards.report.chosen.figure import make_figure

        choice = self._choice(where, channel, metric, energy, baseline, separate_intervals)
        figure = make_figure(choice, x, by, str(width), height and str(height), scale)
        for warning in figure.save(out) if out else ():
            warn(warning, stacklevel=2)
        return figure

    def table(
        self,
        rows: Names = (),
        columns: Names = (),
        *,
        where: Conditions = (),
        channel: Names = (),
        metric: Names = (),
        energy: str = "net",
        baseline: Conditions = (),
        separate_intervals: bool = False,
        width: str = "column",
        out: str | os.PathLike[str] | None = None,
    ) -> "ChosenTable":
        """What `gatewatt table` makes. Each argument is the flag of that name, and its `frame` holds the numbers."""
        from ...dashboards.report.chosen.table import make_table

        choice = self._choice(where, channel, metric, energy, baseline, separate_intervals)
        table = make_table(choice, _flags(rows), _flags(columns), str(width))
        for warning in table.save(out) if out else ():
            warn(warning, stacklevel=2)
        return table

    def _choice(
        self, where: Conditions, channel: Names, metric: Names, energy: str, baseline: Conditions, separate: bool
    ) -> "Choice":
        from ...dashboards.report.chosen.choice import Choice, Request

        request = Request(_flags(where), _flags(channel), _flags(metric), energy, _flags(baseline), separate)
        choice = Choice(Folder(self.path), request)
        for warning in choice.warnings():
            warn(warning, stacklevel=3)
        return choice

    def _run(self, run: str | int) -> tuple[Path, Run]:
        for path in Folder(self.path).run_folders():
            if path.name.lstrip("0") == str(run).lstrip("0") and (record := read_run(path)):
                return path, record
        raise BadInput(f"{self.path} has no finished run {run!r}. Take one from the `run` column of `runs`.")


def open_results(path: str | os.PathLike[str]) -> Results:
    """Reads a results folder, finished or not, from its runs' own records. Nothing is written.

    >>> results = open_results("results/quick")
    >>> results.cells[["server", "security", "server_net_joules_per_operation"]]
    """
    folder = Folder(Path(path).expanduser())
    manifest, runs = folder.manifest, validated_runs(folder)
    cells = summarise(manifest, runs)
    return Results(
        folder.path,
        manifest,
        with_numerals(pd.DataFrame([run_row(manifest, run) for run in runs], columns=run_columns(manifest))),
        with_numerals(pd.DataFrame(cells, columns=cell_columns(manifest, cells))),
    )


def _flags(given: Conditions | None) -> list[str]:
    """As they would be written on the command line."""
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, values in given.items() for value in _several(values)]
    return [str(each) for each in _several(() if given is None else given)]


def _several(given: Any) -> list[Any]:
    return list(given) if pd.api.types.is_list_like(given) else [given]
