/* Plain zones have a loop of their own, which only a batch enters. One at a time, they must give the same. */
#include "unit.h"

#include <glib.h>
#include <glib/gstdio.h>

#include "index/trace.h"

enum {
    TRACKS = 3,
    SITES = 200,
    EVENTS = 400000,
    BATCH = 500
};

static enum tw_event_kind rare_kind(GRand *random)
{
    static const enum tw_event_kind kinds[] = {TW_EVENT_MESSAGE,   TW_EVENT_CUT,      TW_EVENT_FRAME,
                                               TW_EVENT_IRQ_ENTER, TW_EVENT_IRQ_EXIT, TW_EVENT_ZONE_END};
    return kinds[g_rand_int_range(random, 0, G_N_ELEMENTS(kinds))];
}

/* Even seeds make equal durations, and multiples of three make deep stacks. */
static struct tw_event *make_events(guint32 seed)
{
    static const uint8_t null_value[] = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct tw_event *events = g_new(struct tw_event, EVENTS);
    uint64_t times[TRACKS + 1] = {0, 1 << 20, 1 << 20, 1 << 20};
    int depths[TRACKS + 1] = {0};
    tw_id track = 1;
    for (size_t i = 0; i < EVENTS; i++) {
        int luck = g_rand_int_range(random, 0, 20000);
        track = luck < 30 ? (tw_id)MAX(1, luck % 12 - 8) : track;
        uint64_t step = seed % 2 == 0 ? 7 : g_rand_int(random) >> g_rand_int_range(random, 14, 32);
        times[track] += luck == 30 ? (uint64_t)-1000 : step;
        bool begins =
            depths[track] == 0 || (depths[track] < (seed % 3 == 0 ? 70 : 6) && g_rand_boolean(random));
        tw_id site = (tw_id)g_rand_int_range(random, 1, luck < 200 ? SITES + 1 : 6);
        events[i] = (struct tw_event){.time = times[track],
                                      .track = track,
                                      .site = begins && luck != 31 ? site : 0,
                                      .kind = begins ? TW_EVENT_ZONE_BEGIN : TW_EVENT_ZONE_END};
        if (luck >= 19990) {
            events[i].kind = rare_kind(random);
        } else {
            depths[track] += begins ? 1 : -1;
        }
        if (luck / 10 == 1000) {
            events[i].args = null_value;
            events[i].args_size = sizeof null_value;
        }
    }
    return events;
}

static GBytes *write_trace(const struct tw_event *events, size_t at_once)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "plain.twt", NULL);
    struct tw_error err = {0};
    struct tw_trace *trace = tw_trace_create(path, true, &err);
    struct tw_sink *sink = tw_trace_sink(trace);
    sink->run(sink, &(struct tw_run){"a", "test", "", 1000, 0});
    sink->run(sink, &(struct tw_run){"b", "test", "", 3000, 0});
    for (tw_id id = 1; id <= TRACKS; id++) {
        sink->track(sink, 0,
                    &(struct tw_track){.run = id < TRACKS ? 1 : 2, .kind = TW_TRACK_THREAD, .name = "t"});
    }
    for (uint32_t line = 1; line <= SITES; line++) {
        sink->site(sink, 0, &(struct tw_site){.name = "zone", .file = "", .line = line});
    }
    for (size_t i = 0; i < EVENTS; i += at_once) {
        if (i % (40 * BATCH) == 0) {
            assert_true(tw_trace_publish(trace, &err));
        }
        sink->events(sink, events + i, at_once);
    }
    assert_true(tw_trace_finish(trace, &err));
    tw_trace_close(trace);

    char *bytes;
    gsize size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    g_remove(path);
    g_rmdir(folder);
    return g_bytes_new_take(bytes, size);
}

static void batches_give_the_file_that_single_events_give(void **state)
{
    (void)state;
    for (guint32 seed = 1; seed <= 6; seed++) {
        g_autofree struct tw_event *events = make_events(seed);
        g_autoptr(GBytes) singly = write_trace(events, 1);
        g_autoptr(GBytes) in_batches = write_trace(events, BATCH);
        assert_true(g_bytes_get_size(singly) > EVENTS / 10);
        assert_true(g_bytes_equal(singly, in_batches));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(batches_give_the_file_that_single_events_give)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
