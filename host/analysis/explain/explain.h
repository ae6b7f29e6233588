/* Why an instance took as long as it did, and what is wrong in a trace. docs/explain.md gives every field.
 *
 * Each function returns a new reference, or NULL after a failure. Times in sentences count from `origin_ns`.
 */
#pragma once

#include "analysis/zones/subject.h"

#define TW_SLOWEST INT64_MIN

/* Which instance: the one that starts at `time_ns`, or else covers it, or else is nearest. */
struct tw_choice {
    int64_t time_ns; /* or TW_SLOWEST */
    tw_id track;     /* 0 for any */
};

/* Account for all the time of one of the range's instances, beside their median.
 * {subject, count, left_out, instance, median, parts: [{kind, name, ns, median_ns, place, details}], cause,
 *  notes, lacks, sentences} The `ns` of the parts add up to the instance's `duration_ns`.
 * It is a TW_ERR_USAGE if the range has no complete instance. */
json_t *tw_report_explanation(const struct tw_query *query, const struct tw_subject *subject,
                              struct tw_choice choice, int64_t origin_ns, struct tw_error *err);

/* {findings: [{kind, severity, title, sentences, place, selector}], notes: [TEXT]}, worst first. */
json_t *tw_report_findings(const struct tw_query *query, int64_t origin_ns, struct tw_error *err);
