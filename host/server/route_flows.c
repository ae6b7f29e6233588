/* The figures of flows, and their hops to draw. */
#include "analysis/flows/flows.h"
#include "analysis/kernel/sheet.h"
#include "server/routes.h"

#define DEFAULT_LIMIT 1000
#define MAX_LIMIT 100000
#define MIN_REACH_NS 1000000000 /* how far outside the range a hop's ends are looked for */

/* One to a line. NULL for the trace's own. */
static GStrv rules_of(const struct tw_request *request)
{
    const char *text = tw_request_text(request, "rules");
    if (text == NULL) {
        return NULL;
    }
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    g_autoptr(GStrvBuilder) rules = g_strv_builder_new();
    for (GStrv line = lines; *line != NULL; line++) {
        if (g_strstrip(*line)[0] != '\0') {
            g_strv_builder_add(rules, *line);
        }
    }
    return g_strv_builder_end(rules);
}

bool tw_route_flows(struct tw_request *request)
{
    g_auto(GStrv) rules = rules_of(request);
    return tw_request_range(request) &&
           tw_request_answer(request,
                             tw_report_flows(&request->query, (const char *const *)rules, &request->err));
}

struct hops {
    const struct tw_query *range;
    json_t *list;
    int64_t limit;
    bool has_more;
};

static json_t *report_end(const struct tw_flow_mark *mark, int64_t ns)
{
    json_t *end = json_object();
    tw_row_count(end, "track", mark->track);
    tw_row_int(end, "time_ns", ns);
    tw_row_int_if(end, "depth", mark->zone != 0, mark->depth);
    return end;
}

static bool add_hops(void *context, const struct tw_flow *flow)
{
    struct hops *hops = context;
    for (const struct tw_flow_mark *to = flow->marks + 1; to < flow->marks + flow->mark_count; to++) {
        const struct tw_flow_mark *from = to - 1;
        if (MAX(from->end_ns, to->start_ns) < hops->range->start_ns ||
            MIN(from->end_ns, to->start_ns) >= hops->range->end_ns) {
            continue;
        }
        if (json_array_size(hops->list) == (size_t)hops->limit) {
            hops->has_more = true;
            return false;
        }
        json_t *hop =
            json_pack("{so so}", "from", report_end(from, from->end_ns), "to", report_end(to, to->start_ns));
        tw_row_text(hop, "name", flow->name);
        tw_row_text(hop, "id", flow->id);
        tw_row_int(hop, "start_ns", flow->start_ns);
        json_array_append_new(hops->list, hop);
    }
    return true;
}

bool tw_route_hops(struct tw_request *request)
{
    g_auto(GStrv) rules = rules_of(request);
    json_auto_t *list = json_array();
    struct hops hops = {&request->query, list, DEFAULT_LIMIT, false};
    if (!tw_request_range(request) || !tw_request_integer(request, "limit", 1, MAX_LIMIT, &hops.limit)) {
        return false;
    }
    struct tw_query wider = request->query;
    wider.start_ns = CLAMP(wider.start_ns, INT64_MIN / 8, INT64_MAX / 8);
    wider.end_ns = CLAMP(wider.end_ns, INT64_MIN / 8, INT64_MAX / 8);
    int64_t reach_ns = MAX(wider.end_ns - wider.start_ns, MIN_REACH_NS);
    wider.start_ns -= reach_ns;
    wider.end_ns += reach_ns;
    return tw_query_flows_by(&wider, (const char *const *)rules, add_hops, &hops, &request->err) &&
           tw_request_answer(request, json_pack("{sO sb}", "hops", list, "more", hops.has_more));
}
