"""The runs of a folder that advice may rest on, and those of them that the user asks about."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ....power.errors import BadInput, Failure
from ....power.wording import unknown
from ....workloads.advice import Advisor
from ....workloads.catalogue import WORKLOADS
from ....workloads.description import OWN_PREFIX
from ....workloads.factor import Factor
from ....workloads.values import Value
from ...conditions.chosen import Conditions
from ..blocks import disagreements
from ..cautions import JOIN_A_LOG, busy
from ..cells import good, per_operation
from ..folder import CAPTURE, Folder
from ..plugins import why_no_workload
from ..record import Run
from ..validate import validated_runs
from .conditions import CellReader
from .use import BOTH, Unanswered, Use, spared_channels


class Selection:
    def __init__(self, folder: Folder, use: Use) -> None:
        manifest, counted = folder.manifest, validated_runs(folder)
        self.folder, self._use, self._counted = folder, use, counted
        if missing := why_no_workload(manifest):
            raise BadInput(f"{folder.path}: {missing[0]}, and advice needs it. {missing[1]}.")
        self.workload = WORKLOADS[manifest.campaign.workload]
        advisor = (self.workload.advisor or Advisor()).for_campaign(manifest.campaign)
        self.reader = CellReader(advisor.for_deployment() if use.spaced else advisor, manifest.description)
        self.conditions = dict(self._offered())  # by key, each factor of a condition, with its owner
        self.runs = [self._completed(run) for run in self._usable(good(counted))]
        self.chosen = self.runs
        self.asked: dict[str, Value] = {}

    def warnings(self) -> Iterator[str]:
        manifest = self.folder.manifest
        if (count := len(good(self._counted))) < (planned := manifest.campaign.run_count):
            yield f"only {count} of {planned} runs are good, so a cheaper one may be missing"
        yield from (*disagreements(manifest, self._counted), *busy(self._counted))

    def failures(self, first: Run) -> Iterator[str]:
        """The recommended cell's figures are those of its good runs, which hide that it may not work."""
        runs = [run for run in self._counted if run.cell.items() <= first.cell.items()]
        if failed := [run for run in runs if run.status != "ok"]:
            yield (
                f"the first in rank failed in {len(failed)} of its {len(runs)} runs, which are left out of its "
                f"figures. Find out why before you deploy it. The last reason: {failed[-1].reason}"
            )

    def key_of(self, condition_factor: str) -> str:
        for key, (_, factor) in self.conditions.items():
            if factor.name == condition_factor:
                return key
        raise BadInput(f"--{condition_factor}: the {self.workload.name} workload has no traffic. Leave it out.")

    def ask(self, name: str, text: str, flag: str) -> None:
        """A factor that the workload does not know is matched by its value, as stored or as shown."""
        if name not in (names := [*self.runs[0].cell, *self.conditions]):
            raise BadInput(f"{flag}: {unknown('factor', name, names)}")
        own = {factor.name: factor for factor in self.workload.factors}
        if factor := self.conditions[name][1] if name in self.conditions else own.get(name):
            try:
                value = factor.read(text)
            except ValueError as error:
                raise BadInput(f"{flag}: {error}") from None
        else:
            stored = (value for run in self.runs if (value := run.cell[name]) is not None)
            shown = self.reader.description.format_value
            spellings = {word: each for each in stored for word in (shown(name, each).replace(" ", ""), str(each))}
            value = spellings.get(text, spellings.get(text.replace(" ", ""), text))
        if self.asked.setdefault(name, value) != value:
            raise BadInput(f"{flag}: {name} is given two values, and a cell has one. Keep one, or leave both out.")

    def narrow(self) -> None:
        """To what was asked. In a deployment, a circumstance keeps the cells to which it does not apply."""
        radio = self.key_of("radio") if self._use.radio else None
        for name, value in self.asked.items():
            if name == radio:
                continue
            stored = [self._value(run, name) for run in self.chosen]
            if value not in stored:
                shown = self.conditions[name][1].describe(None).format if name in self.conditions else str
                others = ", ".join(shown(each) for each in dict.fromkeys(stored) if each is not None) or "other factors"
                raise Unanswered(f"no good run has {name} {shown(value)}. Choose from {others}, or measure it.")
            wanted = (value, None) if self._use.spaced and self.reader.kind(name) == "circumstance" else (value,)
            self.chosen = [run for run, each in zip(self.chosen, stored, strict=True) if each in wanted]
        if radio:
            self.chosen = self._with_radio(radio)

    def _with_radio(self, key: str) -> list[Run]:
        """Any radio can be modelled from a run whose whole window was captured."""
        same = [run for run in self.chosen if run.cell.get(key) == self.asked[key]]
        whole = (run for run in self.chosen if not run.dropped_frames)
        if found := same or [run for run in whole if (self.folder.run_folder(run.id) / CAPTURE).exists()]:
            return found
        raise Unanswered("--radio needs a capture of each run, and these have none. Measure with the factor radio.")

    def _value(self, run: Run, name: str) -> Value | None:
        return run.cell[name] if name in run.cell else self.conditions[name][1].default

    def _offered(self) -> Iterator[tuple[str, tuple[str, Factor]]]:
        """A factor of the user's keeps its name."""
        manifest = self.folder.manifest
        theirs = [name for name in manifest.campaign.factors if not manifest.description.factor(name).condition]
        for key, (owner, factor) in Conditions.offered(self.workload, Path()).by_key.items():
            yield OWN_PREFIX * (key in theirs) + key, (owner.name, factor)

    def _usable(self, runs: Sequence[Run]) -> list[Run]:
        path, manifest, spared = self.folder.path, self.folder.manifest, self._use.spared
        if not self.workload.has_load:
            raise BadInput(f"{path} holds results of the {self.workload.name} workload, which has no load to rank.")
        if not manifest.meters:
            raise BadInput(f"{path} was run with no meter, so it has no energy yet. {JOIN_A_LOG}.")
        if spared not in (BOTH, *manifest.meters):
            names = ", ".join(manifest.meters)
            raise BadInput(f"--channel: {path} has no channel {spared}. Name one of {names}, or leave it out.")
        channels = spared_channels(manifest, spared)
        if self._use.radio and channels == ["server"] and self.workload.has_traffic:
            raise BadInput(
                "--radio is the client's, but only the server's energy is counted. Give --channel client, or "
                "--channel both."
            )
        if found := [run for run in runs if all(per_operation([run], name, "net_joules") for name in channels)]:
            return found
        raise Failure(f"{path} has no good run with its energy above idle yet. Run the campaign again to resume it.")

    def _completed(self, run: Run) -> Run:
        cell = self.workload.complete(run.cell)
        return replace(run, cell={**cell, **self.reader.advisor.circumstances(cell)})
