/* Finds the services of this machine and its IPv4 networks: ours by asking, and Tracy's by listening.
 * It connects to nothing. A service's address is always that of its datagram's sender. */
#pragma once

#include <glib.h>
#include <uv.h>

#include "base/error.h"

#define TW_DISCOVERY_MAX_SERVICES 1024
#define TW_DISCOVERY_NO_TRACY "Tracy's clients are left out: UDP port 8086: "

struct tw_found {
    bool is_tracy;
    char address[INET_ADDRSTRLEN]; /* of the device */
    uint16_t port;
    uint64_t pid;
    char device[64], name[65]; /* any bytes; Tracy names no device */
    bool is_busy;
    bool is_local;                     /* on this machine */
    bool is_withdrawn;                 /* a Tracy client that has a server, or has ended */
    uint64_t instance;                 /* of one of ours: the same at each of its addresses */
    uint64_t first_heard_ms, heard_ms; /* the loop's time */
};

struct tw_discovery {
    uv_udp_t asker, listener;
    uv_timer_t timer;
    uint64_t token;
    GArray *found;    /* of struct tw_found */
    GArray *own;      /* of in_addr_t: this machine's addresses */
    GArray *included; /* of struct sockaddr_in: devices that are asked directly */
    bool is_full;
    int tracy_error; /* libuv's, if Tracy's port cannot be listened on */
    char datagram[512];
};

/* After a failure too, the owner closes the loop's handles and then clears it. */
TW_MUST_CHECK bool tw_discovery_start(struct tw_discovery *discovery, uv_loop_t *loop, struct tw_error *err);
void tw_discovery_clear(struct tw_discovery *discovery);

/* Go on asking, or pause. */
void tw_discovery_ask(struct tw_discovery *discovery, bool asks);

/* Also ask this device, which a broadcast may not reach. */
void tw_discovery_include(struct tw_discovery *discovery, struct sockaddr_in device);

/* By address and name. */
void tw_discovery_sort(struct tw_discovery *discovery);

/* Such as "tcp:10.0.0.2:7340". Free it with g_free. */
char *tw_found_source(const struct tw_found *found);
