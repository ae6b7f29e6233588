/* What began and was not seen to end: an instance, or the period after the last start. It has no value, but
 * a least one. */
#include <math.h>

#include "analysis/series/gather.h"
#include "analysis/zones/unended.h"

#define MAX_PARTIAL (1u << 18) /* of all series */

/* How much of the spot lies in the ragged end of its run, where its track's events may not have arrived. */
static int64_t unseen_ns(const struct tw_sheet *sheet, struct tw_spot spot)
{
    struct tw_run_info info;
    if (spot.track == 0 || !tw_query_run(sheet->query.snapshot, sheet->tracks[spot.track].run, &info)) {
        return 0;
    }
    return MAX(0, MIN(spot.end_ns, info.end_ns) - MAX(spot.start_ns, info.end_ns - tw_ragged_ns(&info)));
}

void tw_gather_partial(struct tw_series_set *set, struct tw_series *series, double least, struct tw_spot spot)
{
    if (set->again != NULL || !series->is_wanted) {
        return;
    }
    least -= (double)unseen_ns(&set->sheet, spot);
    if (least <= 0) {
        return;
    }
    if (set->partial_count == MAX_PARTIAL) {
        series->lacks_partials = true;
        return;
    }
    set->partial_count++;
    g_array_append_vals(series->partials, &(struct tw_partial){least, spot}, 1);
}

void tw_gather_unended(struct tw_series_set *set, struct tw_series *series, struct tw_spot spot)
{
    double length = (double)(spot.end_ns - spot.start_ns);
    tw_gather_partial(set, series, length, spot);
    if (set->again == NULL) {
        series->left_out++;
        series->longest_unended =
            fmax(series->longest_unended, length - (double)unseen_ns(&set->sheet, spot));
    }
}

static void note_gap_end(void *context, const struct tw_gap_item *gap)
{
    int64_t *latest = context;
    *latest = MAX(*latest, gap->end_ns);
}

void tw_gather_last_period(struct tw_series_set *set, struct tw_series *series, tw_id track, int64_t start_ns,
                           int64_t changed_ns)
{
    struct tw_sheet *sheet = &set->sheet;
    tw_id run = sheet->tracks[track].run;
    int64_t end_ns = tw_sheet_period(sheet, run).end_ns;
    int64_t gap_end_ns = INT64_MIN;
    struct tw_query rest = {sheet->query.snapshot, start_ns, end_ns + 1, sheet->query.cancel};
    sheet->ok = sheet->ok && tw_query_gaps(&rest, run, 0, note_gap_end, &gap_end_ns, sheet->err);
    start_ns = gap_end_ns > start_ns ? MAX(gap_end_ns, changed_ns) : start_ns;
    tw_gather_partial(set, series, (double)(end_ns - start_ns), (struct tw_spot){start_ns, end_ns, track, 0});
}

struct tw_overdue tw_series_overdue(const struct tw_series *series, double bar)
{
    struct tw_overdue overdue = {.shortest = INFINITY};
    for (guint i = 0; i < series->partials->len; i++) {
        const struct tw_partial *partial = &g_array_index(series->partials, struct tw_partial, i);
        if (partial->least > bar) {
            overdue.count++;
            overdue.total += partial->least;
            overdue.shortest = fmin(overdue.shortest, partial->least);
            overdue.longest = partial->least > overdue.longest.least ? *partial : overdue.longest;
        }
    }
    return overdue;
}
