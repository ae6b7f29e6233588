#include "unit.h"

#include "index/sequel.h"
#include "index/snapshot.h"
#include "store/clock.h"

struct pair {
    struct tw_trace *first, *second;
    struct tw_sequel *sequel;
    struct tw_sink *sink;
    tw_id run;
    struct tw_snapshot *snapshot; /* of the second */
};

static int begin(void **state)
{
    struct pair *pair = *state = g_new0(struct pair, 1);
    pair->first = tw_trace_create(NULL, false, &(struct tw_error){0});
    pair->second = tw_trace_create(NULL, false, &(struct tw_error){0});
    pair->sequel = tw_sequel_new(pair->first);
    pair->sink = tw_sequel_sink(pair->sequel);
    pair->run = pair->sink->run(pair->sink, &(struct tw_run){"source", "test", "", 1000, 0});
    return 0;
}

static const struct tw_catalog *finish(struct pair *pair)
{
    tw_sequel_settle(pair->sequel);
    assert_true(tw_trace_finish(pair->second, &(struct tw_error){0}));
    pair->snapshot = tw_trace_snapshot(pair->second);
    return &pair->snapshot->catalog;
}

static int end(void **state)
{
    g_autofree struct pair *pair = *state;
    tw_snapshot_release(pair->snapshot);
    tw_sequel_free(pair->sequel);
    tw_trace_close(pair->first);
    tw_trace_close(pair->second);
    return 0;
}

static void documents_and_sites_that_became_alike_keep_their_names(void **state)
{
    struct pair *pair = *state;
    struct tw_sink *sink = pair->sink;
    static const char *const names[] = {"a", "b", "c"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        sink->site(sink, 0, &(struct tw_site){.name = names[i], .file = ""});
    }
    sink->site(sink, 2, &(struct tw_site){.name = "a", .file = ""});
    sink->document(sink, "models", "[1]");
    tw_sequel_turn(pair->sequel, pair->second);

    const struct tw_catalog *catalog = finish(pair);
    assert_int_equal(catalog->sites.count, 3);
    assert_string_equal(tw_catalog_site(catalog, 2)->name, "a");
    assert_string_equal(tw_catalog_site(catalog, 3)->name, "c");
    assert_string_equal(tw_catalog_document(catalog, "models")->json_text, "[1]");
}

static void the_end_of_a_clock_map_is_kept(void **state)
{
    struct pair *pair = *state;
    for (int64_t i = 0; i < 100; i++) {
        pair->sink->clock(pair->sink, pair->run, &(struct tw_clock_point){.tick = 10 * i, .ns = 100 * i * i});
    }
    pair->sink->tally(pair->sink, pair->run, &(struct tw_tally){.last_tick = 905});
    tw_sequel_turn(pair->sequel, pair->second);

    const struct tw_run_entry *run = tw_catalog_run(finish(pair), pair->run);
    assert_int_equal(run->point_count, 11);
    assert_int_equal(run->progress.first, 905);
    assert_int_equal(tw_clock_ns(run, 905), 50 * (90 * 90 + 91 * 91));
}

/* Tracks may be interleaved in any way, so one may go on from before the last event of the earlier file. */
static void a_track_that_lags_gets_no_stale_value_and_no_whole_span(void **state)
{
    struct pair *pair = *state;
    struct tw_sink *sink = pair->sink;
    tw_id level =
        sink->track(sink, 0, &(struct tw_track){.run = pair->run, .kind = TW_TRACK_COUNTER, .name = ""});
    tw_id thread =
        sink->track(sink, 0, &(struct tw_track){.run = pair->run, .kind = TW_TRACK_THREAD, .name = ""});
    tw_id zone = sink->site(sink, 0, &(struct tw_site){.name = "zone", .file = ""});
    const uint8_t null = 0;
    const struct tw_event before[] = {
        {10, &null, 1, level, 0, TW_EVENT_COUNTER},
        {10, NULL, 0, thread, zone, TW_EVENT_ZONE_BEGIN},
    };
    const struct tw_event after[] = {
        {20, &null, 1, level, 0, TW_EVENT_COUNTER},
        {20, NULL, 0, thread, 0, TW_EVENT_ZONE_END},
        {30, NULL, 0, thread, zone, TW_EVENT_ZONE_BEGIN},
        {70, NULL, 0, thread, 0, TW_EVENT_ZONE_END},
    };
    sink->events(sink, before, G_N_ELEMENTS(before));
    sink->tally(sink, pair->run, &(struct tw_tally){.last_tick = 50});
    tw_sequel_turn(pair->sequel, pair->second);
    sink->events(sink, after, G_N_ELEMENTS(after));
    finish(pair);

    const struct tw_stream_view *values = tw_table_get(&pair->snapshot->streams, tw_track_stream(level));
    const struct tw_durations_entry *zones = tw_table_get(&pair->snapshot->durations, 0);
    assert_int_equal(values->event_count, 1);
    assert_int_equal(zones->count, 1);
    assert_int_equal(zones->total, 40);
    assert_int_equal(zones->incomplete, 1);
    assert_int_equal(pair->snapshot->totals.unmatched_ends, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(documents_and_sites_that_became_alike_keep_their_names, begin, end),
        cmocka_unit_test_setup_teardown(the_end_of_a_clock_map_is_kept, begin, end),
        cmocka_unit_test_setup_teardown(a_track_that_lags_gets_no_stale_value_and_no_whole_span, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
