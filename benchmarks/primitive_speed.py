"""OpenSSL's rates through our harness beside `openssl speed`: .venv/bin/python -m benchmarks.primitive_speed"""

import os
import re
import tempfile
from pathlib import Path

from gatewatt.testbed.bench.opening import open_bench
from gatewatt.workloads.acceleration import OFF
from gatewatt.workloads.keys import STOCK_OPENSSL
from tests.workloads.strict import cells

ROUNDS, SIZE = 7, 16384
# Our algorithm, whether it is accelerated, the peer's arguments, and which of its rates is ours.
CASES = (
    ("aes-128-cbc", True, "-evp aes-128-cbc", 0),
    ("aes-128-cbc", False, "-evp aes-128-cbc", 0),
    ("aes-128-ctr", True, "-evp aes-128-ctr", 0),
    ("aes-128-gcm", True, "-evp aes-128-gcm", 0),
    ("chacha20-poly1305", True, "-evp chacha20-poly1305", 0),
    ("sha-256", True, "-evp sha256", 0),
    ("sha-256", False, "-evp sha256", 0),
    ("hmac-sha256", True, "-hmac sha256", 0),
    ("rsa-2048-pss-sign", True, "rsa2048", 0),
    ("ecdsa-p256", True, "ecdsap256", 0),
    ("ecdsa-p256-verify", True, "ecdsap256", 1),
    ("ecdh-p256", True, "ecdhp256", 0),
)


def peer_rate(said: str, index: int) -> float:
    """From its lines `+R:count:name:seconds` or `+R2:count:bits:seconds`."""
    count, seconds = re.findall(r"^\+R\d*:(\d+):.*:([\d.]+)$", said, re.MULTILINE)[index]
    return int(count) / float(seconds)


def main() -> None:
    print("Operations a second in the best round, whose ratio should be 0.85 to 1.15.")
    print(f"{'':26}{'harness':>10}{'peer':>10}  ratio  each one's worst round, as a share of its best")
    with open_bench(None) as bench, tempfile.TemporaryDirectory() as scratch:
        for algorithm, accelerated, arguments, index in CASES:
            campaign = cells(algorithm=algorithm, acceleration=accelerated, size=SIZE)
            speed = ["openssl", "speed", "-mr", "-elapsed", "-seconds", "1", "-bytes", str(SIZE), *arguments.split()]
            environment, pairs = STOCK_OPENSSL | ({} if accelerated else OFF), []
            with campaign.workload.prepare(bench, campaign.cells[0], 1, Path(scratch)) as load:
                load.probe()
                for _ in range(ROUNDS):
                    theirs = peer_rate(
                        bench.shell("server").run(speed, seconds=60, environment=environment).stderr, index
                    )
                    done = load.run(round(theirs), 60)
                    pairs.append((done.operations / done.seconds, theirs))
            ours, theirs = map(max, zip(*pairs, strict=True))  # other work only ever slows a round
            our_worst, their_worst = map(min, zip(*pairs, strict=True))
            name = algorithm + ("" if accelerated else ", off")
            spread = f"{our_worst / ours:.0%}, {their_worst / theirs:.0%}"
            print(f"{name:26}{ours:10.0f}{theirs:10.0f}  {ours / theirs:5.2f}  {spread}", flush=True)
    print(f"Load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
