"""How often the report calls equal choices surely different, and how often it finds a known saving. Seeded.

Run from the project's root: .venv/bin/python -m benchmarks.sure_simulation
"""

import sys

from benchmarks.coverage_simulation import MOST_ALARMS, table
from tests.dashboards.report.chance import NOISES, PROMISED, sure_rankings

# Choices, repeats, trials.
RANKINGS = ((2, 2, 2000), (2, 5, 2000), (6, 2, 1000), (6, 3, 1000), (6, 5, 1000), (16, 3, 500))
SAVINGS = (0.1, 0.5)


def main() -> int:
    headings = [f"{choices} choices, {repeats} repeats" for choices, repeats, _ in RANKINGS]
    false = {noise: [sure_rankings(noise, *size, trials=trials)[0] for *size, trials in RANKINGS] for noise in NOISES}
    for noisy in (1, 2):
        false[f"normal, 10% for {noisy} and 1% for the rest"] = [
            sure_rankings("normal, 10%", *size, trials=trials, noisy=noisy)[0] for *size, trials in RANKINGS
        ]
    table("Rankings of equal choices with a sure difference", headings, false)
    found = {
        f"{saving:.0%}; {noise}": [sure_rankings(noise, *size, trials=200, saving=saving)[1] for *size, _ in RANKINGS]
        for saving in SAVINGS
        for noise in PROMISED[:2]
    }
    table("A known saving is sure against every other choice", headings, found)
    return int(max(map(max, false.values())) > MOST_ALARMS)


if __name__ == "__main__":
    sys.exit(main())
