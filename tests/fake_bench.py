"""The former home of the fake bench."""

from gatewatt.testing import FakeBench, Requests
from gatewatt.testing.fake_devices import CORE_WATTS, IDLE_WATTS, PERIOD_NS, SECOND, SIDES

__all__ = ["CORE_WATTS", "IDLE_WATTS", "PERIOD_NS", "SECOND", "SIDES", "FakeBench", "Requests"]
