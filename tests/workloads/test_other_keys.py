"""One workload's word for a thing works in the others, and is stored as that workload's own."""

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.campaign.file import load_campaign


@pytest.mark.parametrize(
    ("campaign", "other", "own"),
    [
        ("quick", "security=none", "security=http"),
        ("quick", "size=4KiB", "payload=4096"),
        ("quick", "interval=10s,3s,1h,0", "rate=6/min,1/3s,1/h,off"),
        ("telemetry", "security=http", "security=none"),
        ("telemetry", "size=64", "payload=64"),
        ("telemetry", "keepalive=no pings", "keepalive=0"),
        ("suites", "size=1k", "payload=1024"),
        ("crypto-hardware", "payload=64", "size=64"),
        ("microcontroller", "optimize=size", "optimise=size"),
        ("known-loads", "role=client", "node=client"),
    ],
)
def test_another_word_gives_the_same_cells(campaign, other, own):
    cells = load_campaign(campaign, [other]).cells
    assert cells == load_campaign(campaign, [own]).cells != load_campaign(campaign).cells


def test_both_words_at_once_are_refused():
    with pytest.raises(BadInput, match="size is another way to write payload"):
        load_campaign("quick", ["size=64", "payload=128"])
