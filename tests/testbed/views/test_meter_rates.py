"""What InfluxDB and the live page get from a very fast meter beside a slow one."""

import time
from dataclasses import replace

import numpy as np
import pytest

from gatewatt.power.meter import Sampling
from gatewatt.power.meters.ppk2 import Ppk2
from gatewatt.power.meters.shelly import Shelly
from gatewatt.power.polled import PolledReader, watts_header
from gatewatt.testbed.views.influx_batches import TraceReader
from gatewatt.testbed.views.live_api import Page
from gatewatt.testbed.views.source import Source
from gatewatt.testbed.views.trace_archive import TraceArchive
from tests.power.instruments import Kit
from tests.power.rig import SECOND, START

SLEEP_WATTS = 3.3 * 3e-6


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """A little under six seconds, which have just ended."""
    kit = Kit(tmp_path, monkeypatch)
    kit.device.signal = lambda seconds: (3e-6, 0)
    with kit.reading(Ppk2("client", "port", 3.3), Sampling("waveform", now=kit.now)):
        plug = watts_header(Shelly("server", "plug"), 1, 1e-3)
        kit.readers.append(PolledReader(Sampling(channel=1, now=kit.now), plug, lambda: 2.5))
        kit.record(5.9)
    kit.header = replace(kit.header, epoch_offset_ns=1000 * SECOND)
    monkeypatch.setattr(time, "time_ns", lambda: kit.time_ns + 1000 * SECOND)
    (tmp_path / "runs/1").mkdir(parents=True)
    (tmp_path / "runs/1/power.trace").write_bytes(kit.header.encode() + kit.data)
    return Source.of_oscilloscope(tmp_path, "bench")


def test_influxdb_gets_a_thousand_points_a_second_and_whole_seconds_of_the_plug(recorded):
    archive = TraceArchive(recorded.path)
    archive.refresh()
    reader = TraceReader(recorded.origin, archive, recorded.path / "runs/1")
    lines = b"".join(iter(reader.next_batch, None)).decode().splitlines()
    points = [line.split() for line in lines if line.startswith("power,") and "channel=client" in line]
    assert len(points) > 5800 and set(np.diff([int(time_ns) // 10**6 for *_, time_ns in points])) == {1}
    watts = [float(fields.split(",")[0].removeprefix("watts=")) for _, fields, _ in points]
    assert watts == pytest.approx([SLEEP_WATTS] * len(watts), rel=0.01) and reader.is_intact
    seconds = [line for line in lines if line.startswith("power_1s") and "channel=server" in line]
    assert len(seconds) == 3 and all("gap_seconds=0.0," in line for line in seconds[1:])


def test_the_page_shows_both_and_keeps_the_microwatts(recorded):
    page = Page(recorded)
    readings = {each["name"]: each["watts"] for each in page.state({})["channels"]}
    assert readings == pytest.approx({"client": SLEEP_WATTS, "server": 2.5}, rel=0.01)
    start_ms = (START + 1002 * SECOND) // 10**6
    points = page.trace({"start": str(start_ms), "end": str(start_ms + 100), "step": "13"})["channels"]["client"]
    assert len(points) in (100, 101) and points[0][1] == pytest.approx(SLEEP_WATTS, rel=0.01)
