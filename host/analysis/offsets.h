/* How well the times of two runs can be compared. */
#pragma once

#include "analysis/query.h"

struct tw_offset {
    bool is_known;    /* if not, a time between the two runs means nothing */
    bool is_shared;   /* they read one clock */
    int64_t error_ns; /* the most by which such a time can be wrong */
};

/* With the error at about this time. */
struct tw_offset tw_query_offset_at(const struct tw_snapshot *snapshot, tw_id first, tw_id second,
                                    int64_t ns);

/* With the worst error of the two runs. */
struct tw_offset tw_query_offset(const struct tw_snapshot *snapshot, tw_id first, tw_id second);
