/* A track's samples of the program counter, merged to the resolution of the timeline. */
#pragma once

#include "analysis/query.h"

struct tw_sample_column {
    int64_t start_ns, end_ns;
    uint64_t count; /* 0 for the rest of the range, once too many have been read */
    tw_id site;     /* the commonest */
};

TW_MUST_CHECK bool tw_sample_row(const struct tw_query *query, tw_id track, int64_t resolution_ns,
                                 void (*visit)(void *context, const struct tw_sample_column *column),
                                 void *context, struct tw_error *err);
