/* Statistics in the order of total, self or on-CPU time. */
#include "analysis/kernel/sheet.h"
#include "analysis/report.h"
#include "analysis/zones/zones.h"

static const char *const names[] = {"total", "self", "cpu"};

const char *const tw_ranking_lists[TW_STATS_KINDS] = {
    [TW_STATS_ZONE] = "zones", [TW_STATS_INTERRUPT] = "interrupts", [TW_STATS_FRAME] = "frames"};

bool tw_measure_parse(const char *text, enum tw_measure *measure, struct tw_error *err)
{
    for (*measure = 0; *measure < G_N_ELEMENTS(names); (*measure)++) {
        if (text == NULL || g_ascii_strcasecmp(text, names[*measure]) == 0) {
            return true;
        }
    }
    return tw_fail(err, TW_ERR_USAGE, "%s: the time to measure must be total, self or cpu", text);
}

static bool add_cpu(void *groups, const struct tw_instance *instance)
{
    if (instance->cpu_ns >= 0) {
        tw_spread_add(tw_groups_at(groups, instance->site, 0, 0), instance->cpu_ns, instance->start_ns);
    }
    return true;
}

static int greatest_first(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct tw_ranked *a = first;
    const struct tw_ranked *b = second;
    return (a->measured_ns < b->measured_ns) - (a->measured_ns > b->measured_ns);
}

bool tw_query_ranking(const struct tw_query *query, enum tw_measure measure, bool exact,
                      struct tw_ranking *ranking, struct tw_error *err)
{
    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    struct tw_groups cpu = tw_groups_new();
    bool ok =
        tw_query_stats(query, exact, &rows, &count, err) &&
        (measure != TW_BY_CPU || tw_query_instances(query, NULL, TW_WITH_CPU, add_cpu, &cpu, NULL, err));
    count = ok ? count : 0;
    *ranking = (struct tw_ranking){query->snapshot, measure, g_new(struct tw_ranked, count), count};
    for (size_t i = 0; i < count; i++) {
        const struct tw_stats_row *row = &rows[i];
        if (measure == TW_BY_CPU) {
            const struct tw_spread *spread = tw_groups_at(&cpu, row->site, 0, 0);
            ranking->rows[i] = (struct tw_ranked){*row, spread->total, spread->count};
        } else {
            ranking->rows[i] =
                (struct tw_ranked){*row, measure == TW_BY_SELF ? row->self_ns : row->total_ns, 0};
        }
    }
    g_qsort_with_data(ranking->rows, (gint)count, sizeof *ranking->rows, greatest_first, NULL);
    tw_groups_free(&cpu);
    return ok;
}

json_t *tw_report_ranked(const struct tw_ranking *ranking, const struct tw_ranked *ranked)
{
    json_t *row = tw_report_stats_row(ranking->snapshot, &ranked->row);
    if (ranking->measure == TW_BY_CPU) {
        tw_row_int_if(row, "cpu_ns", ranked->cpu_count > 0, ranked->measured_ns);
        tw_row_count(row, "cpu_count", ranked->cpu_count);
    }
    return row;
}

json_t *tw_report_ranking(const struct tw_query *query, enum tw_measure measure, bool exact,
                          struct tw_error *err)
{
    struct tw_ranking ranking;
    if (!tw_query_ranking(query, measure, exact, &ranking, err)) {
        return NULL;
    }
    json_t *stats = json_object();
    for (size_t kind = 0; kind < TW_STATS_KINDS; kind++) {
        json_object_set_new(stats, tw_ranking_lists[kind], json_array());
    }
    for (size_t i = 0; i < ranking.count; i++) {
        const struct tw_ranked *at = &ranking.rows[i];
        json_array_append_new(json_object_get(stats, tw_ranking_lists[at->row.kind]),
                              tw_report_ranked(&ranking, at));
    }
    g_free(ranking.rows);
    return stats;
}
