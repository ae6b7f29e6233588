#include "server/zephelin/rpc.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/report.h"

#define DIGITS "0123456789"

enum packet_type {
    CONNECT = '0',
    DISCONNECT = '1',
    EVENT = '2',
    ACK = '3',
    CONNECT_ERROR = '4',
    BINARY_EVENT = '5',
    BINARY_ACK = '6',
};

/* TYPE [ATTACHMENTS-] [/NAMESPACE,] [ACK ID] [JSON] */
struct packet {
    char type; /* never a binary one: their attachments are dropped, and the placeholders stay */
    const char *space, *ack;
    int space_size, ack_size; /* the default namespace has no size */
};

/* False if no client may send it, which ends the session. `*payload` is the caller's either way. */
static bool parse(const char *message, struct packet *packet, json_t **payload)
{
    *packet = (struct packet){.type = message[0], .space = message + (message[0] != '\0')};
    size_t size = strspn(packet->space, DIGITS);
    if ((packet->type == BINARY_EVENT || packet->type == BINARY_ACK) && size > 0 &&
        packet->space[size] == '-') {
        packet->type = packet->type == BINARY_EVENT ? EVENT : ACK;
        packet->space += size + 1;
    }
    size = packet->space[0] == '/' ? strcspn(packet->space, ",") : 0;
    packet->space_size = size > 1 ? (int)size : 0;
    packet->ack = packet->space + size + (size > 0 && packet->space[size] == ',');
    packet->ack_size = (int)strspn(packet->ack, DIGITS);
    const char *json = packet->ack + packet->ack_size;
    *payload = json_loads(json, JSON_ALLOW_NUL, NULL);
    switch (packet->type) {
    case CONNECT:
        return json[0] == '\0' || json_is_object(*payload);
    case DISCONNECT:
        return json[0] == '\0';
    case EVENT:
        return json_array_size(*payload) > 0;
    default:
        return packet->type == ACK && json_is_array(*payload);
    }
}

__attribute__((format(printf, 2, 3))) static void send_packet(struct tw_peer *peer, const char *format, ...)
{
    GString *text = g_string_new(NULL);
    va_list args;
    va_start(args, format);
    g_string_vprintf(text, format, args);
    va_end(args);
    tw_peer_send(peer, text);
}

static void answer_connect(struct tw_peer *peer, const struct packet *packet)
{
    if (packet->space_size == 0) {
        g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, tw_peer_id(peer), -1);
        send_packet(peer, "%c{\"sid\":\"%.20s\"}", CONNECT, id);
    } else {
        send_packet(peer, "%c%.*s,{\"message\":\"Invalid namespace\"}", CONNECT_ERROR, packet->space_size,
                    packet->space);
    }
}

bool tw_rpc_accept(struct tw_peer *peer)
{
    /* Or a client that only answers pings would keep its place for ever. */
    int64_t deadline_ms = tw_now_ms() + tw_peer_patience_ms(peer);
    for (;;) {
        g_autofree char *message = NULL;
        enum tw_peer_news news = tw_peer_receive(peer, deadline_ms, &message);
        if (news == TW_PEER_WOKEN) {
            continue;
        }
        struct packet packet;
        json_auto_t *payload = NULL;
        if (news != TW_PEER_MESSAGE || !parse(message, &packet, &payload) || packet.type != CONNECT) {
            return false;
        }
        answer_connect(peer, &packet);
        if (packet.space_size == 0) {
            return true;
        }
    }
}

/* NULL for any other event, and for a batch, which Zephelin's server leaves unanswered too. */
static json_t *take_request(struct tw_peer *peer, const struct packet *packet, const json_t *event)
{
    json_t *request = json_array_get(event, 1);
    bool is_request = g_strcmp0(json_string_value(json_array_get(event, 0)), "rpc_request") == 0;
    if (packet->ack_size > 0) {
        send_packet(peer, "%c%.*s[]", ACK, packet->ack_size, packet->ack);
    }
    if (!is_request || json_is_array(request)) {
        return NULL;
    }
    return json_is_object(request) ? json_incref(request) : json_object();
}

enum tw_peer_news tw_rpc_receive(struct tw_peer *peer, int64_t deadline_ms, json_t **request)
{
    for (;;) {
        g_autofree char *message = NULL;
        enum tw_peer_news news = tw_peer_receive(peer, deadline_ms, &message);
        if (news != TW_PEER_MESSAGE) {
            return news;
        }
        struct packet packet;
        json_auto_t *payload = NULL;
        if (!parse(message, &packet, &payload) || (packet.type == DISCONNECT && packet.space_size == 0)) {
            return TW_PEER_GONE;
        }
        if (packet.type == CONNECT) {
            answer_connect(peer, &packet);
        } else if (packet.type == EVENT && packet.space_size == 0) {
            *request = take_request(peer, &packet, payload);
            if (*request != NULL) {
                return news;
            }
        }
    }
}

const char *tw_rpc_fault(const json_t *request)
{
    const json_t *params = json_object_get(request, "params");
    if (g_strcmp0(json_string_value(json_object_get(request, "jsonrpc")), "2.0") != 0) {
        return "Invalid request: jsonrpc must be '2.0'.";
    }
    if (!json_is_string(json_object_get(request, "method"))) {
        return "Invalid request: method must be a string.";
    }
    bool empty = params == NULL || json_is_null(params) ||
                 (json_is_object(params) && json_object_size(params) == 0) ||
                 (json_is_array(params) && json_array_size(params) == 0);
    return empty ? NULL : "No method takes params.";
}

static void emit(struct tw_peer *peer, const char *name, json_t *body)
{
    json_t *event = json_pack("[so]", name, body);
    GString *text = g_string_append_c(g_string_new(NULL), EVENT);
    tw_report_append(text, event, JSON_COMPACT);
    json_decref(event);
    tw_peer_send(peer, text);
}

void tw_rpc_result(struct tw_peer *peer, const json_t *request, json_t *result)
{
    json_t *id = json_object_get(request, "id");
    if (id == NULL) {
        json_decref(result);
        return;
    }
    emit(peer, "rpc_response", json_pack("{so sO ss}", "result", result, "id", id, "jsonrpc", "2.0"));
}

void tw_rpc_error(struct tw_peer *peer, const json_t *request, int code, json_t *message)
{
    emit(peer, "rpc_response",
         json_pack("{s{si so} sO? ss}", "error", "code", code, "message", message, "id",
                   json_object_get(request, "id"), "jsonrpc", "2.0"));
}

void tw_rpc_bare_result(struct tw_peer *peer, json_t *result)
{
    emit(peer, "rpc_response", json_pack("{so}", "result", result));
}

void tw_rpc_notify(struct tw_peer *peer, const char *method, json_t *params)
{
    emit(peer, "rpc_notification",
         json_pack("{ss ss so}", "jsonrpc", "2.0", "method", method, "params", params));
}

GString *tw_rpc_begin_events(void)
{
    return g_string_new(
        "2[\"rpc_notification\",{\"jsonrpc\":\"2.0\",\"method\":\"trace.events\",\"params\":{\"events\":[");
}

GString *tw_rpc_begin_bare_events(void)
{
    return g_string_new("2[\"rpc_response\",{\"result\":{\"status\":\"success\",\"data\":{\"events\":[");
}

static GString *end_events(GString *text, uint64_t total_count, bool overlap_count)
{
    g_string_truncate(text, text->len - (text->str[text->len - 1] == ','));
    g_string_append_printf(text, "],%s\"total_count\":%" PRIu64 "}",
                           overlap_count ? "\"overlap_count\":0," : "", total_count);
    return text;
}

bool tw_rpc_send_events(struct tw_peer *peer, GString *text, uint64_t total_count, bool overlap_count)
{
    return tw_peer_send(peer, g_string_append(end_events(text, total_count, overlap_count), "}]"));
}

void tw_rpc_send_bare_events(struct tw_peer *peer, GString *text, uint64_t total_count)
{
    tw_peer_send(peer, g_string_append(end_events(text, total_count, true), "}}]"));
}
