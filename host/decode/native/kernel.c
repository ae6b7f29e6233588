/* An RTOS port's records, and the switches and names of threads, passed on to the kernel model. */
#include "decode/kernel/kernel.h"
#include "decode/native/context.h"
#include "symbols/kernel_objects.h"

struct part {
    struct tw_native_scene *scene;
    struct tw_kernel *kernel;
    struct tw_kernel_objects *objects; /* NULL until they are needed */

    /* A black box keeps names, but is often too short to hold the event that says which threads are idle.
     * These count as such at the next kernel event, which shows that an RTOS chose their names. */
    GArray *named_idle;

    /* With several lanes: the model is told nothing while one is in a gap, and then what runs. */
    uint32_t open_gaps;
    tw_id running[TW_NATIVE_MAX_CORES];

    struct tw_batch batch;
};

static const char *symbol_at(void *context, uint64_t address)
{
    struct part *part = context;
    if (part->scene->sites == NULL) {
        return NULL;
    }
    if (part->objects == NULL) {
        part->objects = tw_kernel_objects_load(tw_sites_code(part->scene->sites));
    }
    return tw_kernel_objects_name(part->objects, address);
}

static tw_id thread_of(void *context, uint64_t handle)
{
    const struct part *part = context;
    return tw_native_thread(part->scene->catalog, (uint32_t)handle);
}

static void on_thread(void *context, tw_id track, const char *name)
{
    struct part *part = context;
    tw_kernel_name_thread(part->kernel, track, name);
    if (tw_kernel_is_idle_name(name, "IDLE") || tw_kernel_is_idle_name(name, "idle")) {
        g_array_append_val(part->named_idle, track);
    }
}

static void *open_part(struct tw_native_scene *scene)
{
    struct part *part = g_new0(struct part, 1);
    part->scene = scene;
    part->named_idle = g_array_new(false, false, sizeof(tw_id));
    part->batch.sink = scene->sink;
    part->batch.run = scene->run_id;
    part->kernel = tw_kernel_new(&(struct tw_kernel_setup){
        .batch = &part->batch,
        .ticks_per_second = scene->ticks_per_second,
        .low_is_urgent =
            scene->sites != NULL && tw_sites_find(scene->sites, TW_SITE_LOW_IS_URGENT, 0) != NULL,
        .is_from_start = true, /* otherwise a gap comes first */
        .context = part,
        .thread = thread_of,
        .symbol = symbol_at,
    });
    tw_native_watch_threads(scene->catalog, &(struct tw_native_thread_watch){part, on_thread, symbol_at});
    return part;
}

static void free_part(void *data)
{
    struct part *part = data;
    tw_kernel_free(part->kernel);
    g_array_unref(part->named_idle);
    g_clear_pointer(&part->objects, tw_kernel_objects_free);
    g_free(part);
}

static void name_object(struct part *part, const struct tw_native_record *record)
{
    size_t used = 0;
    g_autofree char *name =
        record->word_count > 1 ? tw_native_text(record->words + 1, record->word_count - 1, &used) : NULL;
    if (name != NULL && name[0] != '\0') {
        tw_kernel_restate_object(part->kernel, record->time, record->words[0], name);
    }
}

static bool take(void *data, const struct tw_native_record *record)
{
    struct part *part = data;
    if (record->tag == TW_TAG_OBJECT_NAME) {
        name_object(part, record);
        return true;
    }
    while (part->named_idle->len > 0) {
        tw_kernel_set_idle(part->kernel, g_array_index(part->named_idle, tw_id, part->named_idle->len - 1));
        g_array_set_size(part->named_idle, part->named_idle->len - 1);
    }
    struct tw_kernel_event event = {
        .time = record->time,
        .code = record->value,
        .cpu = part->scene->core,
        .caller = tw_native_running_track(part->scene->run, record),
        .word_count = MIN(record->word_count, 2),
    };
    for (uint32_t i = 0; i < event.word_count; i++) {
        event.words[i] = record->words[i];
    }
    if (event.code == TW_KERNEL_CODE(THREAD, IDLE, DONE) &&
        event.words[1] == TW_KERNEL_IDLE_HAS_HIGHEST_NUMBER) {
        tw_kernel_set_low_is_urgent(part->kernel, true);
    }
    if (part->open_gaps == 0) {
        tw_kernel_event(part->kernel, &event);
    }
    return true;
}

static void switched(void *data, uint64_t time, tw_id thread)
{
    struct part *part = data;
    part->running[part->scene->core] = thread;
    if (part->open_gaps == 0) {
        tw_kernel_switch(part->kernel, time, part->scene->core, thread);
    }
}

static void thread_gone(void *data, uint64_t time, uint32_t handle)
{
    struct part *part = data;
    if (part->open_gaps > 0) {
        return;
    }
    tw_kernel_event(part->kernel, &(struct tw_kernel_event){.time = time,
                                                            .code = TW_KERNEL_CODE(THREAD, DELETE, DONE),
                                                            .cpu = part->scene->core,
                                                            .word_count = 1,
                                                            .words = {handle}});
}

static void flush(void *data)
{
    tw_batch_flush(&((struct part *)data)->batch);
}

static void stop(void *data)
{
    struct part *part = data;
    tw_kernel_break(part->kernel);
}

static void count_open_gaps(struct part *part)
{
    const struct tw_native_run *run = part->scene->run;
    part->open_gaps = 0;
    for (uint32_t i = 0; run->lane_count > 1 && i < run->lane_count; i++) {
        part->open_gaps += run->lanes[i].is_in_gap;
    }
}

static void gap(void *data, const struct tw_gap *unused)
{
    (void)unused;
    struct part *part = data;
    memset(part->running, 0, sizeof part->running);
    count_open_gaps(part);
}

static void gap_over(void *data, const struct tw_gap *over)
{
    struct part *part = data;
    count_open_gaps(part);
    for (uint32_t core = 0; part->open_gaps == 0 && core < part->scene->core_count; core++) {
        tw_kernel_switch(part->kernel, over->end, core, part->running[core]);
    }
}

const struct tw_native_part tw_native_kernel_part = {
    .tags = 1u << TW_TAG_KERNEL | 1u << TW_TAG_OBJECT_NAME,
    .open = open_part,
    .free = free_part,
    .take = take,
    .flush = flush,
    .stop = stop,
    .gap = gap,
    .gap_over = gap_over,
    .thread_gone = thread_gone,
    .switched = switched,
};
