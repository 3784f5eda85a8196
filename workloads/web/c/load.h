/* What the parts of the load generator share. load.c describes the program. */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <zlib.h>

extern struct options {
    const char *address, *port, *host, *path, *authority, *certificate, *key, *session;
    long long clients, requests, per_connection, size;
    double pause_seconds, rate_hz;
    bool gzip, foreign;
} asked;

struct client {
    pthread_t thread;
    int number, socket;
    SSL *tls;
    SSL_SESSION *session; /* the newest that the server gave */
    z_stream inflater;
    char buffer[16384];
    size_t read, filled;
    long long succeeded, connections, resumed, end_ns;
    struct response {
        int status;
        bool gzipped, last;
        long long sent_bytes, plain_bytes;
    } response;
};

/* load.c */
bool fail(const char *format, ...); /* prints only the first failure, and returns false */
const char *cause(void);
void require(bool done, const char *step);

/* connection.c */
extern struct addrinfo *server;
extern char server_key[64]; /* its algorithm and bits */
void set_up_tls(void);
bool dial(struct client *client);
int receive(struct client *client, char *into, int room);
void hang_up(struct client *client);

/* response.c */
bool read_response(struct client *client);
