"""A device that we cannot enter: `gatewatt_access: none`. It can be metered from outside, and take requests."""

from ...workloads.bench import Capability, NodeRecord, Target
from ...workloads.closed import ClosedServer
from ...workloads.values import Value


class PassiveTarget(Target):
    """As a server with an address, it has the capability `ClosedServer`. Nothing here ever sends to it."""

    def __init__(self, name: str, server: ClosedServer | None = None) -> None:
        self.name = name
        self.settings: dict[str, Value] = {"access": "none"}
        self._server = server
        if server:  # not its IP address, which a name server may change from day to day
            ports = f"{server.http_port}, {server.https_port}"
            self.settings |= {"address": server.host_name, "ports": ports, "path": server.path}

    def describe(self) -> NodeRecord:
        return NodeRecord(self.name, settings=self.settings)

    def get(self, capability: type[Capability]) -> Capability | None:
        return self._server if isinstance(self._server, capability) else super().get(capability)

    def why_not(self, capability: type) -> str:
        if capability is ClosedServer:
            return f"{self.name} has no address to send to. Give it a gatewatt_address."
        return (
            f"{self.name} has gatewatt_access: none, and this workload runs programs there. "
            "Use another workload, or a host that gatewatt can log in to."
        )
