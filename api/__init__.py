"""gatewatt's public interface, for plug-ins and for notebooks. docs/plugins.md is its reference.

Each name is imported on first use. So a meter that imports this module still runs on a host with only the standard
library, and a workload does not make every command wait for pandas and matplotlib.
"""

import ast as _ast
from importlib import import_module as _import_module
from pathlib import Path as _Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    # Writing a meter
    from ..power.errors import BadInput as BadInput
    from ..power.errors import Failure as Failure
    from ..power.errors import MeterError as MeterError
    from ..power.limits import Limits as Limits
    from ..power.meter import Key as Key
    from ..power.meter import Meter as Meter
    from ..power.meter import Sampling as Sampling
    from ..power.polled import PolledMeter as PolledMeter
    from ..power.polled import WattsReader as WattsReader
    from ..power.polled import watts_header as watts_header
    from ..power.traceformat import Flag as Flag

    # isort: split
    # Writing a workload
    from ..workloads import values as values
    from ..workloads.base import Workload as Workload
    from ..workloads.base import shell_on as shell_on
    from ..workloads.bench import Bench as Bench
    from ..workloads.description import Column as Column
    from ..workloads.factor import Factor as Factor
    from ..workloads.failures import RunFailed as RunFailed
    from ..workloads.protocol import Execution as Execution
    from ..workloads.protocol import Forecast as Forecast
    from ..workloads.protocol import Impossible as Impossible
    from ..workloads.protocol import Load as Load
    from ..workloads.protocol import Program as Program
    from ..workloads.shell import Finished as Finished
    from ..workloads.shell import Shell as Shell
    from ..workloads.values import Cell as Cell
    from ..workloads.values import Value as Value

    # isort: split
    # Adding to the report
    from ..dashboards.report.section import Plot as Plot
    from ..dashboards.report.section import Section as Section
    from ..dashboards.report.section import Table as Table
    from ..dashboards.report.study import Study as Study

    # isort: split
    # Reading results, traces, other meters' logs and captures
    from ..pcap.timing import read_connections as read_connections
    from ..power.energy import integrate as integrate
    from ..power.logs import Hints as Hints
    from ..power.logs.reader import read_log as read_log
    from ..power.marker import marked_spans as marked_spans
    from ..power.trace import read_trace as read_trace
    from ..testbed.results.notebook import Results as Results
    from ..testbed.results.notebook import open_results as open_results

# The imports above are the only list of the names. This gives the module of each.
_HOMES = {
    alias.name: f"gatewatt.{node.module}"
    for node in _ast.walk(_ast.parse(_Path(__file__).read_bytes()))
    if isinstance(node, _ast.ImportFrom) and node.level
    for alias in node.names
} | {"values": "gatewatt.workloads.values"}

if not TYPE_CHECKING:  # a type checker should refuse any other name
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = _import_module(_HOMES[name])
        return module if name == "values" else getattr(module, name)

    def __dir__() -> list[str]:
        return __all__
