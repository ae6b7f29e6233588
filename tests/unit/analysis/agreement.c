/* Every query, against a search of the scenario's arrays. */
#include "scenario.h"

struct check {
    struct tw_query query;
    int64_t resolution_ns;
    const struct scenario *scenario;
    GArray *spans;
};

/* What one row holds, or what a query gave for it, in a form that all rows share. */
struct thing {
    int64_t start_ns, end_ns;
    uint64_t count;
    int64_t sum;
    double min, max;
    uint64_t identity; /* of the greatest in a merged span, the last in a sample, the first in a gap */
};

enum identity_from {
    FIRST,
    GREATEST,
    LAST
};

static GArray *new_things(void)
{
    return g_array_new(false, false, sizeof(struct thing));
}

static void add_thing(GArray *things, struct thing thing)
{
    g_array_append_val(things, thing);
}

static bool overlaps(const struct tw_query *query, int64_t start_ns, int64_t end_ns)
{
    return start_ns < query->end_ns && (end_ns > query->start_ns || start_ns >= query->start_ns);
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_start(const void *a, const void *b)
{
    return compare(((const struct thing *)a)->start_ns, ((const struct thing *)b)->start_ns);
}

static struct thing merged(const struct thing *things, uint64_t count, enum identity_from from)
{
    struct thing all = things[0];
    for (const struct thing *thing = things + 1; thing < things + count; thing++) {
        all.identity =
            from == LAST || (from == GREATEST && thing->max > all.max) ? thing->identity : all.identity;
        all.end_ns = MAX(all.end_ns, thing->end_ns);
        all.count++;
        all.sum += thing->sum;
        all.min = MIN(all.min, thing->min);
        all.max = MAX(all.max, thing->max);
    }
    return all;
}

static bool same_thing(struct thing a, const struct thing *b)
{
    return a.start_ns == b->start_ns && a.end_ns == b->end_ns && a.count == b->count && a.sum == b->sum &&
           a.min == b->min && a.max == b->max && a.identity == b->identity;
}

/* The items are consecutive groups of the truth, and leave out nothing that overlaps the range. */
static bool groups_from(const struct check *check, const GArray *truth, guint at, const GArray *items,
                        enum identity_from from)
{
    const struct thing *things = (const struct thing *)(void *)truth->data;
    if (things == NULL) {
        return items->len == 0;
    }
    EACH(struct thing, item, items)
    {
        while (item->count == 1 && at < truth->len &&
               !overlaps(&check->query, things[at].start_ns, things[at].end_ns)) {
            at++;
        }
        if (at + item->count > truth->len || !same_thing(merged(things + at, item->count, from), item)) {
            return false;
        }
        at += item->count;
    }
    for (; at < truth->len; at++) {
        if (overlaps(&check->query, things[at].start_ns, things[at].end_ns)) {
            return false;
        }
    }
    return true;
}

/* Late data overlaps, so the items that it is merged into do too. What they add up to is still known. */
static void assert_row_covered(const struct check *check, const GArray *truth, const GArray *items)
{
    uint64_t least = 0;
    uint64_t most = 0;
    uint64_t given = 0;
    struct tw_query wider = check->query;
    wider.start_ns = MAX(wider.start_ns, INT64_MIN / 2) - check->resolution_ns - 1;
    wider.end_ns = MIN(wider.end_ns, INT64_MAX / 2) + check->resolution_ns + 1;
    EACH(struct thing, thing, truth)
    {
        least += overlaps(&check->query, thing->start_ns, thing->end_ns);
        most += overlaps(&wider, thing->start_ns, thing->end_ns);
    }
    EACH(struct thing, item, items)
    {
        given += item->count;
    }
    assert_in_range(given, least, most);
}

/* Frees both arrays. */
static void assert_row(const struct check *check, GArray *truth, GArray *items, enum identity_from from)
{
    int64_t previous_ns = INT64_MIN;
    EACH(struct thing, item, items)
    {
        assert_true(item->start_ns >= previous_ns);
        assert_true(overlaps(&check->query, item->start_ns, item->end_ns));
        assert_true(item->count == 1 ||
                    (check->resolution_ns > 0 && item->end_ns - item->start_ns <= check->resolution_ns));
        previous_ns = item->start_ns;
    }

    g_array_sort(truth, by_start);
    if (check->scenario->late_data && check->resolution_ns > 0) {
        assert_row_covered(check, truth, items);
    } else {
        /* The first item may begin with things from before the range. */
        bool agrees = false;
        for (guint at = 0; !agrees; at++) {
            const struct thing *thing = at < truth->len ? &g_array_index(truth, struct thing, at) : NULL;
            bool is_last_try = thing == NULL || overlaps(&check->query, thing->start_ns, thing->end_ns);
            bool may_start =
                is_last_try ||
                (items->len > 0 && thing->start_ns == g_array_index(items, struct thing, 0).start_ns);
            agrees = may_start && groups_from(check, truth, at, items, from);
            assert_true(agrees || !is_last_try);
        }
    }
    g_array_unref(truth);
    g_array_unref(items);
}

static struct thing span_thing(const struct tw_span_item *span)
{
    uint64_t identity = ((uint64_t)span->longest_start_ns * 64 + span->label) * 4 + span->state;
    return (struct thing){span->start_ns,           span->end_ns, span->count, span->busy_ns, 0,
                          (double)span->longest_ns, identity};
}

static struct thing true_span_thing(const struct true_span *span)
{
    int64_t ns = span->end_ns - span->start_ns;
    return span_thing(&(struct tw_span_item){span->start_ns, span->end_ns, 1, ns, span->start_ns, ns,
                                             span->label, span->state});
}

static void check_spans(const struct check *check, tw_id track, uint32_t depth)
{
    GArray *truth = new_things();
    GArray *items = new_things();
    EACH(struct true_span, span, check->spans)
    {
        if (span->track == track && span->depth == depth) {
            add_thing(truth, true_span_thing(span));
        }
    }
    g_autoptr(GArray) given = spans_of(check->query, track, depth, check->resolution_ns);
    EACH(struct tw_span_item, item, given)
    {
        add_thing(items, span_thing(item));
    }
    assert_row(check, truth, items, GREATEST);
}

static void check_marks(const struct check *check, tw_id track)
{
    GArray *truth = new_things();
    GArray *items = new_things();
    EACH(struct true_event, event, check->scenario->events)
    {
        if (event->seen.track == track && event->seen.kind == TW_EVENT_MESSAGE) {
            add_thing(truth, (struct thing){event->seen.ns, event->seen.ns, 1,
                                            .max = scenario_level(event->seen.site)});
        } else if (event->seen.track == track && event->seen.kind == TW_EVENT_INSTANT) {
            add_thing(truth, (struct thing){event->seen.ns, event->seen.ns, 1, .max = TW_LEVEL_TRACE});
        }
    }
    g_autoptr(GArray) given = marks_of(check->query, track, check->resolution_ns);
    EACH(struct tw_mark_item, item, given)
    {
        add_thing(items, (struct thing){item->start_ns, item->end_ns, item->count, .max = item->level});
    }
    assert_row(check, truth, items, FIRST);
}

static void check_samples(const struct check *check, tw_id track)
{
    GArray *truth = new_things();
    GArray *items = new_things();
    int64_t before_ns = INT64_MIN;
    int64_t after_ns = INT64_MAX;
    EACH(struct true_event, event, check->scenario->events)
    {
        int64_t ns = event->seen.ns;
        if (event->seen.track == track) {
            add_thing(truth, (struct thing){ns, ns, 1, 0, event->value, event->value,
                                            (uint64_t)(int64_t)event->value});
            before_ns = ns < check->query.start_ns ? MAX(before_ns, ns) : before_ns;
            after_ns = ns >= check->query.end_ns ? MIN(after_ns, ns + 1) : after_ns;
        }
    }
    g_autoptr(GArray) given = samples_of(check->query, track, check->resolution_ns);
    EACH(struct tw_counter_item, item, given)
    {
        add_thing(items, (struct thing){item->start_ns, item->end_ns, item->count, 0, item->min, item->max,
                                        (uint64_t)(int64_t)item->last});
    }
    struct check wider = *check;
    wider.query.start_ns = before_ns;
    wider.query.end_ns = after_ns;
    assert_row(&wider, truth, items, LAST);
}

static struct thing gap_thing(const struct tw_gap_item *gap)
{
    return (struct thing){gap->start_ns, gap->end_ns, gap->count, (int64_t)gap->lost,
                          .identity = gap->offset * 8 + gap->cause};
}

static void check_gaps(const struct check *check, tw_id run)
{
    GArray *truth = new_things();
    GArray *items = new_things();
    EACH(struct true_gap, gap, check->scenario->gaps)
    {
        if (gap->run == run) {
            add_thing(truth, gap_thing(&gap->item));
        }
    }
    g_autoptr(GArray) given = gaps_of(check->query, run, check->resolution_ns);
    EACH(struct tw_gap_item, item, given)
    {
        add_thing(items, gap_thing(item));
    }
    assert_row(check, truth, items, FIRST);
}

static int by_time(const void *a, const void *b)
{
    return compare(((const struct seen_event *)a)->ns, ((const struct seen_event *)b)->ns);
}

static void check_events(const struct check *check, struct tw_event_filter filter)
{
    g_autoptr(GArray) truth = g_array_new(false, false, sizeof(struct seen_event));
    EACH(struct true_event, event, check->scenario->events)
    {
        const struct seen_event *seen = &event->seen;
        if (overlaps(&check->query, seen->ns, seen->ns) &&
            (filter.track == 0 || filter.track == seen->track) && (filter.kinds >> seen->kind & 1) &&
            (seen->kind != TW_EVENT_MESSAGE || scenario_level(seen->site) >= filter.min_level)) {
            g_array_append_vals(truth, seen, 1);
        }
    }
    g_array_sort(truth, by_time);
    g_autoptr(GArray) given = events_of(check->query, filter);
    assert_int_equal(given->len, truth->len);
    for (guint i = 0; i < given->len; i++) {
        const struct seen_event *expected =
            &g_array_index(truth, struct seen_event, filter.backwards ? truth->len - 1 - i : i);
        assert_true(same_event(&g_array_index(given, struct seen_event, i), expected));
        assert_int_equal(g_array_index(given, struct seen_event, i).ns, expected->ns);
    }
}

static void check_detail(const struct check *check, tw_id track, uint32_t depth, int64_t ns)
{
    const struct true_span *best = NULL;
    int64_t best_score = -1;
    EACH(struct true_span, span, check->spans)
    {
        int64_t score = span->end_ns - span->start_ns + (span->start_ns == ns ? INT64_MAX / 2 : 0);
        if (span->track == track && span->depth == depth && score > best_score &&
            (span->start_ns == ns || (span->start_ns < ns && ns < span->end_ns))) {
            best = span;
            best_score = score;
        }
    }
    struct seen_detail detail = detail_at(check->query.snapshot, track, depth, ns);
    assert_int_equal(detail.found, best != NULL);
    if (best != NULL) {
        struct thing expected = true_span_thing(best);
        assert_true(same_thing(span_thing(&detail.span), &expected));
        assert_int_equal(detail.self_ns, best->end_ns - best->start_ns - best->nested_ns);
        assert_true(same_event(&detail.begin, &best->begin));
        assert_int_equal(detail.has_end, best->state == TW_SPAN_COMPLETE);
        assert_true(!detail.has_end || same_event(&detail.end, &best->end));
    }
}

static int by_value(const void *a, const void *b)
{
    return compare(*(const int64_t *)a, *(const int64_t *)b);
}

static void assert_percentile(int64_t given, const GArray *sorted, unsigned percent, bool exact)
{
    int64_t expected = g_array_index(sorted, int64_t, (sorted->len * percent + 99) / 100 - 1);
    int64_t slack = exact ? 0 : expected / 15 + 1;
    assert_true(given >= expected - slack && given <= expected + slack);
}

static bool is_in_stats(const struct check *check, const struct true_span *span)
{
    return span->begin.kind != TW_EVENT_SWITCH && (span->state == TW_SPAN_COMPLETE || span->is_loss) &&
           overlaps(&check->query, span->start_ns, span->start_ns);
}

static void check_stats_row(const struct check *check, const struct tw_stats_row *row, bool exact)
{
    static const enum tw_event_kind kinds[] = {[TW_STATS_ZONE] = TW_EVENT_ZONE_BEGIN,
                                               [TW_STATS_INTERRUPT] = TW_EVENT_IRQ_ENTER,
                                               [TW_STATS_FRAME] = TW_EVENT_FRAME};
    g_autoptr(GArray) durations = g_array_new(false, false, sizeof(int64_t));
    struct tw_stats_row truth = {0};
    bool has_slowest = false;
    EACH(struct true_span, span, check->spans)
    {
        int64_t ns = span->end_ns - span->start_ns;
        if (!is_in_stats(check, span) || span->label != row->site || span->begin.kind != kinds[row->kind]) {
            continue;
        }
        truth.incomplete += span->is_loss;
        if (!span->is_loss) {
            g_array_append_val(durations, ns);
            truth.total_ns += ns;
            truth.self_ns += ns - span->nested_ns;
            has_slowest |= ns == row->max_ns && span->track == row->slowest_track &&
                           span->depth == row->slowest_depth && span->start_ns == row->slowest_start_ns;
        }
    }
    assert_int_equal(row->count, durations->len);
    assert_int_equal(row->incomplete, truth.incomplete);
    assert_int_equal(row->total_ns, truth.total_ns);
    assert_int_equal(row->self_ns, truth.self_ns);
    if (durations->len > 0) {
        g_array_sort(durations, by_value);
        assert_true(has_slowest);
        assert_int_equal(row->min_ns, g_array_index(durations, int64_t, 0));
        assert_int_equal(row->max_ns, g_array_index(durations, int64_t, durations->len - 1));
        assert_int_equal(row->mean_ns, (truth.total_ns + durations->len / 2) / durations->len);
        assert_percentile(row->median_ns, durations, 50, exact);
        assert_percentile(row->p99_ns, durations, 99, exact);
    }
}

static void check_stats(const struct check *check, bool exact)
{
    g_autoptr(GArray) rows = stats_of(check->query, exact);
    uint64_t unaccounted = 0;
    int64_t previous_ns = INT64_MAX;
    EACH(struct true_span, span, check->spans)
    {
        unaccounted += is_in_stats(check, span);
    }
    EACH(struct tw_stats_row, row, rows)
    {
        check_stats_row(check, row, exact);
        assert_true(row->total_ns <= previous_ns);
        previous_ns = row->total_ns;
        unaccounted -= row->count + row->incomplete;
    }
    assert_int_equal(unaccounted, 0);
}

static void check_overview(const struct check *check)
{
    const struct scenario *scenario = check->scenario;
    struct tw_overview overview = overview_of(check->query.snapshot);
    uint64_t messages[TW_LEVEL_COUNT] = {0};
    uint64_t events[SCENARIO_MAX_RUNS * TRACKS_PER_RUN + 1] = {0};
    uint32_t depths[SCENARIO_MAX_RUNS * TRACKS_PER_RUN + 1] = {0};
    uint64_t losses = 0;
    EACH(struct true_event, event, scenario->events)
    {
        messages[scenario_level(event->seen.site)] += event->seen.kind == TW_EVENT_MESSAGE;
        events[event->seen.track]++;
    }
    EACH(struct true_span, span, check->spans)
    {
        losses += span->is_loss;
        depths[span->track] = MAX(depths[span->track], span->depth + 1);
    }
    assert_int_equal(overview.start_ns, scenario->run_start_ns[1]);
    assert_int_equal(overview.end_ns, scenario_now_ns(scenario));
    assert_int_equal(overview.events, scenario->events->len);
    assert_int_equal(overview.gap_count, scenario->gaps->len);
    assert_int_equal(overview.incomplete_spans, losses);
    assert_int_equal(overview.unmatched_ends, scenario->unmatched_ends);
    assert_memory_equal(overview.message_counts, messages, sizeof messages);
    assert_int_equal(overview.track_count, scenario->run * TRACKS_PER_RUN);
    for (tw_id track = 1; track <= overview.track_count; track++) {
        struct tw_track_info info;
        assert_true(tw_query_track(check->query.snapshot, track, &info));
        assert_int_equal(info.event_count, events[track]);
        assert_int_equal(info.depth_count, depths[track]);
    }
}

static void check_rows(const struct check *check)
{
    for (tw_id run = 1; run <= check->scenario->run; run++) {
        tw_id first = (run - 1) * TRACKS_PER_RUN + 1;
        for (unsigned i = 0; i < TRACKS_PER_RUN; i++) {
            for (uint32_t depth = 0; depth < (i >= INTERRUPT && i <= THREAD_B ? SCENARIO_MAX_DEPTH : 1);
                 depth++) {
                check_spans(check, first + i, depth);
            }
        }
        check_marks(check, first + THREAD_A);
        check_samples(check, first + COUNTER);
        check_gaps(check, run);
    }
}

void assert_agrees(const struct tw_snapshot *snapshot, const struct scenario *scenario, unsigned ranges)
{
    g_autoptr(GArray) spans = scenario_spans(scenario);
    g_autoptr(GRand) random = g_rand_new_with_seed(scenario->events->len);
    struct check check = {whole(snapshot), 0, scenario, spans};
    int64_t length_ns = scenario_now_ns(scenario);
    check_overview(&check);
    check_rows(&check);
    check_events(&check, (struct tw_event_filter){.kinds = ALL_KINDS});
    check_stats(&check, false);
    check_stats(&check, true);
    check.resolution_ns = length_ns / 20;
    check_rows(&check);

    for (unsigned i = 0; i < ranges && spans->len > 0; i++) {
        /* Start at the edge of a span, or just off it, which is where mistakes are. */
        const struct true_span *span =
            &g_array_index(spans, struct true_span, g_rand_int(random) % spans->len);
        int64_t width_ns = 1 + (length_ns >> g_rand_int_range(random, 0, 12));
        check.query.start_ns = (i % 2 == 0 ? span->start_ns : span->end_ns) + g_rand_int_range(random, -1, 2);
        check.query.end_ns = check.query.start_ns + width_ns;
        check.resolution_ns = i % 4 == 0 ? 0 : width_ns >> g_rand_int_range(random, 1, 11);
        check_rows(&check);
        check_detail(&check, span->track, span->depth, check.query.start_ns);
        check_detail(&check, span->track, span->depth, span->start_ns);
        check_stats(&check, i % 3 != 0);
        check_events(&check, (struct tw_event_filter){i % 3 == 0 ? span->track : 0, g_rand_int(random),
                                                      g_rand_int(random) % TW_LEVEL_COUNT,
                                                      g_rand_boolean(random), false});
    }
}
