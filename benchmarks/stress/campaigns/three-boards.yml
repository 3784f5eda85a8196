factors:
  server: [nginx, apache]
  security: [http, rsa-2048, ecdsa-p256]
  generator: [siege, builtin]
  clients: 8
  requests: 10
add:
  - {security: ecdsa-p256, clients: 512, requests: 2}
  - {security: ecdsa-p256, payload: 10 MiB, clients: 2, requests: 1}
  - {security: [rsa-2048, ecdsa-p256], generator: builtin, clients: 1, requests: 10, rate: 2.3/s}
repeats: 1000
rest_seconds: 2
