/* The walk gives every span once, nested and in time order: live, with late data, in any range, and across
 * the ends of blocks. In a damaged file, what is left still nests. */
#include "analysis/scenario.h"
#include "export/walk.h"

struct found {
    int64_t track, label, start_ns, end_ns, is_whole;
};

static struct {
    GArray *spans;
    tw_id track;
    int64_t now_ns;
    uint64_t late;
} seen;

static void on_row(void *context, const struct tw_walk_row *row)
{
    (void)context;
    seen.track = row->track;
    seen.now_ns = INT64_MIN;
}

static void pass(int64_t time_ns)
{
    assert_true(time_ns >= seen.now_ns);
    seen.now_ns = time_ns;
}

static void on_span(void *context, const struct tw_walk_span *span)
{
    (void)context;
    const struct tw_whole_span *it = span->whole;
    pass(it->start_ns);
    struct found found = {seen.track, it->label, it->start_ns, it->end_ns, it->flaw == TW_FLAW_NONE};
    g_array_append_vals(seen.spans, &found, it->kind != TW_SPAN_GAP);
}

static void on_span_end(void *context, const struct tw_walk_span *span)
{
    (void)context;
    pass(span->whole->end_ns);
}

static void walk(struct tw_export *export)
{
    tw_walk(export, &(struct tw_walker){NULL, TW_ALL_SPANS, false, on_row, on_span, .span_end = on_span_end});
    seen.late += export->losses[TW_LOSS_LATE];
}

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct found));
}

static GArray *walked(struct tw_query query)
{
    static const struct tw_export_format format = {"test", .write = walk};
    seen.spans = g_array_new(false, false, sizeof(struct found));
    json_t *report = NULL;
    SUCCEEDS((report = tw_export(&(struct tw_export_setup){&format, .query = query}, NULL, &err)) != NULL);
    json_decref(report);
    g_array_sort(seen.spans, by_bytes);
    return seen.spans;
}

static void assert_walk_agrees(const struct tw_snapshot *snapshot, const struct scenario *scenario)
{
    g_autoptr(GArray) all = scenario_spans(scenario);
    struct tw_query query = whole(snapshot);
    for (int round = 0; round < 8; round++) {
        g_autoptr(GArray) expected = g_array_new(false, false, sizeof(struct found));
        EACH(struct true_span, span, all)
        {
            struct found found = {span->track, span->label, MAX(span->start_ns, query.start_ns),
                                  MIN(span->end_ns, query.end_ns), span->state == TW_SPAN_COMPLETE};
            found.is_whole &= found.start_ns == span->start_ns && found.end_ns == span->end_ns;
            g_array_append_vals(expected, &found,
                                span->start_ns < query.end_ns &&
                                    (span->end_ns > query.start_ns || span->start_ns >= query.start_ns));
        }
        g_array_sort(expected, by_bytes);
        g_autoptr(GArray) spans = walked(query);
        assert_int_equal(spans->len, expected->len);
        assert_memory_equal(spans->data, expected->data, spans->len * sizeof(struct found));

        gint32 index = g_rand_int_range(scenario->random, 0, (gint32)all->len);
        query.start_ns = g_array_index(all, struct true_span, index).start_ns + round % 2;
        query.end_ns = query.start_ns + (INT64_C(1) << 4 * round);
    }
}

static void check_scenario(uint32_t seed, bool late_data, const char *path)
{
    struct subject live = subject_create(path);
    struct scenario *scenario = scenario_new(seed, live.sink);
    scenario->late_data = late_data;
    for (unsigned i = 1; i <= 120; i++) {
        if (i == 100) {
            scenario_restart(scenario);
        }
        scenario_play(scenario, 50);
        if (i % 60 == 0) {
            subject_publish(&live);
            assert_walk_agrees(live.snapshot, scenario);
        }
        SUCCEEDS(tw_trace_flush(live.trace, &err));
    }
    scenario_end(scenario);
    subject_finish(&live);
    assert_walk_agrees(live.snapshot, scenario);
    scenario_free(scenario);
    subject_close(&live);
}

static void test_spans_in_order(void **state)
{
    (void)state;
    seen.late = 0;
    check_scenario(1, false, NULL);
    assert_int_equal(seen.late, 0);
}

static void test_late_spans(void **state)
{
    (void)state;
    check_scenario(2, true, NULL);
    check_scenario(3, true, NULL);
    assert_true(seen.late > 0);
}

static void test_damage(void **state)
{
    (void)state;
    char *path = temporary_file();
    check_scenario(4, false, path);
    g_autoptr(GByteArray) bytes = read_file(path);
    guint first = 0;
    guint last = 0;
    for (guint i = 1; i <= 12; i++) {
        bytes->data[bytes->len / 16 * i] ^= 0x55;
        write_file(path, bytes->data, bytes->len);
        struct subject damaged = subject_open(path);
        g_autoptr(GArray) spans = walked(whole(damaged.snapshot));
        last = spans->len;
        first = MAX(first, last);
        subject_close(&damaged);
    }
    assert_in_range(last, first / 2, first - 1);
    remove_file(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spans_in_order),
        cmocka_unit_test(test_late_spans),
        cmocka_unit_test(test_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
