/* Queries on their way to a client. Its one thread both writes blocks and reads these, so only as many are
 * unanswered as any socket holds. Symbols are slow to find, and do not hold up names. */
#pragma once

#include "decode/decoder.h"
#include "decode/tracy/items.h"

struct tw_tracy_queries {
    struct tw_peer *peer; /* NULL for a recording: then nothing is asked */
    uint32_t protocol;
    struct tw_tracy_query_lane {
        GByteArray *waiting;
        guint sent; /* bytes of `waiting` */
        size_t unanswered;
    } names, symbols;
};

void tw_tracy_queries_init(struct tw_tracy_queries *queries, struct tw_peer *peer, uint32_t protocol);
void tw_tracy_queries_clear(struct tw_tracy_queries *queries);

/* The client follows `key` unchecked, so it must be one that it sent on this connection. */
void tw_tracy_queries_add(struct tw_tracy_queries *queries, enum tw_tracy_query query, uint64_t key);
void tw_tracy_queries_answered(struct tw_tracy_queries *queries, enum tw_tracy_query query);

/* Send as many as may be sent. */
void tw_tracy_queries_send(struct tw_tracy_queries *queries);

bool tw_tracy_queries_are_open(const struct tw_tracy_queries *queries);

/* Tell the client that the server is leaving. Nothing is asked after this. */
void tw_tracy_queries_close(struct tw_tracy_queries *queries);
