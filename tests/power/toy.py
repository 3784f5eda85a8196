"""A toy meter, which reads its watts from a file.

server: {kind: toy, path: /run/watts}
"""

import os
from dataclasses import dataclass
from pathlib import Path

from gatewatt.api import PolledMeter


@dataclass(frozen=True)
class Toy(PolledMeter):
    path: str = os.environ.get("TOY_PATH", "watts")

    default_name = "plug"
    period_seconds = 0.02
    resolution_watts = 0.001

    def read(self) -> float:
        return float(Path(self.path).read_text())
