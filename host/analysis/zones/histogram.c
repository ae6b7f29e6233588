/* Find zone: the durations of one subject as a histogram, whole and in groups. The first pass finds the
 * extremes, the second fills the bars, and the others make the percentiles exact. */
#include <math.h>

#include "analysis/kernel/sheet.h"
#include "analysis/percentile.h"
#include "analysis/report.h"
#include "analysis/zones/nearest.h"
#include "analysis/zones/summary.h"
#include "analysis/zones/zones.h"

#define BARS 40
#define MAX_GROUPS 200
#define BINS_BUDGET (1u << 21)

static const struct {
    const char *key;
    unsigned percent;
} ranks[] = {{"median", 50}, {"p99", 99}};

struct group {
    char *name;
    struct tw_spread spread;
    struct tw_sample min, max, at_rank[G_N_ELEMENTS(ranks)];
    struct tw_percentile percentiles[G_N_ELEMENTS(ranks)];
    uint64_t counts[BARS];
    struct tw_sample longest[BARS];
};

struct histogram {
    const struct tw_query *query;
    const struct tw_subject *subject;
    enum tw_measure measure;
    const char *grouping, *argument;
    void (*pass)(struct histogram *histogram, struct group *group, const struct tw_sample *sample);
    GPtrArray *groups; /* the first is the whole */
    GHashTable *by_name;
    json_t *arguments; /* their names are the keys */
    uint64_t left_out, unmeasured, seen;
    int64_t edges[BARS + 1];
    uint32_t bar_count;
};

static struct group *add_group(struct histogram *histogram, const char *name)
{
    struct group *group = g_new0(struct group, 1);
    group->name = g_strdup(name);
    g_ptr_array_add(histogram->groups, group);
    return group;
}

/* The text of the argument that groups are made by; NULL if the instance lacks it. */
static char *read_arguments(struct histogram *histogram, const struct tw_instance *instance)
{
    char *found = NULL;
    const struct tw_event *events[] = {instance->begin, instance->end};
    for (size_t i = 0; i < G_N_ELEMENTS(events) && events[i] != NULL; i++) {
        json_t *args =
            events[i]->args_size > 0 ? tw_report_args(histogram->query->snapshot, events[i]) : NULL;
        for (size_t k = 0; k < json_array_size(args); k++) {
            const char *name = json_string_value(json_object_get(json_array_get(args, k), "name"));
            if (json_object_size(histogram->arguments) < MAX_GROUPS) {
                json_object_set_new(histogram->arguments, name, json_null());
            }
            if (found == NULL && histogram->argument != NULL &&
                g_ascii_strcasecmp(name, histogram->argument) == 0) {
                found = g_strdup(json_string_value(json_object_get(json_array_get(args, k), "text")));
            }
        }
        json_decref(args);
    }
    return found;
}

static struct group *group_of(struct histogram *histogram, const struct tw_instance *instance)
{
    const struct tw_snapshot *snapshot = histogram->query->snapshot;
    g_autofree char *value = histogram->argument != NULL ? read_arguments(histogram, instance) : NULL;
    const char *name = value;
    struct tw_track_info info;
    if (histogram->argument == NULL && g_ascii_strcasecmp(histogram->grouping, "thread") == 0) {
        name = tw_query_track(snapshot, instance->track, &info) ? info.track.name : NULL;
    } else if (histogram->argument == NULL && tw_query_site(snapshot, instance->parent) != NULL) {
        name = tw_query_site(snapshot, instance->parent)->name;
    }
    name = name != NULL ? name : "(none)";
    struct group *group = g_hash_table_lookup(histogram->by_name, name);
    if (group == NULL && histogram->groups->len > MAX_GROUPS) {
        group = g_hash_table_lookup(histogram->by_name, name = "(others)");
    }
    if (group == NULL) {
        group = add_group(histogram, name);
        g_hash_table_insert(histogram->by_name, group->name, group);
    }
    return group;
}

static bool take_instance(void *context, const struct tw_instance *instance)
{
    struct histogram *histogram = context;
    const int64_t times[] = {instance->total_ns, instance->self_ns, instance->cpu_ns};
    struct tw_sample sample = tw_sample_of(instance, times[histogram->measure]);
    if (histogram->seen++ < MAX_GROUPS) {
        g_free(read_arguments(histogram, instance));
    }
    histogram->unmeasured += sample.ns < 0;
    if (sample.ns >= 0) {
        histogram->pass(histogram, histogram->groups->pdata[0], &sample);
        if (histogram->grouping != NULL) {
            histogram->pass(histogram, group_of(histogram, instance), &sample);
        }
    }
    return true;
}

static void find_extremes(struct histogram *histogram, struct group *group, const struct tw_sample *sample)
{
    (void)histogram;
    group->min = group->spread.count == 0 || sample->ns < group->min.ns ? *sample : group->min;
    group->max = tw_spread_add(&group->spread, sample->ns, sample->start_ns) ? *sample : group->max;
}

static void narrow(struct histogram *histogram, struct group *group, const struct tw_sample *sample)
{
    (void)histogram;
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        tw_percentile_add(&group->percentiles[i], sample->ns);
    }
}

static void fill_bars(struct histogram *histogram, struct group *group, const struct tw_sample *sample)
{
    uint32_t bar = 0;
    while (bar + 1 < histogram->bar_count && sample->ns >= histogram->edges[bar + 1]) {
        bar++;
    }
    if (group->counts[bar]++ == 0 || sample->ns > group->longest[bar].ns) {
        group->longest[bar] = *sample;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        if (group->at_rank[i].track == 0 && sample->ns == group->percentiles[i].low) {
            group->at_rank[i] = *sample;
        }
    }
}

static bool run_pass(struct histogram *histogram,
                     void (*pass)(struct histogram *, struct group *, const struct tw_sample *),
                     struct tw_error *err)
{
    unsigned with = (histogram->measure == TW_BY_CPU ? TW_WITH_CPU : 0) |
                    (histogram->argument != NULL || pass == find_extremes ? TW_WITH_ARGS : 0);
    histogram->pass = pass;
    histogram->unmeasured = 0;
    return tw_query_instances(histogram->query, histogram->subject, with, take_instance, histogram,
                              &histogram->left_out, err);
}

static struct tw_percentile *percentile_at(const struct histogram *histogram, size_t index)
{
    struct group *group = histogram->groups->pdata[index / G_N_ELEMENTS(ranks)];
    return &group->percentiles[index % G_N_ELEMENTS(ranks)];
}

static bool find_percentiles(struct histogram *histogram, struct tw_error *err)
{
    size_t count = histogram->groups->len * G_N_ELEMENTS(ranks);
    for (size_t i = 0; i < count; i++) {
        const struct group *group = histogram->groups->pdata[i / G_N_ELEMENTS(ranks)];
        *percentile_at(histogram, i) = (struct tw_percentile){
            tw_nearest_rank(group->spread.count, ranks[i % G_N_ELEMENTS(ranks)].percent), group->min.ns,
            .high = group->max.ns};
    }
    for (bool ok = true; ok;) {
        bool is_open = false;
        for (size_t i = 0; i < count; i++) {
            tw_percentile_begin(percentile_at(histogram, i), (uint32_t)(BINS_BUDGET / count));
            is_open |= percentile_at(histogram, i)->bins != NULL;
        }
        if (!is_open) {
            return true;
        }
        ok = run_pass(histogram, narrow, err);
        for (size_t i = 0; i < count; i++) {
            tw_percentile_end(percentile_at(histogram, i));
        }
    }
    return false;
}

/* Each bar is the same factor wider than the one before. */
static void place_edges(struct histogram *histogram, int64_t min, int64_t max)
{
    double low = (double)MAX(min, 1);
    histogram->edges[0] = min;
    for (uint32_t i = 1; i <= BARS; i++) {
        int64_t edge = i == BARS ? max + 1 : llround(low * pow(((double)max + 1) / low, (double)i / BARS));
        if (edge > histogram->edges[histogram->bar_count] && (edge <= max || i == BARS)) {
            histogram->edges[++histogram->bar_count] = edge;
        }
    }
}

static json_t *report_group(const struct histogram *histogram, const struct group *group)
{
    json_t *out = json_object();
    bool has_any = group->spread.count > 0;
    tw_row_text(out, "name", group->name);
    tw_row_count(out, "count", group->spread.count);
    tw_row_int(out, "total_ns", group->spread.total);
    int64_t count = (int64_t)MAX(group->spread.count, 1);
    tw_row_int_if(out, "mean_ns", has_any, (group->spread.total + count / 2) / count);
    json_object_set_new(out, "min", has_any ? tw_report_sample(&group->min) : json_null());
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        json_object_set_new(out, ranks[i].key, has_any ? tw_report_sample(&group->at_rank[i]) : json_null());
    }
    json_object_set_new(out, "max", has_any ? tw_report_sample(&group->max) : json_null());
    json_t *bars = json_array();
    for (uint32_t i = 0; i < histogram->bar_count; i++) {
        json_array_append_new(
            bars, json_pack("{sI so}", "count", (json_int_t)group->counts[i], "longest",
                            group->counts[i] > 0 ? tw_report_sample(&group->longest[i]) : json_null()));
    }
    json_object_set_new(out, "bars", bars);
    return out;
}

static json_t *report(const struct histogram *histogram)
{
    json_t *edges = json_array();
    json_t *groups = json_array();
    json_t *arguments = json_array();
    for (uint32_t i = 0; histogram->bar_count > 0 && i <= histogram->bar_count; i++) {
        json_array_append_new(edges, json_integer(histogram->edges[i]));
    }
    for (guint i = 1; i < histogram->groups->len; i++) {
        json_array_append_new(groups, report_group(histogram, histogram->groups->pdata[i]));
    }
    tw_rows_sort(groups, "total_ns");
    for (void *at = json_object_iter(histogram->arguments); at != NULL;
         at = json_object_iter_next(histogram->arguments, at)) {
        json_array_append_new(arguments, json_string(json_object_iter_key(at)));
    }
    return json_pack("{so sI sI so so so so}", "subject", tw_report_subject(histogram->subject), "left_out",
                     (json_int_t)histogram->left_out, "unmeasured", (json_int_t)histogram->unmeasured,
                     "arguments", arguments, "edges_ns", edges, "all",
                     report_group(histogram, histogram->groups->pdata[0]), "groups", groups);
}

static bool check_argument(const struct histogram *histogram, struct tw_error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool is_known = histogram->argument == NULL || histogram->seen == 0;
    for (void *at = json_object_iter(histogram->arguments); at != NULL && !is_known;
         at = json_object_iter_next(histogram->arguments, at)) {
        g_ptr_array_add(names, (char *)json_object_iter_key(at));
        is_known = g_ascii_strcasecmp(json_object_iter_key(at), histogram->argument) == 0;
    }
    if (is_known) {
        return true;
    }
    g_autofree char *nearest = tw_nearest_names(histogram->argument, (const char **)names->pdata, names->len);
    return tw_fail(err, TW_ERR_USAGE, "%s has no argument %s%s", histogram->subject->name,
                   histogram->argument, nearest);
}

static void free_group(void *group)
{
    g_free(((struct group *)group)->name);
    g_free(group);
}

json_t *tw_report_histogram(const struct tw_query *query, const struct tw_subject *subject,
                            enum tw_measure measure, const char *grouping, struct tw_error *err)
{
    const char *argument =
        grouping != NULL && g_ascii_strncasecmp(grouping, "arg:", 4) == 0 ? grouping + 4 : NULL;
    if (grouping != NULL && argument == NULL && g_ascii_strcasecmp(grouping, "thread") != 0 &&
        g_ascii_strcasecmp(grouping, "parent") != 0) {
        tw_fail(err, TW_ERR_USAGE, "%s: groups are by thread, parent or arg:NAME", grouping);
        return NULL;
    }
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    struct histogram histogram = {query,
                                  subject,
                                  measure,
                                  grouping,
                                  argument,
                                  .groups = groups,
                                  .by_name = by_name,
                                  .arguments = json_object()};
    const struct group *all = add_group(&histogram, subject->name);
    bool ok = run_pass(&histogram, find_extremes, err) && check_argument(&histogram, err);
    if (ok && all->spread.count > 0) {
        place_edges(&histogram, all->min.ns, all->max.ns);
        ok = find_percentiles(&histogram, err) && run_pass(&histogram, fill_bars, err);
    }
    json_t *result = ok ? report(&histogram) : NULL;
    json_decref(histogram.arguments);
    return result;
}
