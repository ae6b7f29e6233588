#include "server/routes.h"

bool tw_route_stats(struct tw_request *request)
{
    const struct tw_query *query = &request->query;
    int64_t asked_exact = 0;
    if (!tw_request_range(request) || !tw_request_integer(request, "exact", 0, 1, &asked_exact)) {
        return false;
    }
    /* A part of the trace has no histograms, so it is scanned in any case. */
    bool exact = asked_exact || query->start_ns != INT64_MIN || query->end_ns != INT64_MAX;
    struct tw_stats_row *rows;
    size_t count;
    if (!tw_query_stats(query, exact, &rows, &count, &request->err)) {
        return false;
    }
    json_t *stats = tw_report_stats(query->snapshot, rows, count);
    g_free(rows);
    json_object_set_new(stats, "exact", json_boolean(exact));
    return tw_request_answer(request, stats);
}
