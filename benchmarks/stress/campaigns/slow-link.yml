workload: telemetry
factors:
  protocol: [http, mqtt, coap]
  security: ecdsa-p256
  tls: 1.2
  session: [full, keep-alive]
  interval: auto
  readings: 8
  rtt: [0, 80 ms]
  loss: 0%
add:
  - {rtt: 80 ms, loss: 2%, protocol: [http, mqtt]}
repeats: 1000
rest_seconds: 1
