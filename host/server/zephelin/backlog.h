/* The target's bytes that no viewer has needed yet, on disk. The capture puts them in, and one thread at a
 * time takes them out. Neither waits for the other's work. */
#pragma once

#include <glib.h>

#include "server/zephelin/clock.h"
#include "server/zephelin/spool.h"

struct tw_backlog_state {
    uint64_t put, taken; /* positions, which only grow */
    int64_t last_put_ms;
};

struct tw_backlog {
    uv_mutex_t lock;
    struct tw_spool spool; /* pieces, each after its size in 32 bits; it ends at `state.put` */
    struct tw_backlog_state state;
};

/* Close it after a failure too. */
TW_MUST_CHECK bool tw_backlog_open(struct tw_backlog *backlog, const char *folder, struct tw_error *err);
void tw_backlog_close(struct tw_backlog *backlog);

/* A piece may be empty. */
TW_MUST_CHECK bool tw_backlog_put(struct tw_backlog *backlog, const uint8_t *bytes, size_t size,
                                  struct tw_error *err);

struct tw_backlog_state tw_backlog_state(struct tw_backlog *backlog);

/* Make `piece` the oldest one that was not taken. There must be one. */
TW_MUST_CHECK bool tw_backlog_take(struct tw_backlog *backlog, GByteArray *piece, struct tw_error *err);
