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

struct tw_ranked {
    struct tw_stats_row row;
    int64_t measured_ns;
    uint64_t cpu_count; /* how many of its instances the trace gives the time on a CPU for */
};

/* A row's JSON is twenty times its size here, so it is made for one row at a time. */
struct tw_ranking {
    const struct tw_snapshot *snapshot;
    enum tw_measure measure;
    bool is_exact;
    struct tw_ranked *rows; /* greatest first; free them with g_free */
    size_t count;
};

TW_MUST_CHECK bool tw_query_ranking(const struct tw_query *query, enum tw_measure measure, bool exact,
                                    struct tw_ranking *ranking, struct tw_error *err);

/* As tw_report_stats_row. By time on a CPU it also has `cpu_ns` and `cpu_count`. */
json_t *tw_report_ranked(const struct tw_ranking *ranking, const struct tw_ranked *ranked);

/* One line of ASCII: {zones: [ROW], interrupts: [ROW], frames: [ROW], exact}. Times count from `origin_ns`.
 */
GString *tw_ranking_text(const struct tw_ranking *ranking, int64_t origin_ns);

/* {subject, left_out, unmeasured, arguments, edges_ns, all: GROUP, groups: [GROUP]}. `grouping` is NULL,
 * thread, parent or arg:NAME. */
json_t *tw_report_histogram(const struct tw_query *query, const struct tw_subject *subject,
                            enum tw_measure measure, const char *grouping, struct tw_error *err);

/* {subjects, messages, more}: the first `limit` of each that hold the text, whatever its case. */
json_t *tw_report_search(const struct tw_query *query, const char *text, enum tw_level min_level,
                         uint32_t limit, struct tw_error *err);

bool tw_message_holds(const struct tw_snapshot *snapshot, const struct tw_event *message, const char *text);
