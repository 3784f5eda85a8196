"""The record phase: what a byte costs, and how many cost as much as the handshake."""

from ....dashboards.report.dots import Dot, dot_figure
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Row, plain
from .shared import SIDES, THESIS, prices_of


def section(study: Study) -> Section | None:
    if not (prices := prices_of(study)):
        return None
    about = (
        "After the handshake, data travels in records, which the server encrypts and the client decrypts. These are "
        "the library's own cycles, with any special instructions that the processor has. The cost of the kernel and "
        f"the network shows only in the energy. {THESIS} found 104 cycles "
        "a byte and 22,680 a record for AES-128-GCM."
    )
    records = sorted(prices.records, key=lambda row: row["server_record_cycles_per_byte"])
    amounts = [f"{side}_record_{name}" for side in SIDES for name in ("cycles_per_byte", "fixed_cycles")]
    per_byte = Table(
        "records",
        "Estimated cycles for each cipher and MAC.",
        ["cipher", "MAC", *(f"{side}, {words}" for side in SIDES for words in ("a byte", "a record"))],
        [[row["cipher"], row["mac"], *(plain(row[name]) for name in amounts)] for row in records],
        label_columns=2,
    )
    break_even = Table(
        "break-even",
        "The payload, in kB of full records, that costs as many cycles as the handshake. cells.csv has it by suite.",
        ["level", "key exchange", *SIDES],
        [
            [row["level"], row["key_exchange"], *(plain(row[f"{side}_break_even_bytes"] / 1e3) for side in SIDES)]
            for row in prices.costs
        ],
        label_columns=2,
    )
    dots = [Dot(_name(row), side, plain(row[f"{side}_record_cycles_per_byte"])) for row in records for side in SIDES]
    plot = Plot("records", "A byte of payload, by cipher and MAC.", dot_figure({"": dots}, "estimated cycles a byte"))
    return Section("Records", [about], figures=[plot], tables=[per_byte, break_even])


def _name(row: Row) -> str:
    return row["cipher"] if row["mac"] == "aead" else f"{row['cipher']} + {row['mac']}"
