/* Holding a trace to its budgets. docs/check.md gives every field. */
#pragma once

#include "analysis/check/budgets.h"

/* Judge the query's whole trace; `baseline` may be NULL. Times in sentences count from `origin_ns`.
 * A new reference, or NULL after a failure. */
json_t *tw_report_check(const struct tw_query *query, const struct tw_snapshot *baseline,
                        const GPtrArray *budgets, int64_t origin_ns, struct tw_error *err);

/* Such a report as a JUnit XML document. */
GString *tw_check_junit(const json_t *report, const char *trace_name);
