#include "server/routes.h"

#define DEFAULT_LIMIT 100
#define MAX_LIMIT 1000

struct list {
    const struct tw_snapshot *snapshot;
    json_t *instants;
    int64_t limit;
    bool more;
};

static bool add(void *context, const struct tw_event_item *item)
{
    struct list *list = context;
    list->more = (int64_t)json_array_size(list->instants) == list->limit;
    if (!list->more) {
        json_array_append_new(list->instants, tw_report_instant(list->snapshot, item));
    }
    return !list->more;
}

bool tw_route_instants(struct tw_request *request)
{
    int64_t track = 0, limit = DEFAULT_LIMIT;
    if (!tw_request_range(request) || !tw_request_integer(request, "track", 1, UINT32_MAX, &track) ||
        !tw_request_integer(request, "limit", 1, MAX_LIMIT, &limit)) {
        return false;
    }
    struct list list = {request->query.snapshot, json_array(), limit, false};
    struct tw_event_filter filter = {.track = (tw_id)track, .kinds = 1u << TW_EVENT_INSTANT};
    if (!tw_query_events(&request->query, &filter, add, &list, &request->err)) {
        json_decref(list.instants);
        return false;
    }
    return tw_request_answer(request, json_pack("{so sb}", "instants", list.instants, "more", list.more));
}
