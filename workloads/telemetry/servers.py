"""The three servers, and their lists of the readings that arrived."""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..compiling import COMPILER, compile_on
from ..protocol import Program
from ..service import Service
from ..shell import Shell
from .scenario import Scenario
from .settings import SOURCES, command, environment, render, tls_options

LIBSSL = Program("/usr/include/openssl/ssl.h", "libssl-dev")
LIBCOAP = Program("/usr/include/coap3/coap.h", "libcoap3-dev")
_NGINX = (Program("nginx", "nginx", "-v"),)
PROGRAMS = {
    "http": _NGINX,
    "http2": _NGINX,
    "mqtt": (
        Program("mosquitto", "mosquitto", "-h"),
        Program("/usr/include/mosquitto.h", "libmosquitto-dev"),
        Program("/usr/include/mosquitto_broker.h", "mosquitto-dev"),
        *COMPILER,
    ),
    "coap": (LIBCOAP, LIBSSL, *COMPILER),
}

_LIST = "received.log"
_COAP_SOURCES = ("coap_server.c", "coap_address.h", "tally.h", "program.c", "program.h", "tls.c", "tls.h")


def build(node: Shell, protocol: str) -> None:
    if protocol == "mqtt":
        sources = [SOURCES / "mosquitto_tally.c", SOURCES / "tally.h"]
        compile_on(node, "Mosquitto's plug-in", "tally.so", sources, ["-O2", "-shared", "-fPIC"])
    elif protocol == "coap":
        flags = ["-O2", "-lcoap-3-openssl", "-lssl", "-lcrypto"]
        compile_on(node, "the CoAP server", "coap-server", [SOURCES / name for name in _COAP_SOURCES], flags)


def refusal_of_psk_in_tls_1_3(node: Shell) -> str | None:
    found = re.search(r"version (\d+)\.(\d+)\.(\d+)", node.run(["mosquitto", "-h"], seconds=60).stdout)
    if found and tuple(map(int, found.groups())) < (2, 0, 12):
        return None
    return f"{node.name} has Mosquitto 2.0.12 or later, which takes a pre-shared key only with tls 1.2"


@contextmanager
def serving(node: Shell, scenario: Scenario, folder: Path) -> Iterator[None]:
    """Its keys must be there. It writes its list as it ends, so `received` works only after this block."""
    build(node, scenario.protocol)
    path = node.put(_LIST, b"")
    service = _service(node, scenario, folder)
    with service.running(node, folder / "server.log"):
        yield
    node.take(path, plain := folder / _LIST)
    (folder / f"{_LIST}.gz").write_bytes(gzip.compress(plain.read_bytes(), compresslevel=1, mtime=0))
    plain.unlink()


def received(folder: Path, payload_bytes: int) -> set[int]:
    """The numbers of the readings that arrived whole, however often."""
    lines = (line.split() for line in gzip.decompress((folder / f"{_LIST}.gz").read_bytes()).splitlines())
    return {int(words[0], 16) for words in lines if words[1:] == [b"%d" % payload_bytes] and words[0].isalnum()}


def _service(node: Shell, scenario: Scenario, folder: Path) -> Service:
    variables = environment(node, scenario, folder)
    if scenario.protocol == "coap":
        options = {"address": node.address, "port": scenario.port, "quiet_shutdown": 1}
        argv = command("./coap-server", options | tls_options(scenario, "server"))
        return Service("the CoAP server", argv, variables, port=None, ready_text="listening")
    name, *arguments = ("mosquitto", "-c") if scenario.protocol == "mqtt" else ("nginx", "-e", "stderr", "-c")
    config = render(f"{name}.conf", scenario, address=node.address, folder=f"{node.folder}/")
    (folder / f"{name}.conf").write_text(config)
    return Service(name, [name, *arguments, node.put(f"{name}.conf", config.encode())], variables, scenario.port)
