/* The tables that `stats --table` prints. */
#pragma once

#include "analysis/query.h"

struct tw_stats_table;

/* Fails with the names that there are. Letter case does not matter. */
const struct tw_stats_table *tw_stats_table_named(const char *name, struct tw_error *err);

/* NULL past the last. */
const char *tw_stats_table_name(size_t index);

TW_MUST_CHECK bool tw_stats_table_print(const struct tw_stats_table *table,
                                        const struct tw_snapshot *snapshot, bool as_json,
                                        struct tw_error *err);
