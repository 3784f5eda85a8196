"""What it costs a device to compress a message of readings before it sends it."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from gatewatt.api import Bench, Cell, Column, Execution, Factor, Forecast, Load, RunFailed, Workload, shell_on, values


class Compress(Workload):
    name, operation = "compress", "message"
    needs, roles = shell_on("client"), ("client",)
    factors = (
        Factor("codec", "zlib", values.choice("zlib", "bz2", "lzma"), kind="choice"),
        Factor("readings", 100, values.count(1, 100_000)),
    )
    columns = (Column("compressed_bytes", "B", "size of a compressed message"),)
    baseline = ("codec", "zlib")

    def forecast(self, cell: Cell) -> Forecast:
        return Forecast(batch_seconds=0.01, file_bytes=1000)

    def prepare(self, bench: Bench, cell: Cell, seed: int, folder: Path) -> nullcontext[Load]:
        bench.shell("client").put("job.py", Path(__file__).with_name("job.py").read_bytes())
        return nullcontext(Compressing(bench, cell, folder / "job.log"))

    def recompute(self, cell: Cell, folder: Path, counts: Sequence[int]) -> dict:
        jobs = [json.loads(line) for line in (folder / "job.log").read_text().splitlines()[-len(counts) :]]
        return {"operations": sum(job["messages"] for job in jobs), "compressed_bytes": jobs[-1]["bytes"]}


class Compressing:
    batch, probe_first, may_defer = 10, False, False

    def __init__(self, bench: Bench, cell: Cell, log: Path) -> None:
        self.client, self.log = bench.shell("client"), log
        self.command = ["python3", "-I", "job.py", str(cell["codec"]), str(cell["readings"])]

    def probe(self) -> dict:  # it follows the warm-up, which has written the log
        return {"compressed_bytes": json.loads(self.log.read_text().splitlines()[-1])["bytes"]}

    def run(self, count: int, deadline_seconds: float) -> Execution:
        finished = self.client.run([*self.command, str(count)], seconds=deadline_seconds)
        if finished.status:
            raise RunFailed(f"job.py failed: {finished.error_summary}")
        with self.log.open("a") as log:  # the raw file, from which `gatewatt verify` recomputes
            log.write(finished.stdout)
        job = json.loads(finished.stdout)
        return Execution(job["messages"], "client", job["start_ns"], job["end_ns"], quiet_seconds=0.05)
