/* CPU load: who had each core, in all and over time. */
#include "analysis/kernel/sweep.h"

struct piece {
    uint32_t bucket;
    int64_t ns;
};

/* One thread or interrupt on one core; or with actor 0, none. */
struct share {
    tw_id actor;
    uint64_t count;
    int64_t ns;
    int64_t *buckets;
    GArray *pending; /* struct piece: of the span that has not ended */
};

struct core {
    GTree *shares; /* by actor */
    struct share *recent;
};

struct load {
    struct tw_sheet sheet;
    struct core *cores;
    uint32_t bucket_count;
    int64_t bucket_ns;
    bool shows_buckets;
};

static int by_id(const void *a, const void *b, void *unused)
{
    (void)unused;
    return (a > b) - (a < b);
}

static void free_share(void *data)
{
    struct share *share = data;
    g_free(share->buckets);
    g_array_unref(share->pending);
    g_free(share);
}

static struct share *share_of(struct load *load, const struct tw_core *which, tw_id actor)
{
    struct core *core = &load->cores[which->index];
    if (core->recent == NULL || core->recent->actor != actor) {
        core->recent = g_tree_lookup(core->shares, GUINT_TO_POINTER(actor));
    }
    if (core->recent == NULL) {
        core->recent = g_new(struct share, 1);
        *core->recent = (struct share){actor, .buckets = g_new0(int64_t, load->bucket_count),
                                       .pending = g_array_new(false, false, sizeof(struct piece))};
        g_tree_insert(core->shares, GUINT_TO_POINTER(actor), core->recent);
    }
    return core->recent;
}

static void add_pieces(const struct load *load, GArray *pieces, int64_t start, int64_t end)
{
    int64_t origin = load->sheet.query.start_ns;
    for (start = MAX(start, origin); start < end;) {
        uint32_t bucket = (uint32_t)MIN((start - origin) / load->bucket_ns, load->bucket_count - 1);
        int64_t until =
            bucket + 1 < load->bucket_count ? MIN(end, origin + (bucket + 1) * load->bucket_ns) : end;
        struct piece *last = pieces->len > 0 ? &g_array_index(pieces, struct piece, pieces->len - 1) : NULL;
        if (last != NULL && last->bucket == bucket) {
            last->ns += until - start;
        } else {
            g_array_append_vals(pieces, &(struct piece){bucket, until - start}, 1);
        }
        start = until;
    }
}

static void on_slice(void *context, const struct tw_core *core, tw_id actor, int64_t start_ns, int64_t end_ns)
{
    add_pieces(context, share_of(context, core, actor)->pending, start_ns, end_ns);
}

static void on_begin(void *context, const struct tw_core *core, tw_id actor)
{
    share_of(context, core, actor)->count++;
}

/* `sign` is 1, 0 to drop them, or -1 to take them away. */
static void count_pending(struct share *share, int sign)
{
    for (guint i = 0; i < share->pending->len; i++) {
        const struct piece *piece = &g_array_index(share->pending, struct piece, i);
        int64_t ns = MAX(sign * piece->ns, -share->buckets[piece->bucket]);
        share->buckets[piece->bucket] += ns;
        share->ns += ns;
    }
    g_array_set_size(share->pending, 0);
}

static void on_end(void *context, const struct tw_core *core, tw_id actor, bool is_whole)
{
    struct load *load = context;
    count_pending(share_of(load, core, actor), is_whole);
    load->sheet.left_out += !is_whole && actor != 0;
}

struct vacancy {
    struct load *load;
    struct share *share;
};

/* No span covers the time in which no thread runs, so no gap has cut one. */
static void take_out_gap(void *context, const struct tw_gap_item *gap)
{
    struct vacancy *vacancy = context;
    add_pieces(vacancy->load, vacancy->share->pending, gap->start_ns,
               MIN(gap->end_ns, vacancy->load->sheet.query.end_ns));
    count_pending(vacancy->share, -1);
}

static void set_buckets(const struct load *load, json_t *row, const char *key, const int64_t *buckets)
{
    if (load->shows_buckets) {
        json_t *list = json_array();
        for (uint32_t i = 0; i < load->bucket_count; i++) {
            json_array_append_new(list, json_integer(buckets[i]));
        }
        json_object_set_new(row, key, list);
    }
}

static void set_load(json_t *row, int64_t ns, int64_t known_ns)
{
    json_object_set_new(row, "load", known_ns > 0 ? json_real((double)ns / (double)known_ns) : json_null());
}

static void add_core(struct load *load, const struct tw_core *core)
{
    struct tw_sheet *sheet = &load->sheet;
    GTree *shares = load->cores[core->index].shares;
    struct tw_period period = tw_sheet_period(sheet, core->run);
    if (period.start_ns == period.end_ns) {
        return;
    }
    if (core->track == 0) {
        tw_sheet_gaps(sheet, core->run, take_out_gap, &(struct vacancy){load, share_of(load, core, 0)});
    }
    int64_t known = 0, idle = 0, vacant = 0, interrupts = 0;
    int64_t *buckets = g_new0(int64_t, load->bucket_count);
    for (GTreeNode *node = g_tree_node_first(shares); node != NULL; node = g_tree_node_next(node)) {
        const struct share *share = g_tree_node_value(node);
        const struct tw_track *track = &sheet->tracks[share->actor];
        known += share->ns;
        vacant += share->actor == 0 ? share->ns : 0;
        idle += track->role == TW_AS_IDLE ? share->ns : 0;
        interrupts += track->kind == TW_TRACK_INTERRUPT ? share->ns : 0;
        for (uint32_t i = 0; i < load->bucket_count; i++) {
            buckets[i] += share->buckets[i];
        }
    }

    json_t *row = tw_sheet_row(sheet, json_object_get(sheet->result, "cores"), 0);
    tw_row_text(row, "name", sheet->tracks[core->track].name);
    tw_row_int_if(row, "track", core->track != 0, core->track);
    tw_row_int(row, "run", core->run);
    set_load(row, known - idle - vacant, known);
    tw_row_int(row, "threads_ns", known - idle - vacant - interrupts);
    tw_row_int(row, "interrupts_ns", interrupts);
    tw_row_int(row, "idle_ns", idle);
    tw_row_int(row, "no_thread_ns", vacant);
    tw_row_int(row, "unknown_ns", period.end_ns - period.start_ns - known);
    set_buckets(load, row, "known_buckets", buckets);
    g_free(buckets);

    for (GTreeNode *node = g_tree_node_first(shares); node != NULL; node = g_tree_node_next(node)) {
        const struct share *share = g_tree_node_value(node);
        const struct tw_track *track = &sheet->tracks[share->actor];
        if (share->actor != 0) {
            bool is_thread = track->kind == TW_TRACK_THREAD;
            row = tw_sheet_row(sheet, json_object_get(sheet->result, is_thread ? "threads" : "interrupts"),
                               share->actor);
            tw_row_track(sheet, row, "core", core->track);
            tw_row_count(row, "count", share->count);
            tw_row_int(row, "cpu_ns", share->ns);
            set_load(row, share->ns, known);
            if (is_thread) {
                json_object_set_new(row, "idle", json_boolean(track->role == TW_AS_IDLE));
            }
            set_buckets(load, row, "buckets", share->buckets);
        }
    }
}

static json_t *report(const struct tw_query *query, uint32_t count, bool shows_buckets, struct tw_error *err)
{
    struct load load = {.shows_buckets = shows_buckets};
    struct tw_sheet *sheet = &load.sheet;
    tw_sheet_open(sheet, query, err);
    uint64_t length = MAX((uint64_t)sheet->query.end_ns - (uint64_t)sheet->query.start_ns, 1);
    load.bucket_ns = (int64_t)MIN((length - 1) / count + 1, INT64_MAX);
    load.bucket_count = (uint32_t)((length - 1) / (uint64_t)load.bucket_ns + 1);
    if (shows_buckets) {
        tw_row_int(sheet->result, "bucket_ns", load.bucket_ns);
    }

    struct tw_sweep sweep;
    tw_sweep_open(&sweep, sheet, (struct tw_sweep_visitor){&load, on_slice, on_begin, on_end, NULL});
    load.cores = g_new0(struct core, sweep.cores->len);
    for (guint i = 0; i < sweep.cores->len; i++) {
        load.cores[i].shares = g_tree_new_full(by_id, NULL, NULL, free_share);
    }
    tw_sweep_run(&sweep);

    tw_sheet_list(sheet, "cores");
    json_t *threads = tw_sheet_list(sheet, "threads");
    json_t *interrupts = tw_sheet_list(sheet, "interrupts");
    for (guint i = 0; i < sweep.cores->len; i++) {
        add_core(&load, sweep.cores->pdata[i]);
        g_tree_unref(load.cores[i].shares);
    }
    tw_rows_sort(threads, "cpu_ns");
    tw_rows_sort(interrupts, "cpu_ns");
    g_free(load.cores);
    tw_sweep_close(&sweep);
    return tw_sheet_close(sheet);
}

json_t *tw_report_cpu(const struct tw_query *query, struct tw_error *err)
{
    return report(query, 1, false, err);
}

json_t *tw_report_load(const struct tw_query *query, uint32_t count, struct tw_error *err)
{
    return report(query, CLAMP(count, 1, TW_MAX_LOAD_BUCKETS), true, err);
}
