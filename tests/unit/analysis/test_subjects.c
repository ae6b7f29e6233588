#include "analysis/zones/subject.h"
#include "unit.h"

static void a_thread_with_two_state_tracks_is_listed_once(void **state)
{
    (void)state;
    struct tw_error err = {0};
    struct tw_trace *trace = tw_trace_create(NULL, false, &err);
    struct tw_sink *sink = tw_trace_sink(trace);
    tw_id run = sink->run(sink, &(struct tw_run){"source", "format", "", 1000, 0});
    struct tw_track track = {.run = run, .kind = TW_TRACK_THREAD, .name = "worker"};
    track.parent = sink->track(sink, 0, &track);
    track.kind = TW_TRACK_STATE;
    track.role = TW_AS_THREAD_STATE;
    sink->track(sink, 0, &track);
    sink->track(sink, 0, &track);
    assert_true(tw_trace_finish(trace, &err));

    struct tw_snapshot *snapshot = tw_trace_snapshot(trace);
    GPtrArray *subjects = tw_subject_list(snapshot);
    assert_int_equal(subjects->len, 1);
    assert_int_equal(((const struct tw_subject *)subjects->pdata[0])->ids->len, 1);
    g_ptr_array_unref(subjects);
    tw_snapshot_release(snapshot);
    tw_trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_thread_with_two_state_tracks_is_listed_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
