"""For testing a workload or a meter with pytest: the contracts that each must keep, and a fake bench.

docs/plugins.md is its reference.
"""

import pytest

pytest.register_assert_rewrite(f"{__name__}.meter_contract", f"{__name__}.workload_contract")

from .fake_bench import FakeBench, Requests  # noqa: E402
from .meter_contract import MeterContract  # noqa: E402
from .stand_in import StandIn  # noqa: E402
from .workload_contract import WorkloadContract  # noqa: E402

__all__ = ["FakeBench", "MeterContract", "Requests", "StandIn", "WorkloadContract"]
