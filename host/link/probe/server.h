/* A debug server, as a way to the memory of a 32-bit, little-endian target. Every call waits for its answer,
 * so all of this runs on a thread of its own. */
#pragma once

#include "link/socket.h"

struct tw_debug_server;

/* A call that fails has lost the server if `lost` is then set. Otherwise the server has only refused. */
struct tw_debug_protocol {
    bool halts; /* memory stands still from the first access until `release` */

    bool (*greet)(struct tw_debug_server *server);
    bool (*read)(struct tw_debug_server *server, uint32_t address, void *bytes, size_t size);

    /* An aligned word is written at once. */
    bool (*write)(struct tw_debug_server *server, uint32_t address, const void *bytes, size_t size);

    /* Let the target run. It is called last before hanging up, even if the server seems lost. */
    void (*release)(struct tw_debug_server *server);
};

extern const struct tw_debug_protocol tw__gdb_protocol, tw__openocd_protocol;

struct tw_debug_server {
    const struct tw_debug_protocol *protocol;
    int fd;            /* -1 while there is no connection */
    char lost[160];    /* why the connection is of no more use; empty while it is */
    char refusal[160]; /* the server's words for its last one */

    GString *reply;
    size_t most_at_once; /* bytes of memory */
    bool is_halted;      /* or it may be */

    char received[1 << 14];
    size_t received_at, received_size;
};

/* Connect and greet. After a failure `lost` says why. Hang up in either case. */
bool tw__server_dial(struct tw_debug_server *server, const struct tw_endpoint *endpoint);
void tw__server_hang_up(struct tw_debug_server *server);

bool tw__server_read(struct tw_debug_server *server, uint32_t address, void *bytes, size_t size);
bool tw__server_write(struct tw_debug_server *server, uint32_t address, const void *bytes, size_t size);
void tw__server_release(struct tw_debug_server *server);

static inline bool tw__server_is_lost(const struct tw_debug_server *server)
{
    return server->lost[0] != '\0';
}

/* For the protocols. */

bool tw__server_send(struct tw_debug_server *server, const char *text);
int tw__server_next_byte(struct tw_debug_server *server); /* negative if the server is lost */

/* Replace `reply` with what comes before the byte `end`. */
bool tw__server_receive_until(struct tw_debug_server *server, char end);

/* Keeps the first reason, and returns false. */
bool tw__server_lose(struct tw_debug_server *server, const char *reason);
