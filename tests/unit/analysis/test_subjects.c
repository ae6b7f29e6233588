#include "analysis/zones/subject.h"
#include "support.h"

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

static bool add_duration(void *total_ns, const struct tw_instance *instance)
{
    *(int64_t *)total_ns += instance->total_ns;
    return true;
}

static void zones_on_a_kind_of_track_from_a_later_release_are_found(void **state)
{
    (void)state;
    struct subject subject = subject_create(NULL);
    struct tw_sink *sink = subject.sink;
    tw_id run = sink->run(sink, &(struct tw_run){"source", "format", "", 1000000000, 0});
    tw_id track = sink->track(sink, 0, &(struct tw_track){.run = run, .kind = 32, .name = "new"});
    tw_id site = sink->site(sink, 0, &(struct tw_site){.name = "zone", .file = ""});
    const struct tw_event events[] = {{.time = 1, .track = track, .site = site, .kind = TW_EVENT_ZONE_BEGIN},
                                      {.time = 8, .track = track, .kind = TW_EVENT_ZONE_END}};
    sink->events(sink, events, G_N_ELEMENTS(events));
    subject_finish(&subject);

    const struct tw_query query = whole(subject.snapshot);
    int64_t total_ns = 0;
    SUCCEEDS(tw_query_instances(&query, NULL, 0, add_duration, &total_ns, NULL, &err));
    assert_int_equal(total_ns, 7);
    subject_close(&subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_with_two_state_tracks_is_listed_once),
        cmocka_unit_test(zones_on_a_kind_of_track_from_a_later_release_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
