/* Ranking, Find zone and search, as JSON that `stats` and the HTTP API share. docs/explain.md gives every
 * field. Each function returns a new reference, or NULL after a failure. */
#pragma once

#include "analysis/zones/subject.h"

enum tw_measure {
    TW_BY_TOTAL,
    TW_BY_SELF,
    TW_BY_CPU,
};

/* `text` is total, self or cpu; NULL is the first. */
TW_MUST_CHECK bool tw_measure_parse(const char *text, enum tw_measure *measure, struct tw_error *err);

/* As tw_report_stats, greatest first. By time on a CPU each row also has `cpu_ns`, and `cpu_count`: how many
 * of its instances the trace gives that time for. */
json_t *tw_report_ranking(const struct tw_query *query, enum tw_measure measure, bool exact,
                          struct tw_error *err);

/* {subject, left_out, unmeasured, arguments, edges_ns, all: GROUP, groups: [GROUP]}. `grouping` is NULL,
 * thread, parent or arg:NAME. */
json_t *tw_report_histogram(const struct tw_query *query, const struct tw_subject *subject,
                            enum tw_measure measure, const char *grouping, struct tw_error *err);

/* {subjects, messages, more}: the first `limit` of each that hold the text, whatever its case. */
json_t *tw_report_search(const struct tw_query *query, const char *text, enum tw_level min_level,
                         uint32_t limit, struct tw_error *err);

bool tw_message_holds(const struct tw_snapshot *snapshot, const struct tw_event *message, const char *text);
