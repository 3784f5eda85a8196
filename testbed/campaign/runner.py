"""Makes a campaign's remaining runs, saving each before the next, and pauses while the bench is out of order."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import partial

from ...power.errors import BadInput
from ...workloads.failures import TooSlow
from ..results.energy import METHOD
from ..results.record import BUSY_STEAL_PERCENT, MachineLoad, Run
from ..results.resume_check import check_nodes
from ..results.store import Store
from ..targets.connection import AgentError, Fault
from .idle_history import IdleHistory
from .measure import Measurement
from .modelled import ModelledMeasurement
from .opening import OpenCampaign
from .pauses import Paused
from .plan import Step, pending, reference
from .tracker import Tracker

_PAUSE_SECONDS = 5
_CROWDED_PERCENT = 20
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 1, 30
# With no other work to be seen, the cell itself may be what stalls the sampler.
_UNEXPLAINED_WAIT_SECONDS = 60


class Rejected(Fault):
    """The load ran, but gaps, clipping, throttling or a pause void it. It is tried again at once if the meter works."""


class Runner(ExitStack):
    """Holds the open campaign, which it opens anew after a fault. That sets the conditions again."""

    def __init__(self, open_campaign: Callable[[], AbstractContextManager[OpenCampaign]]) -> None:
        super().__init__()
        self._open_campaign = open_campaign
        self._fault: Fault | None = None
        self.opened = self.enter_context(open_campaign())
        self._campaign, self._clock = self.opened.campaign, self.opened.bench.time
        self._history = IdleHistory()
        self._held_up_since_ns: int | None = None

    def run(self, store: Store, tracker: Tracker) -> None:
        campaign, reference_step, made = self._campaign, reference(self._campaign), 0
        for repeat in range(1, campaign.most_repeats + 1):
            steps = pending(campaign, store, repeat)
            if not tracker.admits(repeat, steps):
                break
            for step in steps:
                if reference_step and made % campaign.settings.reference_every == 0:
                    self._run_with_retries(reference_step, store, tracker)
                tracker.finished(self._run_with_retries(step, store, tracker))
                made += 1
        if reference_step and made and not self._fault:
            self._run_with_retries(reference_step, store, tracker)

    def _run_with_retries(self, step: Step, store: Store, tracker: Tracker) -> Run:
        retries = self._campaign.settings.retries
        while True:
            if self._fault:
                self._recover(self._fault, store, tracker)
            run, held_up = self._attempt(step, store, tracker)
            if run.status == "ok":
                self._held_up_since_ns = None
                return run
            tracker.failed(run)
            if held_up and self._wait_for_machine(run, tracker):
                continue
            if not (self._fault and retries):
                return run
            retries -= 1

    def _attempt(self, step: Step, store: Store, tracker: Tracker) -> tuple[Run, bool]:
        """Also says whether it failed because a machine had no time for it."""
        folder = store.new_run_folder()
        attempt = store.attempts(step.cell, step.repeat) + 1
        started_ns = self._clock.time_ns()
        blank = Run(folder.name, step.cell, step.repeat, attempt, METHOD, started_ns, "failed", kind=step.kind)
        announce, campaign = partial(tracker.entered, blank), self._campaign
        if campaign.workload.is_modelled(self.opened.bench, campaign.conditions.workloads_part(step.cell)):
            measurement = ModelledMeasurement(self.opened, folder, blank, announce)
        else:
            measurement = Measurement(self.opened, self._history, folder, blank, announce)
        try:
            run = measurement.take()
        except Fault as fault:
            run, self._fault, held_up = replace(measurement.run, reason=str(fault)), fault, False
        else:
            # A run has a window only if its load went well.
            rejected = (run.status == "failed" and run.window) or isinstance(measurement.failure, Paused)
            self._fault = Rejected(run.reason) if rejected else None
            stalled, cause = any(channel.stalled for channel in run.channels.values()), _other_work(run)
            held_up = stalled or (isinstance(measurement.failure, TooSlow) and bool(cause))
            if held_up and cause:
                run = replace(run, reason=f"{cause}: {run.reason}")
        store.commit(run)
        return run, held_up

    def _wait_for_machine(self, run: Run, tracker: Tracker) -> bool:
        """Waits ever longer between attempts, which spend no retries. False once the time for that is up."""
        now_ns = self._clock.monotonic_ns()
        self._held_up_since_ns = self._held_up_since_ns or now_ns
        waited_seconds, most_seconds = (now_ns - self._held_up_since_ns) / 1e9, self._campaign.settings.max_wait_seconds
        if not _other_work(run):
            most_seconds = min(most_seconds, _UNEXPLAINED_WAIT_SECONDS)
        if waited_seconds >= most_seconds:
            return False
        seconds = min(max(_FIRST_WAIT_SECONDS, waited_seconds / 2), _LONGEST_WAIT_SECONDS)
        tracker.waiting(run.reason, seconds, waited_seconds, most_seconds)
        self._clock.sleep(seconds)
        return True

    def _recover(self, fault: Fault, store: Store, tracker: Tracker) -> None:
        if isinstance(fault, Rejected):
            try:
                return self.opened.recorder.restart()
            except Fault as lasting:
                fault = lasting
        trouble: Exception = fault
        self._history.base_watts = {}
        while True:
            tracker.paused(str(trouble))
            self.__exit__(type(fault), fault, None)
            try:
                self.opened = self.enter_context(self._open_campaign())
                return check_nodes(store.folder, self.opened.nodes, self.opened.meters)
            except (Fault, AgentError, BadInput) as error:  # a board that is booting may give any of these
                trouble = error
                self._clock.sleep(_PAUSE_SECONDS)


def _is_crowded(machine: MachineLoad) -> bool:
    """A little other work is worth a warning in the report, but is unlikely to have failed a run."""
    return machine.other_cpu_percent >= _CROWDED_PERCENT or machine.steal_percent >= BUSY_STEAL_PERCENT


def _other_work(run: Run) -> str:
    """What else a busy machine did during the run, in words; empty if none was busy."""
    busy = {role: machine for role, machine in run.machines.items() if _is_crowded(machine)}
    if not busy:
        return ""
    role = "meter" if "meter" in busy else next(iter(busy))
    return (
        f"the {role}'s machine was busy (its hypervisor stole {busy[role].steal_percent:.0f}% of its time, "
        f"and other programs took {busy[role].other_cpu_percent:.0f}%)"
    )
