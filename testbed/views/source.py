"""What is being shown: a campaign's results folder, or the rolling recording of the oscilloscope."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...dashboards.influx.lines import as_text
from ...dashboards.influx.schema import Origin, Region
from ..results.clocks import capture_to_meter_ns
from ..results.folder import Folder
from ..results.record import Run, Value, meter_label

_AWAITED_METER = "log"
CAPTURES = ("probe", "capture")


@dataclass(frozen=True)
class Source:
    path: Path  # its traces are runs/ID/power.trace
    origin: Origin
    campaign: Folder | None = None

    @classmethod
    def of_campaign(cls, path: Path) -> "Source":
        folder = Folder(path.absolute())
        manifest = folder.manifest
        # A tag that changed when a log is joined would double every point at the next sync.
        meter = meter_label(manifest.own_meters or manifest.meters) if manifest.meters else _AWAITED_METER
        return cls(folder.path, Origin(manifest.bench, manifest.campaign.name, manifest.id, meter), folder)

    @classmethod
    def of_oscilloscope(cls, path: Path, bench: str) -> "Source":
        return cls(path, Origin(bench, "oscilloscope", "oscilloscope", meter=""))  # each sample has its channel's

    @property
    def joined_paths(self) -> list[Path]:
        """Of each joined log, whose traces lie as the folder's own do."""
        return [self.campaign.joined_folder(each) for each in self.campaign.manifest.joined] if self.campaign else []

    def run(self, folder: Path) -> Run | None:
        run = self.campaign.run(folder) if self.campaign else None
        if not run or not (shift_ns := self.shift_ns(run.id)):
            return run
        offset_ns = None if run.epoch_offset_ns is None else run.epoch_offset_ns + shift_ns
        return replace(run, started_ns=run.started_ns + shift_ns, epoch_offset_ns=offset_ns)

    def shift_ns(self, run_id: str) -> int:
        """Benches that ran at once, and were merged, are shown one after another."""
        blocks = self.campaign.manifest.blocks if self.campaign else []
        return next((block.shift_ns for block in reversed(blocks) if block.first_run <= int(run_id)), 0)

    def is_recording(self) -> bool:
        return self.campaign is None or self.campaign.in_use()

    def label(self, cell: Mapping[str, Value | None]) -> str:
        """Names a cell by the factors that vary. A word is shown alone, and a number with its factor's name.

        This is the `cell` tag: were it to change, syncing an old folder again would double its points.
        """
        words = (
            value if isinstance(value, str) and value[:1].isalpha() else f"{name}={as_text(value)}"
            for name, value in self.varied(cell).items()
        )
        return " · ".join(words) or self.origin.campaign

    def name(self, cell: Mapping[str, Value | None]) -> str:
        """As the label, but in the report's words and units, for people."""
        assert self.campaign
        words = (self.campaign.manifest.description.format_cell(cell, [name]) for name in self.varied(cell))
        return " · ".join(words) or self.origin.campaign

    def varied(self, cell: Mapping[str, Value | None]) -> dict[str, Value]:
        return {name: value for name in self._varied_factors if (value := cell.get(name)) is not None}

    @cached_property
    def _varied_factors(self) -> list[str]:
        levels = self.campaign.manifest.campaign.levels if self.campaign else {}
        return [name for name, values in levels.items() if len(values) > 1]

    def region(self, run: Run, last_ns: int | None = None) -> Region:
        """The energy window; or, for a run that failed before it had one, from its start to its last sample."""
        if run.window and run.epoch_offset_ns is not None:
            start_ns, end_ns = run.window.start_ns + run.epoch_offset_ns, run.window.end_ns + run.epoch_offset_ns
        else:
            start_ns, end_ns = run.started_ns, max(run.started_ns, last_ns or 0)
        label = self.label(run.cell) if run.kind == "measured" else run.kind
        return Region(run.id, label, run.kind, run.status, run.reason, start_ns, end_ns)


def captures_of(folder: Path) -> dict[str, Path]:
    return {name: path for name in CAPTURES if (path := folder / f"{name}.pcapng").is_file()}


def capture_to_unix_ns(run: Run, captured_ns: int) -> int | None:
    """Places a captured frame on the time of the power samples, if the run got as far as comparing clocks."""
    if run.epoch_offset_ns is None or not run.clocks.keys() >= {"capture", "meter"}:
        return None
    return capture_to_meter_ns(run.clocks, captured_ns) + run.epoch_offset_ns
