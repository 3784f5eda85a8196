"""What every meter must do."""

import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import yaml

from ..power import meters
from ..power.energy import Energy, integrate, rejection_reason
from ..power.errors import BadInput, MeterError
from ..power.meter import Meter, Sampling, keys_of
from ..power.sensors import distinct, find_meter, parse_sensor, sensor_from_flag, sensors_from_json
from ..power.trace import Channel
from ..power.traceformat import MODES, Header
from ..testbed.bench.meter_code import archive
from ..testbed.cli.init.sensor import manual
from .stand_in import START_NS, StandIn

_SHORTEST_TICK_SECONDS = 0.02

Recording = Callable[[float], Channel]


class MeterContract:
    """Subclass it as `TestNAME`, and set `kind` and `stand_in`. The meter's package must be installed."""

    kind: str
    stand_in: Callable[[Path, pytest.MonkeyPatch], StandIn]
    libraries: Sequence[str] = ()  # the modules that its `packages` give its host, such as "serial"

    @pytest.fixture
    def documented(self) -> tuple[str, dict[str, Any]]:
        """The sensor's name and the entry that the meter's docstring shows."""
        line = re.search(r"\w+: \{kind: .*\}", manual(find_meter(self.kind, type(self).__name__)))
        assert line, f"the meter's docstring must show an inventory entry, such as `client: {{kind: {self.kind}}}`"
        ((name, entry),) = yaml.safe_load(line[0]).items()
        return name, entry

    @pytest.fixture
    def hardware(self, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[StandIn]:
        hardware = self.stand_in(tmp_path, monkeypatch)
        with hardware.connected():
            hardware.advance(0)
            yield hardware

    @pytest.fixture
    def meter(self, documented: tuple[str, dict[str, Any]], hardware: StandIn) -> Meter:
        name, entry = documented
        return parse_sensor(name, entry | hardware.keys)

    @pytest.fixture(params=MODES)
    def mode(self, request: pytest.FixtureRequest) -> str:
        return request.param

    @pytest.fixture
    def tick(self, meter: Meter, mode: str) -> float:
        """The tests' unit of time, in seconds, which is no shorter than one sample."""
        return max(_SHORTEST_TICK_SECONDS, meter.sample_seconds(mode) or 0)

    @pytest.fixture
    def record(self, meter: Meter, hardware: StandIn, mode: str) -> Recording:
        def record(seconds: float) -> Channel:
            with hardware.reading(meter, Sampling(mode, now=hardware.now)):
                return hardware.record(seconds)[meter.name]

        return record

    def test_its_docstring_is_its_inventory_entry(self, documented: tuple[str, dict[str, Any]]) -> None:
        meter = parse_sensor(*documented)
        assert (meter.kind, type(meter)) == (self.kind, meters.find(self.kind))
        assert [key for key in keys_of(type(meter)) if key not in manual(type(meter))] == [], "keys that it omits"

    def test_the_flag_and_the_sampler_take_the_same_keys(self, meter: Meter) -> None:
        assert sensor_from_flag(",".join(f"{key}={value}" for key, value in meter.entry().items())) == meter
        assert sensors_from_json(json.dumps([meter.entry()])) == (meter,)

    def test_an_unknown_key_and_the_same_device_twice_are_refused(self, meter: Meter) -> None:
        entry = {key: value for key, value in meter.entry().items() if key != "name"}
        with pytest.raises(BadInput, match="unknown key 'no_such_key'"):
            parse_sensor(meter.name, entry | {"no_such_key": 1})
        with pytest.raises(BadInput, match="same device"):
            distinct([meter, parse_sensor("other", entry)])

    def test_a_known_load_comes_back_within_half_a_percent(
        self, record: Recording, meter: Meter, hardware: StandIn, tick: float
    ) -> None:
        channel = record(30 * tick)
        energy = _energy(channel, 2.5 * tick, 27.5 * tick)
        assert energy.joules == pytest.approx(hardware.watts * 25 * tick, rel=0.005)
        assert rejection_reason(energy, meter.limits) is None
        assert channel.limits == meter.limits
        assert Header.decode(hardware.header.encode()) == hardware.header

    def test_time_unplugged_is_a_gap_with_the_meters_own_remedy(
        self, record: Recording, meter: Meter, hardware: StandIn, tick: float
    ) -> None:
        hardware.at(10 * tick, lambda: hardware.plug(False))
        hardware.at(20 * tick, lambda: hardware.plug(True))
        channel = record(35 * tick)
        energy = _energy(channel, 2.5 * tick, 32.5 * tick)
        assert 9.5 * tick < energy.gap_seconds < 14 * tick, "a read that fails must raise, and never give a value"
        assert channel.watts[~np.isnan(channel.watts)] == pytest.approx(hardware.watts, rel=0.005)
        assert str(rejection_reason(energy, meter.limits)).endswith(meter.limits.if_faulty)

    def test_a_stalled_sampler_leaves_a_gap(self, record: Recording, hardware: StandIn, tick: float) -> None:
        hardware.at(5 * tick, lambda: hardware.advance(round(100 * tick * 1e9)))
        assert _energy(record(115 * tick), 2.5 * tick, 112.5 * tick).gap_seconds > 99.5 * tick

    def test_an_absent_meter_does_not_open(self, record: Recording, hardware: StandIn, tick: float) -> None:
        hardware.plug(False)
        hardware.advance(0)
        with pytest.raises(MeterError, match=r"[.;] \w"):  # a cause, then a remedy
            record(5 * tick)

    def test_it_loads_on_a_host_that_has_only_smbus2_and_its_libraries(self, meter: Meter, tmp_path: Path) -> None:
        with zipfile.ZipFile(BytesIO(archive([meter]))) as files:
            files.extractall(host := tmp_path / "host")
        assert {path.stem for path in host.glob("gatewatt/power/meters/*.py")} <= {"__init__", self.kind}
        for library in map(import_module, ("smbus2", *self.libraries)):
            source = Path(library.__path__[0] if hasattr(library, "__path__") else str(library.__file__))
            (host / source.name).symlink_to(source)
        code = f"from gatewatt.power import check, meters; meters.find({self.kind!r}); print(*meters.kinds())"
        done = subprocess.run([sys.executable, "-S", "-E", "-c", code], cwd=host, capture_output=True, text=True)
        assert done.stdout.split() == meters.kinds(), done.stderr


def _energy(channel: Channel, start_seconds: float, end_seconds: float) -> Energy:
    return integrate(channel, START_NS + round(start_seconds * 1e9), START_NS + round(end_seconds * 1e9))
