/* A device that sends readings, one at a time, by HTTP, MQTT or CoAP.
 *
 * Its first reading lies before the measured ones. That one pays for the libraries' start-up, opens a connection that is
 * to be kept, and fetches a session that is to be resumed. It prints one line of JSON: see `Report` in client.py.
 */
#include "client.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tally.h"
#include "tls.h"

/* The node keeps a MiB of output. */
#define MOST_EVENTS 30000
#define MOST_SAMPLES 2048
#define MOST_READINGS 2000000 /* the server lists them in its memory */

static const struct protocol *protocol;
static char *reading;
static size_t length;
static long long next_number, interval_ns, gap_ns, keepalive_ns, quiet_ns, attempts;
static bool is_kept, is_open;

static long long start_ns, active_ns, next_ns, retries, pings, ping_bytes, event_count;
static long long events[MOST_EVENTS][2];

/* Values at equal steps through a series of any length. */
static struct samples {
    long long values[MOST_SAMPLES], count, seen, step;
} latencies = {.step = 1}, messages = {.step = 1};

long long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

void sleep_until(long long time_ns) {
    struct timespec time = {time_ns / SECOND_NS, time_ns % SECOND_NS};
    while (time_ns > now_ns() && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR) {}
}

static void sample(struct samples *samples, long long value) {
    if (samples->seen++ % samples->step) return;
    if (samples->count == MOST_SAMPLES) {
        samples->count /= 2, samples->step *= 2;
        for (int at = 0; at < samples->count; at++) samples->values[at] = samples->values[2 * at];
    }
    samples->values[samples->count++] = value;
}

static void note_event(long long began_ns) {
    active_ns = now_ns();
    if (event_count < MOST_EVENTS) events[event_count][0] = began_ns, events[event_count][1] = active_ns;
    event_count++;
}

static void hang_up(void) {
    protocol->close();
    is_open = false;
}

/* Returns the time that it took to the acknowledgement. */
static long long deliver(void) {
    long long began_ns = now_ns();
    snprintf(reading, NUMBER_DIGITS + 1, "%0*llx", NUMBER_DIGITS, next_number++);
    reading[NUMBER_DIGITS] = ' ';
    for (int attempt = 1; !((is_open || (is_open = protocol->open())) && protocol->send(reading, length)); attempt++) {
        require(attempt < attempts, is_open ? "send a reading" : "connect");
        hang_up();
        forget_failure();
        retries++;
    }
    long long latency_ns = now_ns() - began_ns;
    if (!is_kept) hang_up();
    return latency_ns;
}

static long long bytes_of(struct traffic traffic) { return traffic.bytes_up + traffic.bytes_down; }

static void ping_until(long long time_ns) {
    while (keepalive_ns && active_ns + keepalive_ns < time_ns) {
        long long due_ns = active_ns + keepalive_ns;
        sleep_until(due_ns);
        struct traffic before = traffic_now();
        for (int attempt = 1; !protocol->ping(); attempt++) require(attempt < attempts, "keep the connection alive");
        struct traffic after = traffic_now();
        require(after.bytes_up > before.bytes_up && after.bytes_down > before.bytes_down, "exchange a keep-alive");
        pings++;
        ping_bytes += bytes_of(after) - bytes_of(before);
        note_event(due_ns);
    }
}

static void drain(void) { require(tcp_drain(), "send a reading"); }

/* At least `count` of them, and until `seconds` have passed. */
static long long send_readings(long long count, double seconds, bool sizes_each) {
    long long sent = 0;
    next_ns = start_ns;
    while (sent < count || (next_ns - start_ns < seconds * SECOND_NS && sent < MOST_READINGS)) {
        sleep_until(next_ns);
        long long began_ns = now_ns(), data_bytes = sizes_each ? traffic_now().data_bytes : 0;
        sample(&latencies, deliver() / 1000);
        if (sizes_each) drain(), sample(&messages, traffic_now().data_bytes - data_bytes);
        note_event(next_ns);
        sent++;
        next_ns = interval_ns ? start_ns + sent * interval_ns : active_ns;
        if (next_ns < began_ns + gap_ns) next_ns = began_ns + gap_ns;
        ping_until(next_ns);
    }
    return sent;
}

/* Returns the load's end, once the quiet time after it has passed. The last reading has its whole interval too.
 * A sparse load sleeps through that end, since waking there would cost energy that belongs to no event. */
static long long finish(void) {
    bool is_sparse = now_ns() + quiet_ns < next_ns;
    sleep_until(next_ns + (is_sparse ? quiet_ns : 0));
    if (is_sparse && tcp_is_drained()) return next_ns;
    drain();
    long long end_ns = now_ns();
    sleep_until(end_ns + quiet_ns);
    return end_ns;
}

static void print_traffic(const char *name, struct traffic from, struct traffic to) {
    printf(", \"%s\": [%lld, %lld, %lld]", name, to.bytes_up - from.bytes_up, to.bytes_down - from.bytes_down,
           to.frames - from.frames);
}

static void print_samples(const char *name, const struct samples *samples) {
    printf(", \"%s\": [", name);
    for (int at = 0; at < samples->count; at++) printf("%s%lld", at ? "," : "", samples->values[at]);
    printf("]");
}

static void print_events(void) {
    printf(", \"events\": [");
    for (int at = 0; interval_ns && event_count <= MOST_EVENTS && at < event_count; at++)
        printf("%s[%lld,%lld]", at ? "," : "", (events[at][0] - start_ns) / 1000, (events[at][1] - start_ns) / 1000);
    printf("]");
}

static void start(void) {
    signal(SIGPIPE, SIG_IGN);
    protocol = option_is("protocol", "mqtt") ? &mqtt : option_is("protocol", "coap") ? &coap : &http;
    length = number("payload"), next_number = number("first"), attempts = number("attempts");
    interval_ns = number("interval") * SECOND_NS, gap_ns = number("gap") * SECOND_NS;
    keepalive_ns = number("keepalive") * SECOND_NS, quiet_ns = number("quiet") * SECOND_NS;
    is_kept = option_is("session", "keep-alive");
    require((reading = malloc(length + 1)), "make a reading");
    memset(reading, 'x', length);
    traffic_start(protocol == &coap);
    if (option("tls")) tls_start();
    protocol->start();
}

int main(int count, char **words) {
    read_options(words);
    start();
    deliver();
    drain();
    sleep_until(start_ns = now_ns() + quiet_ns);

    struct traffic before = traffic_now();
    long long first = next_number, sent = send_readings(number("readings"), number("seconds"), option("sizes"));
    long long end_ns = finish();
    struct traffic after = traffic_now();
    if (is_open) hang_up();

    printf("{\"first\": %lld, \"sent\": %lld, \"start_ns\": %lld, \"end_ns\": %lld, \"connections\": %lld, "
           "\"handshakes\": %lld, \"resumed\": %lld, \"retries\": %lld, \"pings\": %lld, \"ping_bytes\": %lld",
           first, sent, start_ns, end_ns, connections, tls.handshakes, tls.resumed, retries, pings, ping_bytes);
    print_traffic("traffic", before, after);
    print_traffic("whole_traffic", (struct traffic){0}, traffic_now());
    print_samples("latencies_us", &latencies);
    print_samples("message_bytes", &messages);
    print_events();
    puts("}");
    return 0;
}
