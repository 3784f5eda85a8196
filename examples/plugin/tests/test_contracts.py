"""gatewatt's own tests for any meter and any workload. They need only a stand-in for the meter's hardware."""

import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, TCPServer

from gatewatt.testing import MeterContract, StandIn, WorkloadContract


class Supply(StandIn):
    """An SCPI supply on loopback, under a steady load."""

    @contextmanager
    def connected(self):
        supply = self

        class Answer(StreamRequestHandler):
            def handle(self):
                if self.rfile.readline() == b"MEAS:VOLT?;:MEAS:CURR?\n" and supply.plugged:
                    self.wfile.write(f"{supply.volts:+E};{supply.amps:+E}\n".encode())

        with TCPServer(("127.0.0.1", 0), Answer) as server:
            self.keys = {"host": "127.0.0.1", "port": server.server_address[1]}
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                yield
            finally:
                server.shutdown()


class TestScpi(MeterContract):
    kind = "scpi"
    stand_in = Supply


class TestCompress(WorkloadContract):
    name = "compress"
    campaign_text = "factors: {codec: [zlib, bz2, lzma]}"
