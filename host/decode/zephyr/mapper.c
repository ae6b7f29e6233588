#include "decode/zephyr/mapper.h"

#include "decode/zephyr/ahead.h"

struct tw_mapper {
    struct tw_sink *sink;
    char *source;
    struct tw_firmware firmware;

    struct tw_mapped_run *run; /* NULL until its first event */
    struct tw_tally tally;
    uint64_t run_offset;
    bool has_run;
    bool is_opening; /* nothing is known yet of what runs */

    GArray *held; /* struct tw_ctf_event, waiting for later ones; each owns its values */
};

static tw_handler map_kernel;

static tw_handler *const handlers[TW_DO_COUNT] = {
    [TW_DO_INSTANT] = tw_map_instant,
    [TW_DO_FOREIGN] = tw_map_foreign,
    [TW_DO_NAMED] = tw_map_named,
    [TW_DO_IDLE] = tw_map_idle,
    [TW_DO_SWITCH_IN] = tw_map_switch_in,
    [TW_DO_SWITCH_OUT] = tw_map_switch_out,
    [TW_DO_THREAD] = tw_map_thread,
    [TW_DO_THREAD_CREATE] = tw_map_thread_create,
    [TW_DO_THREAD_ABORT] = tw_map_thread_abort,
    [TW_DO_ISR_ENTER] = tw_map_isr_enter,
    [TW_DO_ISR_EXIT] = tw_map_isr_exit,
    [TW_DO_CALL_ENTER] = tw_map_call,
    [TW_DO_CALL_EXIT] = tw_map_call,
    [TW_DO_KERNEL] = map_kernel,
    [TW_DO_SCOPE] = tw_map_scope,
    [TW_DO_INFERENCE] = tw_map_inference,
    [TW_DO_TFLM] = tw_map_layer,
    [TW_DO_TVM] = tw_map_layer,
    [TW_DO_FUNCTION] = tw_map_function,
    [TW_DO_MEMORY] = tw_map_memory,
    [TW_DO_CPU_LOAD] = tw_map_cpu_load,
    [TW_DO_DIE_TEMP] = tw_map_die_temp,
};

static void map_kernel(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    handlers[fields->rule->shown_as](run, fields);
    tw_kernel_tell(run, fields);
}

static void break_kernel(const struct tw_mapper *mapper)
{
    if (mapper->run != NULL && mapper->run->kernel != NULL) {
        tw_kernel_break(mapper->run->kernel);
    }
}

/* ---- Runs ---- */

static void begin_run(struct tw_mapper *mapper, uint64_t time, uint64_t offset)
{
    struct tw_sink *sink = mapper->sink;
    struct tw_mapped_run *run = mapper->run = g_new0(struct tw_mapped_run, 1);
    tw_id id = sink->run(sink, &(struct tw_run){mapper->source, "ctf", "", TW_CTF_TICKS_PER_SECOND, time});
    run->firmware = &mapper->firmware;
    run->batch.sink = sink;
    run->batch.run = id;
    run->gauges = tw_gauges_new(sink, id);
    run->regions = tw_regions_new(mapper->firmware.build);
    tw_threads_init(run);
    tw_cpus_init(run);
    tw_known_init(&run->streams, NULL);
    mapper->tally = (struct tw_tally){.last_tick = time};
    mapper->is_opening = true;

    if (mapper->has_run) {
        sink->notice(
            sink, &(struct tw_notice){id, TW_LEVEL_INFO, offset, "the target restarted; a new run begins"});
        return;
    }
    mapper->has_run = true;
    tw_samples_save_models(run);
    for (const char *const *text = tw_build_warnings(mapper->firmware.build); *text != NULL; text++) {
        sink->notice(sink, &(struct tw_notice){id, TW_LEVEL_WARN, 0, *text});
    }
}

static void end_run(struct tw_mapper *mapper)
{
    struct tw_mapped_run *run = g_steal_pointer(&mapper->run);
    if (run != NULL) {
        tw_known_clear(&run->threads);
        tw_known_clear(&run->cpus);
        tw_kernel_free(run->kernel);
        tw_known_clear(&run->streams);
        tw_gauges_free(run->gauges);
        tw_regions_free(run->regions);
        g_free(run);
    }
}

void tw_mapper_count_bytes(struct tw_mapper *mapper, uint64_t size)
{
    if (mapper->run != NULL) {
        mapper->tally.bytes = MAX(mapper->tally.bytes, size - MIN(size, mapper->run_offset));
        mapper->sink->tally(mapper->sink, mapper->run->batch.run, &mapper->tally);
    }
}

/* ---- Events ---- */

/* Returns how many were mapped. The rest wait for later ones, unless `is_all` says that none will come. */
static size_t map(struct tw_mapper *mapper, const struct tw_ctf_event *events, size_t count, bool is_all)
{
    struct tw_mapped_run *run = mapper->run;
    const struct tw_rules *rules = &mapper->firmware.rules;
    if (mapper->is_opening && !tw_ahead_open(run, events, count, is_all)) {
        return 0;
    }
    mapper->is_opening = false;

    uint64_t latest = mapper->tally.last_tick;
    struct tw_fields fields;
    struct tw_fields layer;
    size_t done = 0;
    for (; done < count; done++) {
        tw_fields_read(&fields, rules, &events[done]);
        enum tw_action action = fields.rule->action;
        if (action == TW_DO_INFERENCE) {
            bool is_nameless = !fields.rule->is_exit && tw_field(&fields, TW_ROLE_ID) == 0 && rules->has_tvm;
            if (is_nameless && !tw_ahead_first_layer(rules, events + done, count - done, is_all, &layer)) {
                break;
            }
            run->first_layer = is_nameless && layer.rule != NULL ? &layer : NULL;
        }
        handlers[action](run, &fields);
        latest = MAX(latest, events[done].time);
    }
    run->first_layer = NULL;
    tw_batch_flush(&run->batch);
    tw_samples_save_regions(run);
    mapper->tally.events += done;
    mapper->tally.last_tick = latest;
    tw_mapper_count_bytes(mapper, done > 0 ? events[done - 1].offset : 0);
    return done;
}

static void clear_held(void *data)
{
    const struct tw_ctf_event *event = data;
    g_free((void *)event->values);
}

static void hold(struct tw_mapper *mapper, const struct tw_ctf_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct tw_ctf_event copy = events[i];
        copy.values = memcpy(g_malloc0(copy.values_size + sizeof(uint64_t)), copy.values, copy.values_size);
        copy.numbers = NULL;
        g_array_append_val(mapper->held, copy);
    }
}

static void map_held(struct tw_mapper *mapper, bool is_all)
{
    GArray *held = mapper->held;
    if (held->len > 0) {
        size_t done = map(mapper, (const void *)held->data, held->len, is_all);
        g_array_remove_range(held, 0, (guint)done);
    }
}

void tw_mapper_flush(struct tw_mapper *mapper)
{
    map_held(mapper, true);
}

void tw_mapper_finish(struct tw_mapper *mapper)
{
    tw_mapper_flush(mapper);
    break_kernel(mapper);
}

static void on_events(void *context, const struct tw_ctf_event *events, size_t count)
{
    struct tw_mapper *mapper = context;
    if (mapper->run == NULL && count > 0) {
        begin_run(mapper, events[0].time, mapper->run_offset);
    }

    /* The answer is nearly always in the next event, so as few as possible are copied. */
    while (mapper->held->len > 0 && count > 0) {
        size_t more = MIN(count, mapper->held->len);
        hold(mapper, events, more);
        map_held(mapper, false);
        events += more;
        count -= more;
    }
    if (count > 0) {
        size_t done = map(mapper, events, count, false);
        hold(mapper, events + done, count - done);
    }
}

static void on_start(void *context, uint64_t offset)
{
    struct tw_mapper *mapper = context;
    tw_mapper_finish(mapper);
    tw_mapper_count_bytes(mapper, offset);
    if (mapper->run != NULL) {
        mapper->run_offset = offset;
    }
    end_run(mapper);
}

static void on_gap(void *context, const struct tw_gap *given)
{
    struct tw_mapper *mapper = context;
    tw_mapper_finish(mapper);
    if (mapper->run == NULL) {
        begin_run(mapper, given->start, mapper->run_offset);
    }
    struct tw_gap gap = *given;
    gap.run = mapper->run->batch.run;
    mapper->sink->gap(mapper->sink, &gap);
    mapper->tally.lost += gap.lost;
    tw_mapper_count_bytes(mapper, 0);
    tw_threads_forget(mapper->run);
    tw_cpus_forget(mapper->run);
    tw_gauges_gap(mapper->run->gauges);
    mapper->is_opening = true;
}

static void on_notice(void *context, const struct tw_notice *given)
{
    struct tw_mapper *mapper = context;
    struct tw_notice notice = *given;
    notice.run = mapper->run != NULL ? mapper->run->batch.run : 0;
    mapper->sink->notice(mapper->sink, &notice);
}

struct tw_ctf_visitor tw_mapper_visitor(struct tw_mapper *mapper)
{
    return (struct tw_ctf_visitor){
        mapper, on_events, on_start,
        on_gap, on_notice, mapper->sink->ignores_args && !mapper->firmware.rules.has_flat_list};
}

struct tw_mapper *tw_mapper_new(const struct tw_decoder_setup *setup, const struct tw_ctf_metadata *metadata,
                                struct tw_error *err)
{
    struct tw_build *build =
        tw_build_open(setup->options.models, setup->options.build_dir, setup->elf_path, err);
    if (build == NULL) {
        return NULL;
    }
    struct tw_mapper *mapper = g_new0(struct tw_mapper, 1);
    mapper->sink = setup->sink;
    mapper->source = g_strdup(setup->source);
    mapper->firmware.build = build;
    mapper->firmware.numbering = tw_numbering_new(build, tw_build_tflm_file_count(build));
    tw_rules_init(&mapper->firmware.rules, metadata);
    tw_zones_init(&mapper->firmware);
    mapper->held = g_array_new(false, false, sizeof(struct tw_ctf_event));
    g_array_set_clear_func(mapper->held, clear_held);
    return mapper;
}

void tw_mapper_free(struct tw_mapper *mapper)
{
    if (mapper == NULL) {
        return;
    }
    end_run(mapper);
    tw_known_clear(&mapper->firmware.labels);
    tw_known_clear(&mapper->firmware.models);
    tw_rules_clear(&mapper->firmware.rules);
    tw_numbering_free(mapper->firmware.numbering);
    tw_build_close(mapper->firmware.build);
    g_array_unref(mapper->held);
    g_free(mapper->source);
    g_free(mapper);
}
