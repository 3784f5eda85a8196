import csv
import gzip
import io
import json
import time

import numpy as np
import pytest
from matplotlib.image import imread

from gatewatt.dashboards.frame_figures import phases_figure, steps_figure
from gatewatt.dashboards.ladder import ladder_lines
from gatewatt.pcap.ladder import Rung, rungs
from gatewatt.pcap.playback import paced
from gatewatt.pcap.summary import summarise
from gatewatt.pcap.timing import COLUMNS, STEPS
from tests.commands import gatewatt
from tests.pcap import build

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("recordings")]


def test_csv_from_a_gzipped_pipe_holds_what_json_holds(capture, visits):
    piped = gzip.compress(capture.read_bytes()).decode("latin-1")
    printed = gatewatt("pcap", "timing", "-", "--format", "csv", input=piped, encoding="latin-1").stdout
    rows = list(csv.DictReader(io.StringIO(printed)))
    objects = json.loads(gatewatt("pcap", "timing", capture, "--format", "json").stdout)
    assert objects == [visit.row() for visit in visits.values()]
    for row, expected in zip(rows, objects, strict=True):
        assert tuple(row) == COLUMNS
        for column, value in expected.items():
            if column in STEPS and value is not None:
                assert float(row[column]) == value
            else:
                assert row[column] == ("" if value is None else json.dumps(value).strip('"'))


def test_the_summary_is_printed_and_drawn(capture, tmp_path):
    done = gatewatt("pcap", "timing", capture, "--summary", "--plot", tmp_path / "steps.PNG")
    assert any(
        all(
            word in line.split() for word in ("127.0.0.1:9001", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "server_hello")
        )
        for line in done.stdout.splitlines()
    )
    assert imread(tmp_path / "steps.PNG").std() > 0.05


def test_percentiles_are_numpys_and_resumed_sessions_are_kept_apart(visits):
    found = {summary.kind: summary for summary in summarise(visits.values())}
    assert {kind.resumed for kind in found if kind.server == "127.0.0.1:8002" and kind.tls_version == "1.2"} == {
        True,
        False,
    }
    [plain] = [each for kind, each in found.items() if kind.server == "127.0.0.1:8000" and each.connections == 3]
    times = [visits[f"nginx http{name}"].steps["response"] / 1e9 for name in ("", " keep-alive", " missing")]
    [row] = [row for row in plain.rows() if row["step"] == "response"]
    assert [row[name] for name in ("min", "p50", "p90", "p99", "max")] == pytest.approx(
        np.percentile(times, (0, 50, 90, 99, 100)), abs=1e-9
    )


def test_bars_run_from_each_step_to_the_next():
    steps = {"tcp_handshake": 1, "client_hello": 2, "server_hello": 5, "certificate": 5, "first_data": 7}
    bars = {"$a$": {step: ms / 1e3 for step, ms in (steps | {"response": 8, "last_data": 12}).items()}}
    for figure, edges in ((steps_figure(bars), [0, 1, 2, 5, 7, 8, 12]), (phases_figure(bars), [0, 7, 8, 12])):
        drawn = figure.axes[0].patches
        assert [0, *(bar.get_x() + bar.get_width() for bar in drawn)] == pytest.approx(edges)
        assert [bar.get_x() for bar in drawn] == pytest.approx(edges[:-1])


def test_the_ladder_of_one_connection_names_each_message(capture, visits):
    visit = visits["nginx 1.2 rsa"]
    found = list(rungs(capture, visit.connection))
    assert (len(found), sum(rung.bytes for rung in found)) == (visit.frames, visit.bytes)
    assert [(rung.from_client, rung.label) for rung in found if rung.label != "ACK"][:6] == [
        *((True, "SYN"), (False, "SYN-ACK"), (True, "ClientHello")),
        (False, "ServerHello, Certificate, ServerKeyExchange, ServerHelloDone"),
        (True, "ClientKeyExchange, ChangeCipherSpec, Finished"),
        (False, "NewSessionTicket, ChangeCipherSpec, Finished"),
    ]
    lines = gatewatt("pcap", "replay", capture, "--connection", visit.connection, "--speed", "inf").stdout.splitlines()
    assert lines[1].split() == [visit.client, visit.server]
    assert [line[-2] == ">" for line in lines if line[:11].strip()][1:] == [rung.from_client for rung in found]


def test_a_long_label_is_wrapped_between_the_posts():
    lines = list(ladder_lines([Rung(0, 0, True, 60, "ServerHello, " * 9, "a:1", "b:2")], columns=80))
    assert {len(line) for line in lines} == {80}
    assert "".join(lines).count("ServerHello") == 9


def test_no_rung_is_played_before_its_time():
    source = io.BytesIO(build.pcap(build.frames(build.talk(), gap_ns=100_000_000)))
    start = time.monotonic()
    played = [time.monotonic() - start for _ in paced(rungs(source), speed=4)]
    assert [seconds >= index * 0.025 for index, seconds in enumerate(played)] == [True] * 6


def test_a_file_cut_in_mid_frame_gives_its_rows_and_a_warning(capture, visits, tmp_path):
    (tmp_path / "cut").write_bytes(capture.read_bytes()[:-200])
    done = gatewatt("pcap", "timing", tmp_path / "cut")
    assert len(done.stdout.splitlines()) == 2 + len(visits)
    assert done.stderr.startswith("warning:")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("timing keys.log --format csv", "not a pcap or pcapng capture"),
        ("timing absent.pcap", "absent.pcap: No such file"),
        ("timing ethernet.pcapng --plot steps.docx", ".png, .svg, .pdf"),
        ("replay ethernet.pcapng --connection 999", "has no connection 999"),
        ("replay ethernet.pcapng --speed 0", "speed of 0"),
        ("replay ethernet.pcapng --speed nan --wire", "speed of nan"),
        ("replay ethernet.pcapng --interface absent0", "Add --wire"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(tmp_path, arguments, said):
    (tmp_path / "keys.log").write_text("CLIENT_RANDOM 00 00\n")
    (tmp_path / "ethernet.pcapng").write_bytes(build.pcapng(build.frames(build.talk())))
    done = gatewatt("pcap", *arguments.split(), status=2, cwd=tmp_path)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert said in done.stderr
