/* A reading as a POST of CoAP, by libcoap. A non-confirmable one asks for no response (RFC 7967). */
#include "client.h"
#include "coap_address.h"
#include "tls.h"

#define NO_RESPONSE 26 /* of any class */
#define BLOCK_BYTES 1024
#define MOST_WAIT_MS 2000 /* libcoap gives up on an exchange just before it waits, and would then wait for ever */

/* Unless it is told not to, a later libcoap than Debian 12's adds six bytes to every request, in case its answer is long. */
#ifndef COAP_BLOCK_NO_PREEMPTIVE_RTAG
#define COAP_BLOCK_NO_PREEMPTIVE_RTAG 0
#endif

static coap_context_t *context;
static coap_session_t *session;
static coap_address_t server;
static bool is_secure, is_confirmable, is_ping;
static uint16_t token;
static long long patience_ns; /* with a handshake */
static enum { WAITING, ANSWERED, FAILED } state;

static void failed(const char *cause) {
    fail("%s", cause);
    state = FAILED;
}

static coap_response_t answered(coap_session_t *from, const coap_pdu_t *sent, const coap_pdu_t *answer, coap_mid_t id) {
    coap_bin_const_t given = coap_pdu_get_token(answer);
    if (given.length != sizeof token || memcmp(given.s, &token, sizeof token) || is_ping)
        return COAP_RESPONSE_OK; /* a late copy */
    coap_pdu_code_t code = coap_pdu_get_code(answer);
    if (code != COAP_RESPONSE_CODE_CHANGED) fail("the server answered with code %d.%02d", code >> 5, code & 31);
    state = code == COAP_RESPONSE_CODE_CHANGED ? ANSWERED : FAILED;
    return COAP_RESPONSE_OK;
}

static void unanswered(coap_session_t *from, const coap_pdu_t *sent, coap_nack_reason_t reason, coap_mid_t id) {
    if (reason != COAP_NACK_RST) failed(reason == COAP_NACK_ICMP_ISSUE ? "nothing listens there" : "no answer came");
    else if (is_ping) state = ANSWERED; /* a reset is how CoAP answers a ping */
    else if (sent && coap_pdu_get_code(sent)) failed("the server answered with a reset");
}

static void ponged(coap_session_t *from, const coap_pdu_t *answer, coap_mid_t id) {
    if (is_ping) state = ANSWERED;
}

static void keep_quiet(coap_log_t level, const char *message) {}

static bool wait_for_answer(void) {
    while (state == WAITING) coap_io_process(context, MOST_WAIT_MS);
    return state == ANSWERED;
}

static void start(void) {
    server = server_address();
    is_secure = option("tls"), is_confirmable = number("qos");
    patience_ns = number("patience") * SECOND_NS;
    coap_startup();
    coap_set_log_handler(keep_quiet);
    require((context = coap_new_context(NULL)), "start libcoap");
    coap_context_set_block_mode(context, COAP_BLOCK_USE_LIBCOAP | COAP_BLOCK_SINGLE_BODY | COAP_BLOCK_NO_PREEMPTIVE_RTAG);
    coap_register_response_handler(context, answered);
    coap_register_nack_handler(context, unanswered);
    coap_register_pong_handler(context, ponged);
}

static bool open_session(void) {
    /* libcoap starts DTLS only with a key. tls.c puts certificates in its place, if the cell has them. */
    coap_dtls_cpsk_t key = {.version = COAP_DTLS_CPSK_SETUP_VERSION};
    key.psk_info.identity = (coap_bin_const_t){strlen(PSK_IDENTITY), (const uint8_t *)PSK_IDENTITY};
    key.psk_info.key = (coap_bin_const_t){PSK_BYTES, tls.psk};
    session = is_secure ? coap_new_client_session_psk2(context, NULL, &server, COAP_PROTO_DTLS, &key)
                        : coap_new_client_session(context, NULL, &server, COAP_PROTO_UDP);
    if (!session) return fail("libcoap cannot make a session");
    connections++;
    long long limit_ns = now_ns() + patience_ns;
    while (coap_session_get_state(session) == COAP_SESSION_STATE_HANDSHAKE && now_ns() < limit_ns)
        coap_io_process(context, MOST_WAIT_MS);
    return coap_session_get_state(session) == COAP_SESSION_STATE_ESTABLISHED ||
           fail("the handshake did not end, as when the keys differ");
}

static bool post(const char *reading, size_t length) {
    coap_pdu_t *pdu = coap_new_pdu(is_confirmable ? COAP_MESSAGE_CON : COAP_MESSAGE_NON, COAP_REQUEST_CODE_POST, session);
    token++;
    bool is_made = pdu && coap_add_token(pdu, sizeof token, (const uint8_t *)&token) &&
                   coap_add_option(pdu, COAP_OPTION_URI_PATH, strlen(RESOURCE), (const uint8_t *)RESOURCE) &&
                   (is_confirmable || coap_add_option(pdu, COAP_OPTION_NORESPONSE, 1, &(uint8_t){NO_RESPONSE})) &&
                   (length <= BLOCK_BYTES
                        ? coap_add_data(pdu, length, (const uint8_t *)reading)
                        : coap_add_data_large_request(session, pdu, length, (const uint8_t *)reading, NULL, NULL));
    state = is_confirmable ? WAITING : ANSWERED;
    is_ping = false;
    if (!is_made || coap_send(session, pdu) == COAP_INVALID_MID) return fail("libcoap did not take the message");
    return wait_for_answer();
}

static bool ping(void) {
    state = WAITING;
    is_ping = true;
    return coap_session_send_ping(session) != COAP_INVALID_MID && wait_for_answer();
}

static void close_session(void) { coap_session_release(session); }

const struct protocol coap = {start, open_session, post, ping, close_session};
