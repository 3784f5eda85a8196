factors: {security: rsa-4096, tls: 1.3, rate: 50/s, clients: 4, requests: 375}
repeats: 1000
