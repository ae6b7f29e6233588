#include "server/routes.h"

struct finder {
    const struct tw_snapshot *snapshot;
    enum tw_track_kind kind;
    json_t *span;
};

static json_t *args_of(const struct tw_snapshot *snapshot, const struct tw_event *event)
{
    return event != NULL ? tw_report_args(snapshot, event) : json_array();
}

static void describe(void *context, const struct tw_span_detail *detail)
{
    static const char *const states[] = {
        [TW_SPAN_COMPLETE] = "complete",
        [TW_SPAN_INCOMPLETE] = "incomplete",
        [TW_SPAN_OPEN] = "open",
    };
    struct finder *finder = context;
    const struct tw_span_item *span = &detail->span;
    bool on_cpu = finder->kind == TW_TRACK_CPU;

    struct tw_site site = {.name = "", .file = ""};
    struct tw_track_info thread;
    if (on_cpu && tw_query_track(finder->snapshot, span->label, &thread)) {
        site.name = thread.track.name;
    } else if (!on_cpu && tw_query_site(finder->snapshot, span->label) != NULL) {
        site = *tw_query_site(finder->snapshot, span->label);
    }

    json_t *json = json_pack("{sI sI sI sI ss}", "label", (json_int_t)span->label, "start_ns",
                             (json_int_t)span->start_ns, "end_ns", (json_int_t)span->end_ns, "self_ns",
                             (json_int_t)detail->self_ns, "state", states[span->state]);
    json_object_set_new(json, "duration_ns", json_integer(span->longest_ns));
    json_object_set_new(json, "name", tw_request_string(site.name));
    json_object_set_new(json, "file", tw_request_string(site.file));
    json_object_set_new(json, "line", json_integer(site.line));
    /* The argument of a switch is the id of the track that `name` already gives. */
    json_object_set_new(json, "begin_args", args_of(finder->snapshot, on_cpu ? NULL : detail->begin));
    json_object_set_new(json, "end_args", args_of(finder->snapshot, on_cpu ? NULL : detail->end));
    finder->span = json;
}

bool tw_route_span(struct tw_request *request)
{
    struct tw_query *query = &request->query;
    int64_t track = 0, depth = 0;
    if (!tw_request_require(request, "track") || !tw_request_require(request, "time_ns") ||
        !tw_request_integer(request, "track", 1, UINT32_MAX, &track) ||
        !tw_request_integer(request, "depth", 0, UINT32_MAX, &depth) ||
        !tw_request_time(request, "time_ns", &query->start_ns)) {
        return false;
    }
    struct tw_track_info info;
    if (!tw_query_track(query->snapshot, track, &info)) {
        return tw_fail(&request->err, TW_ERR_USAGE, "the trace has no track %u", (unsigned)track);
    }
    struct finder finder = {query->snapshot, info.track.kind, NULL};
    if (depth < info.depth_count &&
        !tw_query_span_detail(query, track, depth, describe, &finder, &request->err)) {
        json_decref(finder.span);
        return false;
    }
    return tw_request_answer(request, json_pack("{so?}", "span", finder.span));
}
