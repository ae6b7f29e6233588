/* What `stats --zone` and `stats --search` print. */
#pragma once

#include "analysis/query.h"
#include "cli/options.h"

TW_MUST_CHECK bool tw_stats_zone_print(const struct tw_args *args, const struct tw_query *query,
                                       struct tw_error *err);
TW_MUST_CHECK bool tw_stats_search_print(const struct tw_args *args, const struct tw_query *query,
                                         struct tw_error *err);
