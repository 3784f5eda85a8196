"""What doing nothing, and pulses of known size, show about a bench: its bias, and what it can resolve."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from ...testbed.results import statistics
from ...testbed.results.cells import by_cell, good, net_of, per_operation
from ...testbed.results.formatting import energy_label, with_unit
from ...testbed.results.record import Manifest, Run
from ..finding import Check, Finding

TOLERANCE = 0.1  # a real processor spends a little on waking for each pulse

_QUIETER = "Stop other work on that host, and check that nothing else draws current through its sensor."


def judge(manifest: Manifest, runs: Sequence[Run]) -> Iterator[Finding]:
    for reason in dict.fromkeys(run.reason for run in runs if run.reason):
        yield Check("null", "bench").failed(reason, "Fix this, and check again.")
    cells = [kept for attempts in by_cell(manifest, runs).values() if (kept := good(attempts))]
    steady = {cell[0].cell["node"]: cell for cell in cells if _is_steady(cell[0])}
    for channel in manifest.meters:
        for cell in cells:
            node = cell[0].cell["node"]
            if node == "none":
                yield from _nothing(manifest, channel, cell)
            elif node in steady and not _is_steady(cell[0]) and (channel == node or channel not in manifest.nodes):
                yield from _pulses(manifest, channel, cell, steady[node])


def _nothing(manifest: Manifest, channel: str, runs: Sequence[Run]) -> Iterator[Finding]:
    if not (net := net_of(manifest, runs, channel)):
        return
    bias, limit = with_unit([net.estimate.value, net.detection_limit], "J")
    check = Check("null", channel)
    finding = (
        f"doing nothing for {runs[0].cell['interval']:g} s shows a bias of {bias}; "
        f"the smallest energy that {len(runs)} such runs resolve is {limit} ({energy_label(manifest.meter)})"
    )
    noise_joules = fmean((run.channels[channel].detection_limit_joules or 0) / (run.operations or 1) for run in runs)
    biased = net.estimate.outside(0, 0) and abs(net.estimate.value) > noise_joules
    yield check.failed(finding, f"The bias is larger than the noise. {_QUIETER}") if biased else check.ok(finding)


def _pulses(manifest: Manifest, channel: str, runs: Sequence[Run], steady: Sequence[Run]) -> Iterator[Finding]:
    """The same CPU time back to back is a large and easy signal, so it tells what a pulse should read."""
    net, known = (net_of(manifest, each, channel) for each in (runs, steady))
    if not (net and known):
        return
    check, cell = Check("known", channel), runs[0].cell
    what = f"a pulse of {1000 * float(cell['busy'] or 0):g} ms on the {cell['node']}"
    ratio = statistics.ratio(per_operation(runs, channel, "net_joules"), per_operation(steady, channel, "net_joules"))
    read, expected = with_unit([net.estimate.value, known.estimate.value], "J")
    (limit,), label = with_unit([net.detection_limit], "J"), energy_label(manifest.meter)
    if not (ratio and net.detected and known.detected):
        yield check.failed(f"{what} reads below the detection limit of {limit} ({label})", _QUIETER)
        return
    finding = (
        f"{what} reads {read}, and {expected} back to back: a bias of {ratio.value - 1:+z.1%}; "
        f"the smallest energy for each of {sum(run.operations or 0 for run in runs)} pulses "
        f"that it resolves is {limit} ({label})"
    )
    remedy = "Fix the frequency with gatewatt_frequency_khz. What is left may be the real cost of waking up."
    yield check.warning(finding, remedy) if ratio.outside(1 - TOLERANCE, 1 + TOLERANCE) else check.ok(finding)


def _is_steady(run: Run) -> bool:
    return float(run.cell["busy"] or 0) >= float(run.cell["interval"] or 0)
