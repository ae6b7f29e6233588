/* Every query agrees with a brute-force search: live, finished, reopened and after a kill. */
#include "scenario.h"

static void assert_file_agrees(const char *path, const struct scenario *scenario, bool truncated)
{
    struct subject opened = subject_open(path);
    assert_agrees(opened.snapshot, scenario, 6);
    assert_int_equal(overview_of(opened.snapshot).truncated, truncated);
    assert_int_equal(overview_of(opened.snapshot).notice_count, 0);
    assert_false(overview_of(opened.snapshot).growing);
    subject_close(&opened);
}

/* Each flush ends every block, so a few hundred make a tree of three levels out of few events. */
static void check_scenario(uint32_t seed, bool late_data, unsigned flushes, unsigned steps)
{
    char *path = temporary_file();
    struct subject live = subject_create(path);
    struct scenario *scenario = scenario_new(seed, live.sink);
    scenario->late_data = late_data;
    for (unsigned i = 1; i <= flushes; i++) {
        if (i == flushes * 7 / 8 + 1) {
            scenario_restart(scenario);
        }
        scenario_play(scenario, steps);
        if (i % (flushes / 2) == 0) {
            subject_publish(&live);
            assert_agrees(live.snapshot, scenario, 4);
        }
        SUCCEEDS(tw_trace_flush(live.trace, &err));
    }

    scenario_end(scenario);
    assert_file_agrees(path, scenario, true); /* the file as kill -9 would leave it */
    subject_finish(&live);
    assert_agrees(live.snapshot, scenario, 6);
    assert_file_agrees(path, scenario, false);

    scenario_free(scenario);
    subject_close(&live);
    remove_file(path);
}

static void test_small_blocks(void **state)
{
    (void)state;
    check_scenario(1, false, 340, 50);
    check_scenario(2, false, 80, 300);
}

static void test_full_blocks(void **state)
{
    (void)state;
    check_scenario(3, false, 2, 30000);
}

static void test_late_data(void **state)
{
    (void)state;
    check_scenario(4, true, 340, 50);
    check_scenario(5, true, 2, 10000);
}

static void test_a_snapshot_never_changes(void **state)
{
    (void)state;
    struct subject live = subject_create(NULL);
    struct subject other = subject_create(NULL);
    struct scenario *scenario = scenario_new(6, live.sink);
    struct scenario *as_it_was = scenario_new(6, other.sink);
    scenario_play(scenario, 3000);
    scenario_play(as_it_was, 3000);
    subject_publish(&live);

    struct tw_snapshot *early = tw_trace_snapshot(live.trace);
    uint64_t revision = overview_of(early).revision;
    subject_publish(&live);
    assert_int_equal(overview_of(live.snapshot).revision, revision);
    scenario_play(scenario, 3000);
    scenario_restart(scenario);
    subject_finish(&live);
    assert_true(overview_of(live.snapshot).revision > revision);
    assert_agrees(early, as_it_was, 4);

    tw_snapshot_release(early);
    scenario_free(as_it_was);
    scenario_free(scenario);
    subject_close(&other);
    subject_close(&live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_blocks),
        cmocka_unit_test(test_full_blocks),
        cmocka_unit_test(test_late_data),
        cmocka_unit_test(test_a_snapshot_never_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
