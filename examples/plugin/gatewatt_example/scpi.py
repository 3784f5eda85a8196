"""A bench supply that speaks SCPI over TCP, as many with a network port do. Its selected output is read.

client: {kind: scpi, host: 192.0.2.7, port: 5025}
"""

import socket
from dataclasses import dataclass

from gatewatt.api import PolledMeter


@dataclass(frozen=True)
class Scpi(PolledMeter):
    host: str  # each field is a key of the inventory
    port: int = 5025

    period_seconds = 0.2
    resolution_watts = 0.005  # 1 mA at 5 V

    def read(self) -> float:
        with socket.create_connection((self.host, self.port), timeout=0.5) as supply, supply.makefile() as answers:
            supply.sendall(b"MEAS:VOLT?;:MEAS:CURR?\n")
            volts, amps = map(float, answers.readline().split(";"))
        return volts * amps  # any error above becomes a gap in the trace, and never a zero
