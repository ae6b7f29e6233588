/* What the writer cannot do, it says; what it had until then is kept. */
#include <signal.h>
#include <sys/resource.h>

#include "scenario.h"
#include "store/maxima.h"

static void assert_fails(struct tw_trace *trace, enum tw_status status, const char *words)
{
    struct tw_error err = {0};
    assert_false(tw_trace_finish(trace, &err));
    assert_int_equal(err.status, status);
    assert_non_null(strstr(err.text, words));
}

static void test_a_full_disk(void **state)
{
    (void)state;
    char *path = temporary_file();
    struct subject live = subject_create(path);
    struct scenario *scenario = scenario_new(13, live.sink);
    scenario_play(scenario, 1000);
    SUCCEEDS(tw_trace_flush(live.trace, &err));
    subject_publish(&live);
    guint saved = scenario->events->len;

    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    scenario_play(scenario, 1000);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){overview_of(live.snapshot).file_bytes + 100, usual.rlim_max});
    struct tw_error failure = {0};
    bool flushed = tw_trace_flush(live.trace, &failure);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_false(flushed);
    assert_non_null(strstr(failure.text, path));

    struct tw_snapshot *last = tw_trace_snapshot(live.trace);
    assert_agrees(last, scenario, 2); /* what did not fit can still be looked at */
    tw_snapshot_release(last);
    assert_fails(live.trace, TW_ERR_IO, "cannot write");

    struct subject opened = subject_open(path);
    g_autoptr(GArray) events =
        events_of(whole(opened.snapshot), (struct tw_event_filter){.kinds = ALL_KINDS});
    assert_int_equal(events->len, saved);
    subject_close(&opened);
    scenario_free(scenario);
    subject_close(&live);
    remove_file(path);
}

static void check_refused(struct tw_event event, enum tw_status status, const char *words)
{
    char *path = temporary_file();
    struct subject live = subject_create(path);
    struct scenario *scenario = scenario_new(14, live.sink);
    scenario_play(scenario, 100);
    live.sink->events(live.sink, &event, 1);
    assert_fails(live.trace, status, words);

    struct subject opened = subject_open(path);
    scenario_end(scenario);
    assert_agrees(opened.snapshot, scenario, 0);
    subject_close(&opened);
    scenario_free(scenario);
    subject_close(&live);
    remove_file(path);
}

static void test_a_refused_event_loses_none_before_it(void **state)
{
    (void)state;
    check_refused((struct tw_event){.track = 77}, TW_ERR_CORRUPT, "undefined track (77)");
    check_refused((struct tw_event){.track = 1, .site = 500}, TW_ERR_CORRUPT, "site (500)");
    check_refused((struct tw_event){.track = 1, .args_size = TW_MAX_ARGS_SIZE + 1}, TW_ERR_UNSUPPORTED,
                  "limit is 16777216");
}

static void test_a_refused_definition_leaves_a_sound_file(void **state)
{
    (void)state;
    char *path = temporary_file();
    struct subject live = subject_create(path);
    g_autofree char *name = g_strnfill(TW_MAX_DEFINITION_SIZE, 'x');
    assert_int_equal(live.sink->site(live.sink, 0, &(struct tw_site){.name = "short"}), 1);
    assert_int_equal(live.sink->site(live.sink, 0, &(struct tw_site){.name = name}), 0);
    assert_fails(live.trace, TW_ERR_UNSUPPORTED, "limit of 1048576 bytes");
    subject_close(&live);

    g_autoptr(GByteArray) bytes = read_file(path);
    write_file(path, bytes->data, bytes->len - 50); /* without the state, so that the entries are read */
    struct subject opened = subject_open(path);
    assert_int_equal(overview_of(opened.snapshot).site_count, 1);
    assert_int_equal(overview_of(opened.snapshot).notice_count, 0);
    subject_close(&opened);
    remove_file(path);
}

static void test_a_file_is_not_overwritten_or_mistaken(void **state)
{
    (void)state;
    char *path = temporary_file();
    write_file(path, (const uint8_t *)"my notes", 8);
    struct tw_error created = {0};
    struct tw_error opened = {0};
    assert_null(tw_trace_create(path, false, &created));
    assert_non_null(strstr(created.text, "exists"));
    assert_null(tw_trace_open(path, &opened));
    assert_non_null(strstr(opened.text, "not a .twt file"));
    g_autoptr(GByteArray) bytes = read_file(path);
    assert_memory_equal(bytes->data, "my notes", 8);
    remove_file(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_full_disk),
        cmocka_unit_test(test_a_refused_event_loses_none_before_it),
        cmocka_unit_test(test_a_refused_definition_leaves_a_sound_file),
        cmocka_unit_test(test_a_file_is_not_overwritten_or_mistaken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
