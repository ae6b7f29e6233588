/* Readers on other threads while the writer goes on. Run it under ThreadSanitizer too. */
#include <uv.h>

#include "support.h"

#define READERS 3
#define ROUNDS 200
#define ZONES_PER_ROUND 500

/* cmocka's assertions belong to the main thread, so a reader only counts. */
struct reader {
    uv_thread_t thread;
    struct tw_trace *trace;
    atomic_uint snapshots;
    unsigned disagreements;
    uint64_t zones;
};

static void count_zones(void *context, const struct tw_span_item *item)
{
    *(uint64_t *)context += item->count;
}

static bool count_event(void *context, const struct tw_event_item *item)
{
    (void)item;
    ++*(uint64_t *)context;
    return true;
}

/* The index, the events, the statistics and the totals are of one and the same moment. */
static bool is_consistent(const struct tw_snapshot *snapshot, uint64_t *zones)
{
    struct tw_query query = whole(snapshot);
    struct tw_event_filter ends = {.kinds = 1u << TW_EVENT_ZONE_END};
    struct tw_error err = {0};
    g_autofree struct tw_stats_row *rows = NULL;
    size_t row_count = 0;
    uint64_t events = 0;
    uint64_t counted = 0;
    *zones = 0;
    if (!tw_query_spans(&query, 1, 0, 10000, count_zones, zones, &err) ||
        !tw_query_events(&query, &ends, count_event, &events, &err) ||
        !tw_query_stats(&query, true, &rows, &row_count, &err)) {
        return false;
    }
    for (size_t i = 0; i < row_count; i++) {
        counted += g_str_has_prefix(tw_query_site(snapshot, rows[i].site)->name, "zone") ? rows[i].count : 0;
    }
    return events == *zones && counted == *zones && overview_of(snapshot).events == 2 * *zones;
}

static void read_until_finished(void *context)
{
    struct reader *reader = context;
    for (bool growing = true; growing; reader->snapshots++) {
        struct tw_snapshot *snapshot = tw_trace_snapshot(reader->trace);
        growing = overview_of(snapshot).growing;
        reader->disagreements += !is_consistent(snapshot, &reader->zones);
        tw_snapshot_release(snapshot);
    }
}

static void write_round(struct tw_sink *sink, uint64_t round)
{
    g_autofree char *name = g_strdup_printf("zone %u", (unsigned)round);
    tw_id site = sink->site(sink, round < 10 ? 0 : 1 + round % 10, &(struct tw_site){.name = name});
    uint64_t time = round * ZONES_PER_ROUND * 100;
    sink->track(sink, 1, &(struct tw_track){.name = name});
    sink->clock(sink, 1, &(struct tw_clock_point){time, .ns = (int64_t)time});
    for (uint64_t i = 0; i < ZONES_PER_ROUND; i++, time += 100) {
        const struct tw_event events[] = {
            {.time = time, .track = 1, .site = site, .kind = TW_EVENT_ZONE_BEGIN},
            {.time = time + i % 90, .track = 1, .kind = TW_EVENT_ZONE_END}};
        sink->events(sink, events, G_N_ELEMENTS(events));
    }
    sink->tally(sink, 1, &(struct tw_tally){.events = 2 * (round + 1) * ZONES_PER_ROUND});
}

static void test_readers_see_whole_snapshots(void **state)
{
    (void)state;
    struct subject live = subject_create(NULL);
    tw_id run = live.sink->run(live.sink, &(struct tw_run){"board", "test", "", 1000000000, 0});
    live.sink->track(live.sink, 0, &(struct tw_track){run, TW_TRACK_THREAD, 0, 0, .name = "main"});
    static struct reader readers[READERS];
    for (size_t i = 0; i < READERS; i++) {
        readers[i].trace = live.trace;
        assert_int_equal(uv_thread_create(&readers[i].thread, read_until_finished, &readers[i]), 0);
    }

    for (uint64_t round = 0; round < ROUNDS; round++) {
        write_round(live.sink, round);
        SUCCEEDS(round % 3 == 0 ? tw_trace_flush(live.trace, &err) : tw_trace_publish(live.trace, &err));
        /* Keep the readers in step, so that they do see the trace grow. */
        for (unsigned seen = readers[0].snapshots; round % 10 == 0 && readers[0].snapshots == seen;) {
            uv_sleep(1);
        }
    }
    subject_finish(&live);

    for (size_t i = 0; i < READERS; i++) {
        assert_int_equal(uv_thread_join(&readers[i].thread), 0);
        assert_int_equal(readers[i].disagreements, 0);
        assert_int_equal(readers[i].zones, ROUNDS * ZONES_PER_ROUND);
    }
    subject_close(&live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_readers_see_whole_snapshots)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
