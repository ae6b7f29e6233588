#include "server/request.h"

#include <inttypes.h>
#include <string.h>

const char *tw_request_text(const struct tw_request *request, const char *name)
{
    return g_hash_table_lookup(request->params, name);
}

bool tw_request_require(struct tw_request *request, const char *name)
{
    return tw_request_text(request, name) != NULL ||
           tw_fail(&request->err, TW_ERR_USAGE, "the parameter %s is missing", name);
}

bool tw_request_integer(struct tw_request *request, const char *name, int64_t min, int64_t max, int64_t *out)
{
    const char *text = tw_request_text(request, name);
    return text == NULL || g_ascii_string_to_signed(text, 10, min, max, out, NULL) ||
           tw_fail(&request->err, TW_ERR_USAGE,
                   "%s is '%.40s', but must be a whole number from %" PRId64 " to %" PRId64, name, text, min,
                   max);
}

bool tw_request_time(struct tw_request *request, const char *name, int64_t *out)
{
    if (tw_request_text(request, name) == NULL) {
        return true;
    }
    int64_t time = 0;
    if (!tw_request_integer(request, name, INT64_MIN, INT64_MAX, &time)) {
        return false;
    }
    return !__builtin_add_overflow(time, request->origin_ns, out) ||
           tw_fail(&request->err, TW_ERR_USAGE, "%s plus origin_ns does not fit in 64 bits", name);
}

bool tw_request_range(struct tw_request *request)
{
    struct tw_query *query = &request->query;
    if (!tw_request_time(request, "start_ns", &query->start_ns) ||
        !tw_request_time(request, "end_ns", &query->end_ns)) {
        return false;
    }
    return query->start_ns < query->end_ns ||
           tw_fail(&request->err, TW_ERR_USAGE, "end_ns must be greater than start_ns");
}

bool tw_request_track(struct tw_request *request, tw_id *out)
{
    int64_t id = *out;
    struct tw_track_info info;
    if (!tw_request_integer(request, "track", 1, UINT32_MAX, &id)) {
        return false;
    }
    *out = (tw_id)id;
    return id == 0 || tw_query_track(request->query.snapshot, *out, &info) ||
           tw_fail(&request->err, TW_ERR_USAGE, "the trace has no track %u", (unsigned)id);
}

bool tw_request_answer(struct tw_request *request, json_t *json)
{
    tw_report_count_from(json, request->origin_ns);
    request->json = json;
    return json != NULL;
}

json_t *tw_request_string(const char *text)
{
    return text != NULL ? tw_report_text(text, strlen(text)) : json_null();
}
