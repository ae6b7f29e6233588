/* For commands whose operands are traces that do not share a timeline, or are not all traces. */
#pragma once

#include "cli/options.h"

typedef bool tw_trace_user(void *context, const struct tw_snapshot *snapshot, struct tw_error *err);

/* Read one of the sources by itself, to its end, and let `use` have the trace. Calls may nest. */
TW_MUST_CHECK bool tw_read_alone(const struct tw_args *args, size_t source, tw_trace_user *use, void *context,
                                 struct tw_error *err);

/* Show one of the sources in the viewer, until a signal comes. `baseline` and `budgets` may be NULL. */
TW_MUST_CHECK bool tw_view_alone(const struct tw_args *args, size_t source,
                                 const struct tw_snapshot *baseline, const char *budgets,
                                 struct tw_error *err);
