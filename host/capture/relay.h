/* Forwards bytes, unchanged and one way, to a TCP server. It never makes its caller wait: while the server is
 * away or slow, the bytes queue up to a limit, and past it the oldest are given up. */
#pragma once

#include "link/link.h"

#define TW_RELAY_MAX_BACKLOG (16u << 20)
#define TW_RELAY_PATIENCE_MS 2000

struct tw_relay_observer {
    void *context;
    void (*say)(void *context, const char *text);    /* a change that the user should hear of */
    void (*crowded)(void *context, bool is_crowded); /* the queue has passed half of its limit, or emptied */
};

struct tw_relay_totals {
    uint64_t forwarded; /* taken by a connection */
    uint64_t missed;    /* given up, or still waiting */
    uint64_t breaks; /* connections that were lost with bytes sent on them, of which the last may be lost */
};

/* Start connecting to HOST:PORT. A bad address fails; a server that is not there yet does not. */
struct tw_relay *tw_relay_open(uv_loop_t *loop, const char *address, const struct tw_relay_observer *observer,
                               struct tw_error *err);

void tw_relay_send(struct tw_relay *relay, const uint8_t *bytes, size_t size);

/* Run the loop until all has arrived, the server has taken nothing for TW_RELAY_PATIENCE_MS, or `*stop` is
 * set. */
struct tw_relay_totals tw_relay_drain(struct tw_relay *relay, const bool *stop);

/* The loop must run once more, to free the relay's handles. */
void tw_relay_close(struct tw_relay *relay);
