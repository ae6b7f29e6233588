/* The zones of a range, merged by the zones that they lie in: what a flame graph shows. */
#pragma once

#include <jansson.h>

#include "analysis/query.h"

/* {start_ns, end_ns, gaps, left_out, tree: [{name, file, line, site, track, depth, count, self, total,
 * max_ns, max_at_ns}]}, or NULL if the query was cancelled.
 *
 * The tree is listed depth first, and siblings by total, highest first. Its roots are tracks. `self` is the
 * self time of the complete zones that start in the range, and `total` adds that of all below. A node with
 * less than a 5,000th of the whole is not listed, but stays in its parent's total. */
json_t *tw_report_flame(const struct tw_query *query, struct tw_error *err);
