workload: primitive
factors:
  target: cortex-m4
  library: mbedtls
  algorithm: [aes-128-gcm, sha-256, ecdsa-p256, ecdh-p256]
repeats: 10000
