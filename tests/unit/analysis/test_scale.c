/* The paths that only a large trace takes. */
#include "index/writer.h"
#include "scenario.h"

/* From its second node on, a busy track is summarised as it comes and not by reading it back. */
static void test_a_busy_track(void **state)
{
    (void)state;
    struct subject live = subject_create(NULL);
    struct scenario *scenario = scenario_new(11, live.sink);
    scenario_play(scenario, 350000);
    assert_int_equal(live.trace->running_summaries, 2);
    subject_publish(&live);
    assert_agrees(live.snapshot, scenario, 2);
    scenario_free(scenario);
    subject_close(&live);
}

static void start(struct subject *subject, unsigned track_count)
{
    struct tw_sink *sink = subject->sink;
    tw_id run = sink->run(sink, &(struct tw_run){"board", "test", "", 1000000000, 0});
    for (unsigned i = 0; i < track_count; i++) {
        sink->track(sink, 0, &(struct tw_track){run, TW_TRACK_THREAD, i, 0, .name = "thread"});
    }
}

static void add_zone(struct subject *subject, uint64_t start_tick, uint64_t end_tick)
{
    const struct tw_event events[] = {{.time = start_tick, .track = 1, .kind = TW_EVENT_ZONE_BEGIN},
                                      {.time = end_tick, .track = 1, .kind = TW_EVENT_ZONE_END}};
    subject->sink->events(subject->sink, events, G_N_ELEMENTS(events));
}

static void test_the_one_slow_span_is_seen_from_afar(void **state)
{
    (void)state;
    struct subject live = subject_create(NULL);
    start(&live, 1);
    for (uint64_t i = 0; i < 600000; i++) {
        add_zone(&live, 100 * i, 100 * i + (i == 123456 ? 90 : 10 + i % 7));
    }
    subject_finish(&live);

    g_autoptr(GArray) items = spans_of(whole(live.snapshot), 1, 0, 60000000 / 200);
    uint64_t count = 0;
    unsigned slow_count = 0;
    EACH(struct tw_span_item, item, items)
    {
        count += item->count;
        slow_count += item->longest_ns == 90 && item->longest_start_ns == 12345600;
    }
    assert_in_range(items->len, 200, 400);
    assert_int_equal(count, 600000);
    assert_int_equal(slow_count, 1);
    subject_close(&live);
}

/* Durations so long and so spread that one pass over them cannot pin a percentile down. */
static void test_exact_percentiles_of_long_spans(void **state)
{
    (void)state;
    const uint64_t step = 1000000007;
    struct subject live = subject_create(NULL);
    start(&live, 1);
    for (uint64_t i = 0; i < 1000; i++) {
        add_zone(&live, 2000 * step * i, 2000 * step * i + (i * 377 % 1000 + 1) * step);
    }
    subject_finish(&live);
    g_autoptr(GArray) rows = stats_of(whole(live.snapshot), true);
    assert_int_equal(g_array_index(rows, struct tw_stats_row, 0).median_ns, 500 * step);
    assert_int_equal(g_array_index(rows, struct tw_stats_row, 0).p99_ns, 990 * step);
    subject_close(&live);
}

enum {
    MANY_TRACKS = 200,
    MANY_EVENTS = 600000
};

static bool expect_next(void *context, const struct tw_event_item *item)
{
    uint64_t *next = context;
    assert_int_equal(item->time_ns, *next / 3);
    assert_int_equal(item->event.track, MANY_TRACKS - *next % MANY_TRACKS);
    ++*next;
    return true;
}

/* More overlapping blocks than the merge holds whole, so it comes back to each for more. */
static void test_events_of_many_tracks_come_in_order(void **state)
{
    (void)state;
    struct subject live = subject_create(NULL);
    start(&live, MANY_TRACKS);
    for (uint64_t i = 0; i < MANY_EVENTS; i++) {
        struct tw_event event = {
            .time = i / 3, .track = MANY_TRACKS - i % MANY_TRACKS, .kind = TW_EVENT_MESSAGE};
        live.sink->events(live.sink, &event, 1);
    }
    subject_finish(&live);

    struct tw_query query = whole(live.snapshot);
    uint64_t next = 0;
    SUCCEEDS(
        tw_query_events(&query, &(struct tw_event_filter){.kinds = ALL_KINDS}, expect_next, &next, &err));
    assert_int_equal(next, MANY_EVENTS);
    subject_close(&live);
}

/* Recovery starts from the last saved state. The proof: it does not notice damage before that state. */
static void test_recovery_replays_only_the_tail(void **state)
{
    (void)state;
    char *path = temporary_file();
    struct subject live = subject_create(path);
    start(&live, 1);
    live.sink->events(live.sink, &(struct tw_event){.time = 5, .track = 1, .kind = TW_EVENT_ZONE_BEGIN}, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(12);
    static uint32_t noise[1 << 18];
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++) {
        noise[i] = g_rand_int(random);
    }
    for (uint64_t i = 0; i < TW_STATE_INTERVAL / sizeof noise + 3; i++) {
        live.sink->events(
            live.sink, &(struct tw_event){10 + i, (uint8_t *)noise, sizeof noise, 1, 0, TW_EVENT_MESSAGE}, 1);
    }
    add_zone(&live, 100, 110);
    SUCCEEDS(tw_trace_flush(live.trace, &err));
    subject_close(&live);

    g_autoptr(GByteArray) bytes = read_file(path);
    bytes->data[sizeof noise * 3 / 2] ^= 1;
    write_file(path, bytes->data, bytes->len);
    struct subject opened = subject_open(path);
    assert_int_equal(overview_of(opened.snapshot).notice_count, 0);
    assert_int_equal(overview_of(opened.snapshot).message_counts[TW_LEVEL_INFO],
                     TW_STATE_INTERVAL / sizeof noise + 3);
    struct seen_detail outer = detail_at(opened.snapshot, 1, 0, 5);
    assert_int_equal(outer.span.state, TW_SPAN_INCOMPLETE);
    assert_int_equal(outer.self_ns, 95);

    g_array_unref(marks_of(whole(opened.snapshot), 1, 0));
    assert_int_equal(overview_of(opened.snapshot).notice_count, 1);
    subject_close(&opened);
    remove_file(path);
}

/* The busy track's full block is in the file, and the quiet track's message is not. */
static void test_what_follows_the_last_flush_is_a_gap(void **state)
{
    (void)state;
    char *path = temporary_file();
    struct subject live = subject_create(path);
    start(&live, 2);
    add_zone(&live, 10, 20);
    SUCCEEDS(tw_trace_flush(live.trace, &err));
    live.sink->events(live.sink, &(struct tw_event){.time = 50, .track = 2, .kind = TW_EVENT_MESSAGE}, 1);
    for (uint64_t i = 0; i < TW_MAX_BLOCK_RECORDS / 2 + 1; i++) {
        add_zone(&live, 100 + 2 * i, 101 + 2 * i);
    }
    subject_close(&live);

    struct subject opened = subject_open(path);
    g_autoptr(GArray) gaps = gaps_of(whole(opened.snapshot), 1, 0);
    assert_int_equal(gaps->len, 1);
    assert_int_equal(g_array_index(gaps, struct tw_gap_item, 0).cause, TW_GAP_FILE);
    assert_int_equal(g_array_index(gaps, struct tw_gap_item, 0).start_ns, 20);
    assert_int_equal(g_array_index(gaps, struct tw_gap_item, 0).end_ns, 99 + TW_MAX_BLOCK_RECORDS);
    assert_int_equal(overview_of(opened.snapshot).notice_count, 1);
    subject_close(&opened);
    remove_file(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_busy_track),
        cmocka_unit_test(test_the_one_slow_span_is_seen_from_afar),
        cmocka_unit_test(test_exact_percentiles_of_long_spans),
        cmocka_unit_test(test_events_of_many_tracks_come_in_order),
        cmocka_unit_test(test_recovery_replays_only_the_tail),
        cmocka_unit_test(test_what_follows_the_last_flush_is_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
