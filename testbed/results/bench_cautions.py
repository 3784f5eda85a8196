"""What the layout of a bench means for its numbers."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from ...workloads.bench import ROLES
from .record import Manifest, Run


def bench_cautions(manifest: Manifest, runs: Sequence[Run]) -> Iterator[str]:
    for role in (role for role in ROLES if role in manifest.nodes):
        settings = manifest.nodes[role].settings
        shares = [
            each for run in runs if role in run.nodes and (each := run.nodes[role].sampler_cpu_percent) is not None
        ]
        if shares:
            yield (
                f"the {role} read its sensors itself, which took {fmean(shares):.2g}% of its CPU time on average. "
                "Total energy includes that, and energy above idle leaves it out"
            )
        if (other := settings.get("shares_machine_with")) and role in manifest.meters:
            yield f"the {other} ran on the {role}'s machine, so the {role}'s energy includes the work of both"
        if settings.get("access") == "none":
            yield (
                f"gatewatt could not log in to the {role}, so its software, frequency, temperature and other work are "
                "unknown, and a change in any of them would pass for an effect of the factors"
            )
