#include "decode/service/run.h"

#include "decode/kernel/kernel.h"
#include "decode/service/service.h"
#include "decode/timeline.h"

#define WALL_ERROR_NS 1000000

_Static_assert((int)TW_LX_NULL == TW_VALUE_NULL && (int)TW_LX_INT == TW_VALUE_INT &&
                   (int)TW_LX_STRING == TW_VALUE_STRING,
               "a record's arguments are the model's as they stand");

static void free_thread(void *data)
{
    struct tw_service_thread *thread = data;
    tw_service_queue_clear(&thread->samples);
    g_clear_pointer(&thread->notes, g_byte_array_unref);
    g_free(thread->name);
    g_free(thread);
}

struct tw_service_run *tw_service_run_new(const struct tw_decoder_setup *setup,
                                          const struct tw_service_elf *elf, const struct tw_lx_hello *hello)
{
    struct tw_service_run *run = g_new0(struct tw_service_run, 1);
    run->setup = setup;
    run->hello = *hello;
    run->catalog = tw_service_catalog_new(setup->sink, elf);
    run->merge = (struct tw_service_merge){tw_service_interpret, run, .queues = g_ptr_array_new()};
    run->by_tid = g_hash_table_new(NULL, NULL);
    run->threads = g_ptr_array_new_with_free_func(free_thread);
    run->plots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run->frame_sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run->keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run->batch.sink = setup->sink;
    return run;
}

void tw_service_run_free(struct tw_service_run *run)
{
    tw_kernel_free(run->kernel);
    for (size_t lane = 0; lane < TW_LX_MAX_LANES; lane++) {
        tw_service_queue_clear(&run->lanes[lane]);
    }
    tw_service_catalog_free(run->catalog);
    g_ptr_array_unref(run->merge.queues);
    g_ptr_array_unref(run->threads);
    g_hash_table_unref(run->by_tid);
    g_hash_table_unref(run->plots);
    g_hash_table_unref(run->frame_sets);
    g_hash_table_unref(run->keys);
    g_free(run);
}

static struct tw_anchor anchor_of(const struct tw_decoder_setup *setup, const struct tw_lx_hello *hello,
                                  const struct tw_lx_moment *moment)
{
    return (struct tw_anchor){
        .setup = setup,
        .host = hello->device,
        .tick = moment->clock.tick,
        .ticks_per_second = moment->ticks_per_second,
        .readings[TW_CLOCK_CYCLES] = {moment->clock.tick, 1e9 / (double)moment->ticks_per_second},
        .readings[TW_CLOCK_MONOTONIC_RAW] = {moment->clock.ns, 1},
        .wall_ns = moment->wall_ns,
        .wall_error_ns = WALL_ERROR_NS,
        .is_timed = setup->peer != NULL,
    };
}

void tw_service_run_expect(const struct tw_decoder_setup *setup, const struct tw_lx_hello *hello,
                           const struct tw_lx_moment *moment)
{
    const struct tw_anchor anchor = anchor_of(setup, hello, moment);
    tw_timeline_expect(&anchor);
}

void tw_service_run_begin(struct tw_service_run *run, const struct tw_lx_moment *moment, uint64_t first,
                          int64_t previous_end_ns)
{
    struct tw_sink *sink = run->setup->sink;
    for (guint i = 0; i < run->merge.queues->len; i++) {
        first = MIN(first, ((struct tw_service_queue *)run->merge.queues->pdata[i])->records[0].time);
    }
    g_autofree char *what =
        g_strdup_printf("%s (pid %u on %s)", run->hello.name, run->hello.pid, run->hello.device);
    run->batch.run = sink->run(sink, &(struct tw_run){run->setup->source, tw_service_format.name, what,
                                                      moment->ticks_per_second, first});
    run->start = *moment;
    run->merge.time = run->tally.last_tick = first;
    run->kernel = tw_kernel_new(
        &(struct tw_kernel_setup){.batch = &run->batch, .ticks_per_second = moment->ticks_per_second});

    const struct tw_anchor anchor = anchor_of(run->setup, &run->hello, moment);
    run->start_ns = tw_timeline_place(&anchor, run->batch.run, first, previous_end_ns);
}

int64_t tw_service_run_end_ns(const struct tw_service_run *run)
{
    double ticks = (double)run->tally.last_tick - (double)run->start.clock.tick;
    return (int64_t)CLAMP((double)run->start_ns + ticks * 1e9 / (double)run->start.ticks_per_second, -0x1p61,
                          0x1p61);
}

/* ---- Threads ---- */

static void define_thread(struct tw_service_run *run, struct tw_service_thread *thread)
{
    g_autofree char *numbered = g_strdup_printf("thread %u", thread->identity.tid);
    g_autofree char *name =
        g_strconcat(thread->name != NULL ? thread->name : numbered,
                    (thread->identity.flags & TW_LX_IN_SIGNAL) != 0 ? " (signal)" : "", NULL);
    const struct tw_track track = {.run = run->batch.run,
                                   .kind = TW_TRACK_THREAD,
                                   .handle = thread->identity.tid,
                                   .generation = thread->generation,
                                   .name = name,
                                   .lane = TW_SERVICE_THREAD_LANE};
    thread->track = run->setup->sink->track(run->setup->sink, thread->track, &track);
    tw_kernel_name_thread(run->kernel, thread->track, name);
}

tw_id tw_service_thread_track(struct tw_service_run *run, struct tw_service_thread *thread)
{
    if (thread->track == 0) {
        define_thread(run, thread);
    }
    return thread->track;
}

struct tw_service_thread *tw_service_thread(struct tw_service_run *run, struct tw_lx_thread identity,
                                            const char *name, uint64_t time)
{
    void *key = GSIZE_TO_POINTER((gsize)identity.tid << 1 | (identity.flags & TW_LX_IN_SIGNAL));
    struct tw_service_thread *thread = g_hash_table_lookup(run->by_tid, key);
    if (thread == NULL || (identity.serial != 0 && thread->identity.serial != 0 &&
                           identity.serial != thread->identity.serial)) {
        uint32_t generation = thread != NULL ? thread->generation + 1 : 0;
        thread = g_new0(struct tw_service_thread, 1);
        thread->generation = generation;
        thread->identity = identity;
        g_ptr_array_add(run->threads, thread);
        g_hash_table_insert(run->by_tid, key, thread);
    }

    if (identity.serial != 0) {
        thread->has_moved |= thread->identity.serial != 0 && thread->identity.lane != identity.lane;
        thread->identity.lane = identity.lane;
    }

    /* A block has the kernel's name as it was when the block was opened, and may be sent from for hours. */
    bool is_own = (identity.flags & TW_LX_OWN_NAME) != 0;
    bool is_news =
        !thread->has_own_name && (identity.serial != 0 ? thread->named_at == 0 : time >= thread->named_at);
    if (identity.serial != 0 && thread->named_at == 0) {
        thread->identity.serial = identity.serial;
        thread->named_at = time;
    }
    if (name[0] != '\0' && (is_own || is_news) && g_strcmp0(name, thread->name) != 0) {
        g_free(thread->name);
        thread->name = g_strdup(name);
        if (thread->track != 0) {
            define_thread(run, thread);
        }
    }
    thread->has_own_name |= is_own;
    return thread;
}

/* ---- Records ---- */

static bool are_flat_values(const uint8_t *args, size_t size)
{
    struct tw_value_reader in = tw_values(args, size);
    struct tw_value value;
    while (in.at != in.end) {
        if (!tw_value_next(&in, &value) || value.type > TW_VALUE_STRING) {
            return false;
        }
    }
    return true;
}

/* The service writes a sample a while after it was taken, so it joins a queue of the thread that it is of. */
static void pass_sample_on(struct tw_service_run *run, const struct tw_service_record *record,
                           const uint8_t *args)
{
    struct tw_value_reader in = tw_values(args, record->args_size);
    struct tw_value tid, tick;
    if (tw_value_next(&in, &tid) && tw_value_next(&in, &tick)) {
        struct tw_service_thread *thread =
            tw_service_thread(run, (struct tw_lx_thread){.tid = (uint32_t)tid.u}, "", 0);
        uint32_t size = (uint32_t)(in.end - in.at);
        *tw_service_queue_room(&thread->samples, 1) =
            (struct tw_service_record){MIN(tick.u, record->time), thread, record->word, size};
        tw_service_queue_add(&run->merge, &thread->samples, 1, in.at, size);
    }
}

bool tw_service_run_add(struct tw_service_run *run, uint16_t lane, size_t count, const uint8_t *args,
                        size_t args_size)
{
    struct tw_service_record *records = tw_service_queue_room(&run->lanes[lane], count);
    bool has_samples = false;
    for (size_t i = 0, at = 0; args_size > 0 && i < count; at += records[i++].args_size) {
        if (records[i].args_size == 0) {
            continue;
        }
        if (!are_flat_values(args + at, records[i].args_size)) {
            return false;
        }
        has_samples |= TW_LX_KIND(records[i].word) == TW_LX_SAMPLE;
    }
    for (size_t i = 0, at = 0; has_samples && i < count; at += records[i++].args_size) {
        if (TW_LX_KIND(records[i].word) == TW_LX_SAMPLE) {
            pass_sample_on(run, &records[i], args + at);
            records[i].word = TW_LX_HAS_ARGS; /* of no kind */
        }
    }
    tw_service_queue_add(&run->merge, &run->lanes[lane], count, args, args_size);
    return true;
}

void tw_service_run_gap(struct tw_service_run *run, uint16_t lane, struct tw_gap gap)
{
    gap.lane = gap.cause == TW_GAP_DROPPED ? lane : 0;
    gap.offset = gap.offset != 0 ? gap.offset : run->offset;
    *tw_service_queue_room(&run->lanes[lane], 1) =
        (struct tw_service_record){.time = MIN(gap.start, UINT64_MAX - 1), .args_size = sizeof gap};
    tw_service_queue_add(&run->merge, &run->lanes[lane], 1, &gap, sizeof gap);
}

void tw_service_run_cut(struct tw_service_run *run, struct tw_gap gap)
{
    tw_service_catch_up(&run->merge, NULL, gap.start);
    for (guint i = 0; i < run->threads->len; i++) {
        struct tw_service_thread *thread = run->threads->pdata[i];
        bool is_hit = thread->identity.lane == gap.lane || thread->has_moved;
        for (; gap.lane != 0 && is_hit && thread->depth > 0; thread->depth--) {
            tw_batch_add(&run->batch,
                         (struct tw_event){.time = gap.start, .track = thread->track, .kind = TW_EVENT_CUT});
        }
        if (gap.lane == 0 || is_hit) {
            thread->depth = 0;
            g_clear_pointer(&thread->notes, g_byte_array_unref);
        }
    }
    gap.lane = gap.lane != 0 ? 0 : TW_SERVICE_THREAD_LANE;
    gap.run = run->batch.run;
    gap.end = MAX(gap.end, gap.start);
    tw_kernel_break(run->kernel);
    run->setup->sink->gap(run->setup->sink, &gap);
    run->tally.lost += gap.lost;
}

void tw_service_run_release(struct tw_service_run *run, uint64_t until)
{
    tw_service_release(&run->merge, until);
    tw_batch_flush(&run->batch);
    tw_service_tidy(&run->merge);
    run->tally.last_tick = MAX(run->tally.last_tick, until != UINT64_MAX ? until : run->merge.time);
    run->setup->sink->tally(run->setup->sink, run->batch.run, &run->tally);
}
