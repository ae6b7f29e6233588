/* What changed between two traces. docs/diff.md gives every field. */
#pragma once

#include <jansson.h>

#include "analysis/query.h"

#define TW_DIFF_THRESHOLD 5.0 /* percent */

/* A threshold as people write it, such as "5", "2.5" or "10%". */
TW_MUST_CHECK bool tw_diff_parse_threshold(const char *text, double *percent, struct tw_error *err);

/* Compare the query's whole trace with the one before. A new reference, or NULL if it is cancelled. */
json_t *tw_report_diff(const struct tw_snapshot *before, const struct tw_query *after, double threshold,
                       struct tw_error *err);
