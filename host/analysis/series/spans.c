/* Samples from zones, interrupts, frames and intervals. */
#include "analysis/scope.h"
#include "analysis/series/gather.h"
#include "store/clock.h"

/* The series of one site on the track that is being read. */
struct site_series {
    tw_id track;
    uint32_t event_kind;
    struct tw_series *duration, *self, *period; /* the last two may be NULL */
};

struct spans {
    struct tw_series_set *set;
    struct tw_scope scope;
    tw_id track;
    struct site_series *sites; /* by id */
    uint32_t site_count;

    tw_id gaps_run;
    GArray *gaps; /* of struct tw_period: that run's, in order and apart */

    GPtrArray *periods; /* the series that have had a start on this track */

    struct tw_period run;
    int64_t stretch_ns;
    int64_t busy_ns[TW_SHARE_SAMPLES];
};

static void note_gap(void *context, const struct tw_gap_item *gap)
{
    GArray *gaps = context;
    struct tw_period *last = gaps->len > 0 ? &g_array_index(gaps, struct tw_period, gaps->len - 1) : NULL;
    if (last != NULL && gap->start_ns <= last->end_ns) {
        last->end_ns = MAX(last->end_ns, gap->end_ns);
    } else {
        g_array_append_vals(gaps, &(struct tw_period){gap->start_ns, gap->end_ns}, 1);
    }
}

static bool has_gap_between(const GArray *gaps, int64_t from_ns, int64_t to_ns)
{
    guint low = 0;
    for (guint high = gaps->len; low < high;) {
        guint middle = low + (high - low) / 2;
        const struct tw_period *gap = &g_array_index(gaps, struct tw_period, middle);
        if (gap->end_ns <= from_ns && gap->start_ns < from_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < gaps->len && g_array_index(gaps, struct tw_period, low).start_ns < to_ns;
}

static struct tw_series *series_of(struct spans *spans, enum tw_series_kind kind, enum tw_measure measure,
                                   tw_id site_id)
{
    const struct tw_sheet *sheet = &spans->set->sheet;
    const struct tw_track *track = &sheet->tracks[spans->track];
    const struct tw_site *site = tw_query_site(sheet->query.snapshot, site_id);
    const char *name = site != NULL ? site->name : track->name;
    return tw_kinds[kind].measures >> measure & 1
               ? tw_gather_series(spans->set, kind, measure, name, track->run)
               : NULL;
}

static const struct site_series *look_up(struct spans *spans, const struct tw_open_span *opened)
{
    tw_id site = opened->label <= spans->site_count ? opened->label : 0;
    struct site_series *found = &spans->sites[site];
    if (found->track != spans->track || found->event_kind != opened->kind) {
        bool is_interval = spans->set->sheet.tracks[spans->track].role == TW_AS_INTERVAL;
        enum tw_series_kind kind = opened->kind == TW_EVENT_IRQ_ENTER ? TW_OF_INTERRUPT
                                   : opened->kind == TW_EVENT_FRAME   ? TW_OF_FRAME
                                   : is_interval                      ? TW_OF_INTERVAL
                                                                      : TW_OF_ZONE;
        *found = (struct site_series){.track = spans->track, .event_kind = opened->kind};
        found->duration = series_of(spans, kind, TW_MEASURE_DURATION, site);
        found->self = series_of(spans, kind, TW_MEASURE_SELF, site);
        found->period = series_of(spans, kind, TW_MEASURE_PERIOD, site);
    }
    return found;
}

/* From start to start on one track. Of instances that nest in each other, the innermost counts. */
static void add_period(struct spans *spans, struct tw_series *series, struct tw_spot spot)
{
    struct tw_spot *previous = &series->previous;
    if (previous->track == spot.track && spot.start_ns < previous->start_ns) {
        return;
    }
    if (previous->track == spot.track && !has_gap_between(spans->gaps, previous->start_ns, spot.start_ns)) {
        previous->end_ns = spot.start_ns;
        tw_gather_add(spans->set, series, (double)(spot.start_ns - previous->start_ns), 1, *previous);
    }
    if (previous->track != spot.track) {
        g_ptr_array_add(spans->periods, series);
    }
    *previous = spot;
}

static void add_busy_time(struct spans *spans, struct tw_spot spot)
{
    int64_t from = MAX(spot.start_ns, spans->run.start_ns) - spans->run.start_ns;
    int64_t to = MIN(spot.end_ns, spans->run.end_ns) - spans->run.start_ns;
    while (from < to) {
        int64_t stretch = from / spans->stretch_ns;
        int64_t until = MIN(to, (stretch + 1) * spans->stretch_ns);
        spans->busy_ns[stretch] += until - from;
        from = until;
    }
}

static void add_span(void *context, const struct tw_span *span, const struct tw_record *closing)
{
    (void)closing;
    struct spans *spans = context;
    const struct tw_open_span *opened = span->opened;
    if (opened->kind == TW_EVENT_SWITCH || opened->kind == TW_EVENT_STATE) {
        return;
    }
    const struct tw_run_entry *run = spans->scope.run;
    const struct site_series *series = look_up(spans, opened);
    struct tw_spot spot = {tw_clock_ns(run, opened->start), tw_clock_ns(run, span->end), spans->track,
                           span->depth};
    uint64_t ticks = span->end - opened->start;
    uint64_t rate = run->run->ticks_per_second;
    if (span->ending == TW_ENDED) {
        tw_gather_add(spans->set, series->duration, (double)tw_clock_duration(rate, ticks), 1, spot);
    } else if (span->ending == TW_CUT) {
        /* Its end may be among the lost events, which some targets report late. */
        bool may_have_ended =
            spot.end_ns < spans->run.end_ns && has_gap_between(spans->gaps, spot.end_ns, spot.end_ns + 1);
        tw_gather_unended(spans->set, series->duration, may_have_ended ? (struct tw_spot){0} : spot);
        if (series->self != NULL && !may_have_ended) {
            tw_gather_partial(spans->set, series->self,
                              (double)tw_clock_duration(rate, ticks - MIN(opened->nested, ticks)), spot);
        }
    } else {
        tw_gather_partial(spans->set, series->duration, (double)(spot.end_ns - spot.start_ns), spot);
    }
    if (span->ending == TW_ENDED && series->self != NULL && series->self->is_wanted) {
        tw_gather_add(spans->set, series->self, (double)tw_clock_duration(rate, ticks - opened->nested), 1,
                      spot);
    }
    if (series->period != NULL && series->period->is_wanted) {
        add_period(spans, series->period, spot);
    }
    if (span->depth == 0) {
        add_busy_time(spans, spot);
    }
}

static void add_busy_shares(struct spans *spans, const struct tw_track *track)
{
    struct tw_series *series =
        tw_gather_series(spans->set, TW_OF_THREAD, TW_MEASURE_BUSY, track->name, track->run);
    for (int64_t i = 0; spans->scope.view->depth_count > 0 && i < TW_SHARE_SAMPLES; i++) {
        int64_t start = spans->run.start_ns + i * spans->stretch_ns;
        int64_t end = MIN(start + spans->stretch_ns, spans->run.end_ns);
        if (start < end) {
            tw_gather_add(spans->set, series, 100 * (double)spans->busy_ns[i] / (double)(end - start),
                          (double)(end - start), (struct tw_spot){start, end, spans->track, 0});
        }
    }
}

static void read_track(struct spans *spans, const struct tw_track *track)
{
    struct tw_sheet *sheet = &spans->set->sheet;
    if (spans->gaps_run != track->run) {
        spans->gaps_run = track->run;
        tw_sheet_gaps(sheet, track->run, note_gap, g_array_set_size(spans->gaps, 0));
    }
    spans->run = tw_sheet_period(sheet, track->run);
    spans->stretch_ns = (spans->run.end_ns - spans->run.start_ns) / TW_SHARE_SAMPLES + 1;
    memset(spans->busy_ns, 0, sizeof spans->busy_ns);
    sheet->ok = sheet->ok && tw_scope_scan_spans(&spans->scope, add_span, spans, sheet->err);
    for (uint32_t depth = 0; depth < spans->scope.view->open_count; depth++) {
        struct tw_open_span open = spans->scope.view->open[depth];
        uint64_t end = tw_scope_open_item(&spans->scope, depth).end;
        if (depth + 1 < spans->scope.view->open_count) {
            open.nested += end - spans->scope.view->open[depth + 1].start;
        }
        add_span(spans,
                 &(struct tw_span){&open, end, depth, open.kind == TW_EVENT_FRAME ? TW_OUTLASTED : TW_CUT},
                 NULL);
    }
    for (guint i = 0; i < spans->periods->len; i++) {
        struct tw_series *series = spans->periods->pdata[i];
        tw_gather_last_period(spans->set, series, spans->track, series->previous.start_ns, INT64_MIN);
    }
    g_ptr_array_set_size(spans->periods, 0);
    if (track->kind == TW_TRACK_THREAD) {
        add_busy_shares(spans, track);
    }
}

static bool are_wanted(const struct tw_series_set *set)
{
    bool any = tw_gather_wants(set, TW_OF_THREAD, TW_MEASURE_BUSY);
    for (enum tw_series_kind kind = TW_OF_ZONE; kind <= TW_OF_INTERVAL; kind++) {
        for (enum tw_measure measure = TW_MEASURE_DURATION; measure <= TW_MEASURE_PERIOD; measure++) {
            any |= tw_gather_wants(set, kind, measure);
        }
    }
    return any;
}

void tw_gather_spans(struct tw_series_set *set)
{
    if (!are_wanted(set)) {
        return;
    }
    struct tw_sheet *sheet = &set->sheet;
    struct tw_overview overview;
    tw_query_overview(sheet->query.snapshot, &overview);
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(struct tw_period));
    struct site_series *sites = g_new0(struct site_series, overview.site_count + 1);
    g_autoptr(GPtrArray) periods = g_ptr_array_new();
    struct spans spans = {
        .set = set, .sites = sites, .site_count = overview.site_count, .gaps = gaps, .periods = periods};
    for (spans.track = 1; sheet->ok && spans.track <= sheet->track_count; spans.track++) {
        const struct tw_track *track = &sheet->tracks[spans.track];
        if (track->run != 0 && track->kind != TW_TRACK_CPU && track->kind != TW_TRACK_STATE &&
            tw_scope_of_track(&sheet->query, spans.track, &spans.scope)) {
            read_track(&spans, track);
        }
    }
    g_free(sites);
}
