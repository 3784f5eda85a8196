"""Doing nothing, through the real runner and method on the fake bench: how often is zero inside the interval?

It is seeded, so any machine gives the same figures: .venv/bin/python -m benchmarks.idle_coverage [CAMPAIGNS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from gatewatt.testing import FakeBench

BENCHES = ("off", "noise 5 mW, drift 10 mW/h", "on")


def server_net(untidy: str, seconds: int, seed: int) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        return FakeBench(Path(folder), f"duration={seconds}", f"untidy={untidy}", f"seed={seed}").run().net("server")


def main() -> None:
    campaigns = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| `untidy` | Window | Zero inside (target 93%) | Under the limit | Mean bias | Median limit |")
    print("|---" * 6 + "|")
    for untidy in BENCHES:
        for seconds in (1, 10, 60):
            # A flat bench has nothing for a seed to change. An operation of this workload is a second.
            seeds = range(campaigns if untidy != "off" else 1)
            mean, low, high, limit = np.array([server_net(untidy, seconds, seed) for seed in seeds]).T
            inside, under = np.mean((low <= 0) & (high >= 0)), np.mean(mean <= limit)
            joules = f"{mean.mean() * 1e6:+z.1f} µW | {np.median(limit) * seconds * 1e3:.2g} mJ"
            print(f"| {untidy} | {seconds} s | {inside:.1%} | {under:.1%} | {joules} |", flush=True)


if __name__ == "__main__":
    main()
