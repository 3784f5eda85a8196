"""The processor's energy that `advise` gives for an interval that its folder lacks, beside a direct run at it.

.venv/bin/python -m benchmarks.advice_interval [REPEATS]
A round takes three minutes. The direct runs share their rounds with the others, so that drift cancels, and are
then taken out of the folder that `advise` reads.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from gatewatt.testbed.results.cells import good, net_of
from gatewatt.testbed.results.folder import Folder
from tests.commands import gatewatt

CAMPAIGN = """
workload: telemetry
factors: {protocol: mqtt, tls: 1.3, session: [full, keep-alive], keepalive: 5, readings: 5, interval: [0, 1 s, 4 s]}
add: [{session: keep-alive, interval: [6 s, 16 s]}]
rest_seconds: 0.5
reference_every: 0
"""
DIRECT = (("full", 4), ("keep-alive", 4), ("keep-alive", 16))
DAY_SECONDS = 86_400


def advised(folder: Path, session: str, seconds: int, *flags: str) -> dict:
    done = gatewatt("advise", folder, "--channel", "client", "--every", f"{seconds}s", "--format", "json", *flags)
    return next(row for row in json.loads(done.stdout) if row["session"] == session)


def shown(*joules: float | None) -> str:
    value, _, high = joules
    return "not detected" if value is None else f"{value:.3g} ± {(high or value) - value:.2g}"


def main(repeats: str = "5") -> None:
    with tempfile.TemporaryDirectory() as temporary:
        campaign, path = Path(temporary, "intervals.yml"), Path(temporary, "results")
        campaign.write_text(CAMPAIGN)
        gatewatt("run", campaign, "--out", path, "--set", f"repeats={repeats}")
        folder = Folder(path)
        hidden = [run for run in folder.runs() if (run.cell["session"], run.cell["interval"]) in DIRECT]
        for run in hidden:
            shutil.rmtree(folder.run_folder(run.id))
        print(
            "| Session, interval | Direct, J a day | Advised | Ratio | Beyond what was measured | From back to back |"
        )
        print("|---|--:|--:|--:|---|--:|")
        for session, seconds in DIRECT:
            runs = [run for run in good(hidden) if (run.cell["session"], run.cell["interval"]) == (session, seconds)]
            net = net_of(folder.manifest, runs, "client")
            assert net
            direct = net.times(DAY_SECONDS / seconds).estimate
            row, bound = advised(path, session, seconds), advised(path, session, seconds, "--where", "interval=0")
            ours = shown(*(row[f"processor_joules_per_day{end}"] for end in ("", "_low", "_high")))
            ratios = [each["net_joules_per_day"] / direct.value for each in (row, bound)]
            print(
                f"| {session}, {seconds} s | {shown(direct.value, direct.low, direct.high)} | {ours} "
                f"| {ratios[0]:.2f} | {row['beyond_measured']} | {ratios[1]:.2f} |"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
