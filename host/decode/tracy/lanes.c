/* The tracks of threads and fibers. */
#include "decode/tracy/state.h"

static void free_lane(void *item)
{
    struct tw_tracy_lane *lane = item;
    tw_tracy_zones_clear(lane);
    g_array_unref(lane->stack);
    g_free(lane);
}

void tw_tracy_lanes_init(struct tw_tracy_run *run)
{
    run->threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_lane);
    run->fibers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_lane);
}

void tw_tracy_lanes_clear(struct tw_tracy_run *run)
{
    g_hash_table_unref(run->threads);
    g_hash_table_unref(run->fibers);
}

static struct tw_tracy_lane *add_lane(GHashTable *lanes, uint64_t key)
{
    struct tw_tracy_lane *lane = g_new(struct tw_tracy_lane, 1);
    *lane = (struct tw_tracy_lane){.key = key, .stack = g_array_new(FALSE, FALSE, sizeof(tw_id))};
    g_hash_table_insert(lanes, &lane->key, lane);
    return lane;
}

static tw_id name_track(struct tw_tracy_run *run, tw_id id, uint64_t handle, const char *name, tw_id parent)
{
    const struct tw_track track = {
        .run = run->batch.run, .kind = TW_TRACK_THREAD, .handle = handle, .name = name, .parent = parent};
    return run->batch.sink->track(run->batch.sink, id, &track);
}

static char *thread_name(const struct tw_tracy_run *run, const struct tw_tracy_lane *thread)
{
    const char *name = tw_tracy_names_find(&run->names, TW_TRACY_ASK_THREAD, thread->key);
    name = name != NULL ? name : tw_tracy_names_find(&run->names, TW_TRACY_ASK_FOREIGN, thread->key);
    return name != NULL && name[0] != '\0' ? g_strdup(name)
                                           : g_strdup_printf("thread %u", (unsigned)thread->key);
}

static void name_samples(struct tw_tracy_run *run, struct tw_tracy_lane *thread, tw_id *track)
{
    g_autofree char *owner = thread_name(run, thread);
    g_autofree char *name =
        g_strconcat(owner, track == &thread->sample_track ? " samples" : " samples without a time", NULL);
    *track = name_track(run, *track, thread->key, name, thread->track);
}

static void name_thread(struct tw_tracy_run *run, struct tw_tracy_lane *thread)
{
    g_autofree char *name = thread_name(run, thread);
    thread->track = name_track(run, thread->track, thread->key, name, 0);
    tw_kernel_name_thread(run->kernel, thread->track, name);
    tw_kernel_name_thread(run->scheduler, thread->track, name);
    if (thread->sample_track != 0) {
        name_samples(run, thread, &thread->sample_track);
    }
    if (thread->untimed_track != 0) {
        name_samples(run, thread, &thread->untimed_track);
    }
}

struct tw_tracy_lane *tw_tracy_thread(struct tw_tracy_run *run, uint32_t id, bool is_own)
{
    struct tw_tracy_lane *thread = g_hash_table_lookup(run->threads, &(uint64_t){id});
    if (thread == NULL) {
        thread = add_lane(run->threads, id);
        name_thread(run, thread);
    }
    thread->is_own |= is_own;
    return thread;
}

static void name_fiber(struct tw_tracy_run *run, struct tw_tracy_lane *fiber)
{
    const char *name = tw_tracy_names_text(&run->names, TW_TRACY_ASK_FIBER, fiber->key);
    fiber->track = name_track(run, fiber->track, fiber->key, name, 0);
}

struct tw_tracy_lane *tw_tracy_fiber(struct tw_tracy_run *run, uint64_t address)
{
    struct tw_tracy_lane *fiber = g_hash_table_lookup(run->fibers, &address);
    if (fiber == NULL) {
        fiber = add_lane(run->fibers, address);
        name_fiber(run, fiber);
    }
    return fiber;
}

struct tw_tracy_lane *tw_tracy_lane(struct tw_tracy_run *run)
{
    if (run->thread == NULL) {
        run->thread = tw_tracy_thread(run, run->thread_id, true);
    }
    return run->thread->fiber != NULL ? run->thread->fiber : run->thread;
}

uint64_t tw_tracy_lane_time(struct tw_tracy_run *run, struct tw_tracy_lane *lane, uint64_t time)
{
    run->moved_events += time < lane->time;
    lane->time = MAX(lane->time, time);
    return lane->time;
}

tw_id tw_tracy_sample_track(struct tw_tracy_run *run, struct tw_tracy_lane *thread, bool is_timed)
{
    tw_id *track = is_timed ? &thread->sample_track : &thread->untimed_track;
    if (*track == 0) {
        name_samples(run, thread, track);
    }
    return *track;
}

void tw_tracy_lanes_named(struct tw_tracy_run *run, enum tw_tracy_query query, uint64_t key)
{
    bool is_fiber = query == TW_TRACY_ASK_FIBER;
    struct tw_tracy_lane *lane = g_hash_table_lookup(is_fiber ? run->fibers : run->threads, &key);
    if (lane != NULL) {
        (is_fiber ? name_fiber : name_thread)(run, lane);
    }
}
