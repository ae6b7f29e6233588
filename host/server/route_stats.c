#include "analysis/zones/zones.h"
#include "server/routes.h"

bool tw_route_stats(struct tw_request *request)
{
    const struct tw_query *query = &request->query;
    int64_t asked_exact = 0;
    enum tw_measure measure;
    if (!tw_request_range(request) || !tw_request_integer(request, "exact", 0, 1, &asked_exact) ||
        !tw_measure_parse(tw_request_text(request, "by"), &measure, &request->err)) {
        return false;
    }
    /* A part of the trace has no histograms, so it is scanned in any case. */
    bool exact = asked_exact || query->start_ns != INT64_MIN || query->end_ns != INT64_MAX;
    struct tw_ranking ranking;
    if (!tw_query_ranking(query, measure, exact, &ranking, &request->err)) {
        return false;
    }
    request->text = g_string_free_to_bytes(tw_ranking_text(&ranking, request->origin_ns));
    g_free(ranking.rows);
    return true;
}
