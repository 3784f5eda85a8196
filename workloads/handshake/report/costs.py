"""What a handshake costs in cycles: whole, by security service and by operation."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from ....dashboards.report.bars import stacked_figure
from ....dashboards.report.dots import Dot, dot_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Row, plain, rounded
from .shared import SIDES, THESIS, by_level, millions, prices_of

_SERVICES = {
    "overhead": "PSK overhead",
    "authentication": "authentication",
    "forward_secrecy": "forward secrecy",
    "rest": "the rest",
}
_OPERATIONS = ("sign", "verify", "encrypt", "decrypt", "key_pair", "shared_secret", "prf")
_LABEL = "million estimated cycles"


def handshakes(study: Study) -> Section | None:
    if not (prices := prices_of(study)):
        return None
    about = (
        "A handshake is the exchange that opens a secure connection. This section counts its work in processor "
        f"cycles, which callgrind estimates for {prices.library} with the formula of {THESIS}, called the thesis "
        "below. The counting is done apart from the energy measurement. The thesis measured Mbed TLS 2.7.0, probably "
        "built without optimisation, so compare the order and the proportions, and not the amounts. A level is a set "
        "of key sizes. A key exchange that has several cipher suites is shown as their mean."
    )
    rows = [
        [
            row["level"],
            row["key_exchange"],
            str(row["suites"]),
            *(millions(row[f"{side}_{name}"]) for side in SIDES for name in ("cycles", "thesis_cycles")),
            *(plain(row[f"{side}_wire_bytes"]) for side in SIDES),
        ]
        for row in prices.costs
    ]
    headings = ["level", "key exchange", "suites", "client", "client, thesis", "server", "server, thesis"]
    caption = (
        f"A handshake, in {_LABEL}; and the bytes that each side sends with a payload of {prices.payload_bytes} B."
    )
    table = Table("handshake-cycles", caption, [*headings, "client bytes", "server bytes"], rows, 2)
    plot = by_level("handshake-cycles", "A handshake at each level.", prices.costs, "cycles", _LABEL, 1e-6)
    return Section("Handshakes", [about], _extremes(prices.costs), [plot], [table])


def services(study: Study) -> Section | None:
    if not (prices := prices_of(study)):
        return None
    about = (
        "This splits each handshake by what its work buys. The overhead is the cost of the simplest handshake, which "
        "uses a pre-shared key (PSK). Authentication covers signing, verifying, RSA key transport and static ECDH. "
        "Forward secrecy covers the temporary key pair and its shared secret. The rest is mostly the parsing of "
        "certificates, and was checked to hold no public-key arithmetic."
    )
    rows = [
        [
            row["level"],
            row["key_exchange"],
            *(millions(row[f"{side}_{name}_cycles"]) for side in SIDES for name in _SERVICES),
        ]
        for row in prices.costs
    ]
    headings = ["level", "key exchange", *(f"{side}: {words}" for side in SIDES for words in _SERVICES.values())]
    table = Table("services", f"Each security service, in {_LABEL}.", headings, rows, 2)
    plot = Plot("services", "A handshake by security service. Each level has its own scale.", _stacks(prices.costs))
    return Section("Security services", [about], figures=[plot], tables=[table])


def operations(study: Study) -> Section | None:
    if not (prices := prices_of(study)):
        return None
    rows = [
        [
            row["level"],
            row["key_exchange"],
            side,
            *(millions(cycles) if (cycles := row[f"{side}_{name}_cycles"]) else "" for name in _OPERATIONS),
        ]
        for row in prices.costs
        for side in SIDES
    ]
    headings = [
        "level",
        "key exchange",
        "side",
        *(name.replace("_", " ").replace("prf", "PRF") for name in _OPERATIONS),
    ]
    table = Table("operations", f"The operations of each handshake, in {_LABEL}.", headings, rows, 3)
    singles = sorted(prices.operations, key=lambda row: row["operation"])
    dots = [Dot(row["operation"], row["level"], millions(row["cycles"])) for row in singles]
    plots = [Plot("operations", "One operation at each level.", dot_figure({"": dots}, _LABEL))] if dots else []
    about = (
        "The client verifies the certificate, whose authority has the same key at every level. With ECDHE or DHE, it "
        "also verifies the server's signature. The table adds the two together, and the figure shows only the second."
    )
    return Section("Operations", [about], figures=plots, tables=[table])


def _extremes(costs: Sequence[Row]) -> list[str]:
    level = "normal" if any(row["level"] == "normal" for row in costs) else costs[0]["level"]
    found = []
    for side in SIDES:
        rows = sorted((row for row in costs if row["level"] == level), key=lambda row: row[f"{side}_cycles"])
        ends = [
            f"{rounded(row[f'{side}_cycles'] / 1e6)} million ({row['key_exchange']})" for row in (rows[0], rows[-1])
        ]
        amount = f"from {ends[0]} to {ends[1]}" if rows[1:] else ends[0]
        found.append(f"With {level} key sizes, the {side}'s estimated processor cycles for a handshake are {amount}.")
    return found


def _stacks(costs: Sequence[Row]) -> Figure:
    bands = [
        {
            f"{side}, {level}": {
                row["key_exchange"]: [row[f"{side}_{name}_cycles"] / 1e6 for name in _SERVICES]
                for row in costs
                if row["level"] == level
            }
            for side in SIDES
        }
        for level in dict.fromkeys(row["level"] for row in costs)
    ]
    return stacked_figure(bands, list(_SERVICES.values()), _LABEL)
