"""What the installed gatewatt offers to a user's programs, in a form that two releases can be compared by.

To record a release, run this with that release's Python, from the root of today's checkout:

    RELEASE/.venv/bin/python -m tests.released.offered > tests/released/COMMIT.json
"""

import contextlib
import csv
import inspect
import io
import json
import shlex
import tempfile
from dataclasses import asdict
from enum import EnumType
from pathlib import Path

import typer
from typer.testing import CliRunner

from gatewatt import workloads
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testbed.cli.main import app
from tests.released.archives import unpack

ROWS_KEPT = 2
TRACE, PROBE = "1/web/runs/0000001/power.trace", "1/web/runs/0000001/probe.pcapng"
LOG = "time (s),current (mA)\n0,100\n1,300\n2,100\n"
FIRST = ("1/web", "1/handshake", "1/primitive", "1/command")
SECOND = ("2/telemetry", "2/microcontroller", "2/merged", "2/joined")
COMMAND_LINES = [
    *(f"{command} {folder}" for command in ("verify", "status") for folder in (*FIRST, *SECOND)),
    "report 1/command",
    "plan quick --set repeats=2",
    "compare 1/web 1/web --energy both --fail-above 5%",
    "compare 2/merged 2/merged --channel server --metric wire_bytes",
    "advise 1/web --strength 128 --forward-secrecy --connections 100 --battery 10Wh --idle 5mW",
    *(f"advise 1/handshake --allow-deprecated --spare {side}" for side in ("client", "server", "both")),
    "advise 2/telemetry --every 10s --battery 10Wh",
    f"power energy {TRACE} --from 0.5 --to 1",
    "power energy log.csv --volts 5",
    f"pcap timing {PROBE}",
    f"pcap timing {PROBE} --summary",
    f"pcap replay {PROBE} --speed inf --connection 1",
    f"pcap energy {PROBE} --radio lte",
]
# The manual's examples in Python. Each gives `found`.
SNIPPETS = {
    "read_trace": f"""
from gatewatt.power.trace import read_trace
server = read_trace({TRACE!r}).channels["server"]
found = {{name: float(getattr(server, name)[5]) for name in ("time_ns", "watts", "volts", "amps", "flags")}}""",
    "read_connections": f"""
from gatewatt.pcap.timing import read_connections
connections = read_connections(Path({PROBE!r}), warn=print)
found = [[each.cipher_suite, each.steps.get("server_hello")] for each in connections]""",
    "open_results": """
from gatewatt.testbed.results.notebook import open_results
results = open_results("1/web")
run = results.runs["run"].iloc[0]
tables = {"runs": results.runs, "cells": results.cells, "power": results.power(run), "timing": results.connections(run)}
found = {name: json.loads(table.iloc[0].dropna().to_json(double_precision=15)) for name, table in tables.items()}
found["manifest"] = [results.manifest.campaign.name, list(results.manifest.nodes), list(results.manifest.meters)]""",
    "read_log": """
from gatewatt.power.energy import integrate
from gatewatt.power.logs import Hints
from gatewatt.power.logs.reader import read_log
log = read_log(Path("log.csv"), Hints(volts=3.3))
found = [[log.clock, integrate(each, each.time_ns[0], each.time_ns[-1]).joules] for each in log.channels.values()]""",
    "marked_spans": f"""
from gatewatt.power.marker import marked_spans
from gatewatt.power.trace import read_trace
found = len(marked_spans(read_trace({TRACE!r}).channels["client"]))""",
}


def commands(group=None, path=()):
    """Each command's flags, and its arguments by position."""
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, (*path, name))
            continue
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        flags = [each for each in command.params if each not in arguments]
        found[" ".join((*path, name))] = {
            **{f"argument {place}": _parameter(each) for place, each in enumerate(arguments, 1)},
            **{flag: _parameter(each) for each in flags for flag in (*each.opts, *each.secondary_opts)},
        }
    return found


def _parameter(parameter):
    """Only what a caller may count on: a parameter may become optional or repeatable, or gain choices."""
    kind = parameter.type_descriptor.annotation
    return {
        "takes a value": not (getattr(parameter, "is_flag", False) or getattr(parameter, "count", False)),
        **({} if parameter.required else {"optional": True}),
        **({"repeatable": True} if parameter.multiple or parameter.nargs < 0 else {}),
        **({"choices": {each.value: True for each in kind}} if isinstance(kind, EnumType) else {}),
    }


def campaigns():
    """Each built-in campaign's keys, with the values and defaults that they have."""
    names = sorted(path.stem for path in Path(inspect.getfile(workloads)).parent.rglob("campaigns/*.yml"))
    loaded = {name: load_campaign(name) for name in names}
    return {
        name: {"workload": each.workload.name, "cells": len(each.cells), **each.factors, **asdict(each.settings)}
        for name, each in loaded.items()
    }


def outputs(line):
    """The exit status, and the first rows in each format. A release that lacks the command gives nothing."""
    found = {}
    for format, read in {"json": _json_rows, "csv": lambda text: list(csv.DictReader(io.StringIO(text)))}.items():
        done = CliRunner().invoke(app, [*shlex.split(line), "--format", format])
        if not done.stdout:
            return None
        rows = read(done.stdout)[:ROWS_KEPT]
        found |= {"status": getattr(done.exception, "exit_status", done.exit_code), format: rows}
    # CSV has the values that JSON has, so its headings are enough.
    return found | {"csv": dict.fromkeys(next(iter(found["csv"]), ()), True)}


def _json_rows(text):
    rows = json.loads(text)
    return [
        {column: value for column, value in row.items() if value is not None}
        for row in (rows if isinstance(rows, list) else [rows])
    ]


def snippet(name):
    scope = {"Path": Path, "json": json}
    with contextlib.suppress(ImportError, AttributeError):  # a release that lacks the function gives nothing
        exec(SNIPPETS[name], scope)
    return scope.get("found")


def offered():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        unpack("1", "1")
        unpack("1-method-2", "2")
        Path("log.csv").write_text(LOG)
        found = {
            "commands": commands(),
            "campaigns": campaigns(),
            "outputs": {line: rows for line in COMMAND_LINES if (rows := outputs(line))},
            "functions": {name: value for name in SNIPPETS if (value := snippet(name)) is not None},
        }
    return json.loads(json.dumps(found))


if __name__ == "__main__":
    parts = (
        f"{json.dumps(part)}: {{\n" + ",\n".join(json.dumps({key: value})[1:-1] for key, value in entries.items())
        for part, entries in offered().items()
    )
    print("{" + "\n},\n".join(parts) + "\n}}")
