"""Words and numbers that the sections share."""

from collections.abc import Iterable, Sequence

from ....dashboards.report.study import Study
from ....testbed.results import statistics
from ....testbed.results.cells import columns
from ....testbed.results.formatting import Number, Row, measured

_NAMES = {"http": "HTTP/1.1", "http2": "HTTP/2", "mqtt": "MQTT", "coap": "CoAP"}
_LEFT_OUT = ("protocol", "tls", "readings")


def name_of(study: Study, cell: Row, without: Sequence[str] = ()) -> str:
    """Such as "CoAP, DTLS 1.2, psk, full, rtt 80 ms"."""

    def worth_telling(name: str) -> bool:
        factor = study.description.factor(name)
        usual = (factor.minor or factor.condition) and cell[name] == factor.default
        return not (usual or name in (*_LEFT_OUT, *without))

    layer = "DTLS" if cell["protocol"] == "coap" else "TLS"
    security = f"{layer} {cell['tls']}" if cell["tls"] else "in the clear"
    others = [name for name in study.varied if worth_telling(name) and (name != "security" or cell["tls"])]
    return ", ".join(filter(None, (_NAMES[cell["protocol"]], security, study.format_cell(cell, others))))


def from_to(ends: Iterable[str]) -> str:
    """One amount, if both ends are the same."""
    distinct = list(dict.fromkeys(ends))
    return "from " * (len(distinct) > 1) + " to ".join(distinct)


def mean_of(values: Sequence[float], scale: float = 1) -> Number:
    """With its interval, unless the repeats are all equal."""
    if len(set(values)) == 1:
        values = values[:1]
    return measured(columns("mean", statistics.mean(values) if values else None), "mean", scale)
