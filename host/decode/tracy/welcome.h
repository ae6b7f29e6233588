/* How a Tracy client introduces itself: by a datagram while it waits, and at the start of a connection. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TW_TRACY_NAME_SIZE 64
#define TW_TRACY_ANNOUNCEMENT_PORT 8086

struct tw_tracy_announcement {
    uint16_t port; /* TCP, at the sender's address */
    uint32_t protocol;
    uint64_t pid;
    int32_t uptime_s; /* -1 withdraws the client: it is being connected to, or it exits */
    char program[TW_TRACY_NAME_SIZE + 1];
};

/* False if the datagram is none of Tracy's, in the layout that it has had since 0.10. */
bool tw_tracy_announcement_parse(const uint8_t *bytes, size_t size, struct tw_tracy_announcement *out);

/* The first byte of a connection. */
enum {
    TW_TRACY_ACCEPTED = 1,
    TW_TRACY_OTHER_PROTOCOL,
    TW_TRACY_USED_UP,
};

struct tw_tracy_welcome {
    size_t size;  /* from the status byte to the first block */
    bool is_long; /* as it was up to protocol 74 */
    bool is_on_demand;
    double ns_per_tick;
    uint64_t start;   /* the tick that the client's times count from */
    uint64_t joined;  /* the tick from which it recorded */
    uint64_t epoch_s; /* the wall clock, a little after `start` */
    uint64_t ready;   /* a tick a little after that */
    uint64_t pid;
    char program[TW_TRACY_NAME_SIZE + 1];
    char host[TW_TRACY_NAME_SIZE + 1];
};

enum tw_tracy_match {
    TW_TRACY_NO,
    TW_TRACY_MAYBE, /* more bytes will tell */
    TW_TRACY_YES,
};

/* Read the status byte that accepts a server, and the welcome after it. */
enum tw_tracy_match tw_tracy_welcome_parse(const uint8_t *bytes, size_t size, struct tw_tracy_welcome *out);

/* Find the first welcome. `*offset` is where it starts or, if it may yet come, where it could. */
bool tw_tracy_welcome_find(const uint8_t *bytes, size_t size, size_t *offset, struct tw_tracy_welcome *out);
