"""Nordic's Power Profiler Kit II. It powers the device at `volts`, unless `mode` is `ampere`.

client: {kind: ppk2, port: /dev/ttyACM0, volts: 3.3, marker: 0}

`marker` is the logic input that the device raises while it works.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Annotated

from ..errors import MeterError
from ..limits import Limits
from ..meter import Key, Meter, Reader, Sampling
from ..ppk2.port import MODES, Port, describe, start
from ..ppk2.reader import MILLISECOND_NS, Ppk2Reader
from ..ppk2.timeline import SAMPLE_NS
from ..ppk2.words import Converter
from ..traceformat import Budget, ChannelHeader
from ..wording import sentence

# For a mean current, and not checked against Nordic's guide. The voltage is not measured, so its error is unknown.
BUDGET = Budget(gain=0.20, offset_amps=0.2e-6, offset_volts=0)
WATTS_PER_COUNT = 3e-9  # over one period, so that 32 bits hold both a sleeping device and the kit's 5.5 W


@dataclass(frozen=True)
class Ppk2(Meter):
    port: Annotated[str, Key("its serial port, such as /dev/ttyACM0")]
    volts: Annotated[float, Key("the device's supply voltage, from 0.8 to 5, at which the kit will power it", 0.8, 5)]
    marker: Annotated[int | None, Key("a logic input, from 0 to 7", 0, 7)] = None
    mode: Annotated[str, Key("source or ampere", choices=tuple(MODES))] = "source"

    label = "PPK2"
    notice = "A PPK2 measures only the current. Its energy assumes the voltage that the inventory states."
    packages = ("python3-numpy",)
    groups = ("dialout",)
    limits = Limits(
        if_negative="the kit reads no current; connect the device to its VOUT and GND",
        if_zero="the kit reads no current; connect the device to its VOUT and GND, and to no other supply",
        if_clipped="a PPK2 measures up to 1 A, so use another meter for this device",
        if_faulty="plug the kit straight into the host, with no hub, and close other programs that use its port",
    )

    @property
    def device(self) -> str:
        return f"ppk2/{os.path.realpath(self.port)[-60:]}"

    def sample_seconds(self, mode: str) -> float:
        return (SAMPLE_NS if mode == "waveform" else MILLISECOND_NS) / 1e9

    @contextmanager
    def open(self, sampling: Sampling) -> Iterator[Reader]:
        try:
            with closing(Port(self.port)) as port:
                facts = describe(port)
            converter = Converter(facts, self.volts)
        except (OSError, ValueError) as error:
            raise MeterError(f"its calibration cannot be read ({error}). {sentence(self.limits.if_faulty)}") from None
        period_ns = round(self.sample_seconds(sampling.mode) * 1e9)
        header = ChannelHeader(
            name=self.name,
            meter="simulated" if "simulated" in facts else self.kind,
            chip=self.kind,
            period_ns=period_ns,
            watch_ns=period_ns,
            max_step_ns=2 * MILLISECOND_NS,
            joules_per_count=WATTS_PER_COUNT * period_ns / 1e9,
            budget=BUDGET,
            source={"port": self.port, "mode": self.mode, "marker": self.marker, "calibration": facts},
            limits=self.limits,
            stated_volts=self.volts,
            by_millisecond=True,
        )
        with closing(Ppk2Reader(sampling, header, converter, self.marker, lambda: self._stream(facts))) as reader:
            yield reader

    def _stream(self, facts: Mapping[str, str]) -> Port:
        """Another kit may have taken the port's name, and its device must not get this voltage."""
        with ExitStack() as stack:
            port = stack.enter_context(closing(Port(self.port)))
            found = describe(port)
            if any(found.get(name) != value for name, value in facts.items() if name[-1:].isdigit()):
                raise MeterError("it is another kit")
            start(port, self.mode, self.volts)
            stack.pop_all()
        return port
