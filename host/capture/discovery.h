/* Finds the services of this machine and its IPv4 networks: ours by asking, and Tracy's by listening.
 * It connects to nothing. A service's address is always that of its datagram's sender. */
#pragma once

#include <glib.h>
#include <uv.h>

#include "base/error.h"

#define TW_DISCOVERY_MAX_SERVICES 1024

struct tw_found {
    bool is_tracy;
    char address[INET_ADDRSTRLEN]; /* of the device */
    uint16_t port;
    uint64_t pid;
    char device[64], name[65]; /* any bytes; Tracy names no device */
    bool is_busy;
};

struct tw_discovery {
    uv_udp_t asker, listener;
    uv_timer_t timer;
    uint64_t token;
    GArray *found; /* of struct tw_found */
    bool is_full;
    int tracy_error; /* libuv's, if Tracy's port cannot be listened on */
    char datagram[512];
};

/* After a failure too, the owner closes the loop's handles and frees `found`. */
TW_MUST_CHECK bool tw_discovery_start(struct tw_discovery *discovery, uv_loop_t *loop, struct tw_error *err);
