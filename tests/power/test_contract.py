"""Every built-in meter, and a plug-in's, keeps the contract."""

import pytest

from gatewatt.power import meters
from gatewatt.testing import MeterContract
from tests.power import instruments, stand_ins

STAND_INS = stand_ins.STAND_INS | instruments.STAND_INS


class TestEveryMeter(MeterContract):
    @pytest.fixture(autouse=True, params=[*meters.kinds(), "toy"])
    def each_kind(self, request):
        if request.param == "toy":
            request.getfixturevalue("toy")
        self.kind, self.stand_in = request.param, STAND_INS[request.param]
        self.libraries = ["numpy"] * ("python3-numpy" in meters.find(self.kind).packages)
