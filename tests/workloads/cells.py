"""Driving one cell on a bench, without a campaign around it."""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gatewatt.pcap.timing import read_connections
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testing.workload_contract import check_raw_files

SERVERS = ("nginx", "apache")


def web(**factors):
    chosen = {"server": "nginx", "security": "ecdsa-p256", "clients": 2, "requests": 3} | factors
    return load_campaign("quick", [f"{name}={value}" for name, value in chosen.items()])


@dataclass
class Seen:
    results: dict
    connections: list
    done: object
    folder: Path


@dataclass
class Player:
    bench: object
    scratch: Path

    @contextmanager
    def prepared(self, campaign):
        (cell,) = campaign.cells
        self.folder = Path(tempfile.mkdtemp(dir=self.scratch))
        with campaign.workload.prepare(self.bench, cell, 1, self.folder) as load:
            yield load

    def play(self, campaign, batches=1):
        """Also holds every cell to two rules: its raw files give its results again, and they hold no secret."""
        with self.prepared(campaign) as load:
            results = load.probe()
            count = batches * load.batch
            done = load.run(count, 120)
        recorded = results | {"operations": done.operations}
        check_raw_files(campaign.workload, campaign.cells[0], self.folder, [count], recorded)
        capture = self.folder / "probe.pcapng"
        return Seen(results, list(read_connections(capture)) if capture.exists() else [], done, self.folder)

    def missing_requirements(self, campaign):
        return " ".join(campaign.workload.missing_requirements(self.bench, campaign.cells))
