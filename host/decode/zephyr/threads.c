/* Threads: their tracks, names and generations. */
#include <inttypes.h>

#include "decode/zephyr/run.h"

#define MAX_NAME_SIZE 256

static void clear_thread(struct tw_thread *thread)
{
    for (size_t i = 0; i < TW_LANE_COUNT; i++) {
        g_free(thread->lanes[i].open);
    }
    g_free(thread->name);
}

static void free_thread(void *thread)
{
    clear_thread(thread);
    g_free(thread);
}

void tw_threads_init(struct tw_mapped_run *run)
{
    tw_known_init(&run->threads, free_thread);
}

struct tw_thread *tw__thread_add(struct tw_mapped_run *run, uint64_t handle)
{
    return tw_known_add(&run->threads, (struct tw_key){.number = handle}, sizeof(struct tw_thread));
}

static void tell_kernel(struct tw_mapped_run *run, const struct tw_thread *thread, uint64_t time,
                        uint32_t code)
{
    if (run->kernel != NULL && thread->lanes[TW_LANE_OWN].track != 0) {
        tw_kernel_event(run->kernel, &(struct tw_kernel_event){time, code, .word_count = 1,
                                                               .words = {thread->key.number}});
    }
}

static void introduce(struct tw_mapped_run *run, const struct tw_thread *thread, const char *name)
{
    tw_id track = thread->lanes[TW_LANE_OWN].track;
    if (run->kernel != NULL) {
        tw_kernel_name_thread(run->kernel, track, name);
    }
    if (tw_kernel_is_idle_name(name, "idle")) {
        run->batch.sink->track(run->batch.sink, track, &(struct tw_track){.role = TW_AS_IDLE});
        tell_kernel(run, thread, 0, TW_KERNEL_CODE(THREAD, IDLE, DONE));
    }
}

void tw__thread_name_lane(struct tw_mapped_run *run, struct tw_thread *thread, enum tw_thread_lane lane)
{
    static const char *const suffixes[TW_LANE_COUNT] = {"", ": functions", ": delayed layers"};
    g_autofree char *numbered = g_strdup_printf("thread 0x%08" PRIx64, thread->key.number);
    tw_lane_name(&run->batch, &thread->lanes[lane], TW_TRACK_THREAD, thread->key.number, thread->generation,
                 "%s%s", thread->name != NULL ? thread->name : numbered, suffixes[lane]);
    if (lane == TW_LANE_OWN) {
        introduce(run, thread, thread->name != NULL ? thread->name : numbered);
    }
    tw_id own = thread->lanes[TW_LANE_OWN].track;
    for (enum tw_thread_lane other = TW_LANE_OWN + 1; own != 0 && other < TW_LANE_COUNT; other++) {
        if (thread->lanes[other].track != 0) {
            run->batch.sink->track(run->batch.sink, thread->lanes[other].track,
                                   &(struct tw_track){.parent = own});
        }
    }
}

void tw__thread_rename(struct tw_mapped_run *run, struct tw_thread *thread, const struct tw_fields *fields)
{
    static const char nameless[] = "unknown"; /* what Zephyr sends for a thread that has no name */
    size_t size = MIN(tw_field_text_size(fields), MAX_NAME_SIZE);
    if (size == strlen(nameless) && memcmp(tw_field_text(fields), nameless, size) == 0) {
        return;
    }
    g_free(thread->name);
    thread->name = g_strndup(tw_field_text(fields), size);
    thread->name_size = size;
    for (enum tw_thread_lane lane = 0; lane < TW_LANE_COUNT; lane++) {
        if (thread->lanes[lane].track != 0) {
            tw__thread_name_lane(run, thread, lane);
        }
    }
    tw_gauges_name_thread(run->gauges, thread->key.number, thread->name);
    if (!tw_fields_have_cpu(fields) && tw_overlap_named(&run->overlap, fields)) {
        tw_cpus_unnumbered(run, fields->event);
    }
}

void tw_threads_forget(struct tw_mapped_run *run)
{
    struct tw_thread *thread;
    TW_EACH_KNOWN(thread, &run->threads)
    {
        for (size_t i = 0; i < TW_LANE_COUNT; i++) {
            thread->lanes[i].depth = 0;
        }
        thread->cpu = NULL;
        thread->model = NULL;
    }
}

static void cut_zones(struct tw_mapped_run *run, struct tw_thread *thread, uint64_t time)
{
    for (size_t i = 0; i < TW_LANE_COUNT; i++) {
        tw_lane_cut(&run->batch, &thread->lanes[i], 0, time);
    }
}

void tw_map_thread(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    tw_lane_instant(&run->batch, tw_thread_lane(run, tw_thread_named_by(run, fields), TW_LANE_OWN), fields);
}

void tw_map_thread_create(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_thread *thread = tw_thread_of(run, fields);
    if (thread->has_lived) {
        cut_zones(run, thread, fields->event->time);
        tell_kernel(run, thread, fields->event->time, TW_KERNEL_CODE(THREAD, DELETE, DONE));
        if (thread->cpu != NULL) { /* its switch was lost */
            if (run->kernel != NULL) {
                tw_kernel_lose(run->kernel, fields->event->time);
            }
            tw_lane_cut(&run->batch, &thread->cpu->lane, 0, fields->event->time);
            thread->cpu->thread = NULL;
        }
        clear_thread(thread);
        *thread = (struct tw_thread){.key = thread->key, .generation = thread->generation + 1};
    }
    thread->has_lived = true;
    tw_map_thread(run, fields);
}

void tw_map_thread_abort(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_thread *thread = tw_thread_of(run, fields);
    thread->has_lived = true;
    cut_zones(run, thread, fields->event->time);
    tell_kernel(run, thread, fields->event->time, TW_KERNEL_CODE(THREAD, DELETE, DONE));
    tw_map_thread(run, fields);
}
