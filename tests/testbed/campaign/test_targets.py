"""The runner asks a target only for the capabilities that it has."""

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testing import FakeBench, Requests
from gatewatt.workloads.bench import Bench, NodeRecord, Target


class ClosedDevice(Target):
    name = "closed gateway"

    def describe(self):
        return NodeRecord(self.name)


def test_a_device_that_can_only_be_metered_is_measured(tmp_path):
    bench = FakeBench(tmp_path, "repeats=2", load=Requests(server_joules=0.001))
    bench.targets["server"] = ClosedDevice()
    assert bench.run().net("server")[0] == pytest.approx(0.001, rel=0.01)
    assert [list(run.nodes) for run in bench.runs] == [["client"]] * 2


@pytest.mark.parametrize(("role", "message"), [("server", "closed gateway offers no Shell"), ("client", "no client")])
def test_a_missing_role_or_capability_is_named(role, message):
    with pytest.raises(BadInput, match=message):
        Bench("mine", {"server": ClosedDevice()}).shell(role)
