/* Statistics in the order of total, self or on-CPU time. */
#include "analysis/kernel/sheet.h"
#include "analysis/report.h"
#include "analysis/zones/zones.h"

static const char *const names[] = {"total", "self", "cpu"};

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

json_t *tw_report_ranking(const struct tw_query *query, enum tw_measure measure, bool exact,
                          struct tw_error *err)
{
    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    struct tw_groups cpu = tw_groups_new();
    bool ok =
        tw_query_stats(query, exact, &rows, &count, err) &&
        (measure != TW_BY_CPU || tw_query_instances(query, NULL, TW_WITH_CPU, add_cpu, &cpu, NULL, err));
    json_t *stats = ok ? tw_report_stats(query->snapshot, rows, count) : NULL;
    g_autofree char *key = g_strconcat(names[measure], "_ns", NULL);
    for (void *at = json_object_iter(stats); at != NULL; at = json_object_iter_next(stats, at)) {
        json_t *list = json_object_iter_value(at);
        for (size_t i = 0; measure == TW_BY_CPU && i < json_array_size(list); i++) {
            json_t *row = json_array_get(list, i);
            const struct tw_spread *spread =
                tw_groups_at(&cpu, (tw_id)json_integer_value(json_object_get(row, "site")), 0, 0);
            tw_row_int_if(row, "cpu_ns", spread->count > 0, spread->total);
            tw_row_count(row, "cpu_count", spread->count);
        }
        tw_rows_sort(list, key);
    }
    tw_groups_free(&cpu);
    return stats;
}
