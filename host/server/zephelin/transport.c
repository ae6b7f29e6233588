#include "server/zephelin/transport.h"

#include <string.h>

#define TEXT_TYPE "text/plain; charset=UTF-8"

enum {
    FINAL_FRAGMENT = 0x80,
    OPCODE_MASK = 0x0f,
};

/* Engine.IO's own numbers. */
enum refusal {
    UNKNOWN_TRANSPORT = 0,
    UNKNOWN_SESSION = 1,
    BAD_HANDSHAKE_METHOD = 2,
    BAD_REQUEST = 3,
    UNSUPPORTED_VERSION = 5,
};

static struct tw_reply refuse(int status, enum refusal code, const char *message)
{
    char *body = g_strdup_printf("{\"code\":%d,\"message\":\"%s\"}", code, message);
    return (struct tw_reply){status, "application/json", g_bytes_new_take(body, strlen(body))};
}

/* ---- WebSocket ---- */

struct websocket {
    struct tw_peer *peer;
    GString *message; /* the fragments so far */
    bool binary;
};

static bool write_text(void *connection, const char *text, size_t size)
{
    return mg_websocket_write(connection, MG_WEBSOCKET_OPCODE_TEXT, text, size) == (int)size;
}

static void close_socket(void *connection)
{
    /* This ends CivetWeb's reading. Unlike mg_close_connection, it is safe from another thread. */
    mg_disable_connection_keep_alive(connection);
    mg_websocket_write(connection, MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE, "\x03\xe8", 2);
}

static void on_ready(struct mg_connection *connection, void *engine)
{
    const char *query = mg_get_request_info(connection)->query_string;
    g_autoptr(GHashTable) params = g_uri_parse_params(query, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    const char *id = g_hash_table_lookup(params, "sid");
    struct tw_peer *peer = id != NULL ? tw_engine_find(engine, id) : tw_engine_open(engine, false);

    struct websocket *socket = NULL;
    if (peer != NULL && tw_peer_attach(peer, (struct tw_peer_socket){connection, write_text, close_socket})) {
        socket = g_new(struct websocket, 1);
        *socket = (struct websocket){peer, g_string_new(NULL), false};
    } else {
        g_clear_pointer(&peer, tw_peer_unref);
        close_socket(connection);
    }
    mg_set_user_connection_data(connection, socket);
}

static bool take_fragment(struct websocket *socket, int bits, const char *data, size_t size)
{
    if ((bits & OPCODE_MASK) != MG_WEBSOCKET_OPCODE_CONTINUATION) {
        socket->binary = (bits & OPCODE_MASK) == MG_WEBSOCKET_OPCODE_BINARY;
        g_string_truncate(socket->message, 0);
    }
    if (size > TW_PEER_MAX_MESSAGE - socket->message->len) {
        return false;
    }
    g_string_append_len(socket->message, data, (gssize)size);
    return (bits & FINAL_FRAGMENT) == 0 || socket->binary ||
           tw_peer_deliver_frame(socket->peer, socket->message->str, socket->message->len);
}

static int on_frame(struct mg_connection *connection, int bits, char *data, size_t size, void *engine)
{
    (void)engine;
    struct websocket *socket = mg_get_user_connection_data(connection);
    switch (bits & OPCODE_MASK) {
    case MG_WEBSOCKET_OPCODE_PING:
        return mg_websocket_write(connection, MG_WEBSOCKET_OPCODE_PONG, data, size) > 0;
    case MG_WEBSOCKET_OPCODE_PONG:
        return true;
    case MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE:
        close_socket(connection);
        return false;
    default:
        return socket != NULL && take_fragment(socket, bits, data, size);
    }
}

static void on_closed(const struct mg_connection *connection, void *engine)
{
    (void)engine;
    struct websocket *socket = mg_get_user_connection_data(connection);
    if (socket != NULL) {
        tw_peer_detach(socket->peer);
        tw_peer_unref(socket->peer);
        g_string_free(socket->message, true);
        g_free(socket);
    }
}

void tw_transport_attach(struct mg_context *http, struct tw_engine *engine)
{
    mg_set_websocket_handler(http, TW_TRANSPORT_PATH, NULL, on_ready, on_frame, on_closed, engine);
}

static bool header_holds(const struct mg_connection *connection, const char *name, const char *word)
{
    const char *value = mg_get_header(connection, name);
    return value != NULL && strcasestr(value, word) != NULL;
}

/* ---- Long polling ---- */

static struct tw_reply answer_poll(struct tw_peer *peer)
{
    GString *body = tw_peer_poll(peer);
    return body != NULL ? (struct tw_reply){200, TEXT_TYPE, g_string_free_to_bytes(body)}
                        : refuse(400, BAD_REQUEST, "The session is closed, upgraded, or being polled");
}

static struct tw_reply take_post(struct tw_peer *peer, struct mg_connection *connection)
{
    g_autoptr(GString) body = g_string_new(NULL);
    long long announced = mg_get_request_info(connection)->content_length;
    bool too_long = announced > TW_PEER_MAX_MESSAGE;
    char piece[4096];
    int got = 0;
    while (!too_long && (got = mg_read(connection, piece, sizeof piece)) > 0) {
        too_long = g_string_append_len(body, piece, got)->len > TW_PEER_MAX_MESSAGE;
    }
    if (too_long || got < 0 || (long long)body->len < announced) {
        tw_peer_close(peer);
        mg_disable_connection_keep_alive(connection);
        return too_long
                   ? refuse(413, BAD_REQUEST, "The body is over " G_STRINGIFY(TW_PEER_MAX_MESSAGE) " bytes")
                   : refuse(400, BAD_REQUEST, "The body is cut short");
    }
    const char *end = body->str + body->len;
    for (const char *packet = body->str; packet <= end;) {
        const char *separator = memchr(packet, TW_PEER_SEPARATOR, (size_t)(end - packet));
        size_t size = (size_t)((separator != NULL ? separator : end) - packet);
        if (!tw_peer_deliver(peer, packet, size) && packet[0] != '1') { /* which is how a client leaves */
            return refuse(400, BAD_REQUEST, "The packet is not valid, or the session is closed");
        }
        packet += size + 1;
    }
    return (struct tw_reply){200, TEXT_TYPE, g_bytes_new_static("ok", 2)};
}

static struct tw_reply answer_post(struct tw_peer *peer, struct mg_connection *connection)
{
    if (!tw_peer_begin_post(peer)) {
        return refuse(400, BAD_REQUEST, "The session is closed, upgraded, or being posted to");
    }
    struct tw_reply reply = take_post(peer, connection);
    tw_peer_end_post(peer);
    return reply;
}

/* ---- Either ---- */

struct tw_reply tw_transport_answer(struct tw_engine *engine, struct mg_connection *connection,
                                    GHashTable *params)
{
    const char *method = mg_get_request_info(connection)->request_method;
    const char *transport = g_hash_table_lookup(params, "transport");
    const char *id = g_hash_table_lookup(params, "sid");
    bool get = strcmp(method, "GET") == 0;
    bool websocket = g_strcmp0(transport, "websocket") == 0;

    if (g_strcmp0(g_hash_table_lookup(params, "EIO"), "4") != 0) {
        return refuse(400, UNSUPPORTED_VERSION, "Unsupported protocol version: this server speaks EIO=4");
    }
    if (!websocket && g_strcmp0(transport, "polling") != 0) {
        return refuse(400, UNKNOWN_TRANSPORT, "Transport unknown");
    }
    if (!get && (id == NULL || websocket || strcmp(method, "POST") != 0)) {
        return refuse(400, id == NULL ? BAD_HANDSHAKE_METHOD : BAD_REQUEST, "Bad method");
    }
    if (websocket != (header_holds(connection, "Connection", "upgrade") &&
                      header_holds(connection, "Upgrade", "websocket"))) {
        return refuse(400, BAD_REQUEST, "The Upgrade header does not fit the transport");
    }
    if (websocket && id == NULL && tw_engine_has_room(engine)) {
        return (struct tw_reply){0};
    }

    struct tw_peer *peer = id != NULL ? tw_engine_find(engine, id) : NULL;
    if (id == NULL && !websocket) {
        peer = tw_engine_open(engine, true);
    }
    if (peer == NULL) {
        return id != NULL
                   ? refuse(400, UNKNOWN_SESSION, "Session ID unknown")
                   : refuse(503, BAD_REQUEST,
                            "At most " G_STRINGIFY(TW_ENGINE_MAX_PEERS) " clients are served at a time");
    }
    struct tw_reply reply = websocket ? (struct tw_reply){0}
                            : get     ? answer_poll(peer)
                                      : answer_post(peer, connection);
    tw_peer_unref(peer);
    return reply;
}
