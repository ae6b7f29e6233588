/* Times on the command line. */
#pragma once

#include "analysis/query.h"
#include "cli/options.h"

/* `text` is a time on the timeline as `log` prints it, in seconds, or with a unit. NULL leaves `ns` as it is.
 * +TIME counts from the trace's start. `snapshot` may be NULL, to check it. */
TW_MUST_CHECK bool tw_time_parse(const char *option, const char *text, const struct tw_snapshot *snapshot,
                                 int64_t *ns, struct tw_error *err);

/* The query of --start and --end; +TIME counts from the trace's start, or for --end from --start. `snapshot`
 * may be NULL, to check them. */
TW_MUST_CHECK bool tw_range_parse(const struct tw_args *args, const struct tw_snapshot *snapshot,
                                  struct tw_query *query, struct tw_error *err);
