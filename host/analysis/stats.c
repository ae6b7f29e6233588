/* Statistics by site: from the running figures for the whole trace, and from a scan for a part of it. */
#include "analysis/percentile.h"
#include "analysis/scope.h"
#include "store/clock.h"

#define BINS_BUDGET (4u << 20) /* shared by all the percentiles of a pass */
#define MIN_BINS 16u
#define MAX_BINS (1u << 18)
#define MAX_WORKERS 8u
#define EVENTS_PER_WORKER 100000 /* fewer are not worth a thread */

enum {
    MEDIAN,
    P99,
    PERCENTILES
};

struct group {
    struct tw_stats_row row;
    struct tw_percentile percentiles[PERCENTILES];
};

struct stats {
    const struct tw_query *query;
    const bool *tracks;          /* by id; NULL for all */
    struct tw_durations scanned; /* unless the running figures serve */
    GArray *groups;
    uint32_t *group_numbers; /* index + 1, by key_of */
    size_t key_count;
    unsigned worker_count;
};

/* Scans its part of the blocks, on a thread of its own. */
struct worker {
    _Alignas(64) const struct stats *stats;
    unsigned part;
    tw_scan_visitor *visit;
    struct tw_scope scope; /* of the track that is being scanned */
    struct tw_durations durations;
    struct tw_percentile *percentiles; /* of each group in turn */
};

static enum tw_stats_kind kind_of(unsigned event_kind)
{
    if (event_kind == TW_EVENT_IRQ_ENTER) {
        return TW_STATS_INTERRUPT;
    }
    return event_kind == TW_EVENT_FRAME ? TW_STATS_FRAME : TW_STATS_ZONE;
}

static size_t key_of(tw_id site, unsigned event_kind)
{
    return (size_t)site * TW_STATS_KINDS + kind_of(event_kind);
}

static size_t entry_key(const struct tw_durations_entry *entry)
{
    return key_of(entry->site, entry->kind);
}

static int64_t ns_of(const struct tw_durations_entry *entry, uint64_t ticks)
{
    return tw_clock_duration(entry->ticks_per_second, ticks);
}

static int64_t sum(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static void add_entry(const struct tw_catalog *catalog, struct tw_stats_row *row,
                      const struct tw_durations_entry *entry)
{
    const struct tw_run_entry *run =
        tw_catalog_run(catalog, tw_catalog_stream_run(catalog, tw_track_stream(entry->slowest.track)));
    row->incomplete += entry->incomplete;
    if (entry->count == 0 || run == NULL) {
        return;
    }
    if (row->count == 0 || ns_of(entry, entry->max) > row->max_ns) {
        row->max_ns = ns_of(entry, entry->max);
        row->slowest_track = entry->slowest.track;
        row->slowest_depth = entry->slowest.depth;
        row->slowest_start_ns = tw_clock_ns(run, entry->slowest.start);
    }
    row->min_ns = row->count == 0 ? ns_of(entry, entry->min) : MIN(row->min_ns, ns_of(entry, entry->min));
    row->count += entry->count;
    row->total_ns = sum(row->total_ns, ns_of(entry, entry->total));
    row->self_ns = sum(row->self_ns, ns_of(entry, entry->self));
}

struct bucket {
    int64_t edge_ns;
    uint64_t count;
};

static int by_edge(const void *a, const void *b)
{
    int64_t first = ((const struct bucket *)a)->edge_ns;
    int64_t second = ((const struct bucket *)b)->edge_ns;
    return (first > second) - (first < second);
}

/* The value with this rank if every duration lay at the one edge of its bucket. The two edges bound the
 * true value, also where clocks of several rates make buckets overlap. */
static int64_t value_at_edge(struct tw_durations_entry *const *entries, size_t count, uint64_t rank,
                             uint64_t (*edge)(uint32_t bucket))
{
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(struct bucket));
    for (size_t i = 0; i < count; i++) {
        const struct tw_durations_entry *entry = entries[i];
        for (uint32_t at = 0; at < entry->bucket_count; at++) {
            uint64_t held = tw_durations_bucket(entry, at);
            if (held > 0) {
                uint64_t ticks = CLAMP(edge(entry->first_bucket + at), entry->min, entry->max);
                g_array_append_vals(buckets, &(struct bucket){ns_of(entry, ticks), held}, 1);
            }
        }
    }
    if (count > 1) {
        g_array_sort(buckets, by_edge);
    }
    uint64_t seen = 0;
    for (guint i = 0; i < buckets->len; i++) {
        seen += g_array_index(buckets, struct bucket, i).count;
        if (seen >= rank) {
            return g_array_index(buckets, struct bucket, i).edge_ns;
        }
    }
    return 0;
}

/* The entries are those of one site and kind, with different clock rates. */
static struct group make_group(const struct tw_catalog *catalog, struct tw_durations_entry *const *entries,
                               size_t count)
{
    static const unsigned percents[PERCENTILES] = {[MEDIAN] = 50, [P99] = 99};
    struct group group = {.row = {.kind = kind_of(entries[0]->kind), .site = entries[0]->site}};
    struct tw_stats_row *row = &group.row;
    for (size_t i = 0; i < count; i++) {
        add_entry(catalog, row, entries[i]);
    }
    if (row->count > 0) {
        row->mean_ns = (int64_t)(((uint64_t)row->total_ns + row->count / 2) / row->count);
        for (size_t i = 0; i < PERCENTILES; i++) {
            struct tw_percentile *percentile = &group.percentiles[i];
            percentile->rank = tw_nearest_rank(row->count, percents[i]);
            percentile->low = value_at_edge(entries, count, percentile->rank, tw_bucket_low);
            percentile->high = value_at_edge(entries, count, percentile->rank, tw_bucket_high);
        }
    }
    return group;
}

static int by_key(const void *a, const void *b)
{
    const struct tw_durations_entry *first = *(struct tw_durations_entry *const *)a;
    const struct tw_durations_entry *second = *(struct tw_durations_entry *const *)b;
    if (entry_key(first) != entry_key(second)) {
        return entry_key(first) < entry_key(second) ? -1 : 1;
    }
    return (first->slowest.serial > second->slowest.serial) -
           (first->slowest.serial < second->slowest.serial);
}

static void make_groups(struct stats *stats, const struct tw_table *table)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(table->count);
    for (uint32_t i = 0; i < table->count; i++) {
        g_ptr_array_add(sorted, tw_table_get(table, i));
    }
    g_ptr_array_sort(sorted, by_key);
    struct tw_durations_entry *const *entries = (struct tw_durations_entry *const *)sorted->pdata;

    g_array_set_size(stats->groups, 0);
    g_free(stats->group_numbers);
    stats->key_count = sorted->len > 0 ? entry_key(entries[sorted->len - 1]) + 1 : 0;
    stats->group_numbers = g_new0(uint32_t, stats->key_count);
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        while (end < sorted->len && entry_key(entries[end]) == entry_key(entries[first])) {
            end++;
        }
        struct group group = make_group(&stats->query->snapshot->catalog, entries + first, end - first);
        g_array_append_val(stats->groups, group);
        stats->group_numbers[entry_key(entries[first])] = stats->groups->len;
    }
}

static void *work(void *context)
{
    struct worker *worker = context;
    const struct stats *stats = worker->stats;
    struct tw_error cancelled = {0};
    bool goes_on = true;
    for (tw_id track = 1; goes_on && track <= stats->query->snapshot->catalog.tracks.count; track++) {
        if ((stats->tracks == NULL || stats->tracks[track]) &&
            tw_scope_of_track(stats->query, track, &worker->scope)) {
            goes_on = tw_scope_scan_part(&worker->scope, worker->part, stats->worker_count, worker->visit,
                                         worker, &cancelled);
        }
    }
    return NULL;
}

static bool scan_tracks(const struct stats *stats, struct worker *workers, tw_scan_visitor *visit,
                        struct tw_error *err)
{
    GThread *threads[MAX_WORKERS] = {NULL};
    for (unsigned i = stats->worker_count; i-- > 0;) {
        workers[i].stats = stats;
        workers[i].part = i;
        workers[i].visit = visit;
        if (i == 0 || (threads[i] = g_thread_try_new("scan", work, &workers[i], NULL)) == NULL) {
            work(&workers[i]);
        }
    }
    for (unsigned i = 0; i < stats->worker_count; i++) {
        g_clear_pointer(&threads[i], g_thread_join);
    }
    return tw_query_goes_on(stats->query, err);
}

static bool is_included(const struct worker *worker, const struct tw_span *span)
{
    uint64_t start = span->opened->start;
    return tw_span_is_counted(span) && start >= worker->scope.range.from && start < worker->scope.range.until;
}

static void add_to_durations(void *context, const struct tw_span *span, const struct tw_record *closing)
{
    (void)closing;
    struct worker *worker = context;
    if (is_included(worker, span)) {
        tw_durations_add(&worker->durations, span, tw_stream_owner(worker->scope.stream),
                         worker->scope.run->run->ticks_per_second);
    }
}

static bool count_durations(struct stats *stats, struct tw_error *err)
{
    struct worker workers[MAX_WORKERS] = {0};
    bool scanned = scan_tracks(stats, workers, add_to_durations, err);
    stats->scanned = workers[0].durations;
    for (unsigned i = 1; i < stats->worker_count; i++) {
        tw_durations_merge(&stats->scanned, &workers[i].durations);
        tw_durations_clear(&workers[i].durations);
    }
    return scanned;
}

static void add_to_percentiles(void *context, const struct tw_span *span, const struct tw_record *closing)
{
    (void)closing;
    struct worker *worker = context;
    const struct stats *stats = worker->stats;
    size_t key = key_of(span->opened->label, span->opened->kind);
    if (span->ending == TW_ENDED && is_included(worker, span) && key < stats->key_count &&
        stats->group_numbers[key] != 0) {
        struct tw_percentile *percentiles =
            &worker->percentiles[(size_t)(stats->group_numbers[key] - 1) * PERCENTILES];
        int64_t ns =
            tw_clock_duration(worker->scope.run->run->ticks_per_second, span->end - span->opened->start);
        tw_percentile_add(&percentiles[MEDIAN], ns);
        tw_percentile_add(&percentiles[P99], ns);
    }
}

static struct tw_percentile *percentile_at(const struct stats *stats, size_t index)
{
    return &g_array_index(stats->groups, struct group, index / PERCENTILES).percentiles[index % PERCENTILES];
}

/* One pass over the spans. */
static bool narrow(struct stats *stats, size_t count, uint32_t max_bins, struct tw_error *err)
{
    struct worker workers[MAX_WORKERS] = {0};
    g_autofree struct tw_percentile *copies = g_new(struct tw_percentile, stats->worker_count * count);
    for (unsigned part = 0; part < stats->worker_count; part++) {
        workers[part].percentiles = copies + part * count;
        for (size_t i = 0; i < count; i++) {
            workers[part].percentiles[i] = *percentile_at(stats, i);
            tw_percentile_begin(&workers[part].percentiles[i], max_bins);
        }
    }
    bool scanned = scan_tracks(stats, workers, add_to_percentiles, err);
    for (size_t i = 0; i < count; i++) {
        for (unsigned part = 1; part < stats->worker_count; part++) {
            tw_percentile_merge(&copies[i], &copies[part * count + i]);
        }
        tw_percentile_end(&copies[i]);
        *percentile_at(stats, i) = copies[i];
    }
    return scanned;
}

static bool make_exact(struct stats *stats, struct tw_error *err)
{
    size_t count = (size_t)stats->groups->len * PERCENTILES;
    for (;;) {
        size_t unknown = 0;
        for (size_t i = 0; i < count; i++) {
            unknown += percentile_at(stats, i)->low < percentile_at(stats, i)->high;
        }
        if (unknown == 0) {
            return true;
        }
        if (!narrow(stats, count,
                    (uint32_t)CLAMP(BINS_BUDGET / stats->worker_count / unknown, MIN_BINS, MAX_BINS), err)) {
            return false;
        }
    }
}

static bool compute(struct stats *stats, bool exact, struct tw_error *err)
{
    const struct tw_query *query = stats->query;
    struct tw_overview overview;
    tw_query_overview(query->snapshot, &overview);
    uint64_t events = 0;
    for (uint32_t id = 0; id < query->snapshot->streams.count; id++) {
        const struct tw_stream_view *view = tw_table_get(&query->snapshot->streams, id);
        events += view != NULL ? view->event_count : 0;
    }
    stats->worker_count =
        (unsigned)CLAMP(events / EVENTS_PER_WORKER, 1, MIN(g_get_num_processors(), MAX_WORKERS));
    if (stats->tracks == NULL && query->start_ns <= overview.start_ns && query->end_ns > overview.end_ns) {
        make_groups(stats, &query->snapshot->durations);
        if (!exact) {
            return true;
        }
        if (!make_exact(stats, err)) {
            return false;
        }
        /* The running figures include the spans of damaged chunks, so their ranks do not fit a scan. */
        if (tw_damage_counts(query->snapshot->loader.damage).gaps == 0) {
            return true;
        }
    }
    if (!count_durations(stats, err)) {
        return false;
    }
    make_groups(stats, &stats->scanned.entries);
    return !exact || make_exact(stats, err);
}

static int by_total(const void *a, const void *b)
{
    int64_t first = ((const struct group *)a)->row.total_ns;
    int64_t second = ((const struct group *)b)->row.total_ns;
    return (first < second) - (first > second);
}

static int64_t middle_of(const struct tw_percentile *percentile)
{
    return percentile->low + (percentile->high - percentile->low) / 2;
}

static bool list_rows(const struct tw_query *query, const bool *tracks, bool exact,
                      struct tw_stats_row **rows, size_t *count, struct tw_error *err)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct group));
    struct stats stats = {.query = query, .tracks = tracks, .groups = groups};
    bool computed = tw_query_goes_on(query, err) && compute(&stats, exact, err);
    tw_durations_clear(&stats.scanned);
    g_free(stats.group_numbers);

    g_array_sort(groups, by_total);
    *count = computed ? groups->len : 0;
    *rows = g_new(struct tw_stats_row, *count);
    for (size_t i = 0; i < *count; i++) {
        const struct group *group = &g_array_index(groups, struct group, i);
        (*rows)[i] = group->row;
        (*rows)[i].median_ns = middle_of(&group->percentiles[MEDIAN]);
        (*rows)[i].p99_ns = middle_of(&group->percentiles[P99]);
    }
    return computed;
}

bool tw_query_stats(const struct tw_query *query, bool exact, struct tw_stats_row **rows, size_t *count,
                    struct tw_error *err)
{
    return list_rows(query, NULL, exact, rows, count, err);
}

bool tw_query_stats_of(const struct tw_query *query, const bool *tracks, struct tw_stats_row **rows,
                       size_t *count, struct tw_error *err)
{
    return list_rows(query, tracks, true, rows, count, err);
}
