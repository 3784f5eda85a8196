import json
import struct
from dataclasses import replace

import numpy as np
import pytest

from gatewatt.power import trace as trace_module
from gatewatt.power.errors import BadInput
from gatewatt.power.trace import decode, read_trace
from gatewatt.power.traceformat import RECORD_BYTES, Header

# Format 1, spelt out: files like this must read for ever.
LINE = (
    b'{"gatewatt_trace": 1, "boot_id": "b", "mode": "energy", "epoch_offset_ns": 7, "later": true, "channels": ['
    b'{"name": "server", "meter": "ina219", "chip": "ina219", "period_ns": 10, "watch_ns": 9, "max_step_ns": 50, '
    b'"amps_per_count": 0.0001, "volts_per_count": 0.004, "gain": 2, "offset_amps": 0.5}, '
    b'{"name": "package", "meter": "rapl", "chip": "rapl", "period_ns": 10, "watch_ns": 10, "max_step_ns": 50, '
    b'"joules_per_count": 1e-06}]}\n'
)
ROWS = [(10, 2500, 1250, 0, 0), (11, 30, 2000, 1, 0), (20, 0, 0, 0, 1), (30, -5000, 1000, 0, 0x1000)]
DATA = b"".join(struct.pack("<qiIHH", *row) for row in ROWS)


@pytest.fixture(params=[1, 3, 1000], ids="{} a block".format)
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(trace_module, "BLOCK_RECORDS", request.param)

    def read(content):
        (tmp_path / "power.trace").write_bytes(content)
        return read_trace(tmp_path / "power.trace")

    return read


def test_format_1_reads(read):
    trace = read(LINE + DATA)
    np.testing.assert_allclose(trace.channels["server"].watts, [5, np.nan, -2])
    np.testing.assert_allclose(trace.channels["package"].watts, [15])
    assert trace.warnings == ()


def test_a_header_survives_being_rewritten():
    header = replace(Header.decode(LINE), epoch_offset_ns=2**62)
    assert Header.decode(header.encode()) == header


def test_any_slice_of_records_is_a_trace():
    header = Header.decode(LINE)
    for cut in range(0, len(DATA) + 1, RECORD_BYTES):
        parts = [decode(header, part).channels["server"].watts for part in (DATA[:cut], DATA[cut:])]
        np.testing.assert_allclose(np.concatenate(parts), [5, np.nan, -2])


@pytest.mark.parametrize(
    ("tail", "warning"),
    [
        (DATA[:7], "cut off"),
        (DATA, "record 5 of 8 goes back in time"),
        (bytes(100), "record 5 of 9 goes back in time"),
        (b"\x7f" * 40, "record 5 of 6 names no channel"),
    ],
    ids=["cut", "repeated", "zeros", "garbage"],
)
def test_damage_is_read_up_to(read, tail, warning):
    trace = read(LINE + DATA + tail)
    assert trace.channels["server"].time_ns.tolist() == [10, 20, 30]
    assert warning in trace.warnings[0]


def test_invalid_and_newer_headers_are_refused(read):
    for line in (b"", LINE[:90], b"[]\n", LINE.replace(b"0.004", b'"x"'), LINE.replace(b'ns": 10', b'ns": 0')):
        with pytest.raises(BadInput, match=r"power\.trace: line 1"):
            read(line)
    with pytest.raises(BadInput, match=r"format 2.*Upgrade"):
        read(json.dumps({"gatewatt_trace": 2}).encode())


@pytest.mark.parametrize(
    ("channel", "volts", "watts", "problem"),
    [
        ("server", 2.0, 1, None),
        ("server", 1.99, 1, "the supply reads 1.99 V: the sensor's ground is floating"),
        ("server", 5, -1, "the power is negative: the sensor is wired backwards"),
        ("server", 5, 0, "no current flows through the shunt"),
        ("package", None, 0, "the energy counters stand still"),
    ],
)
def test_a_header_without_limits_is_judged_as_when_it_was_written(channel, volts, watts, problem):
    found = decode(Header.decode(LINE), DATA).channels[channel].limits.problem(volts, watts)
    assert found.startswith(problem) if problem else found is None


def test_a_header_with_limits_is_judged_by_those_alone(read):
    limits = read(LINE.replace(b'"gain": 2', b'"gain": 2, "limits": {}') + DATA).channels["server"].limits
    assert limits.problem(1.2, 0.01) is None
