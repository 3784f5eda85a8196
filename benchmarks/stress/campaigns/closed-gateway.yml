factors: {security: rsa-4096, tls: 1.3, rate: 25/s, clients: 40, requests: 20}
repeats: 1000
