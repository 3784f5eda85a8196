/* What the client's parts share. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "program.h"

#define SECOND_NS 1000000000LL
#define RESOURCE "data" /* the path, and the topic */

/* A step that fails gives its cause to `fail`. */
struct protocol {
    void (*start)(void);
    bool (*open)(void);
    bool (*send)(const char *reading, size_t length); /* returns at its acknowledgement, if it has one */
    bool (*ping)(void);                               /* returns at its answer */
    void (*close)(void);
};
extern const struct protocol http, mqtt, coap;

long long now_ns(void);
void sleep_until(long long time_ns);

/* The Ethernet frames of this process's connections so far. */
struct traffic {
    long long bytes_up, bytes_down, frames;
    long long data_bytes; /* both ways, without bare ACKs and what TCP sends again */
};
void traffic_start(bool datagrams);
struct traffic traffic_now(void);
extern long long connections;

/* Counts a TCP connection, and keeps it open until `tcp_close`, which waits for the server's side to close too. */
void tcp_follow(int socket);
void tcp_close(void);
bool tcp_is_drained(void); /* whether all that was sent is acknowledged */
bool tcp_drain(void);      /* waits until it is */
bool tcp_ping(void);
