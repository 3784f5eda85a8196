import http.client
import socket
import threading
from contextlib import closing

import pytest

from gatewatt.dashboards.live.server import BadRequest, LiveServer


def refuse(query):
    raise BadRequest("no")


@pytest.fixture(scope="module")
def request_():
    with LiveServer(socket.create_server(("127.0.0.1", 0)), {"/api/echo": dict, "/api/refuse": refuse}) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def request(path, method="GET", **headers):
            with closing(http.client.HTTPConnection(*server.socket.getsockname())) as connection:
                connection.request(method, path, headers=headers)
                response = connection.getresponse()
                return response.status, response.read()

        yield request
        server.shutdown()


@pytest.mark.parametrize(
    "host", ["evil.example", "localhost.evil.example:80", "127.0.0.1.evil.example", "192.0.2.1", "", "["]
)
@pytest.mark.parametrize("path", ["/", "/api/echo"])
def test_a_foreign_host_is_refused(request_, path, host):
    assert request_(path, Host=host)[0] == 403


@pytest.mark.parametrize("host", ["localhost:1234", "LOCALHOST", "127.0.0.1:9", "[::1]:9"])
def test_loopback_is_welcome_on_any_port_as_through_a_tunnel(request_, host):
    assert request_("/api/echo?a=1", Host=host) == (200, b'{"a":"1"}')


def test_on_a_network_it_answers_to_addresses_and_its_own_names_only():
    with socket.socket() as unbound, LiveServer(unbound, {}, ("Lab-PC",)) as server:
        assert [server.is_allowed_host(host) for host in ("192.0.2.1:80", "lab-pc:80", "evil.example")] == [
            True,
            True,
            False,
        ]


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_it_is_read_only(request_, method):
    assert request_("/api/echo", method)[0] == 405


def test_it_serves_its_own_files_and_no_others(request_):
    assert b"<title>gatewatt</title>" in request_("/")[1]
    assert request_("/../server.py")[0] == request_("//etc/passwd")[0] == 404
    assert request_("/api/refuse") == (400, b'{"error":"no"}')
