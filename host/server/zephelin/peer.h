/* One client's Engine.IO 4 session: its packets in both directions, its heartbeat, and its move from long
 * polling to a WebSocket. Both queues are bounded: whoever would overfill one waits. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "server/zephelin/clock.h"

#define TW_PEER_MAX_MESSAGE 1000000 /* bytes from a client; the default of Socket.IO's servers */
#define TW_PEER_SEPARATOR '\x1e'    /* between the packets of one HTTP body */

struct tw_peer;

struct tw_heartbeat {
    int64_t interval_ms, timeout_ms;
};

/* Its first packet is ready to be sent. `polling` says which transport it begins with. */
struct tw_peer *tw_peer_new(struct tw_heartbeat heartbeat, bool polling);
struct tw_peer *tw_peer_ref(struct tw_peer *peer);
void tw_peer_unref(struct tw_peer *peer);

/* Cannot be guessed. */
const char *tw_peer_id(const struct tw_peer *peer);

/* For how long a client may be silent: the heartbeat's interval and timeout. */
int64_t tw_peer_patience_ms(const struct tw_peer *peer);

/* End the present or next wait in tw_peer_receive. Neither call waits for the client. */
void tw_peer_wake(struct tw_peer *peer);
void tw_peer_close(struct tw_peer *peer);

/* ---- For the one thread that converses with the client. The heartbeat runs inside these calls. ---- */

enum tw_peer_news {
    TW_PEER_MESSAGE,
    TW_PEER_WOKEN,
    TW_PEER_DEADLINE,
    TW_PEER_GONE,
};

/* After TW_PEER_MESSAGE, `*message` is the caller's to free with g_free. */
enum tw_peer_news tw_peer_receive(struct tw_peer *peer, int64_t deadline_ms, char **message);

/* Takes `message`. Waits while the client is behind. False once it is gone. */
bool tw_peer_send(struct tw_peer *peer, GString *message);

/* Keep the heartbeat going during long work. False once the client is gone. */
bool tw_peer_is_there(struct tw_peer *peer);

/* The conversation is over: close the session and its WebSocket. */
void tw_peer_hang_up(struct tw_peer *peer);

/* ---- For the transports ---- */

/* Take in a packet from the client. False if that ends the session, or if it had ended. */
bool tw_peer_deliver(struct tw_peer *peer, const char *packet, size_t size);

/* Around the packets of one POST. False if the client should not have posted; then there is nothing to end.
 */
bool tw_peer_begin_post(struct tw_peer *peer);
void tw_peer_end_post(struct tw_peer *peer);

/* Wait for the body of the answer to a long poll. NULL if the client should not have polled. */
GString *tw_peer_poll(struct tw_peer *peer);

struct tw_peer_socket {
    void *context;
    bool (*write)(void *context, const char *text, size_t size); /* one text frame; may wait */
    void (*close)(void *context);
};

/* False if the session has a WebSocket already. One that began with polling keeps that until it is upgraded.
 */
bool tw_peer_attach(struct tw_peer *peer, struct tw_peer_socket socket);

/* As tw_peer_deliver, for a packet that came over the attached socket. */
bool tw_peer_deliver_frame(struct tw_peer *peer, const char *packet, size_t size);

/* The socket has closed. It is not used after this returns. */
void tw_peer_detach(struct tw_peer *peer);
