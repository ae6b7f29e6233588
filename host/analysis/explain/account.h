/* Where all the time of one instance, or of any stretch of a thread, went. */
#pragma once

#include "analysis/zones/summary.h"

/* {has_switches, parts, notes, lacks} The last two are sentences, about this time and about the whole trace.
 * The `ns` of the parts add up to the sample's, and those of a part's details to the part's. For a zone or an
 * interrupt, `is_span` is set; otherwise the sample is a stretch of its track. */
json_t *tw_account(const struct tw_query *query, const struct tw_sample *sample, bool is_span,
                   struct tw_error *err);

/* The same for a flow that the range holds, and `args`, which has its id. */
json_t *tw_account_flow(const struct tw_query *query, const char *name, const struct tw_sample *sample,
                        struct tw_error *err);

/* tw_report_explanation of a known instance. The digest must have its `median`. */
json_t *tw_explain_sample(const struct tw_query *query, const struct tw_subject *subject,
                          const struct tw_digest *digest, const struct tw_sample *chosen, int64_t origin_ns,
                          struct tw_error *err);

/* A text that is equal for parts that are alike. Free it with g_free. */
char *tw_part_key(const json_t *part);

/* Give each part and detail the `median_ns` of its like in `typical` and its `growth_ns`, and add those that
 * only that has. */
void tw_account_compare(json_t *parts, const json_t *typical);
