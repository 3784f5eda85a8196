"""`gatewatt doctor`."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Annotated

import typer

from ...power.errors import BadInput
from ...power.wording import counted
from ..messages import say
from .options import BenchOption, MeterOption, SetOption, read_option
from .output import Format, FormatOption, print_rows


def doctor(
    bench: BenchOption = None,
    meter: MeterOption = None,
    soak: Annotated[
        bool,
        typer.Option(
            "--soak",
            help="Also load the boards for ten minutes, and report their temperature, any throttling and any drop in "
            "the supply's voltage.",
        ),
    ] = False,
    soak_time: Annotated[
        str | None, typer.Option(metavar="TIME", help="Do as --soak does, but for this long, such as 30min.")
    ] = None,
    null: Annotated[
        bool,
        typer.Option(
            "--null", help="Also measure no load and a known load, to find the bench's bias and its detection limit."
        ),
    ] = False,
    overrides: SetOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Check a bench, from SSH to sensor wiring, and say how to fix each fault.

    \b
    Example:
      gatewatt doctor --bench inventory.yml --soak
      gatewatt doctor --null --set untidy=on
    """
    from ...workloads.catalogue import NULL_CAMPAIGN
    from ...workloads.finding import Finding
    from ...workloads.values import seconds
    from ..bench.opening import find_inventory, reads_no_meter
    from ..campaign.file import load_campaign
    from ..doctor.examine import examine
    from ..doctor.null import measure

    soak_seconds = read_option("--soak-time", soak_time or "10 min", seconds(1, 86_400)) if soak or soak_time else None
    if overrides and not null:
        raise BadInput("--set changes the campaign that --null runs. Add --null, or leave --set out.")
    if (null or soak_seconds) and reads_no_meter(meter):
        raise BadInput("--null and --soak read the bench's meters. Leave them out, or leave --meter none out.")
    known_loads = load_campaign(NULL_CAMPAIGN, overrides or ()) if null else None
    findings: list[Finding] = []

    def checks() -> Iterator[Finding]:
        yield from examine(find_inventory(bench), meter, soak_seconds)
        if known_loads and all(found.status != "failed" for found in findings):
            yield from measure(known_loads, bench, meter)

    for found in checks():
        findings.append(found)
        if format is Format.table:  # as they come, since a soak is long
            print(f"{found.status:8} {found.check:9} {found.subject:8} {found.finding}", flush=True)
            print(f"{'':28}{found.remedy}\n" if found.remedy else "", end="", flush=True)
    if format is not Format.table:
        print_rows([field.name for field in fields(Finding)], [asdict(found) for found in findings], format)
    failed, warned = (sum(found.status == status for found in findings) for status in ("failed", "warning"))
    advice = (
        "Fix these and check again: some checks run only after others have passed." if failed else "The bench is ready."
    )
    say(f"{failed} failed, {counted(warned, 'warning')}. {advice}")
    if failed:
        raise typer.Exit(1)
