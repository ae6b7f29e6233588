/* The rules of spans, clocks and names, each on a few events whose right values are written out. */
#include "analysis/report.h"
#include "model/value.h"
#include "store/maxima.h"
#include "support.h"

#define GHZ 1000000000

static int set_up(void **state)
{
    struct subject *subject = *state = g_new(struct subject, 1);
    *subject = subject_create(NULL);
    return 0;
}

static int tear_down(void **state)
{
    subject_close(*state);
    g_free(*state);
    return 0;
}

/* A new run with one track, whose id is the run's. */
static tw_id add_run(struct subject *subject, const char *source, uint64_t rate, uint64_t first_tick)
{
    struct tw_sink *sink = subject->sink;
    tw_id run = sink->run(sink, &(struct tw_run){source, "test", "", rate, first_tick});
    return sink->track(sink, 0, &(struct tw_track){run, TW_TRACK_THREAD, 0, 0, .name = "track"});
}

static tw_id add_site(struct subject *subject, tw_id id, const char *name, enum tw_level level)
{
    return subject->sink->site(subject->sink, id, &(struct tw_site){name, "main.c", 1, level, 0, NULL});
}

static void add(struct subject *subject, tw_id track, uint64_t time, enum tw_event_kind kind, tw_id site)
{
    subject->sink->events(subject->sink, &(struct tw_event){time, NULL, 0, track, site, kind}, 1);
}

/* Spans are spelled "start-end", followed by "!" if incomplete and "+" if open. */
static void assert_row(const struct subject *subject, tw_id track, uint32_t depth, const char *expected)
{
    static const char *const marks[] = {
        [TW_SPAN_COMPLETE] = "", [TW_SPAN_INCOMPLETE] = "!", [TW_SPAN_OPEN] = "+"};
    g_autoptr(GArray) spans = spans_of(whole(subject->snapshot), track, depth, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(struct tw_span_item, span, spans)
    {
        g_string_append_printf(text, "%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "%s ", span->start_ns,
                               span->end_ns, marks[span->state]);
    }
    assert_string_equal(g_strchomp(text->str), expected);
}

static void test_a_gap_cuts_spans_and_their_ends_then_match_nothing(void **state)
{
    struct subject *subject = *state;
    tw_id track = add_run(subject, "a", GHZ, 0);
    tw_id site = add_site(subject, 0, "work", TW_LEVEL_INFO);
    add(subject, track, 10, TW_EVENT_ZONE_BEGIN, site);
    subject->sink->gap(subject->sink, &(struct tw_gap){1, TW_GAP_LINK, 20, 30, 0, 0, 0});
    add(subject, track, 40, TW_EVENT_ZONE_END, 0);
    add(subject, track, 50, TW_EVENT_ZONE_BEGIN, site);
    add(subject, track, 57, TW_EVENT_ZONE_END, 0);
    add(subject, track, 60, TW_EVENT_ZONE_BEGIN, site);
    subject->sink->tally(subject->sink, 1, &(struct tw_tally){.last_tick = 90});
    subject_publish(subject);
    assert_row(subject, track, 0, "10-20! 50-57 60-90+");
    subject_finish(subject);
    assert_row(subject, track, 0, "10-20! 50-57 60-90!");

    g_autoptr(GArray) rows = stats_of(whole(subject->snapshot), true);
    const struct tw_stats_row *row = &g_array_index(rows, struct tw_stats_row, 0);
    assert_int_equal(row->count, 1);
    assert_int_equal(row->incomplete, 2);
    assert_int_equal(row->total_ns, 7);
    assert_int_equal(overview_of(subject->snapshot).unmatched_ends, 1);
}

static void test_only_its_own_exit_completes_an_interrupt(void **state)
{
    struct subject *subject = *state;
    tw_id track = add_run(subject, "a", GHZ, 0);
    tw_id site = add_site(subject, 0, "timer", TW_LEVEL_INFO);
    add(subject, track, 10, TW_EVENT_IRQ_ENTER, site);
    add(subject, track, 20, TW_EVENT_IRQ_ENTER, site);
    add(subject, track, 21, TW_EVENT_ZONE_END, 0);
    add(subject, track, 24, TW_EVENT_ZONE_BEGIN, site);
    add(subject, track, 30, TW_EVENT_IRQ_EXIT, 0);
    add(subject, track, 40, TW_EVENT_IRQ_EXIT, 0);
    subject_finish(subject);
    assert_row(subject, track, 0, "10-20! 20-30");
    assert_row(subject, track, 1, "24-30!");
    assert_int_equal(detail_at(subject->snapshot, track, 0, 25).self_ns, 4);
    assert_int_equal(overview_of(subject->snapshot).unmatched_ends, 2);
}

static void test_the_last_frame_is_no_loss(void **state)
{
    struct subject *subject = *state;
    tw_id track = add_run(subject, "a", GHZ, 0);
    tw_id site = add_site(subject, 0, "frame", TW_LEVEL_INFO);
    add(subject, track, 10, TW_EVENT_FRAME, site);
    add(subject, track, 26, TW_EVENT_FRAME, site);
    subject->sink->tally(subject->sink, 1, &(struct tw_tally){.last_tick = 30});
    subject_finish(subject);
    assert_row(subject, track, 0, "10-26 26-30!");
    assert_int_equal(overview_of(subject->snapshot).incomplete_spans, 0);
}

static void test_runs_are_placed_by_source(void **state)
{
    struct subject *subject = *state;
    const char *const sources[] = {"a", "b", "a"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        tw_id track = add_run(subject, sources[i], 25000000, 100);
        add(subject, track, 101, TW_EVENT_ZONE_BEGIN, 0);
        add(subject, track, 104, TW_EVENT_ZONE_END, 0);
    }
    subject_finish(subject);
    assert_row(subject, 1, 0, "4040-4160");
    assert_row(subject, 2, 0, "4040-4160");
    assert_row(subject, 3, 0, "4201-4321");
}

static void test_a_clock_map_moves_earlier_events_but_changes_no_duration(void **state)
{
    struct subject *subject = *state;
    tw_id track = add_run(subject, "a", 25000000, 0);
    for (uint64_t time = 0; time <= 2000; time += 1000) {
        add(subject, track, time, TW_EVENT_ZONE_BEGIN, 0);
        add(subject, track, time + 100, TW_EVENT_ZONE_END, 0);
    }
    subject->sink->clock(subject->sink, 1, &(struct tw_clock_point){500, -1000, .error_ns = 3});
    subject->sink->clock(subject->sink, 1, &(struct tw_clock_point){1500, 49000, .error_ns = 9});
    subject->sink->clock(subject->sink, 1, &(struct tw_clock_point){1600, 48000, .error_ns = 99});
    subject_finish(subject);
    assert_row(subject, track, 0, "-21000--17000 24000-29000 69000-73000");
    assert_int_equal(overview_of(subject->snapshot).notice_count, 1);

    struct tw_run_info run;
    assert_true(tw_query_run(subject->snapshot, 1, &run));
    assert_int_equal(run.clock_error_ns, 9);
    g_autoptr(GArray) rows = stats_of(whole(subject->snapshot), true);
    assert_int_equal(g_array_index(rows, struct tw_stats_row, 0).min_ns, 4000);
    assert_int_equal(g_array_index(rows, struct tw_stats_row, 0).max_ns, 4000);
}

static void test_the_last_definition_wins_for_earlier_events(void **state)
{
    struct subject *subject = *state;
    tw_id track = add_run(subject, "a", GHZ, 0);
    tw_id site = add_site(subject, 0, "?", TW_LEVEL_INFO);
    assert_int_equal(add_site(subject, 0, "?", TW_LEVEL_INFO), site);
    for (uint64_t time = 0; time < 40; time++) { /* enough blocks to be summarised */
        add(subject, track, time, TW_EVENT_MESSAGE, site);
        SUCCEEDS(tw_trace_flush(subject->trace, &err));
    }
    add_site(subject, site, "stalled", TW_LEVEL_ERROR);
    subject->sink->track(subject->sink, track, &(struct tw_track){.name = "motor"});
    assert_int_equal(add_site(subject, 0, "stalled", TW_LEVEL_ERROR), site);
    assert_int_equal(add_site(subject, 0, "?", TW_LEVEL_INFO), site + 1);
    subject_finish(subject);

    struct tw_track_info info;
    assert_true(tw_query_track(subject->snapshot, track, &info));
    assert_string_equal(info.track.name, "motor");
    assert_int_equal(info.track.kind, TW_TRACK_THREAD);
    assert_string_equal(tw_query_site(subject->snapshot, site)->name, "stalled");
    assert_int_equal(overview_of(subject->snapshot).message_counts[TW_LEVEL_ERROR], 40);
    assert_int_equal(overview_of(subject->snapshot).message_counts[TW_LEVEL_INFO], 0);
    g_autoptr(GArray) marks = marks_of(whole(subject->snapshot), track, 5);
    assert_int_equal(g_array_index(marks, struct tw_mark_item, 0).level, TW_LEVEL_ERROR);
}

static void test_nesting_past_the_limit_makes_no_wrong_span(void **state)
{
    struct subject *subject = *state;
    tw_id track = add_run(subject, "a", GHZ, 0);
    for (uint64_t time = 0; time <= TW_MAX_DEPTH; time++) {
        add(subject, track, time, TW_EVENT_ZONE_BEGIN, 0);
    }
    add(subject, track, 5000, TW_EVENT_ZONE_END, 0);
    add(subject, track, 5001, TW_EVENT_ZONE_END, 0);
    subject_finish(subject);
    assert_row(subject, track, 0, "0-4096! 4096-5000");
    assert_row(subject, track, TW_MAX_DEPTH - 1, "4095-4096!");
    assert_int_equal(overview_of(subject->snapshot).incomplete_spans, TW_MAX_DEPTH);
    assert_int_equal(overview_of(subject->snapshot).notice_count, 1);
    assert_non_null(strstr(tw_query_notice(subject->snapshot, 0)->text, "deeper than the limit of 4096"));
}

static void ignore_span(void *context, const struct tw_span_item *item)
{
    (void)context;
    (void)item;
}

static void test_a_cancelled_query_fails(void **state)
{
    struct subject *subject = *state;
    tw_id track = add_run(subject, "a", GHZ, 0);
    subject_publish(subject);
    atomic_bool cancel = true;
    struct tw_query query = {subject->snapshot, 0, 10, &cancel};
    struct tw_error err = {0};
    assert_false(tw_query_spans(&query, track, 0, 0, ignore_span, NULL, &err));
    assert_int_equal(err.status, TW_ERR_CANCELLED);
}

static void assert_json(json_t *value, const char *expected)
{
    char *text = json_dumps(value, JSON_COMPACT);
    assert_string_equal(text, expected);
    free(text);
    json_decref(value);
}

static void test_reports_keep_integers_exact_and_make_text_valid(void **state)
{
    struct subject *subject = *state;
    tw_id track = add_run(subject, "a", GHZ, 0);
    const char *const names[] = {"id"};
    tw_id site = subject->sink->site(subject->sink, 0,
                                     &(struct tw_site){"%llu \xff%s", "a.c", 3, TW_LEVEL_WARN, 1, names});
    subject_publish(subject);

    g_autoptr(GByteArray) args = g_byte_array_new();
    tw_value_append(args, (struct tw_value){TW_VALUE_UINT, .u = UINT64_MAX});
    struct tw_event_item item = {7, {7, args->data, args->len, track, site, TW_EVENT_MESSAGE}};
    assert_json(tw_report_args(subject->snapshot, &item.event),
                "[{\"name\":\"id\",\"text\":\"18446744073709551615\"}]");

    tw_value_append(args, (struct tw_value){TW_VALUE_STRING, .data = "<b>", .size = 3});
    item.event.args = args->data;
    item.event.args_size = args->len;
    assert_json(tw_report_message(subject->snapshot, &item),
                "{\"time_ns\":7,\"level\":\"warn\",\"text\":\"18446744073709551615 \uFFFD<b>\",\"track\":1,"
                "\"track_name\":\"track\",\"file\":\"a.c\",\"line\":3}");
}

static void test_an_instant_is_no_message_and_cuts_no_span(void **state)
{
    struct subject *subject = *state;
    struct tw_sink *sink = subject->sink;
    add_run(subject, "a", GHZ, 0);
    tw_id track = sink->track(sink, 0, &(struct tw_track){1, TW_TRACK_OBJECT, 9, 0, .name = "lock"});
    tw_id site = add_site(subject, 0, "100%d", TW_LEVEL_ERROR);
    add(subject, track, 1, TW_EVENT_ZONE_BEGIN, site);
    add(subject, track, 2, TW_EVENT_INSTANT, site);
    add(subject, track, 3, TW_EVENT_ZONE_END, 0);
    subject_finish(subject);

    assert_row(subject, track, 0, "1-3");
    assert_int_equal(overview_of(subject->snapshot).message_counts[TW_LEVEL_ERROR], 0);
    struct tw_event_item item = {2, {2, NULL, 0, track, site, TW_EVENT_INSTANT}};
    assert_json(tw_report_instant(subject->snapshot, &item),
                "{\"time_ns\":2,\"name\":\"100%d\",\"track\":2,\"track_name\":\"lock\",\"args\":[]}");
}

#define RULE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RULE(test_a_gap_cuts_spans_and_their_ends_then_match_nothing),
        RULE(test_only_its_own_exit_completes_an_interrupt),
        RULE(test_the_last_frame_is_no_loss),
        RULE(test_runs_are_placed_by_source),
        RULE(test_a_clock_map_moves_earlier_events_but_changes_no_duration),
        RULE(test_the_last_definition_wins_for_earlier_events),
        RULE(test_nesting_past_the_limit_makes_no_wrong_span),
        RULE(test_an_instant_is_no_message_and_cuts_no_span),
        RULE(test_a_cancelled_query_fails),
        RULE(test_reports_keep_integers_exact_and_make_text_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
