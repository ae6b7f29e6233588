/* Memory regions, CPU load and die temperature: the last sample, the extremes, and a small history. */
#include <math.h>

#include "decode/zephyr/gauges.h"
#include "server/routes.h"
#include "server/subjects.h"

#define MAX_GAUGES 256
#define MAX_COLUMNS 1000

struct gauge {
    const struct tw_snapshot *snapshot;
    enum tw_subject wanted;
    json_t *json; /* NULL unless the track is such a gauge */
    json_t *points;
    GArray *ends; /* the starts of the run's gaps, and then its end */
    guint ends_passed;
    uint64_t count;
    double min, max, last;
};

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static bool take_last(void *context, const struct tw_event_item *item)
{
    struct gauge *gauge = context;
    const struct tw_site *site = tw_query_site(gauge->snapshot, item->event.site);
    if (tw_subject_of(site) == gauge->wanted) {
        const char *region = gauge->wanted == TW_SUBJECT_MEMORY ? site->name + strlen(TW_GAUGE_MEMORY) : NULL;
        gauge->json = json_pack("{so so}", "region", tw_request_string(region), "args",
                                tw_report_args(gauge->snapshot, &item->event));
    }
    return false;
}

static void note_gap(void *context, const struct tw_gap_item *gap)
{
    struct gauge *gauge = context;
    g_array_append_val(gauge->ends, gap->start_ns);
}

/* A value holds until the next sample, the next gap or the end of the run. */
static void add_point(void *context, const struct tw_counter_item *item)
{
    struct gauge *gauge = context;
    json_t *last_end =
        json_object_get(json_array_get(gauge->points, json_array_size(gauge->points) - 1), "end_ns");
    json_integer_set(last_end, MIN(json_integer_value(last_end), item->start_ns));
    while (g_array_index(gauge->ends, int64_t, gauge->ends_passed) < item->end_ns &&
           gauge->ends_passed + 1 < gauge->ends->len) {
        gauge->ends_passed++;
    }
    json_array_append_new(
        gauge->points, json_pack("{sI sI so so so}", "start_ns", (json_int_t)item->start_ns, "end_ns",
                                 (json_int_t)g_array_index(gauge->ends, int64_t, gauge->ends_passed), "min",
                                 number(item->min), "max", number(item->max), "last", number(item->last)));
    gauge->count += item->count;
    gauge->min = fmin(gauge->min, item->min);
    gauge->max = fmax(gauge->max, item->max);
    gauge->last = item->last;
}

static bool describe(struct tw_request *request, struct gauge *gauge, tw_id id, const struct tw_track *track,
                     int64_t columns)
{
    const struct tw_query *query = &request->query;
    struct tw_run_info run;
    tw_query_run(query->snapshot, track->run, &run);
    int64_t resolution = (run.end_ns - run.start_ns) / columns;
    g_autoptr(GArray) ends = gauge->ends = g_array_new(false, false, sizeof(int64_t));
    json_object_set_new(gauge->json, "points", gauge->points = json_array());
    if (!tw_query_gaps(query, track->run, resolution, note_gap, gauge, &request->err)) {
        return false;
    }
    g_array_append_val(ends, run.end_ns);
    if (!tw_query_counter(query, id, resolution, add_point, gauge, &request->err)) {
        return false;
    }
    json_object_update_new(gauge->json,
                           json_pack("{sI sI so sI so so so}", "track", (json_int_t)id, "run",
                                     (json_int_t)track->run, "name", tw_request_string(track->name), "count",
                                     (json_int_t)gauge->count, "min", number(gauge->min), "max",
                                     number(gauge->max), "last", number(gauge->last)));
    return true;
}

static bool read_subject(struct tw_request *request, enum tw_subject *subject)
{
    for (*subject = TW_SUBJECT_MEMORY; *subject < TW_SUBJECT_COUNT; (*subject)++) {
        if (g_strcmp0(tw_request_text(request, "subject"), tw_subject_name(*subject)) == 0) {
            return true;
        }
    }
    return tw_fail(&request->err, TW_ERR_USAGE, "subject must be memory, cpu_load or die_temp");
}

bool tw_route_gauges(struct tw_request *request)
{
    const struct tw_snapshot *snapshot = request->query.snapshot;
    enum tw_subject subject;
    int64_t columns = 100;
    if (!read_subject(request, &subject) ||
        !tw_request_integer(request, "columns", 1, MAX_COLUMNS, &columns)) {
        return false;
    }
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    json_t *gauges = json_array();
    bool ok = true;
    bool more = false;
    for (tw_id id = overview.track_count; id > 0 && ok && !more; id--) {
        struct tw_track_info info;
        struct gauge gauge = {snapshot, subject, .min = NAN, .max = NAN, .last = NAN};
        struct tw_event_filter last = {.track = id, .kinds = 1u << TW_EVENT_COUNTER, .backwards = true};
        if (tw_query_track(snapshot, id, &info) && info.track.kind == TW_TRACK_COUNTER) {
            ok = tw_query_events(&request->query, &last, take_last, &gauge, &request->err);
        }
        more = gauge.json != NULL && json_array_size(gauges) == MAX_GAUGES;
        if (gauge.json != NULL && !more) {
            ok = ok && describe(request, &gauge, id, &info.track, columns);
            json_array_insert(gauges, 0, gauge.json);
        }
        json_decref(gauge.json);
    }
    if (!ok) {
        json_decref(gauges);
        return false;
    }
    return tw_request_answer(request, json_pack("{so sb so}", "gauges", gauges, "more", more, "static_memory",
                                                tw_report_document(snapshot, "static_memory")));
}
