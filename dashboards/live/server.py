"""A read-only HTTP server for the live page's files, and for the JSON routes that it is given."""

import ipaddress
import json
import socket
import sys
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ...power.errors import GatewattError

Query = Mapping[str, str]
Routes = Mapping[str, Callable[[Query], object]]

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class BadRequest(Exception):
    """A route's query is invalid."""


class LiveServer(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, routes: Routes, names: tuple[str, ...] = ()) -> None:
        """`names` are the host names, besides localhost, by which the page may be asked for."""
        super().__init__(listener.getsockname(), _Request, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.routes = routes
        self.files = _files()
        self._names = {"localhost", *(name.lower() for name in names)}
        self._is_private = ipaddress.ip_address(listener.getsockname()[0]).is_loopback

    def is_allowed_host(self, host: str) -> bool:
        """Prevents DNS rebinding: a web page can point its own host name at this port, but not a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or not self._is_private
        except ValueError:
            return False

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a browser that disconnects is normal
            super().handle_error(request, client_address)


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60

    def do_GET(self) -> None:
        server = self.server
        assert isinstance(server, LiveServer)
        path, _, query = self.path.partition("?")
        if not server.is_allowed_host(self.headers.get("Host", "")):
            self._json(HTTPStatus.FORBIDDEN, {"error": "This page is not served under that host name."})
        elif file := server.files.get(path):
            self._send(HTTPStatus.OK, _TYPES[file.suffix], file.read_bytes())
        elif route := server.routes.get(path):
            try:
                answer = route(dict(parse_qsl(query)))
            except (BadRequest, GatewattError, OSError) as error:
                self._json(HTTPStatus.BAD_REQUEST, {"error": str(error)})
            else:
                self._json(HTTPStatus.OK, answer)
        else:
            self._json(HTTPStatus.NOT_FOUND, {"error": "There is no such page."})

    def _refuse(self) -> None:
        self.close_connection = True
        self._json(HTTPStatus.METHOD_NOT_ALLOWED, {"error": "This page is read-only."})

    do_POST = do_PUT = do_PATCH = do_DELETE = _refuse

    def log_message(self, format: str, *args: Any) -> None:
        """Several requests a second would bury the campaign's own messages."""

    def _json(self, status: HTTPStatus, content: object) -> None:
        self._send(status, "application/json", json.dumps(content, separators=(",", ":")).encode())

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _files() -> dict[str, Path]:
    files = {f"/{path.name}": path for path in Path(__file__).with_name("page").iterdir() if path.suffix in _TYPES}
    return files | {"/": files["/index.html"]}
