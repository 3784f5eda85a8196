"""The processor's own energy counters, summed over its packages. It has no keys.

package: {kind: rapl}
"""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ..errors import MeterError
from ..limits import Limits
from ..meter import Meter, Reader, Sampling
from ..traceformat import MAX_COUNTS, ChannelHeader, Flag

POWERCAP = Path("/sys/class/powercap")
PERIOD_NS = 10_000_000
MAX_STEP_NS = 1_000_000_000  # a counter loses nothing while we are late, but the shape of the load is lost
UPDATE_NS = 2_000_000  # the counters move about once a millisecond
MAX_PACKAGE_WATTS = 1000


class Rapl(Meter):
    default_name = "package"
    label = "RAPL, whole package"
    notice = "Energy is that of the whole processor package, from RAPL: server, client and everything else on this PC."
    measures_its_host = True
    if_duplicated = "keep one, since it measures the whole processor"
    limits = Limits(
        if_zero="the energy counters stand still, as in a virtual machine; use another meter",
        if_faulty=f"check that the counters in {POWERCAP} can still be read",
    )

    def open(self, sampling: Sampling) -> AbstractContextManager[Reader]:
        return nullcontext(RaplReader(self, sampling))

    def __str__(self) -> str:
        return "RAPL"


class RaplReader(Reader):
    """Each record holds the microjoules used since the record before."""

    def __init__(self, meter: Rapl, sampling: Sampling) -> None:
        root = Path(os.environ.get("GATEWATT_POWERCAP") or POWERCAP)
        try:
            zones = _packages(root)
            self._counters = [zone / "energy_uj" for zone in zones]
            self._ranges = [int((zone / "max_energy_range_uj").read_bytes()) for zone in zones]
            self._before: tuple[list[int], int] | None = self._read_counts(), sampling.now()
        except PermissionError as error:
            raise MeterError(
                f"{error.filename} is readable by root alone. Run as root, or allow it until the next boot with `sudo "
                f"chmod a+r {root}/intel-rapl:*/energy_uj`"
            ) from None
        except (OSError, ValueError) as error:
            raise MeterError(f"the counters in {root} cannot be read ({error}). Use another meter") from None
        header = ChannelHeader(
            name=meter.name,
            meter="rapl" if root.resolve() == POWERCAP else "simulated",
            chip="rapl",
            period_ns=PERIOD_NS,
            watch_ns=PERIOD_NS,
            max_step_ns=MAX_STEP_NS,
            joules_per_count=1e-6,
            source={"zones": [zone.name for zone in zones]},
            limits=meter.limits,
        )
        super().__init__(sampling, header)
        self.due_ns = self.now() + PERIOD_NS

    def read(self) -> None:
        self.due_ns = self.now() + PERIOD_NS
        try:
            counts, time_ns = self._read_counts(), self.now()
        except (OSError, ValueError):
            self.fault(Flag.NO_ANSWER)
            return
        if self._before is None:
            self.fault(Flag.RESET)  # marks where counting starts again
        else:
            old_counts, old_time_ns = self._before
            span_ns = time_ns - old_time_ns
            used = [(new - old) % top for new, old, top in zip(counts, old_counts, self._ranges, strict=True)]
            if span_ns > MAX_STEP_NS:
                self.fault(Flag.STALLED)
            elif max(used) * 1000 > MAX_PACKAGE_WATTS * (span_ns + UPDATE_NS) or sum(used) > MAX_COUNTS:
                self.fault(Flag.RESET)  # the counter jumped: no package takes that much
            else:
                self.sample(time_ns, sum(used), span_ns)
        self._before = counts, time_ns

    def fault(self, flag: Flag, detail: int = 0) -> None:
        super().fault(flag, detail)
        self._before = None

    def _read_counts(self) -> list[int]:
        return [int(counter.read_bytes()) for counter in self._counters]


def _packages(root: Path) -> list[Path]:
    """Cores and DRAM lie below a package, `psys` holds it, and `intel-rapl-mmio` repeats it: none is added."""
    zones = [zone for zone in sorted(root.glob("intel-rapl:*")) if (zone / "name").read_text().startswith("package")]
    if not zones:
        raise MeterError(
            f"{root} lists no processor package. On an Intel or AMD PC run `sudo modprobe intel_rapl_msr` "
            "(virtual machines have no counters)"
        )
    return zones
