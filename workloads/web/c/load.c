/* An HTTP/1.1 load generator: one thread for each client, one TLS context for them all.
 *
 * It does what a deployed client does: it verifies the server's certificate and name, and inflates gzip. The version,
 * suite and groups come from the file that OPENSSL_CONF names. A request succeeds with status 200 and a body of the
 * expected size; the first that does not ends the load. It prints one line of JSON, whose times leave out its start-up.
 * For a slow, paced load it also holds the times of each request.
 *
 * With --foreign the server is not ours: a body may have any size, and a late request is not made up for in a burst.
 */
#include "load.h"

#include <getopt.h>
#include <openssl/err.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#define SECOND_NS 1000000000LL
/* A paced load draws so little that the meter would blur this program's start and exit into it. */
#define QUIET_NS (SECOND_NS / 20)
#define LEAST_PERIOD_SHARE 0.9
#define MOST_EVENT_HZ 10
#define MOST_EVENTS 30000 /* the node keeps a MiB of output */
#define STACK_BYTES (1 << 20) /* a thousand of the usual size overflow a 32-bit board */

struct options asked;

static pthread_barrier_t gate;
static long long start_ns;
static atomic_bool failed;
static struct event {
    long long start_ns, end_ns;
} *events;

bool fail(const char *format, ...) {
    if (!atomic_exchange(&failed, true)) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(stderr, format, arguments);
        va_end(arguments);
        fputc('\n', stderr);
    }
    return false;
}

const char *cause(void) {
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return reason ? reason : errno ? strerror(errno) : "the server closed the connection";
}

void require(bool done, const char *step) {
    if (!done) {
        fail("cannot %s: %s", step, cause());
        exit(1);
    }
}

static long long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

static void sleep_until(long long time_ns) {
    struct timespec time = {time_ns / SECOND_NS, time_ns % SECOND_NS};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR) {}
}

static bool request(struct client *client, bool last) {
    char text[2048];
    bool bracketed = strchr(asked.host, ':');
    int length = snprintf(text, sizeof text,
                          "GET %s HTTP/1.1\r\nHost: %s%s%s:%s\r\nAccept: */*\r\nAccept-Encoding: %s\r\n"
                          "User-Agent: gatewatt\r\n%s\r\n",
                          asked.path, bracketed ? "[" : "", asked.host, bracketed ? "]" : "", asked.port,
                          asked.gzip ? "gzip" : "identity", last ? "Connection: close\r\n" : "");
    if (client->socket < 0 && !dial(client)) return false;
    if ((client->tls ? SSL_write(client->tls, text, length) : write(client->socket, text, length)) != length)
        return fail("cannot send the request: %s", cause());
    if (!read_response(client)) return false;
    if (last || client->response.last) hang_up(client);
    return true;
}

static long long due_ns(long long requests_before) { return start_ns + requests_before / asked.rate_hz * SECOND_NS; }

static void *play(void *argument) {
    struct client *client = argument;
    unsigned short seed[3] = {client->number, client->number, client->number};
    pthread_barrier_wait(&gate); /* every thread exists */
    pthread_barrier_wait(&gate); /* the start is set */
    for (long long made = 0, earliest_ns = 0; made < asked.requests && !failed; made++) {
        long long turn = made * asked.clients + client->number;
        if (asked.rate_hz) sleep_until(due_ns(turn));
        if (asked.foreign) {
            sleep_until(earliest_ns);
            if (failed) break;
            earliest_ns = now_ns() + LEAST_PERIOD_SHARE * asked.clients / asked.rate_hz * SECOND_NS;
        }
        client->succeeded += request(client, (made + 1) % asked.per_connection == 0 || made + 1 == asked.requests);
        if (events) events[turn] = (struct event){due_ns(turn), now_ns()};
        if (asked.pause_seconds) sleep_until(now_ns() + 2 * asked.pause_seconds * erand48(seed) * SECOND_NS);
    }
    client->end_ns = now_ns();
    return NULL;
}

static void set_up_client(struct client *client) {
    client->socket = -1;
    require(inflateInit2(&client->inflater, 16 + MAX_WBITS) == Z_OK, "set up gzip");
}

/* The session is primed once and kept in its file, so that no later load holds a full handshake. */
static SSL_SESSION *primed_session(void) {
    FILE *file = fopen(asked.session, "a+");
    require(file, "open the session's file");
    SSL_SESSION *session = PEM_read_SSL_SESSION(file, NULL, NULL, NULL);
    ERR_clear_error();
    if (!session) {
        static struct client primer;
        set_up_client(&primer);
        if (!request(&primer, true) || (!primer.session && !fail("the server gave no session to resume"))) exit(1);
        require(PEM_write_SSL_SESSION(file, session = primer.session), "keep the session");
        if (asked.foreign) sleep_until(now_ns() + SECOND_NS / asked.rate_hz);
    }
    fclose(file);
    return session;
}

static void read_options(int count, char **words) {
    static const struct option options[] = {
        {"address", 1, 0, 'a'},     {"port", 1, 0, 'p'},           {"host", 1, 0, 'h'},    {"path", 1, 0, 'u'},
        {"size", 1, 0, 'b'},        {"gzip", 0, 0, 'z'},           {"clients", 1, 0, 'c'}, {"requests", 1, 0, 'n'},
        {"pause", 1, 0, 'w'},       {"per-connection", 1, 0, 'e'}, {"rate", 1, 0, 'r'},    {"authority", 1, 0, 'A'},
        {"certificate", 1, 0, 'C'}, {"session", 1, 0, 'S'},        {"key", 1, 0, 'K'},     {"foreign", 0, 0, 'f'},
        {0},
    };
    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
        switch (option) {
        case 'a': asked.address = optarg; break;
        case 'p': asked.port = optarg; break;
        case 'h': asked.host = optarg; break;
        case 'u': asked.path = optarg; break;
        case 'b': asked.size = atoll(optarg); break;
        case 'z': asked.gzip = true; break;
        case 'f': asked.foreign = true; break;
        case 'c': asked.clients = atoll(optarg); break;
        case 'n': asked.requests = atoll(optarg); break;
        case 'e': asked.per_connection = atoll(optarg); break;
        case 'w': asked.pause_seconds = atof(optarg); break;
        case 'r': asked.rate_hz = atof(optarg); break;
        case 'A': asked.authority = optarg; break;
        case 'C': asked.certificate = optarg; break;
        case 'K': asked.key = optarg; break;
        case 'S': asked.session = optarg; break;
        default: exit(2);
        }
    }
}

static struct client *start_clients(void) {
    SSL_SESSION *session = asked.session ? primed_session() : NULL;
    struct client *clients = calloc(asked.clients, sizeof *clients);
    require(clients, "make the clients");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_barrier_init(&gate, NULL, asked.clients + 1);
    for (int number = 0; number < asked.clients; number++) {
        struct client *client = &clients[number];
        set_up_client(client);
        client->number = number;
        client->session = session ? SSL_SESSION_dup(session) : NULL; /* TLS 1.3 spends it */
        require(!(errno = pthread_create(&client->thread, &attributes, play, client)), "start a client");
    }
    return clients;
}

int main(int count, char **words) {
    read_options(count, words);
    signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    require(!getaddrinfo(asked.address, asked.port, &hints, &server), "find the server");
    if (asked.authority) set_up_tls();

    long long planned = asked.clients * asked.requests;
    if (asked.rate_hz && asked.rate_hz <= MOST_EVENT_HZ && planned <= MOST_EVENTS) events = calloc(planned, sizeof *events);

    struct client *clients = start_clients();
    pthread_barrier_wait(&gate);
    start_ns = now_ns() + (asked.rate_hz ? QUIET_NS : 0);
    pthread_barrier_wait(&gate);

    long long succeeded = 0, connections = 0, resumed = 0, end_ns = 0;
    for (struct client *client = clients; client < clients + asked.clients; client++) {
        pthread_join(client->thread, NULL);
        succeeded += client->succeeded;
        connections += client->connections;
        resumed += client->resumed;
        if (client->end_ns > end_ns) end_ns = client->end_ns;
    }
    if (asked.rate_hz && !failed) { /* the last request has its whole period too */
        if (due_ns(succeeded) > end_ns) end_ns = due_ns(succeeded);
        sleep_until(end_ns + QUIET_NS);
    }
    struct response *last = &clients->response;
    printf("{\"succeeded\": %lld, \"connections\": %lld, \"resumed\": %lld, \"status\": %d, \"gzipped\": %d, "
           "\"body_bytes\": %lld, \"start_ns\": %lld, \"end_ns\": %lld, \"server_key\": \"%s\", \"events\": [",
           succeeded, connections, resumed, last->status, last->gzipped, last->sent_bytes, start_ns, end_ns, server_key);
    for (long long turn = 0; events && !failed && turn < planned; turn++)
        printf("%s[%lld,%lld]", turn ? "," : "", (events[turn].start_ns - start_ns) / 1000,
               (events[turn].end_ns - start_ns) / 1000);
    puts("]}");
    return failed;
}
