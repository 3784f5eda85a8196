"""The telemetry workload's factors, and which of their combinations exist."""

from collections.abc import Mapping, Sequence

from .. import certificates
from ..factor import Factor
from ..firmware.boards import LINUX, TARGET
from ..keys import security_reader
from ..protocol import Impossible
from ..tls import cipher_reader, read_group, read_session, read_version
from ..values import (
    Cell,
    Value,
    choice,
    count,
    interval,
    is_no_time,
    rate_as_interval,
    size,
    switch,
    whole_seconds,
)
from .device.recipe import check_possible
from .scenario import BLOCK_BYTES, Scenario
from .security import NONE, PSK, SUITES

PROTOCOLS = ("http", "http2", "mqtt", "coap")

MOSQUITTO_TICKET_SECONDS = 7200
_SECURE_SCHEMES = ("https", "mqtts", "coaps")
_read_protocol = choice(
    *PROTOCOLS, aliases={"http1": "http", "http1.1": "http", "http/1.1": "http", "http/2": "http2", "h2": "http2"}
)


def _protocol(text: str) -> Value:
    if text.lower() in _SECURE_SCHEMES:
        raise ValueError(
            f"security is a factor of its own. Write {text.lower()[:-1]} here, and give a key under `security`, such "
            "as ecdsa-p256."
        )
    if text.lower().replace("/", "") in ("http3", "h3", "quic"):
        raise ValueError("HTTP/3 is not offered, since Debian 12's nginx and curl lack it. Try http2, or coap for UDP.")
    return _read_protocol(text)


def _keepalive(text: str) -> Value:
    """libmosquitto takes no less than 5 s, and MQTT no more than 65,535."""
    return 0 if is_no_time(text) or text.lower() == "no pings" else whole_seconds(5, 65_535)(text)


FACTORS = (
    Factor("protocol", "mqtt", _protocol, every=PROTOCOLS, kind="choice"),
    Factor("security", "ecdsa-p256", security_reader(NONE, PSK), kind="choice"),
    Factor("tls", "1.2", lambda text: read_version(text.lower().removeprefix("d")), kind="choice"),
    Factor("cipher", "aes-128-gcm", cipher_reader(SUITES), kind="choice", minor=True),
    Factor("group", "secp256r1", read_group, kind="choice", minor=True),
    Factor("session", "full", read_session, kind="choice"),
    Factor("client_auth", False, switch, minor=True),
    *certificates.FACTORS,
    Factor("payload", 200, size(8, 1 << 20), unit="B", aliases=("size",)),  # a reading begins with its number
    Factor(
        "interval",
        0.0,
        interval(0.001, 86_400),
        unit="s",
        spelling={"0": "back to back"},
        with_unit=True,
        other_keys={"rate": rate_as_interval(1 / 86_400, 1000)},
    ),
    Factor("qos", 1, count(0, 2), minor=True),
    Factor(
        "keepalive",
        60,
        _keepalive,
        unit="s",
        spelling={"0": "no pings"},
        minor=True,
        with_unit=True,
    ),
    Factor("readings", 10, count(1, 1_000_000), minor=True),
    TARGET,
)

_DEFAULTS = {factor.name: factor.default for factor in FACTORS}
_OF_CERTIFICATES = ("client_auth", "chain", "client_key")
_OF_TLS = ("tls", "cipher", "group", *_OF_CERTIFICATES)


def scenario_of(cell: Cell) -> Scenario:
    """Uses the default for a factor that does not apply to the cell."""
    return Scenario.of(_DEFAULTS | {name: value for name, value in cell.items() if value is not None})


def resolve(cell: Cell, factors: Mapping[str, Sequence[Value]]) -> Cell:
    _check_protocol(cell)
    scenario = scenario_of(cell)
    _check_scenario(scenario)
    security, unused = scenario.security, []
    if not security:
        unused += _OF_TLS
    elif security.certified:
        cell = certificates.resolve_client_key(cell, factors)
    else:
        unused += [*_OF_CERTIFICATES, *([] if security.group else ["group"])]
    unused += ["qos"] * scenario.protocol.startswith("http") + ["keepalive"] * (not scenario.kept)
    return {**cell, "cipher": security.suite.cipher if security else None, **dict.fromkeys(unused)}


def _check_protocol(cell: Cell) -> None:
    protocol, security = str(cell["protocol"]), cell["security"]
    if security == NONE and cell["session"] == "resumed":
        raise Impossible("without security there is no session to resume")
    if security == PSK and protocol.startswith("http"):
        raise Impossible("nginx takes no pre-shared key; MQTT and CoAP do")
    if protocol != "coap":
        return
    if cell["qos"] == 2:
        raise Impossible("CoAP has no qos 2: 0 is non-confirmable, and 1 is confirmable")
    if security != NONE and cell["tls"] == "1.3":
        raise Impossible("OpenSSL has no DTLS 1.3, so CoAP needs tls 1.2")
    if cell["session"] == "resumed" and cell["target"] == LINUX:
        raise Impossible("libcoap cannot resume a DTLS session")


def _check_scenario(scenario: Scenario) -> None:
    security = scenario.security
    if scenario.on_device:
        check_possible(scenario)
    if scenario.may_lose and scenario.payload_bytes > BLOCK_BYTES:
        raise Impossible(f"CoAP sends a payload of over {BLOCK_BYTES} B in blocks, which need qos 1")
    if not security:
        return
    if scenario.over_udp and security.certificates and "ed25519" in security.certificates.kinds.values():
        raise Impossible("OpenSSL has no ed25519 in DTLS")
    if scenario.protocol == "http2" and "cbc" in security.suite.cipher:
        raise Impossible("HTTP/2 forbids ciphers in CBC mode")
    if scenario.session != "resumed":
        return
    if security.always_resumes:
        raise Impossible("in TLS 1.3 a pre-shared key already has the handshake of a resumed session")
    # Only TLS 1.3 renews a ticket.
    age_seconds = scenario.interval_seconds * (scenario.readings if security.version == "1.2" else 1)
    if scenario.protocol == "mqtt" and age_seconds >= MOSQUITTO_TICKET_SECONDS:
        raise Impossible(
            "Mosquitto's session tickets last 2 hours; shorten `interval`, or with TLS 1.2 lower `readings`, since "
            "it never renews a ticket"
        )
