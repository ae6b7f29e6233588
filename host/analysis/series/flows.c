/* The latency of flows: from the first event with a name and id to the last. */
#include "analysis/series/gather.h"

#define MAX_OPEN (1u << 19)

struct flow {
    struct tw_series *series;
    struct tw_spot spot;
    uint64_t events;
    bool has_begin;
};

struct flows {
    struct tw_series_set *set;
    GTree *open;       /* from the name and the id, as bytes */
    GHashTable *begun; /* the series in which some flow has a begin */
    GHashTable *ended; /* likewise */
};

static void add_latency(struct tw_series_set *set, const struct flow *flow, bool is_whole)
{
    if (is_whole && flow->events > 1) {
        tw_gather_add(set, flow->series, (double)(flow->spot.end_ns - flow->spot.start_ns), 1, flow->spot);
    } else {
        tw_gather_unended(set, flow->series, flow->spot);
    }
}

static bool add_event(void *context, const struct tw_event_item *item)
{
    struct flows *flows = context;
    const struct tw_sheet *sheet = &flows->set->sheet;
    const struct tw_site *site = tw_query_site(sheet->query.snapshot, item->event.site);
    struct tw_series *series =
        tw_gather_series(flows->set, TW_OF_FLOW, TW_MEASURE_LATENCY, site != NULL ? site->name : "",
                         sheet->tracks[item->event.track].run);
    struct tw_value args[2];
    tw_event_args(&item->event, args, 2);
    uint64_t phase = args[1].type == TW_VALUE_UINT ? args[1].u : TW_FLOW_STEP;
    GByteArray *bytes =
        g_byte_array_append(g_byte_array_new(), (guint8 *)series->name, strlen(series->name) + 1);
    tw_value_append(bytes, args[0]);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);

    struct flow *flow = g_tree_lookup(flows->open, key);
    if (flow != NULL && phase == TW_FLOW_BEGIN && flow->has_begin) { /* the id is used again */
        add_latency(flows->set, flow, !g_hash_table_contains(flows->ended, series));
        flow = NULL;
    }
    if (flow == NULL && g_tree_nnodes(flows->open) >= (int)MAX_OPEN) {
        series->is_lower_bound = true;
        return true;
    }
    if (flow == NULL) {
        flow = g_new(struct flow, 1);
        *flow = (struct flow){series, .spot = {item->time_ns, item->time_ns, item->event.track, 0}};
        g_tree_replace(flows->open, g_bytes_ref(key), flow);
    }
    flow->events++;
    flow->spot.end_ns = item->time_ns;
    flow->has_begin |= phase == TW_FLOW_BEGIN;
    if (phase != TW_FLOW_STEP) {
        g_hash_table_add(phase == TW_FLOW_BEGIN ? flows->begun : flows->ended, series);
    }
    if (phase == TW_FLOW_END) {
        add_latency(flows->set, flow, flow->has_begin || !g_hash_table_contains(flows->begun, series));
        g_tree_remove(flows->open, key);
    }
    return true;
}

static int compare_keys(const void *a, const void *b, void *unused)
{
    (void)unused;
    return g_bytes_compare(a, b);
}

void tw_gather_flows(struct tw_series_set *set)
{
    struct tw_sheet *sheet = &set->sheet;
    if (!sheet->ok || !tw_gather_wants(set, TW_OF_FLOW, TW_MEASURE_LATENCY)) {
        return;
    }
    g_autoptr(GTree) open = g_tree_new_full(compare_keys, NULL, (GDestroyNotify)g_bytes_unref, g_free);
    g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ended = g_hash_table_new(NULL, NULL);
    sheet->ok = tw_query_events(&sheet->query, &(struct tw_event_filter){.kinds = 1u << TW_EVENT_FLOW},
                                add_event, &(struct flows){set, open, begun, ended}, sheet->err);
    for (GTreeNode *node = g_tree_node_first(open); node != NULL; node = g_tree_node_next(node)) {
        struct flow *flow = g_tree_node_value(node);
        bool lacks_end = g_hash_table_contains(ended, flow->series);
        flow->spot.end_ns = lacks_end ? sheet->query.end_ns - 1 : flow->spot.end_ns;
        add_latency(set, flow,
                    !lacks_end && (flow->has_begin || !g_hash_table_contains(begun, flow->series)));
    }
}
