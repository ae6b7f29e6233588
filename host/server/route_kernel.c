/* The kernel's tables, for any range. */
#include <string.h>

#include "analysis/kernel/tables.h"
#include "server/routes.h"

enum {
    DEFAULT_COUNT = 100,
    MAX_LIMIT = 1000,
};

static const struct {
    const char *name;
    tw_table_report *report;
} tables[] = {
    {"cpu", tw_report_cpu},           {"threads", tw_report_threads}, {"jobs", tw_report_jobs},
    {"objects", tw_report_objects},   {"heap", tw_report_heap},       {"stacks", tw_report_stacks},
    {"wakeups", tw_report_wakeups},   {"states", tw_report_states},   {"intervals", tw_report_intervals},
    {"counters", tw_report_counters},
};

bool tw_route_table(struct tw_request *request)
{
    if (!tw_request_require(request, "name") || !tw_request_range(request)) {
        return false;
    }
    const char *name = tw_request_text(request, "name");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (strcmp(name, tables[i].name) == 0) {
            return tw_request_answer(request, tables[i].report(&request->query, &request->err));
        }
    }
    return tw_fail(&request->err, TW_ERR_USAGE, "there is no table '%.40s'", name);
}

bool tw_route_load(struct tw_request *request)
{
    int64_t columns = DEFAULT_COUNT;
    return tw_request_range(request) &&
           tw_request_integer(request, "columns", 1, TW_MAX_LOAD_BUCKETS, &columns) &&
           tw_request_answer(request, tw_report_load(&request->query, (uint32_t)columns, &request->err));
}

bool tw_route_object(struct tw_request *request)
{
    int64_t limit = DEFAULT_COUNT;
    tw_id track = 0;
    return tw_request_range(request) && tw_request_require(request, "track") &&
           tw_request_track(request, &track) && tw_request_integer(request, "limit", 1, MAX_LIMIT, &limit) &&
           tw_request_answer(request,
                             tw_report_object(&request->query, track, (uint32_t)limit, &request->err));
}

bool tw_route_arrows(struct tw_request *request)
{
    int64_t limit = DEFAULT_COUNT;
    return tw_request_range(request) && tw_request_integer(request, "limit", 1, MAX_LIMIT, &limit) &&
           tw_request_answer(request, tw_report_arrows(&request->query, (uint32_t)limit, &request->err));
}
