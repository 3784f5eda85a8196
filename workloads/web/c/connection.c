/* A client's connection to the server, with or without TLS. */
#include "load.h"

#include <netinet/tcp.h>
#include <stdatomic.h>
#include <unistd.h>

struct addrinfo *server;
char server_key[64];

static SSL_CTX *context;
static bool host_is_address;
static atomic_flag server_key_noted = ATOMIC_FLAG_INIT;

static int keep_session(SSL *tls, SSL_SESSION *session) {
    struct client *client = SSL_get_app_data(tls);
    SSL_SESSION_free(client->session);
    client->session = session;
    return 1;
}

void set_up_tls(void) {
    require((context = SSL_CTX_new(TLS_client_method())), "set up TLS");
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    require(SSL_CTX_load_verify_locations(context, asked.authority, NULL), "read the authority");
    X509_VERIFY_PARAM *checks = SSL_CTX_get0_param(context);
    if (!(host_is_address = X509_VERIFY_PARAM_set1_ip_asc(checks, asked.host)))
        X509_VERIFY_PARAM_set1_host(checks, asked.host, 0);
    /* The user may have only the device's own certificate. */
    if (asked.foreign) X509_VERIFY_PARAM_set_flags(checks, X509_V_FLAG_PARTIAL_CHAIN);
    if (asked.certificate) {
        require(SSL_CTX_use_certificate_chain_file(context, asked.certificate), "read the certificate");
        require(SSL_CTX_use_PrivateKey_file(context, asked.key, SSL_FILETYPE_PEM), "read the key");
    }
    if (asked.session) {
        SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL_STORE);
        SSL_CTX_sess_set_new_cb(context, keep_session);
    }
}

bool dial(struct client *client) {
    client->read = client->filled = 0;
    client->socket = socket(server->ai_family, SOCK_STREAM, 0);
    if (client->socket < 0 || connect(client->socket, server->ai_addr, server->ai_addrlen))
        return fail("cannot connect: %s", strerror(errno));
    /* Or a request that follows the client's Finished waits for a delayed acknowledgement. */
    setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    client->connections++;
    if (!context) return true;
    SSL *tls = client->tls = SSL_new(context);
    require(tls && SSL_set_fd(tls, client->socket), "begin TLS");
    SSL_set_app_data(tls, client);
    if (!host_is_address) SSL_set_tlsext_host_name(tls, asked.host);
    SSL_set_session(tls, client->session);
    errno = 0;
    if (SSL_connect(tls) != 1) {
        long verdict = SSL_get_verify_result(tls);
        if (verdict == X509_V_OK) return fail("the handshake failed: %s", cause());
        return fail("the handshake failed: certificate verify failed (%s)", X509_verify_cert_error_string(verdict));
    }
    if (asked.foreign && !atomic_flag_test_and_set(&server_key_noted)) {
        EVP_PKEY *key = X509_get0_pubkey(SSL_get0_peer_certificate(tls));
        snprintf(server_key, sizeof server_key, "%s %d", EVP_PKEY_get0_type_name(key), EVP_PKEY_get_bits(key));
    }
    client->resumed += SSL_session_reused(tls);
    return true;
}

int receive(struct client *client, char *into, int room) {
    errno = 0;
    return client->tls ? SSL_read(client->tls, into, room) : read(client->socket, into, room);
}

void hang_up(struct client *client) {
    /* Closing with the server's last words unread would reset the connection. */
    while (receive(client, client->buffer, sizeof client->buffer) > 0) {}
    if (client->tls) {
        /* The server has gone, and would answer our close_notify with a reset. This keeps the session valid. */
        SSL_set_shutdown(client->tls, SSL_SENT_SHUTDOWN | SSL_RECEIVED_SHUTDOWN);
        SSL_free(client->tls);
    }
    close(client->socket);
    client->tls = NULL;
    client->socket = -1;
}
