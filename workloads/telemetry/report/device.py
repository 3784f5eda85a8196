"""What a reading takes of a microcontroller: its instructions or cycles, its memory, and the serial line."""

from collections.abc import Callable, Iterator, Sequence

from ....dashboards.report.section import Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Number, Row
from ...firmware.boards import LINUX
from ...firmware.device import IDLE_WATTS, JOULES_PER_INSTRUCTION, SECONDS_PER_INSTRUCTION
from .shared import from_to, mean_of, name_of

_COUNTS = ("instructions", "cycles")
_DTLS_TIMER_SECONDS = 1  # RFC 6347's first
_FLASH, _RAM = ("code_bytes", "read_only_bytes"), ("writable_bytes", "stack_bytes", "heap_bytes")


def section(study: Study) -> Section | None:
    if not (cells := [cell for cell in study.cells if cell["runs"] and cell.get("target", LINUX) != LINUX]):
        return None

    def mean(column: str, scale: float = 1) -> Callable[[Row], Number]:
        return lambda cell: mean_of(study.repeats(cell, column), scale)

    def size(*columns: str) -> Callable[[Row], Number]:
        def most(cell: Row) -> Number:
            total = round(sum(max(study.repeats(cell, name)) for name in columns))
            return Number(f"{total:,}", total)

        return most

    counts = {name: mean(name, 1e-6) for name in _COUNTS if any(study.repeats(cell, name) for cell in cells)}
    measures = {
        **{f"million {name}": show for name, show in counts.items()},
        "flash B": size(*_FLASH),
        "RAM B": size(*_RAM),
        "of it stack": size("stack_bytes"),
        "of it heap": size("heap_bytes"),
        "serial line B": size("serial_bytes"),
        "serial line ms": mean("serial_seconds", 1e3),
    }
    rows = [(name_of(study, cell), *(show(cell) for show in measures.values())) for cell in cells]
    table = Table("microcontroller", "One reading from the microcontroller.", ["reading", *measures], rows)
    ranged = [(f"million {name}", show) for name, show in counts.items()]
    ranged += [("B of flash", measures["flash B"]), ("B of RAM", measures["RAM B"])]
    findings = [line for unit, show in ranged for line in _range(study, cells, unit, show)]
    return Section("On the microcontroller", list(_about(study, cells)), findings, tables=[table])


def _range(study: Study, cells: Sequence[Row], unit: str, show: Callable[[Row], Number]) -> Iterator[str]:
    if known := sorted(
        (cell for cell in cells if show(cell).value is not None), key=lambda cell: show(cell).value or 0
    ):
        ends = (f"{show(cell)} {unit} ({name_of(study, cell)})" for cell in (known[0], known[-1]))
        yield f"A reading takes the microcontroller {from_to(ends)}."


def _outlasts_dtls_timer(cell: Row) -> bool:
    return cell["protocol"] == "coap" and bool(cell["tls"]) and (cell["latency_seconds"] or 0) > _DTLS_TIMER_SECONDS


def _about(study: Study, cells: Sequence[Row]) -> Iterator[str]:
    chips = " and ".join(dict.fromkeys(str(cell["chip"]) for cell in cells))
    yield (
        f"The client is firmware for the {chips}, with Mbed TLS built for each cell's algorithms alone. Its records "
        "travel over a serial line to a host that sends them on. Neither that line nor a network stack is in the "
        "count, the latency, the flash or the RAM. The last two columns are the line's own cost, at 115200 baud."
    )
    if any(_outlasts_dtls_timer(cell) for cell in cells):
        yield (
            "Where a DTLS handshake takes the device more than a second, the server may send its flight again. "
            "Those copies are in the bytes, so a faster device, or a server that waits longer, would have fewer."
        )
    if any(map(study.is_emulated, cells)):
        yield (
            f"It ran in QEMU. Its energy is simulated: {JOULES_PER_INSTRUCTION * 1e9:g} nJ and "
            f"{SECONDS_PER_INSTRUCTION * 1e9:g} ns for each instruction, above an idle of {IDLE_WATTS * 1e3:g} mW. "
            "That is another model than a Linux client's, so compare the two by their bytes, not by their joules. "
            "The client's power in a run's trace is that of the host, and no figure includes it."
        )
    elif any(cell["instructions"] for cell in cells):
        yield (
            "The device on the serial port is an emulator: it counted instructions, and its share of the latency is "
            f"simulated from them, at {SECONDS_PER_INSTRUCTION * 1e9:g} ns each."
        )
    else:
        yield "A meter on the board also sees what the serial line costs it, so the energy includes that."
