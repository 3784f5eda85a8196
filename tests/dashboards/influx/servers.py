"""A real InfluxDB 1.x, and a stand-in that answers as the documentation and source of 2.x and 3 say they do."""

import gzip
import json
import re
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from gatewatt.dashboards.influx.client import Client
from gatewatt.dashboards.influx.private import PrivateServer

TOKEN = "s3cr3t-t0ken=="
MEASUREMENTS = ("power", "power_1s", "run", "result", "energy", "connection", "factor")
MAX_BODY_BYTES = 10 << 20  # InfluxDB 3's, after decompression

_NAME = r"(?:\\.|[^\\ ,=])+"
_LINE = re.compile(rf"({_NAME})((?:,{_NAME}={_NAME})*) (.*) \d+")
_PAIR = re.compile(rf'({_NAME})=("(?:\\.|[^\\"])*"|{_NAME})')
_TAG = re.compile(rf"({_NAME})={_NAME}")


@contextmanager
def real_influxdb(home):
    with PrivateServer(home) as server:
        server.ensure()
        yield server


def login(server):
    return {"GATEWATT_INFLUX_USER": server.database.user, "GATEWATT_INFLUX_PASSWORD": server.database.password}


def ask(database, query):
    with Client(database) as client:
        return client.query(query)


def everything(database):
    return {name: ask(database, f'SELECT * FROM "{name}" GROUP BY *') for name in MEASUREMENTS}


def processes_in(folder):
    """The living processes whose working directory this is, as it is a private influxd's and its watcher's."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder:
                found.append(int(process.name))
        except OSError:
            continue
    return found


def listening(server):
    """The address and port of each TCP or UDP socket on which this private influxd listens."""
    sockets = subprocess.run(["ss", "-Hltunp"], capture_output=True, text=True, check=True).stdout.splitlines()
    pids = processes_in(server.home)
    ours = [line.split()[4] for line in sockets for pid in pids if f"pid={pid}," in line]
    return [(host, int(port)) for host, _, port in (address.rpartition(":") for address in ours)]


def columns_of(body):
    """Each measurement and name in these lines, with what it holds: a tag, a string, a boolean or a float."""
    unlike = dict(zip(body.translate(None, b"0123456789").splitlines(), body.splitlines(), strict=True))
    found = set()
    for line in unlike.values():
        measurement, tags, fields = _LINE.fullmatch(line.decode()).groups()
        found |= {(measurement, "time", "time"), *((measurement, name, "tag") for name in _TAG.findall(tags))}
        for name, value in _PAIR.findall(fields):
            found.add((measurement, name, {'"': "string", "t": "boolean", "f": "boolean"}.get(value[0], "float")))
    return found


def conflicts(columns):
    names = Counter((measurement, name) for measurement, name, _ in columns)
    return sorted(name for name, count in names.items() if count > 1)


class StandIn(ThreadingHTTPServer):
    """As version 3, it refuses a whole write that gives a column a second type, and answers at its next flush."""

    def __init__(self, version, flush_seconds):
        super().__init__(("127.0.0.1", 0), _Request)
        self.version = version
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.buckets = {"gatewatt"}
        self.flush_seconds = flush_seconds
        self.columns = set()
        self.writes = []  # those that it took, as their Unix time and body
        self.queries = []
        self.answer = lambda body: None  # may give a status and headers in place of taking a batch

    @property
    def lines(self):
        return [line for _, body in self.writes for line in body.splitlines()]


class _Request(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.version.startswith("3") and not self._has_token():
            return self._reply(401, {"error": "the request was not authenticated"}, version=False)
        if self.server.version.startswith("3.0."):
            return self._reply(200, {"version": self.server.version}, version=False)
        return self._reply(204, version=bool(self.server.version))

    def do_POST(self):
        server = self.server
        path, _, query = self.path.partition("?")
        options, body = dict(parse_qsl(query)), self.rfile.read(int(self.headers["Content-Length"]))
        if not self._has_token():
            return self._reply(401, {"code": "unauthorized", "message": "Unauthorized"})
        if path == "/query":
            server.queries.append(dict(parse_qsl(body.decode()))["q"])
            return self._reply(403, {"code": "forbidden", "message": "insufficient permissions for read"})
        if server.version.startswith("v2") and options["db"] not in server.buckets:
            return self._reply(404, {"code": "not found", "message": "no dbrp mapping found"})
        assert (path, options["precision"]) == ("/write", "ns")
        if not (body := gzip.decompress(body)):
            return self._reply(400, {"code": "invalid", "message": "writing requires points"})
        if answer := server.answer(body):
            return self._reply(answer[0], {"code": "error", "message": "not now"}, answer[1])
        if server.version.startswith("3"):
            if len(body) > MAX_BODY_BYTES:
                return self._reply(413, {"error": "max request size exceeded"})
            columns = columns_of(body)
            if clash := conflicts(server.columns | columns):
                return self._reply(400, {"error": f"invalid column type for column {clash[0]}"})
            server.columns.update(columns)
        if server.flush_seconds:
            time.sleep(-time.monotonic() % server.flush_seconds)
        server.writes.append((time.time(), body))
        return self._reply(204)

    def _has_token(self):
        return self.headers.get("Authorization") == f"Token {TOKEN}"

    def _reply(self, status, content=None, headers=(), version=True):
        self.send_response(status)
        for name, value in dict(headers, **({"X-Influxdb-Version": self.server.version} if version else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode() if content else b"")

    def log_message(self, *_):
        pass


@contextmanager
def stand_in(version="v2.7.12", flush_seconds=0):
    with StandIn(version, flush_seconds) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
