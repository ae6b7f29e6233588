/* Engine.IO's packets, Socket.IO's in them, and the JSON-RPC in those. Each line of the input is a frame. */
#include "fuzz.h"
#include "server/zephelin/rpc.h"

/* Whatever the client sent, it gets text. */
static bool write_frame(void *context, const char *text, size_t size)
{
    (void)context;
    CHECK(size > 0 && g_ascii_isdigit(text[0]));
    note_outcome(size > 1 ? (uint8_t)text[1] : 1);
    return true;
}

static void close_socket(void *context)
{
    (void)context;
}

static void answer(struct tw_peer *peer)
{
    json_t *request;
    while (tw_rpc_receive(peer, 0, &request) == TW_PEER_MESSAGE) {
        const char *fault = tw_rpc_fault(request);
        if (fault != NULL) {
            tw_rpc_error(peer, request, -32600, json_string(fault));
        } else {
            tw_rpc_result(peer, request, json_object());
        }
        json_decref(request);
    }
}

/* An odd first byte begins with long polling. The frames must then upgrade, as nobody polls. */
void fuzz_socketio(struct bytes input)
{
    struct tw_peer *peer = tw_peer_new((struct tw_heartbeat){INT32_MAX, INT32_MAX}, take_byte(&input) % 2);
    CHECK(peer != NULL && tw_peer_attach(peer, (struct tw_peer_socket){peer, write_frame, close_socket}));
    for (size_t at = 0, size; at < input.size; at += size + 1) {
        const uint8_t *end = memchr(input.at + at, '\n', input.size - at);
        size = end != NULL ? (size_t)(end - input.at) - at : input.size - at;
        g_autofree char *frame = exact_copy((struct bytes){input.at + at, size});
        if (!tw_peer_deliver_frame(peer, frame, size)) {
            break;
        }
        answer(peer);
    }
    tw_peer_hang_up(peer);
    tw_peer_detach(peer);
    tw_peer_unref(peer);
}
