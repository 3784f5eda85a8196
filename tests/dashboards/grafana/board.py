"""No Grafana runs here. This repeats its expansion of variables, and sends the queries to a real InfluxDB."""

import json
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from gatewatt.dashboards.grafana.provisioning import DASHBOARDS
from gatewatt.dashboards.influx.client import Client
from gatewatt.testbed.views.influx_writer import InfluxWriter
from gatewatt.testbed.views.source import Source

_FROM_MS, _TO_MS = 0, 4 * 10**12


def lines_of(path):
    """All that `sync` would write."""
    written = []
    assert InfluxWriter(Source.of_campaign(path), SimpleNamespace(write=written.append), pytest.fail).advance()
    return b"".join(written)


def on_unix_time(runs):
    """An invented run's window begins at 0."""
    return [replace(run, epoch_offset_ns=run.started_ns) for run in runs]


class Board:
    """A dashboard as it opens, but for the variables in `chosen`. Each query must also keep InfluxDB 3's rules."""

    def __init__(self, name, database, **chosen):
        self.content, self._client = json.loads((DASHBOARDS / name).read_text()), Client(database)
        self._tags, self.options, self.values = {}, {}, {}
        times_ms = [row["time"] // 10**6 for row in self._query("SELECT seconds FROM power_1s")]
        self._range = (min(times_ms), max(times_ms) + 1000) if times_ms else (_FROM_MS, _TO_MS)
        for variable in self.content["templating"]["list"]:
            name, query = variable["name"], self.expand(variable["query"])
            assert not query.startswith("SHOW") or " time >= " in query, f"sees only the last 24 hours: {query}"
            found = dict.fromkeys(list(row.values())[-1] for row in self._ask(query))
            options = [value for value in found if re.match(variable.get("regex", "//")[1:-1], value)]
            options = self.options[name] = sorted(options) if variable["sort"] else options
            default = variable.get("current", {}).get("value")
            if default == "$__all":
                self.values[name] = chosen.get(name, variable.get("allValue", options))
            else:
                self.values[name] = chosen.get(name, [default] if default in options else options[:1])

    def expand(self, text, interval="", **repeated):
        def value(found):
            values = (self.values | repeated)[found[1]]
            if isinstance(values, str):  # the value for All is never escaped
                return values
            if found[2] == "doublequote":
                return ",".join('"' + each.replace('"', '\\"') + '"' for each in values or [""])
            escaped = [re.sub(r"[\\^$*+?.()|[\]{}/]", r"\\\g<0>", each) for each in values]
            return escaped[0] if len(escaped) == 1 else f"({'|'.join(escaped)})"

        text = text.replace("$timeFilter", "time >= ${__from}ms and time <= ${__to}ms").replace("$__interval", interval)
        text = text.replace("${__from}", str(self._range[0])).replace("${__to}", str(self._range[1]))
        assert not re.search(r"\$\w", text), text
        return re.sub(r"\$\{(\w+):(regex|doublequote)\}", value, text)

    @property
    def panels(self):
        return [panel for panel in self.content["panels"] if panel["type"] != "row"]

    def rows(self, target, interval="", **repeated):
        assert target["rawQuery"] and target["datasource"] == {"type": "influxdb", "uid": "gatewatt"}
        return self._ask(self.expand(target["query"], interval, **repeated))

    def panel(self, title, **repeated):
        (panel,) = (panel for panel in self.panels if re.match(title, panel["title"]))
        assert set(repeated) == {panel.get("repeat")} - {None}
        return self.rows(panel["targets"][0], panel.get("interval", ""), **repeated)

    def bars(self, factor):
        """Of the chart that is repeated for this factor, by level and series."""
        assert factor in self.values["against"]
        rows = self.panel(".*against", against=[factor])
        assert all(row["order"] == row["level"] for row in rows)
        return {(row["level"], row["series"]): row["joules"] for row in rows}

    def _ask(self, query):
        measurement = re.search(r'FROM ("\w+")', query)[1]
        if measurement not in self._tags:
            self._tags[measurement] = {row["tagKey"] for row in self._query(f"SHOW TAG KEYS FROM {measurement}")}
        absent = set(re.findall(r'"([^"]*)" =~', query)) - self._tags[measurement]
        assert not absent, f"a regex never matches a column that is absent: {absent}"
        return self._query(query)

    def _query(self, query):
        with self._client:
            return self._client.query(query)
