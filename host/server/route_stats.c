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
    json_t *stats = tw_report_ranking(query, measure, exact, &request->err);
    if (stats == NULL) {
        return false;
    }
    json_object_set_new(stats, "exact", json_boolean(exact));
    return tw_request_answer(request, stats);
}
