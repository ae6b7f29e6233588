/* A track so deep that its nodes keep most rows in bands of their own. */
#include "index/writer.h"
#include "support.h"

enum {
    DEPTH = 100,
    JOBS = 3000, /* enough for a node above nodes */
    JOB_TICKS = 1000,
    SLOW_JOB = 1234,
};

/* In each job, the span at depth d lasts from d to 2 * DEPTH - d, and 500 ticks longer in the slow one. */
static void write_jobs(const char *path)
{
    struct subject live = subject_create(path);
    tw_id run = live.sink->run(live.sink, &(struct tw_run){"board", "test", "", 1000000000, 0});
    live.sink->track(live.sink, 0, &(struct tw_track){run, TW_TRACK_THREAD, .name = "thread"});
    for (uint64_t job = 0; job < JOBS; job++) {
        struct tw_event events[2 * DEPTH];
        for (uint64_t d = 0; d < DEPTH; d++) {
            uint64_t end = job * JOB_TICKS + 2 * DEPTH - d + (job == SLOW_JOB ? 500 : 0);
            events[d] =
                (struct tw_event){.time = job * JOB_TICKS + d, .track = 1, .kind = TW_EVENT_ZONE_BEGIN};
            events[2 * DEPTH - 1 - d] = (struct tw_event){.time = end, .track = 1, .kind = TW_EVENT_ZONE_END};
        }
        live.sink->events(live.sink, events, G_N_ELEMENTS(events));
    }
    subject_finish(&live);
    subject_close(&live);
}

static void assert_row_is_true(const struct tw_snapshot *snapshot, uint32_t depth, int64_t resolution_ns)
{
    const int64_t usual_ns = 2 * (DEPTH - (int64_t)depth);
    g_autoptr(GArray) items = spans_of(whole(snapshot), 1, depth, resolution_ns);
    int64_t jobs = 0;
    EACH(struct tw_span_item, item, items)
    {
        assert_int_equal(item->start_ns, jobs * JOB_TICKS + depth);
        int64_t extra_ns = jobs <= SLOW_JOB && SLOW_JOB < jobs + (int64_t)item->count ? 500 : 0;
        assert_int_equal(item->longest_ns, usual_ns + extra_ns);
        assert_int_equal(item->busy_ns, (int64_t)item->count * usual_ns + extra_ns);
        assert_true(item->count == 1 || item->end_ns - item->start_ns <= resolution_ns);
        jobs += (int64_t)item->count;
    }
    assert_int_equal(jobs, JOBS);
}

static uint32_t count_notices_after_drawing(const char *path)
{
    static const uint32_t depths[] = {0, 28, 29, 60, 61, DEPTH - 1};
    struct subject opened = subject_open(path);
    for (size_t i = 0; i < G_N_ELEMENTS(depths); i++) {
        for (int64_t resolution_ns = 3 * JOB_TICKS; resolution_ns < JOBS * JOB_TICKS; resolution_ns *= 9) {
            assert_row_is_true(opened.snapshot, depths[i], resolution_ns);
        }
    }
    struct tw_overview overview = overview_of(opened.snapshot);
    assert_int_equal(overview.gap_count, 0);
    subject_close(&opened);
    return overview.notice_count;
}

static void test_deep_rows_are_true_even_if_a_band_is_damaged(void **state)
{
    (void)state;
    char *path = temporary_file();
    write_jobs(path);
    assert_int_equal(count_notices_after_drawing(path), 0);

    struct subject opened = subject_open(path);
    const struct tw_file *file = opened.trace->file;
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(uint64_t));
    for (struct tw_chunk_place place = {.end = TW_FILE_HEADER_SIZE};
         tw_chunk_next(file, tw_file_size(file), &place);) {
        g_array_append_vals(ends, &place.end, place.kind.type == TW_CHUNK_BAND);
    }
    subject_close(&opened);

    g_autoptr(GByteArray) bytes = read_file(path);
    bytes->data[g_array_index(ends, uint64_t, 1) - 1] ^= 1;
    write_file(path, bytes->data, bytes->len);
    assert_int_equal(count_notices_after_drawing(path), 1);
    remove_file(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_deep_rows_are_true_even_if_a_band_is_damaged)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
