"""Runs on the client. It times itself, and rests on either side, so that Python's start and end are not measured."""

import json
import sys
import time

codec, readings, count = __import__(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
message = json.dumps([{"time": 60 * n, "celsius": 20 + n**3 % 97 / 10} for n in range(readings)]).encode()
time.sleep(0.05)
start_ns = time.monotonic_ns()
sizes = [len(codec.compress(message)) for _ in range(count)]
print(json.dumps({"start_ns": start_ns, "end_ns": time.monotonic_ns(), "messages": len(sizes), "bytes": sizes[0]}))
time.sleep(0.05)
