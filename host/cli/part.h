/* The part of a trace that --start, --end and --track choose. */
#pragma once

#include "analysis/query.h"
#include "cli/options.h"

static inline bool tw_part_is_chosen(const struct tw_args *args)
{
    return args->start != NULL || args->end != NULL || args->tracks != NULL;
}

/* As tw_range_parse, but it is an error if the range misses the trace. */
TW_MUST_CHECK bool tw_part_range(const struct tw_args *args, const struct tw_snapshot *snapshot,
                                 struct tw_query *query, struct tw_error *err);

/* `*chosen` is by id, and to be freed; NULL if all are. A thread or an interrupt brings the rows under it,
 * such as that of its functions. It is an error if a pattern matches nothing. */
TW_MUST_CHECK bool tw_part_tracks(const struct tw_args *args, const struct tw_snapshot *snapshot,
                                  bool **chosen, struct tw_error *err);
