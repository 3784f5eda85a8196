import json

import pytest

from gatewatt.testbed.campaign import opening
from tests.testbed.results.calling import quickly


@pytest.mark.parametrize("campaign", ["microcontroller", "device"])
def test_plan_only_says_that_firmware_will_be_built(campaign, monkeypatch):
    monkeypatch.delattr(opening, "open_bench")  # without which nothing can be built
    done = quickly("plan", campaign, "--format", "json")
    assert json.loads(done.stdout)["cells"] > 0
    assert "will first build this campaign's firmware" in done.stderr


def test_plan_says_nothing_of_firmware_where_there_is_none():
    assert "firmware" not in quickly("plan", "telemetry").stderr
