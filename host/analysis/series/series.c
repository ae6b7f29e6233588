/* Keeping samples within a bound, and the passes over the trace. */
#include <math.h>

#include "analysis/ranks.h"
#include "analysis/series/gather.h"

#define MAX_KEPT (1u << 21)
#define MIN_KEPT 64 /* of each series, however many there are */
#define MAX_BINS (1u << 20)

static guint hash_series(const void *key)
{
    const struct tw_series *series = key;
    return g_str_hash(series->name) * 997 + series->kind * TW_MEASURE_COUNT + series->measure;
}

static gboolean are_one_series(const void *first, const void *second)
{
    const struct tw_series *a = first;
    const struct tw_series *b = second;
    return a->kind == b->kind && a->measure == b->measure && strcmp(a->name, b->name) == 0;
}

static void free_series(void *object)
{
    struct tw_series *series = object;
    g_free(series->name);
    g_array_unref(series->runs);
    g_array_unref(series->kept);
    g_array_unref(series->partials);
    g_free(series);
}

struct tw_series *tw_series_find(const struct tw_series_set *set, enum tw_series_kind kind,
                                 enum tw_measure measure, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_hash_table_lookup(set->by_key, &(struct tw_series){kind, measure, .name = valid});
}

bool tw_gather_wants(const struct tw_series_set *set, enum tw_series_kind kind, enum tw_measure measure)
{
    return set->again != NULL ? set->again->kind == kind && set->again->measure == measure
                              : set->wants(set->context, kind, measure, NULL);
}

struct tw_series *tw_gather_series(struct tw_series_set *set, enum tw_series_kind kind,
                                   enum tw_measure measure, const char *name, tw_id run)
{
    struct tw_series *series = tw_series_find(set, kind, measure, name);
    if (series == NULL) {
        series = g_new(struct tw_series, 1);
        *series = (struct tw_series){kind, measure, g_utf8_make_valid(name, -1),
                                     g_array_new(false, false, sizeof(tw_id)),
                                     .kept = g_array_new(false, false, sizeof(struct tw_datum))};
        series->partials = g_array_new(false, false, sizeof(struct tw_partial));
        series->is_wanted = set->wants(set->context, kind, measure, series->name);
        g_ptr_array_add(set->all, series);
        g_hash_table_add(set->by_key, series);
    }
    guint at = series->runs->len;
    while (at > 0 && g_array_index(series->runs, tw_id, at - 1) != run) {
        at--;
    }
    if (at == 0) {
        g_array_append_val(series->runs, run);
    }
    struct tw_run_info info;
    if (tw_measures[measure].unit == TW_UNIT_NS && tw_query_run(set->sheet.query.snapshot, run, &info)) {
        series->tick = fmax(series->tick, 1e9 / (double)info.run.ticks_per_second);
    }
    return series;
}

/* ---- Keeping ---- */

/* By chance, and not every other one, which would miss half of anything that alternates. */
static bool survives(uint64_t number, unsigned halvings)
{
    uint64_t mixed = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return ((mixed ^ mixed >> 32) & ((UINT64_C(1) << halvings) - 1)) == 0;
}

static void halve(struct tw_series_set *set, struct tw_series *series)
{
    struct tw_datum *samples = (struct tw_datum *)(void *)series->kept->data;
    GArray *fewer = g_array_new(false, false, sizeof *samples);
    series->thinning++;
    for (guint i = 0; i < series->kept->len; i++) {
        if (survives((uint64_t)series->thinning << 56 | i, 1)) {
            g_array_append_val(fewer, samples[i]);
        }
    }
    set->kept_count -= series->kept->len - fewer->len;
    g_array_unref(series->kept);
    series->kept = fewer;
}

/* Halve those that have more than half their share, so that this is not needed again soon. */
static void make_room(struct tw_series_set *set)
{
    size_t users = 0;
    for (guint i = 0; i < set->all->len; i++) {
        users += ((struct tw_series *)set->all->pdata[i])->count > 0;
    }
    for (guint i = 0; i < set->all->len; i++) {
        struct tw_series *series = set->all->pdata[i];
        if (series->kept->len > MAX(MAX_KEPT / 2 / MAX(users, 1), MIN_KEPT)) {
            halve(set, series);
        }
    }
}

/* Integers in the order of the values, at the cost of a double's last bit, so that any two can be subtracted.
 */
static int64_t key_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int64_t size = (int64_t)(bits << 1 >> 2);
    return value < 0 ? -size : size;
}

static double value_of(int64_t key)
{
    uint64_t bits = (uint64_t)ABS(key) << 1;
    double size;
    memcpy(&size, &bits, sizeof size);
    return key < 0 ? -size : size;
}

void tw_gather_add(struct tw_series_set *set, struct tw_series *series, double value, double weight,
                   struct tw_spot spot)
{
    if (set->again == series && isfinite(value)) {
        tw_percentile_add(&set->percentile, key_of(value));
    }
    if (set->again != NULL || !series->is_wanted) {
        return;
    }
    if (!isfinite(value)) {
        series->left_out++;
        series->non_numbers++;
        if (isinf(value) && series->infinity_at[value < 0].track == 0) {
            series->infinity_at[value < 0] = spot;
        }
        return;
    }
    if (series->count == 0 || value < series->min) {
        series->min = value;
        series->min_at = spot;
    }
    if (series->count == 0 || value > series->max) {
        series->max = value;
        series->max_at = spot;
    }
    series->total += value * weight;
    series->weight += weight;
    if (survives(series->count++, series->thinning)) {
        g_array_append_vals(series->kept, &(struct tw_datum){spot.start_ns, value}, 1);
        if (++set->kept_count > MAX(MAX_KEPT, (size_t)2 * MIN_KEPT * set->all->len)) {
            make_room(set);
        }
    }
}

/* ---- Passes ---- */

static bool pass(struct tw_series_set *set, struct tw_error *err)
{
    set->sheet.err = err;
    for (guint i = 0; i < set->all->len; i++) {
        ((struct tw_series *)set->all->pdata[i])->previous = (struct tw_spot){0};
    }
    tw_gather_spans(set);
    tw_gather_schedule(set);
    tw_gather_readings(set);
    tw_gather_flows(set);
    return set->sheet.ok;
}

static int by_time(const void *first, const void *second)
{
    const struct tw_datum *a = first;
    const struct tw_datum *b = second;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

struct tw_series_set *tw_series_gather(const struct tw_query *query, tw_series_chooser *wants,
                                       const void *context, struct tw_error *err)
{
    struct tw_series_set *set = g_new(struct tw_series_set, 1);
    *set = (struct tw_series_set){.wants = wants,
                                  .context = context,
                                  .all = g_ptr_array_new_with_free_func(free_series),
                                  .by_key = g_hash_table_new(hash_series, are_one_series)};
    tw_sheet_open(&set->sheet, &(struct tw_query){query->snapshot, INT64_MIN, INT64_MAX, query->cancel}, err);
    if (pass(set, err)) {
        tw_gather_losses(set); /* last, as the others may have met damage */
    }
    if (!set->sheet.ok) {
        tw_series_set_free(set);
        return NULL;
    }
    for (guint i = 0; i < set->all->len; i++) {
        g_array_sort(((struct tw_series *)set->all->pdata[i])->kept, by_time);
    }
    return set;
}

void tw_series_set_free(struct tw_series_set *set)
{
    if (set != NULL) {
        set->sheet.ok = false; /* its result is not wanted */
        tw_sheet_close(&set->sheet);
        g_hash_table_unref(set->by_key);
        g_ptr_array_unref(set->all);
        g_free(set->holes);
        g_free(set);
    }
}

const GPtrArray *tw_series_all(const struct tw_series_set *set)
{
    return set->all;
}

bool tw_series_percentile(struct tw_series_set *set, const struct tw_series *series, double percent,
                          double *out, struct tw_error *err)
{
    return tw_series_ranked(set, series, tw_fractional_rank(series->count, percent), out, err);
}

bool tw_series_ranked(struct tw_series_set *set, const struct tw_series *series, uint64_t rank, double *out,
                      struct tw_error *err)
{
    if (series->kept->len == series->count) {
        g_autofree double *values = g_new(double, series->count);
        for (guint i = 0; i < series->kept->len; i++) {
            values[i] = g_array_index(series->kept, struct tw_datum, i).value;
        }
        *out = tw_select(values, series->count, rank);
        return true;
    }
    set->again = series;
    set->percentile =
        (struct tw_percentile){.rank = rank, .low = key_of(series->min), .high = key_of(series->max)};
    while (set->sheet.ok && set->percentile.low < set->percentile.high) {
        tw_percentile_begin(&set->percentile, MAX_BINS);
        pass(set, err);
        tw_percentile_end(&set->percentile);
    }
    set->again = NULL;
    *out = value_of(set->percentile.low);
    return set->sheet.ok;
}
