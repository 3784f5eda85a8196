"""A rough estimate of a telemetry cell's time and bytes on the virtual bench, for `plan` and for deadlines."""

from ...certs.kinds import KINDS
from ..firmware.device import SECONDS_PER_INSTRUCTION
from ..protocol import Forecast
from ..tls import GROUP_BITS, handshake_cost
from .client import LEAST_GAP_SECONDS
from .scenario import Scenario

_LINK_BYTES_PER_SECOND = 12.5e6
_MESSAGE_SECONDS, _MESSAGE_BYTES = 0.0001, 250
_CONNECTION_SECONDS, _CONNECTION_BYTES = 0.0002, 600
_PSK_SECONDS, _PSK_BYTES = 0.0005, 1000
_SPARSE_SECONDS = 0.1
_STARTS_SECONDS = 0.7  # of the client, for the warm-up, the probe and the load
_PROBE_READINGS = 9
# On a microcontroller. Those of a public key are for 128 bits of strength, or RSA's 2048, and grow steeply from there.
_SESSION_INSTRUCTIONS, _BYTE_INSTRUCTIONS = 0.5e6, 100
_EXCHANGE_INSTRUCTIONS, _VERIFY_INSTRUCTIONS, _SIGN_INSTRUCTIONS, _RSA_SIGN_INSTRUCTIONS = 16e6, 17e6, 5e6, 100e6
_SERIAL_SECONDS_PER_BYTE = 50e-6


def forecast(scenario: Scenario) -> Forecast:
    seconds, wire_bytes = _MESSAGE_SECONDS, _MESSAGE_BYTES + 1.1 * scenario.payload_bytes
    handshake, resumed = 0, scenario.session == "resumed"
    if not scenario.kept and not scenario.over_udp:
        seconds, wire_bytes = seconds + _CONNECTION_SECONDS, wire_bytes + _CONNECTION_BYTES
    if not scenario.kept and (security := scenario.security):
        cost = handshake_cost(security.certified, resumed) if security.certified else (_PSK_SECONDS, _PSK_BYTES)
        seconds, wire_bytes = seconds + cost[0], wire_bytes + cost[1]
        handshake = scenario.over_udp + (1 if resumed or security.version == "1.3" else 2)
    seconds = max(seconds + wire_bytes / _LINK_BYTES_PER_SECOND, 0 if scenario.qos else LEAST_GAP_SECONDS)
    device_seconds = _instructions(scenario) * SECONDS_PER_INSTRUCTION + wire_bytes * _SERIAL_SECONDS_PER_BYTE
    seconds += device_seconds * scenario.on_device
    closing = not (scenario.kept or scenario.over_udp)
    interval = scenario.interval_seconds
    return Forecast(
        batch_seconds=scenario.readings * max(seconds, interval),
        file_bytes=round(40_000 + _PROBE_READINGS * wire_bytes),
        batch_wire_bytes=round(scenario.readings * wire_bytes),
        light=0 < interval < _SPARSE_SECONDS or not (interval or scenario.qos),
        batch_round_trips=scenario.readings * (scenario.round_trips(handshake) + closing),
        deadline_seconds=Forecast.deadline_seconds + scenario.readings * interval,
        paced_seconds=scenario.readings * interval,
        run_seconds=_STARTS_SECONDS + interval + 3 * device_seconds * scenario.on_device,  # the warm-up is a reading
        builds_firmware=scenario.on_device,
    )


def _instructions(scenario: Scenario) -> float:
    if not (security := scenario.security):
        return 0
    count = _BYTE_INSTRUCTIONS * scenario.payload_bytes + _SESSION_INSTRUCTIONS * (not scenario.kept)
    if security.group and (scenario.session == "full" or (scenario.session, security.version) == ("resumed", "1.3")):
        count += _EXCHANGE_INSTRUCTIONS * (GROUP_BITS[security.group] / 128) ** 2
    if (certificates := security.certificates) and scenario.session == "full":
        server, own = KINDS[certificates.server], KINDS.get(certificates.client or "")
        if server.curve:
            count += _VERIFY_INSTRUCTIONS * (2 + certificates.intermediate) * (server.strength_bits / 128) ** 2
        if own and own.modulus_bits:
            count += _RSA_SIGN_INSTRUCTIONS * (own.modulus_bits / 2048) ** 3
        elif own:
            count += _SIGN_INSTRUCTIONS * (own.strength_bits / 128) ** 2
    return count
