/* The statistics of inferences and layers, with what ties each to the description of its model. */
#include "server/routes.h"
#include "server/subjects.h"

#define MAX_ROWS 2000 /* each costs the reading of a block */

struct example {
    const struct tw_snapshot *snapshot;
    json_t *row;
};

static void add_args(void *context, const struct tw_span_detail *detail)
{
    struct example *example = context;
    json_object_set_new(example->row, "args", tw_report_args(example->snapshot, detail->begin));
}

/* The spans of one site are all of one operator, so the slowest can speak for them. */
static bool add_row(struct tw_request *request, json_t *list, const struct tw_stats_row *row)
{
    struct tw_query query = request->query;
    struct example example = {query.snapshot, tw_report_stats_row(query.snapshot, row)};
    json_array_append_new(list, example.row);
    json_object_set_new(example.row, "args", json_array());
    query.start_ns = row->slowest_start_ns;
    return row->count == 0 || tw_query_span_detail(&query, row->slowest_track, row->slowest_depth, add_args,
                                                   &example, &request->err);
}

bool tw_route_models(struct tw_request *request)
{
    const struct tw_query *query = &request->query;
    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    if (!tw_request_range(request) || !tw_query_stats(query, false, &rows, &count, &request->err)) {
        return false;
    }
    json_t *inferences = json_array();
    json_t *layers = json_array();
    json_t *answer = json_pack("{so so so}", "inferences", inferences, "layers", layers, "descriptions",
                               tw_report_document(query->snapshot, "models"));
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const struct tw_stats_row *row = &rows[i];
        enum tw_subject subject = tw_subject_of(tw_query_site(query->snapshot, row->site));
        bool is_wanted =
            row->kind == TW_STATS_ZONE && (subject == TW_SUBJECT_INFERENCE || subject == TW_SUBJECT_LAYER);
        if (is_wanted && found++ < MAX_ROWS &&
            !add_row(request, subject == TW_SUBJECT_LAYER ? layers : inferences, row)) {
            json_decref(answer);
            return false;
        }
    }
    json_object_set_new(answer, "omitted", json_integer((json_int_t)(found - MIN(found, MAX_ROWS))));
    return tw_request_answer(request, answer);
}
