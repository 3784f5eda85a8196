"""A Shelly plug or relay that measures power, of any generation.

server: {kind: shelly, url: "http://192.0.2.7"}

It may need a `password` or a `password_file`, and on the first generation a `user`. `input` chooses among several
meters, and `interval` is the seconds between two readings.
"""

from ..errors import MeterError
from ..plug.http import Session
from ..plug.meter import JOULES_PER_WATT_HOUR, Plug, number
from ..plug.staleness import Status

_STEP_WATTS = 0.1
_JOULES_PER_WATT_MINUTE = 60
_CLAMPS = "the clamps of a Shelly EM are made for a house's current, and are not read. Use a plug or a PM model"


class Shelly(Plug):
    label = "Shelly, at the mains"

    def status(self, session: Session) -> Status:
        parts = self.ask(session, "/rpc/Shelly.GetStatus")
        return self._first_generation(session) if parts is None else self._later_generation(parts)

    def _later_generation(self, parts: dict) -> Status:
        if "sys" not in parts and not any(":" in name for name in parts):
            raise LookupError("sys")
        if any(name.startswith(("em:", "em1:")) for name in parts):
            raise MeterError(_CLAMPS)
        found = self.chosen({name: parts[name] for name in sorted(parts) if ":" in name and "apower" in parts[name]})
        total = found.get("aenergy", {}).get("total")
        joules = None if total is None else float(total) * JOULES_PER_WATT_HOUR
        others = (found.get("voltage"), found.get("current"))
        return Status(float(number(found["apower"])), _STEP_WATTS, joules, 0.001 * JOULES_PER_WATT_HOUR, others)

    def _first_generation(self, session: Session) -> Status:
        if "emeters" in (answer := self.ask(session, "/status")):
            raise MeterError(_CLAMPS)
        meters = answer["meters"]
        found = self.chosen({f"meter {index}": each for index, each in enumerate(meters) if "total" in each})
        if not found.get("is_valid", True):
            raise ValueError("is_valid")
        joules = float(found["total"]) * _JOULES_PER_WATT_MINUTE
        return Status(float(number(found["power"])), _STEP_WATTS, joules, _JOULES_PER_WATT_MINUTE)
