/* What the links over TCP share: addresses, and reading one connection. */
#pragma once

#include "link/type.h"

#define TW_ADDRESS_SIZE 64

struct tw_endpoint {
    char host[256]; /* empty if the address has none */
    char port[6];
};

/* Parse [HOST:]PORT, where an IPv6 host stands in brackets. Port 0 is allowed. */
TW_MUST_CHECK bool tw__endpoint_parse(const struct tw_link *link, const char *address,
                                      struct tw_endpoint *endpoint, struct tw_error *err);

/* Likewise HOST:PORT, of something to connect to. */
TW_MUST_CHECK bool tw__endpoint_parse_remote(const struct tw_link *link, const char *address,
                                             struct tw_endpoint *endpoint, struct tw_error *err);

/* Write as HOST:PORT the address that `get`, uv_tcp_getsockname or uv_tcp_getpeername, gives. */
void tw__socket_name(const uv_tcp_t *tcp, int (*get)(const uv_tcp_t *, struct sockaddr *, int *),
                     char name[TW_ADDRESS_SIZE]);

struct tw_connection {
    struct tw_link *link;
    uv_tcp_t *tcp; /* NULL while closed */

    /* The connection has been closed, for this reason. */
    void (*dropped)(struct tw_link *link, const char *reason);

    /* Whether to hang up on a peer that begins with these bytes. May be NULL. */
    bool (*refuses)(const char *bytes, size_t size);
    bool has_spoken;

    /* Several of Tracy's blocks fit, and are read where they lie. libuv fills it up to 32 times in one turn
     * of the loop, if the system holds that much. */
    char buffer[1 << 18];
};

/* Make a socket for the caller to connect, or to accept into. */
void tw__connection_open(struct tw_connection *connection);
void tw__connection_read(struct tw_connection *connection);
int tw__connection_descriptor(const struct tw_connection *connection);
void tw__connection_close(struct tw_connection *connection);
