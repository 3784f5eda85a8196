"""A run's columns: what its measured load sent, divided by the readings that the server listed."""

from pathlib import Path
from statistics import median

from ..capture import RESUMED, TLS_COLUMNS, TRAFFIC_COLUMNS
from ..description import Column
from ..failures import RunFailed, TooSlow
from ..values import Value
from .reports import LOAD_LOG, read_reports
from .scenario import Scenario
from .servers import received

COLUMNS = (
    *TLS_COLUMNS,
    *TRAFFIC_COLUMNS,
    Column("bytes_up", "B", "bytes from the client for one reading"),
    Column("bytes_down", "B", "bytes to the client for one reading"),
    Column("message_bytes", "B", "one more reading on an open connection"),
    Column("round_trips", label="round trips for one reading"),
    Column("latency_seconds", "s", "median time to a reading's acknowledgement"),
    Column("readings_sent", label="readings sent"),
    Column("readings_lost", label="readings that did not arrive"),
    Column("keepalives", label="keep-alives for one reading"),
    Column("keepalive_bytes", "B", "one keep-alive with its answer"),
    RESUMED,
    Column("client_certificate", label="client certificate sent"),
    Column("strength_bits", "bit", "strength of the key"),
)

_CHANCE = 1e-6  # a run that lost more than its share is failed only below this, or unlucky ones would be left out


def load_results(scenario: Scenario, folder: Path, loss: float, executions: int) -> dict[str, Value | None]:
    """Of the client's last `executions`, from the run's raw files alone. It includes `operations`."""
    reports = read_reports(folder / LOAD_LOG)[-executions:]
    listed = received(folder, scenario.payload_bytes)
    sent = sum(report.sent for report in reports)
    arrived = sum(number in listed for report in reports for number in report.numbers)
    check_arrivals(sent, arrived, loss, may_lose=scenario.may_lose)
    up, down, frames = (sum(each) for each in zip(*(report.traffic for report in reports), strict=True))
    pings = sum(report.pings for report in reports)
    bytes_up, bytes_down = round(up / arrived), round(down / arrived)
    latency_us = median(each for report in reports for each in report.latencies_us)
    return {
        "operations": arrived,
        "frames": round(frames / arrived, 2),
        "wire_bytes": bytes_up + bytes_down,
        "bytes_up": bytes_up,
        "bytes_down": bytes_down,
        "latency_seconds": latency_us / 1e6 if scenario.qos else None,
        "readings_sent": sent,
        "readings_lost": sent - arrived,
        "keepalives": round(pings / arrived, 2),
        "keepalive_bytes": round(sum(report.ping_bytes for report in reports) / pings) if pings else None,
    }


def check_arrivals(sent: int, arrived: int, loss: float, *, may_lose: bool) -> None:
    from scipy.special import bdtr  # slow to import, and `plan` has no use for it

    counted = f"the server received {arrived} of {sent} readings"
    if arrived == sent:
        return
    if not may_lose:
        raise RunFailed(f"{counted}, although every one must arrive; see server.log")
    if bdtr(arrived, sent, 1 - loss) < _CHANCE:  # a server that is kept waiting loses datagrams too
        raise TooSlow(
            f"{counted}, which a loss of {100 * loss:g}% cannot explain; the server or the bench's own link is "
            "dropping readings"
        )
    if not arrived:
        raise RunFailed(f"{counted}, so there is no energy for each reading; raise `readings`")
