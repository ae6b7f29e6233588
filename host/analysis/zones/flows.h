/* Flows as subjects. The index does not know them, so each of these reads their marks. */
#pragma once

#include "analysis/flows/flows.h"
#include "analysis/zones/reader.h"

/* Add a subject for each name among the first `limit` flows of the range. */
TW_MUST_CHECK bool tw_subject_add_flows(const struct tw_query *query, uint64_t limit, GPtrArray *subjects,
                                        struct tw_error *err);

/* `name` is that of a subject, and so valid UTF-8. */
bool tw_flow_is_of(const struct tw_flow *flow, const char *name);

/* As tw_query_instances. Those that lack an end, or whose ends have unrelated clocks, are left out. */
TW_MUST_CHECK bool tw_query_flow_instances(const struct tw_query *query, struct tw_reading *reading,
                                           struct tw_error *err);
