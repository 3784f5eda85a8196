/* Counts the frames of the load itself, from its own sockets. A capture would add to the energy of a node that runs it,
 * and an interface's counters hold other traffic too. The probe compares this count with a capture.
 */
#define _GNU_SOURCE
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client.h"

enum { ETHERNET = 14, IPV4 = 20, IPV6 = 40, UDP = 8, TCP = 20, TIMESTAMPS = 12, SYN_OPTIONS = 20 };
enum { ESTABLISHED = 1, LAST_ACK = 9, CLOSING = 11 }; /* Linux's states */

long long connections;

static struct traffic finished; /* all but the open TCP connection */
static int header_bytes, tcp = -1;
static bool has_datagrams;
static long long glance_ns; /* between two looks at something that the kernel wakes nobody for */

void traffic_start(bool datagrams) {
    has_datagrams = datagrams;
    header_bytes = ETHERNET + (strchr(option("address"), ':') ? IPV6 : IPV4) + (datagrams ? UDP : TCP);
    glance_ns = (0.01 + number("rtt")) * SECOND_NS;
}

/* UDP sockets have no counters, so these stand in for the two functions of the C library that libcoap uses. */

static ssize_t counted(ssize_t length, long long *direction) {
    if (has_datagrams && length >= 0) {
        *direction += header_bytes + length;
        finished.data_bytes += header_bytes + length;
        finished.frames++;
    }
    return length;
}

ssize_t send(int socket, const void *data, size_t length, int flags) {
    return counted(sendto(socket, data, length, flags, NULL, 0), &finished.bytes_up);
}

ssize_t recv(int socket, void *data, size_t room, int flags) {
    return counted(recvfrom(socket, data, room, flags, NULL, NULL), &finished.bytes_down);
}

static struct tcp_info tcp_now(void) {
    struct tcp_info info = {0};
    require(!getsockopt(tcp, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}), "read TCP's counters");
    return info;
}

static struct traffic with_tcp(struct tcp_info info) {
    int options = info.tcpi_options & TCPI_OPT_TIMESTAMPS ? TIMESTAMPS : 0;
    long long each = header_bytes + options, syn = options ? SYN_OPTIONS - options : TIMESTAMPS;
    struct traffic sum = finished;
    sum.bytes_up += each * info.tcpi_segs_out + info.tcpi_bytes_sent + syn;
    sum.bytes_down += each * info.tcpi_segs_in + info.tcpi_bytes_received + syn;
    sum.frames += info.tcpi_segs_out + info.tcpi_segs_in;
    sum.data_bytes += each * (info.tcpi_data_segs_out + info.tcpi_data_segs_in - (long long)info.tcpi_total_retrans);
    sum.data_bytes += info.tcpi_bytes_sent - info.tcpi_bytes_retrans + info.tcpi_bytes_received;
    return sum;
}

struct traffic traffic_now(void) { return tcp < 0 ? finished : with_tcp(tcp_now()); }

void tcp_follow(int socket) {
    tcp_close();
    require((tcp = dup(socket)) >= 0, "keep the socket");
    connections++;
}

void tcp_close(void) {
    if (tcp < 0) return;
    char rest[1024];
    ssize_t length = -1;
    if (!shutdown(tcp, SHUT_WR))
        while (poll(&(struct pollfd){tcp, POLLIN}, 1, -1) > 0 && (length = read(tcp, rest, sizeof rest)) > 0) {}
    struct tcp_info info = tcp_now();
    info.tcpi_segs_in += info.tcpi_state == LAST_ACK || info.tcpi_state == CLOSING; /* it is on its way */
    info.tcpi_bytes_received -= !length;                                            /* a FIN counts as a byte */
    finished = with_tcp(info);
    close(tcp);
    tcp = -1;
}

static bool glance(void) {
    sleep_until(now_ns() + glance_ns);
    return tcp_now().tcpi_state == ESTABLISHED || fail("the server closed the connection");
}

bool tcp_is_drained(void) {
    int unacknowledged;
    return tcp < 0 || ioctl(tcp, SIOCOUTQ, &unacknowledged) || !unacknowledged;
}

bool tcp_drain(void) {
    while (!tcp_is_drained())
        if (!glance()) return false;
    return true;
}

static void set(int level, int name, int value) { setsockopt(tcp, level, name, &value, sizeof value); }

/* TCP's own keep-alive. Left to itself the kernel sends it up to an eighth late, at a time that nobody learns. */
bool tcp_ping(void) {
    unsigned heard = tcp_now().tcpi_segs_in;
    set(SOL_SOCKET, SO_KEEPALIVE, 1);
    set(IPPROTO_TCP, TCP_KEEPINTVL, 2 + 2 * glance_ns / SECOND_NS);
    set(IPPROTO_TCP, TCP_KEEPIDLE, 1); /* which has passed, so it goes at once */
    do
        if (!glance()) return false;
    while (tcp_now().tcpi_segs_in == heard);
    set(SOL_SOCKET, SO_KEEPALIVE, 0);
    return true;
}
