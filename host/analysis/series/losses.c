/* What each run may lack. */
#include "analysis/series/gather.h"

static void count_gap(void *context, const struct tw_gap_item *gap)
{
    struct tw_holes *holes = context;
    if (holes->gaps == 0) {
        holes->first = *gap;
    }
    holes->gaps += gap->count;
    holes->uncounted += gap->lost == 0;
}

void tw_gather_losses(struct tw_series_set *set)
{
    struct tw_sheet *sheet = &set->sheet;
    struct tw_overview overview;
    tw_query_overview(sheet->query.snapshot, &overview);
    set->run_count = overview.run_count;
    set->holes = g_new0(struct tw_holes, overview.run_count + 1);
    for (tw_id run = 1; run <= overview.run_count; run++) {
        struct tw_holes *holes = &set->holes[run];
        struct tw_run_info info;
        if (!tw_query_run(sheet->query.snapshot, run, &info)) {
            continue;
        }
        tw_sheet_gaps(sheet, run, count_gap, holes);
        holes->lost = info.tally.lost;
        if (holes->lost > 0 && holes->gaps == 0) {
            count_gap(holes,
                      &(struct tw_gap_item){info.start_ns, info.end_ns, 1, holes->lost, 0, TW_GAP_DROPPED});
        }
        if (overview.truncated) {
            count_gap(holes, &(struct tw_gap_item){info.end_ns, info.end_ns, 1, 0, 0, TW_GAP_FILE});
        }
    }
    if (overview.events > 0) {
        struct tw_holes all = tw_series_holes(set, NULL);
        struct tw_series *events = tw_gather_series(set, TW_OF_LOSSES, TW_MEASURE_EVENTS, "", 0);
        events->is_lower_bound = all.uncounted > 0;
        tw_gather_add(set, events, (double)all.lost, 1, (struct tw_spot){0});
        tw_gather_add(set, tw_gather_series(set, TW_OF_LOSSES, TW_MEASURE_GAPS, "", 0), (double)all.gaps, 1,
                      (struct tw_spot){0});
    }
}

struct tw_holes tw_series_holes(const struct tw_series_set *set, const GArray *runs)
{
    struct tw_holes sum = {0};
    for (guint i = 0; i < (runs != NULL ? runs->len : set->run_count); i++) {
        const struct tw_holes *holes = &set->holes[runs != NULL ? g_array_index(runs, tw_id, i) : i + 1];
        sum.first = sum.gaps == 0 ? holes->first : sum.first;
        sum.gaps += holes->gaps;
        sum.lost += holes->lost;
        sum.uncounted += holes->uncounted;
    }
    return sum;
}
