"""The part of InfluxDB's HTTP interface that 1.x, 2.x and 3 share: `/ping`, `/write` and `/query`."""

import base64
import gzip
import json
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

from ...power.errors import Failure

DATABASE = "gatewatt"
_MAX_ANSWER_BYTES = 64 << 20


class InfluxError(Failure):
    """InfluxDB did not do what was asked."""


class Unavailable(InfluxError):
    """The same request may succeed later."""

    def __init__(self, message: str, retry_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class Denied(InfluxError):
    """The password or token is wrong, or may not do this."""


class Missing(InfluxError):
    """The database does not exist."""


class Rejected(InfluxError):
    """The server rejected the request as invalid, so sending it again will not help."""


@dataclass(frozen=True)
class Database:
    url: str  # never holds a secret
    name: str = DATABASE
    user: str = ""
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)


class Client:
    """Keeps its connections open, and opens one again when it breaks. Uses no proxy and follows no redirect.

    Several threads may use it at once.
    """

    def __init__(
        self, database: Database, timeout_seconds: float = 15, kind: Callable[..., HTTPConnection] | None = None
    ) -> None:
        self.database = database
        parts = urlsplit(database.url)
        kind = kind or (HTTPSConnection if parts.scheme == "https" else HTTPConnection)
        self._connect = partial(kind, parts.netloc, timeout=timeout_seconds)
        self._idle: list[HTTPConnection] = []
        self._prefix = parts.path
        self._headers = {}
        if database.token:
            self._headers["Authorization"] = f"Token {database.token}"
        elif database.user:
            pair = f"{database.user}:{database.password}".encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._idle:
            connection.close()

    def version(self) -> str:
        response, body = self._exchange("GET", "/ping", None, {})
        version = response.getheader("X-Influxdb-Version")
        wants_token = response.status in (401, 403)  # as 3 does, even for a ping
        if response.status == 404 or (version is None and not wants_token):
            raise Unavailable(
                f"{self.database.url} answers (HTTP {response.status}), but not as InfluxDB does "
                "(InfluxDB 3 must be 3.1 or later)"  # 3.0 does not send its version in a header
            )
        self._check(response, body)
        return (version or "").removeprefix("v")

    def prepare(self) -> str:
        """Proves that points can be written, creating the database on 1.x. Returns the server's version."""
        version = self.version()
        try:
            with suppress(Rejected):  # 2.x and 3 may object to an empty batch, but only after letting it in
                self.write(b"")
        except Missing:
            if not version.startswith("1."):
                raise
            self.query(f"CREATE DATABASE {quoted(self.database.name)}")
        return version

    def write(self, lines: bytes) -> None:
        target = "/write?" + urlencode({"db": self.database.name, "precision": "ns"})
        headers = {"Content-Encoding": "gzip", "Content-Type": "text/plain; charset=utf-8"}
        self._check(*self._exchange("POST", target, gzip.compress(lines, 1), headers))

    def query(self, text: str) -> list[dict[str, Any]]:
        """The rows of one InfluxQL statement, each with its series' tags. Times are in nanoseconds."""
        target = "/query?" + urlencode({"db": self.database.name, "epoch": "ns"})
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        response, body = self._exchange("POST", target, urlencode({"q": text}).encode(), headers)
        self._check(response, body)
        try:
            result = json.loads(body)["results"][0]
        except (ValueError, LookupError, TypeError):
            raise Unavailable(f"{self.database.url} answered a query with something other than results") from None
        if "error" in result:  # these arrive with HTTP 200
            raise Rejected(f"{self.database.url} refused a query: {self._printable(result['error'])}")
        return [
            {**series.get("tags", {}), **dict(zip(series["columns"], values, strict=True))}
            for series in result.get("series", [])
            for values in series.get("values", [])
        ]

    def _exchange(
        self, method: str, target: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[HTTPResponse, bytes]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        reused = connection.sock is not None
        try:
            connection.request(method, self._prefix + target, body, self._headers | headers)
            response = connection.getresponse()
            answer = response.read(_MAX_ANSWER_BYTES)
            self._idle.append(connection)
            return response, answer
        except (OSError, HTTPException) as error:
            connection.close()
            if reused and isinstance(error, ConnectionError | ssl.SSLEOFError):  # it had closed an idle connection
                return self._exchange(method, target, body, headers)
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            raise Unavailable(f"{self.database.url} does not answer ({self._printable(cause)})") from None

    def _check(self, response: HTTPResponse, body: bytes) -> None:
        if 200 <= response.status < 300:
            return
        try:
            answer = json.loads(body)
            output = answer.get("error") or answer["message"]
        except (ValueError, KeyError, AttributeError):
            output = body.decode(errors="replace") or response.reason
        message = f"{self.database.url} said: {self._printable(output)} (HTTP {response.status})"
        if response.status in (401, 403):
            raise Denied(message)
        if response.status == 404:
            raise Missing(message)
        if response.status in (400, 413, 422):
            raise Rejected(message)
        wait = response.getheader("Retry-After", "")
        raise Unavailable(message, int(wait) if wait.isdecimal() else 0)

    def _printable(self, output: object) -> str:
        """A server's message, without secrets or control characters."""
        text = str(output)
        for secret in filter(None, (self.database.password, self.database.token)):
            text = text.replace(secret, "***")
        return "".join(character if character.isprintable() else " " for character in text[:300]).strip()


def quoted(name: str, quote: str = '"') -> str:
    """An identifier in InfluxQL, or with a single quote a string."""
    return quote + name.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote
