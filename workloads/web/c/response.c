/* Reading an HTTP/1.1 response, and checking its status and size. */
#include "load.h"

static bool fill(struct client *client) {
    memmove(client->buffer, client->buffer + client->read, client->filled -= client->read);
    client->read = 0;
    int count = receive(client, client->buffer + client->filled, sizeof client->buffer - client->filled);
    if (count <= 0) return fail("the response broke off: %s", cause());
    client->filled += count;
    return true;
}

static char *read_line(struct client *client) {
    char *end;
    while (!(end = memmem(client->buffer + client->read, client->filled - client->read, "\r\n", 2)))
        if (!fill(client)) return NULL;
    char *line = client->buffer + client->read;
    *end = '\0';
    client->read = end + 2 - client->buffer;
    return line;
}

static bool unzip(struct client *client, size_t count) {
    unsigned char plain[16384];
    z_stream *stream = &client->inflater;
    stream->next_in = (unsigned char *)client->buffer + client->read;
    stream->avail_in = count;
    do {
        stream->next_out = plain;
        stream->avail_out = sizeof plain;
        int state = inflate(stream, Z_NO_FLUSH);
        if (state < 0 && state != Z_BUF_ERROR) return fail("the body is not valid gzip");
    } while (!stream->avail_out);
    client->response.plain_bytes = stream->total_out;
    return true;
}

static bool read_body(struct client *client, long long length) {
    while (length > 0) {
        if (client->read == client->filled && !fill(client)) return false;
        long long count = client->filled - client->read;
        if (count > length) count = length;
        if (!client->response.gzipped) client->response.plain_bytes += count;
        else if (!unzip(client, count)) return false;
        client->response.sent_bytes += count;
        client->read += count;
        length -= count;
    }
    return true;
}

/* A body without a length ends with the connection. */
static bool read_to_end(struct client *client) {
    int count = client->filled - client->read;
    while (read_body(client, count)) {
        if ((count = receive(client, client->buffer, sizeof client->buffer)) <= 0)
            return errno != ECONNRESET || fail("the response broke off: %s", cause());
        client->read = 0;
        client->filled = count;
    }
    return false;
}

static bool read_chunks(struct client *client) {
    long long length;
    do {
        char *line = read_line(client);
        if (!line || !read_body(client, length = strtoll(line, NULL, 16)) || !read_line(client)) return false;
    } while (length);
    return true;
}

static const char *header(const char *line, const char *name) {
    return strncasecmp(line, name, strlen(name)) ? "" : line + strlen(name);
}

bool read_response(struct client *client) {
    struct response *response = memset(&client->response, 0, sizeof *response);
    long long length = 0;
    bool chunked = false, sized = false;
    char *line = read_line(client);
    if (!line) return false;
    sscanf(line, "HTTP/1.%*d %d", &response->status);
    if (response->status != 200) return fail("the server answered with status %d", response->status);
    response->last = !strncmp(line, "HTTP/1.0", 8);
    while ((line = read_line(client)) && *line) {
        sized |= *header(line, "Content-Length:");
        length += atoll(header(line, "Content-Length:"));
        chunked |= !!strcasestr(header(line, "Transfer-Encoding:"), "chunked");
        response->gzipped |= !!strcasestr(header(line, "Content-Encoding:"), "gzip");
        response->last |= !!strcasestr(header(line, "Connection:"), "close");
    }
    if (response->gzipped) inflateReset(&client->inflater);
    response->last |= !chunked && !sized;
    if (!line || !(chunked ? read_chunks(client) : sized ? read_body(client, length) : read_to_end(client))) return false;
    if (!asked.foreign && response->plain_bytes != asked.size)
        return fail("the body has %lld bytes, not %lld", response->plain_bytes, asked.size);
    return true;
}
