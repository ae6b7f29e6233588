/* Statistics in the order of total, self or on-CPU time. */
#include "analysis/kernel/sheet.h"
#include "analysis/report.h"
#include "analysis/zones/zones.h"

static const char *const names[] = {"total", "self", "cpu"};

static const char *const lists[TW_STATS_KINDS] = {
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
    *ranking = (struct tw_ranking){query->snapshot, measure, exact, g_new(struct tw_ranked, count), count};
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

GString *tw_ranking_text(const struct tw_ranking *ranking, int64_t origin_ns)
{
    GString *out = g_string_new("{");
    for (size_t kind = 0; kind < TW_STATS_KINDS; kind++) {
        g_string_append_printf(out, "\"%s\": [", lists[kind]);
        for (size_t i = 0, shown = 0; i < ranking->count; i++) {
            if (ranking->rows[i].row.kind == kind) {
                json_auto_t *row = tw_report_ranked(ranking, &ranking->rows[i]);
                tw_report_count_from(row, origin_ns);
                g_string_append(out, shown++ > 0 ? ", " : "");
                tw_report_append(out, row, JSON_ENSURE_ASCII);
            }
        }
        g_string_append(out, "], ");
    }
    g_string_append_printf(out, "\"exact\": %s}\n", ranking->is_exact ? "true" : "false");
    return out;
}
