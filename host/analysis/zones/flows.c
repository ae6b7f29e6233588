#include "analysis/zones/flows.h"

#include "analysis/offsets.h"

struct naming {
    GPtrArray *subjects;
    GHashTable *seen;
    uint64_t left;
};

static bool add_name(void *context, const struct tw_flow *flow)
{
    struct naming *naming = context;
    if (!g_hash_table_contains(naming->seen, flow->name)) {
        char *name = g_utf8_make_valid(flow->name, -1);
        struct tw_subject subject = {TW_SUBJECT_FLOW,
                                     name,
                                     g_strconcat("flow:", name, NULL),
                                     "",
                                     .source = 1,
                                     .ids = g_array_new(FALSE, FALSE, sizeof(tw_id))};
        g_ptr_array_add(naming->subjects, g_memdup2(&subject, sizeof subject));
        g_hash_table_add(naming->seen, g_strdup(flow->name));
    }
    return --naming->left > 0;
}

bool tw_subject_add_flows(const struct tw_query *query, uint64_t limit, GPtrArray *subjects,
                          struct tw_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return tw_query_flows(query, add_name, &(struct naming){subjects, seen, limit}, err);
}

bool tw_flow_is_of(const struct tw_flow *flow, const char *name)
{
    g_autofree char *valid = g_utf8_validate(flow->name, -1, NULL) ? NULL : g_utf8_make_valid(flow->name, -1);
    return strcmp(valid != NULL ? valid : flow->name, name) == 0;
}

struct visit {
    const struct tw_snapshot *snapshot;
    struct tw_reading *reading;
};

static bool take_flow(void *context, const struct tw_flow *flow)
{
    const struct visit *visit = context;
    struct tw_reading *reading = visit->reading;
    if (!tw_flow_is_of(flow, reading->subject->name)) {
        return true;
    }
    int64_t ns = flow->end_ns - flow->start_ns;
    if (!flow->is_whole || ns < 0 ||
        !tw_query_offset(visit->snapshot, flow->marks->run, flow->marks[flow->mark_count - 1].run).is_known) {
        reading->left_out++;
        return true;
    }
    return reading->visit(reading->context, &(struct tw_instance){.track = flow->marks->track,
                                                                  .parent = flow->marks->zone,
                                                                  .start_ns = flow->start_ns,
                                                                  .end_ns = flow->end_ns,
                                                                  .total_ns = ns,
                                                                  .self_ns = ns,
                                                                  .cpu_ns = -1});
}

bool tw_query_flow_instances(const struct tw_query *query, struct tw_reading *reading, struct tw_error *err)
{
    return tw_query_flows(query, take_flow, &(struct visit){query->snapshot, reading}, err);
}
