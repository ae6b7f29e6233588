/* The figures of flows: latency by name, and transport time by hop. */
#include "analysis/flows/flows.h"
#include "analysis/flows/rules.h"
#include "analysis/kernel/sheet.h"
#include "analysis/offsets.h"
#include "analysis/percentile.h"
#include "analysis/ranks.h"
#include "analysis/report.h"

#define MAX_KEPT (1u << 21) /* values; past that, percentiles take further passes */
#define MAX_BINS (1u << 21)
#define MAX_HOPS 4096

static const struct {
    unsigned percent;
    const char *key;
} percentiles[] = {{50, "median_ns"}, {90, "p90_ns"}, {99, "p99_ns"}};

#define PERCENTILE_COUNT G_N_ELEMENTS(percentiles)

enum crossing {
    NOTHING,
    THREADS,
    PROCESSES,
    DEVICES
};

/* The latency of a name, or one of its hops. */
struct figure {
    json_t *row; /* in the result */
    uint64_t count, incomplete, unaligned, past_limit;
    double total, lead; /* the latter sums how long after its flow's start each began */
    int64_t min, max, error_ns;
    enum crossing crossing;
    json_t *slowest;
    GArray *kept; /* of double; NULL once there are too many */
    struct tw_percentile percentiles[PERCENTILE_COUNT];
};

struct tally {
    const struct tw_snapshot *snapshot;
    json_t *flows;
    GHashTable *by_name, *by_hop;
    GPtrArray *figures;
    size_t kept_count;
    bool is_again;
};

struct sample {
    const struct tw_flow_mark *from, *to;
    int64_t start_ns, end_ns;
};

static void free_figure(void *object)
{
    struct figure *figure = object;
    json_decref(figure->slowest);
    g_clear_pointer(&figure->kept, g_array_unref);
    g_free(figure);
}

static struct figure *add_figure(struct tally *tally, json_t *list)
{
    struct figure *figure = g_new0(struct figure, 1);
    figure->row = json_object();
    figure->kept = tally->kept_count <= MAX_KEPT ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
    json_array_append_new(list, figure->row);
    g_ptr_array_add(tally->figures, figure);
    return figure;
}

static struct figure *latency_of(struct tally *tally, const char *name)
{
    struct figure *figure = g_hash_table_lookup(tally->by_name, name);
    if (figure == NULL) {
        figure = add_figure(tally, tally->flows);
        tw_row_text(figure->row, "name", name);
        json_object_set_new(figure->row, "hops", json_array());
        g_hash_table_insert(tally->by_name, g_strdup(name), figure);
    }
    return figure;
}

static json_t *report_station(const struct tw_flow_station *station)
{
    json_t *row = json_object();
    tw_row_text(row, "service", station->service);
    tw_row_text(row, "place", station->place);
    return row;
}

/* NULL if it is new and there are too many. */
static struct figure *hop_of(struct tally *tally, const struct figure *latency, const struct sample *hop)
{
    gint64 key = (gint64)hop->from->station->number << 32 | hop->to->station->number;
    struct figure *figure = g_hash_table_lookup(tally->by_hop, &key);
    if (figure == NULL && g_hash_table_size(tally->by_hop) < MAX_HOPS) {
        figure = add_figure(tally, json_object_get(latency->row, "hops"));
        json_object_set_new(figure->row, "from", report_station(hop->from->station));
        json_object_set_new(figure->row, "to", report_station(hop->to->station));
        g_hash_table_insert(tally->by_hop, g_memdup2(&key, sizeof key), figure);
    }
    return figure;
}

static void keep(struct tally *tally, struct figure *figure, int64_t ns)
{
    if (figure->kept == NULL) {
        return;
    }
    g_array_append_vals(figure->kept, &(double){(double)ns}, 1);
    if (++tally->kept_count > MAX_KEPT) {
        for (guint i = 0; i < tally->figures->len; i++) {
            g_clear_pointer(&((struct figure *)tally->figures->pdata[i])->kept, g_array_unref);
        }
    }
}

static void add(struct tally *tally, struct figure *figure, const struct tw_flow *flow, struct sample sample)
{
    int64_t ns = sample.end_ns - sample.start_ns;
    struct tw_offset offset =
        tw_query_offset_at(tally->snapshot, sample.from->run, sample.to->run, sample.end_ns);
    if (tally->is_again) {
        for (size_t i = 0; offset.is_known && i < PERCENTILE_COUNT; i++) {
            tw_percentile_add(&figure->percentiles[i], ns);
        }
        return;
    }
    enum crossing crossing = !offset.is_shared                        ? DEVICES
                             : sample.from->run != sample.to->run     ? PROCESSES
                             : sample.from->track != sample.to->track ? THREADS
                                                                      : NOTHING;
    figure->crossing = MAX(figure->crossing, crossing);
    figure->lead += (double)(sample.start_ns - flow->start_ns);
    if (!offset.is_known) {
        figure->unaligned++;
        return;
    }
    if (figure->count == 0 || ns > figure->max) {
        figure->max = ns;
        json_decref(figure->slowest);
        figure->slowest = json_object();
        tw_row_text(figure->slowest, "id", flow->id);
        tw_row_int(figure->slowest, "start_ns", sample.start_ns);
        tw_row_int(figure->slowest, "end_ns", sample.end_ns);
        tw_row_count(figure->slowest, "track", sample.from->track);
    }
    figure->min = figure->count++ == 0 ? ns : MIN(figure->min, ns);
    figure->total += (double)ns;
    figure->error_ns = MAX(figure->error_ns, offset.error_ns);
    keep(tally, figure, ns);
}

static bool add_flow(void *context, const struct tw_flow *flow)
{
    struct tally *tally = context;
    struct figure *latency = latency_of(tally, flow->name);
    const struct tw_flow_mark *last = &flow->marks[flow->mark_count - 1];
    bool is_past_limit = flow->is_past_limit;
    if (flow->is_whole) {
        add(tally, latency, flow, (struct sample){flow->marks, last, flow->start_ns, flow->end_ns});
    }
    for (const struct tw_flow_mark *from = flow->marks; from < last && !flow->is_past_limit; from++) {
        if (from[1].unseen != NULL) {
            continue;
        }
        struct sample sample = {from, from + 1, from->end_ns, from[1].start_ns};
        struct figure *hop = hop_of(tally, latency, &sample);
        if (hop != NULL) {
            add(tally, hop, flow, sample);
        }
        is_past_limit |= hop == NULL;
    }
    latency->incomplete += !tally->is_again && !flow->is_whole;
    latency->past_limit += !tally->is_again && is_past_limit;
    return true;
}

/* ---- Percentiles ---- */

static void aim(struct figure *figure)
{
    for (size_t i = 0; figure->count > 0 && i < PERCENTILE_COUNT; i++) {
        struct tw_percentile *percentile = &figure->percentiles[i];
        *percentile = (struct tw_percentile){.rank = tw_nearest_rank(figure->count, percentiles[i].percent),
                                             .low = figure->min,
                                             .high = figure->max};
        if (figure->kept != NULL) {
            percentile->low = percentile->high =
                (int64_t)tw_select((double *)(void *)figure->kept->data, figure->count, percentile->rank);
        }
    }
}

static struct tw_percentile *percentile_at(const struct tally *tally, size_t index)
{
    struct figure *figure = tally->figures->pdata[index / PERCENTILE_COUNT];
    return &figure->percentiles[index % PERCENTILE_COUNT];
}

static bool narrow(struct tally *tally, const struct tw_query *query, const char *const *rules,
                   struct tw_error *err)
{
    size_t count = tally->figures->len * PERCENTILE_COUNT;
    tally->is_again = true;
    for (bool ok = true;;) {
        bool is_needed = false;
        for (size_t i = 0; ok && i < count; i++) {
            tw_percentile_begin(percentile_at(tally, i), MAX_BINS / count);
            is_needed |= percentile_at(tally, i)->bins != NULL;
        }
        if (!is_needed) {
            return ok;
        }
        ok = tw_query_flows_by(query, rules, add_flow, tally, err);
        for (size_t i = 0; i < count; i++) {
            tw_percentile_end(percentile_at(tally, i));
        }
    }
}

/* ---- The result ---- */

static void fill_row(const struct figure *figure)
{
    static const char *const crossings[] = {"nothing", "threads", "processes", "devices"};
    json_t *row = figure->row;
    bool has_any = figure->count > 0;
    tw_row_count(row, "count", figure->count);
    tw_row_count(row, "unaligned", figure->unaligned);
    if (json_object_get(row, "hops") != NULL) {
        tw_row_count(row, "incomplete", figure->incomplete);
        tw_row_count(row, "past_limit", figure->past_limit);
    } else {
        tw_row_text(row, "crosses", crossings[figure->crossing]);
        tw_row_int(row, "order", -(int64_t)(figure->lead / (double)(figure->count + figure->unaligned)));
    }
    tw_row_int_if(row, "min_ns", has_any, figure->min);
    tw_row_int_if(row, "mean_ns", has_any, has_any ? (int64_t)(figure->total / (double)figure->count) : 0);
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        tw_row_int_if(row, percentiles[i].key, has_any, figure->percentiles[i].low);
    }
    tw_row_int_if(row, "max_ns", has_any, figure->max);
    tw_row_int_if(row, "error_ns", has_any, figure->error_ns);
    json_object_set(row, "slowest", has_any ? figure->slowest : json_null());
}

static void put_in_order(json_t *flows)
{
    tw_rows_sort(flows, "count");
    for (size_t i = 0; i < json_array_size(flows); i++) {
        json_t *hops = json_object_get(json_array_get(flows, i), "hops");
        tw_rows_sort(hops, "order");
        for (size_t k = 0; k < json_array_size(hops); k++) {
            json_object_del(json_array_get(hops, k), "order");
        }
    }
}

json_t *tw_report_flows(const struct tw_query *query, const char *const *rules, struct tw_error *err)
{
    g_autoptr(GArray) parsed = tw_flow_rules_of(query->snapshot, rules, err);
    json_auto_t *result = json_pack("{s[] s[]}", "flows", "rules");
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_hop = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GPtrArray) figures = g_ptr_array_new_with_free_func(free_figure);
    struct tally tally = {query->snapshot, json_object_get(result, "flows"), by_name, by_hop,
                          .figures = figures};
    if (parsed == NULL || !tw_query_flows_by(query, rules, add_flow, &tally, err)) {
        return NULL;
    }
    for (guint i = 0; i < figures->len; i++) {
        aim(figures->pdata[i]);
    }
    if (!narrow(&tally, query, rules, err)) {
        return NULL;
    }
    for (guint i = 0; i < figures->len; i++) {
        fill_row(figures->pdata[i]);
    }
    put_in_order(tally.flows);
    for (guint i = 0; i < parsed->len; i++) {
        json_array_append_new(json_object_get(result, "rules"),
                              json_string(g_array_index(parsed, struct tw_flow_rule, i).text));
    }
    return json_incref(result);
}
