#include "decode/psf/state.h"

#define NO_TASK 2
#define MAX_RUNS_TOLD 1000
#define DEFAULT_HZ 1000000

struct tw_psf_run *tw_psf_run_new(struct tw_psf_input *input, const struct tw_psf_header *header,
                                  const uint8_t *preamble, bool is_dump)
{
    struct tw_psf_run *run = g_new0(struct tw_psf_run, 1);
    run->input = input;
    run->header = *header;
    run->codes = tw_psf_codes(header->kernel);
    run->is_dump = is_dump;
    run->epoch = 1;
    run->extensions = g_array_new(false, false, sizeof(struct tw_psf_extension));
    run->args = g_byte_array_new();
    run->batch.sink = input->sink;
    tw_known_init(&run->formats, NULL);
    tw_psf_things_init(run, preamble);
    return run;
}

struct tw_psf_run *tw_psf_run_new_like(const struct tw_psf_run *last)
{
    struct tw_psf_header header = last->header;
    header.entry_count = 0;
    struct tw_psf_run *run = tw_psf_run_new(last->input, &header, NULL, last->is_dump);
    tw_psf_things_inherit(run, last);
    return run;
}

void tw_psf_run_free(struct tw_psf_run *run)
{
    if (run != NULL) {
        tw_kernel_free(run->kernel);
        tw_known_clear(&run->things);
        tw_known_clear(&run->formats);
        g_array_unref(run->extensions);
        g_byte_array_unref(run->args);
        g_free(run->codes);
        g_free(run);
    }
}

void tw_psf_run_notice(struct tw_psf_run *run, enum tw_level level, uint64_t offset, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    run->batch.sink->notice(run->batch.sink, &(struct tw_notice){run->batch.run, level, offset, text});
}

static void begin(struct tw_psf_run *run, const struct tw_psf_event *first)
{
    const struct tw_psf_header *header = &run->header;
    struct tw_sink *sink = run->batch.sink;
    uint64_t hz = header->hz != 0 ? header->hz : DEFAULT_HZ;
    run->batch.run =
        sink->run(sink, &(struct tw_run){run->input->source, "psf", header->platform, hz, first->time});
    run->first_time = run->tally.last_tick = first->time;
    run->first_counter = first->counter;
    run->kernel = tw_kernel_new(&(struct tw_kernel_setup){
        .batch = &run->batch,
        .ticks_per_second = hz,
        .low_is_urgent = header->kernel == TW_PSF_ZEPHYR,
        .is_from_start =
            run->codes[first->code].action == TW_PSF_START && tw_psf_param(run, first, 0) <= NO_TASK,
        .context = run,
        .thread = tw_psf_thread_at,
        .symbol = tw_psf_symbol_at,
    });
    if (run->input->run_count++ > 0) {
        tw_psf_run_notice(run, TW_LEVEL_INFO, first->offset, "tracing was started again; a new run begins");
    }
    if (header->hz == 0) {
        tw_psf_run_notice(run, TW_LEVEL_WARN, first->offset,
                          "the trace gives its timer's frequency as 0, so a tick is shown as 1 us; call "
                          "xTraceTimestampSetFrequency before tracing starts");
    }
    if (run->codes[first->code].action != TW_PSF_START) {
        tw_psf_show_heap(run, first);
    }
}

static void settle(struct tw_psf_run *run)
{
    for (unsigned core = 0; core < run->header.core_count; core++) {
        tw_psf_end_chain(run, core, run->cores[core].time);
    }
    tw_kernel_break(run->kernel);
}

static void add_gap(struct tw_psf_run *run, struct tw_gap gap)
{
    settle(run);
    gap.run = run->batch.run;
    run->batch.sink->gap(run->batch.sink, &gap);
    run->tally.lost += gap.lost;
    run->epoch++;
    for (struct tw_psf_core *core = run->cores; core < run->cores + run->header.core_count; core++) {
        core->task = NULL;
        core->is_starting = false;
        core->depth = 0;
    }
}

void tw_psf_run_cut(struct tw_psf_run *run, uint64_t offset)
{
    run->ends_at_dump = false;
    if (run->kernel != NULL) {
        uint64_t time = run->tally.last_tick;
        add_gap(run, (struct tw_gap){.cause = TW_GAP_LINK, .start = time, .end = time, .offset = offset});
    }
}

/* Timestamps cannot show a silence or a loss that is longer than their wrap, but the kernel's tick count
 * does. */
static void check_tick(struct tw_psf_run *run, struct tw_psf_event *event)
{
    const struct tw_psf_header *header = &run->header;
    uint32_t tick = (uint32_t)tw_psf_param(run, event, 0);
    uint32_t ticks = tick - run->tick;
    if (run->has_tick && ticks > 1 && ticks <= INT32_MAX && header->tick_hz != 0 && header->core_count == 1) {
        double period = (double)header->hz / header->tick_hz;
        double wrap = (double)tw_psf_wrap(header);
        double missing = ticks * period - (double)(event->time - run->tick_time);
        double wraps = __builtin_round(missing / wrap);
        if (wraps >= 1 && missing < 0x1p52 && 8 * period < wrap &&
            __builtin_fabs(missing - wraps * wrap) < 2 * period) {
            uint64_t added = (uint64_t)wraps * tw_psf_wrap(header);
            run->added_ticks += added;
            event->time += added;
            add_gap(run, (struct tw_gap){0, TW_GAP_CLOCK, run->tally.last_tick, event->time,
                                         .offset = event->offset});
        }
    }
    run->has_tick = true;
    run->tick = tick;
    run->tick_time = event->time;
}

static void take_name(struct tw_psf_run *run, const struct tw_psf_event *event, unsigned index)
{
    size_t size = 0;
    const char *name = tw_psf_text(run, event, index, &size);
    tw_psf_rename(run, tw_psf_thing(run, tw_psf_param(run, event, 0)), name, size);
}

static void take_creation(struct tw_psf_run *run, const struct tw_psf_event *event, enum tw_psf_action action)
{
    struct tw_psf_thing *thing = tw_psf_thing(run, tw_psf_param(run, event, 0));
    if (action == TW_PSF_EXTENSION_CREATE && run->extensions->len < TW_PSF_CODE_COUNT) {
        struct tw_psf_extension extension = {thing, tw_psf_param(run, event, 2), tw_psf_param(run, event, 3)};
        g_array_append_val(run->extensions, extension);
    } else if (action == TW_PSF_HEAP_CREATE && run->heap == NULL) {
        run->heap = thing;
        run->heap_used = tw_psf_param(run, event, 1);
        run->heap_size = tw_psf_param(run, event, 3);
        tw_psf_show_heap(run, event);
    }
}

static void dispatch(struct tw_psf_run *run, const struct tw_psf_event *event, const struct tw_psf_code *row)
{
    switch (event->word_count >= row->least ? row->action : TW_PSF_INSTANT) {
    case TW_PSF_SKIP:
        break;
    case TW_PSF_START:
        tw_psf_start(run, event);
        tw_psf_show_heap(run, event);
        break;
    case TW_PSF_NAME:
    case TW_PSF_DEFINE_ISR:
        take_name(run, event, row->least);
        break;
    case TW_PSF_ISR_BEGIN:
        tw_psf_isr_begin(run, event, tw_psf_thing(run, tw_psf_param(run, event, 0)));
        break;
    case TW_PSF_ISR_RESUME:
        tw_psf_isr_resume(run, event, tw_psf_thing(run, tw_psf_param(run, event, 0)));
        break;
    case TW_PSF_ACTIVATE:
        tw_psf_activate(run, event);
        break;
    case TW_PSF_TICK:
        tw_psf_call(run, event, TW_KERNEL_CODE(CPU, TICK, DONE), 0, 0, 0);
        break;
    case TW_PSF_HEAP_CREATE:
    case TW_PSF_EXTENSION_CREATE:
        take_creation(run, event, row->action);
        break;
    case TW_PSF_PRINT:
    case TW_PSF_PRINT_FIXED:
        tw_psf_print(run, event, row);
        break;
    case TW_PSF_UNKNOWN:
    case TW_PSF_INSTANT:
    case TW_PSF_STATE:
    case TW_PSF_INTERVAL_START:
    case TW_PSF_INTERVAL_STOP:
    case TW_PSF_COUNTER:
    case TW_PSF_COUNTER_LIMIT:
    case TW_PSF_RUNNABLE_START:
    case TW_PSF_RUNNABLE_STOP:
        tw_psf_mark(run, event, row);
        break;
    default:
        tw_psf_kernel_event(run, event, row);
        break;
    }
}

void tw_psf_run_event(struct tw_psf_run *run, const struct tw_psf_event *given)
{
    struct tw_psf_event event = *given;
    struct tw_psf_core *core = &run->cores[event.core];
    const struct tw_psf_code *row = &run->codes[event.code];
    event.time += run->added_ticks;
    if (run->kernel == NULL) {
        begin(run, &event);
    }
    if (event.follows_gap) {
        run->ends_at_dump |= event.cause == TW_GAP_OVERWRITTEN;
        uint64_t start = MIN(core->has_events ? core->time : run->first_time, event.time);
        add_gap(run, (struct tw_gap){0, event.cause, start, event.time, event.lost, .offset = event.offset});
        run->tally.last_tick = MAX(run->tally.last_tick, event.time);
    }
    if (row->action == TW_PSF_TICK && event.word_count > 0) {
        check_tick(run, &event);
    }
    if (core->may_chain) {
        bool chains = row->action == TW_PSF_ISR_BEGIN && event.time - core->time < run->header.chaining_ticks;
        tw_psf_end_chain(run, event.core, chains ? event.time : core->time);
    }
    dispatch(run, &event, row);

    core->time = event.time;
    core->has_events = true;
    run->counts[event.code]++;
    run->last_counter = event.counter;
    run->tally.events++;
    run->tally.last_tick = MAX(run->tally.last_tick, event.time);
}

void tw_psf_run_flush(struct tw_psf_run *run, uint64_t offset)
{
    if (run->kernel != NULL) {
        tw_batch_flush(&run->batch);
        run->tally.bytes = offset - MIN(offset, run->input->counted);
        run->batch.sink->tally(run->batch.sink, run->batch.run, &run->tally);
    }
}

static json_t *facts_of(const struct tw_psf_run *run)
{
    const struct tw_psf_header *header = &run->header;
    json_t *counts = json_object();
    for (unsigned code = 0; code < TW_PSF_CODE_COUNT; code++) {
        if (run->counts[code] > 0) {
            g_autofree char *numbered = g_strdup_printf("0x%03X", code);
            const char *name = run->codes[code].name != NULL ? run->codes[code].name : numbered;
            json_int_t count =
                json_integer_value(json_object_get(counts, name)) + (json_int_t)run->counts[code];
            json_object_set_new(counts, name, json_integer(count));
        }
    }
    json_t *facts =
        json_pack("{si si si si si sb si si so}", "run", (int)run->batch.run, "format_version",
                  (int)header->version, "timer_type", (int)header->timer, "cores", (int)header->core_count,
                  "word_size", (int)header->word_size, "big_endian", header->is_big_endian, "first_counter",
                  run->first_counter, "last_counter", run->last_counter, "counts", counts);
    if (run->dumped_peak != 0) {
        json_object_set_new(facts, "heap",
                            json_pack("{sI sI sI}", "size_bytes", (json_int_t)run->heap_size, "used_bytes",
                                      (json_int_t)run->dumped_use, "peak_bytes",
                                      (json_int_t)run->dumped_peak));
    }
    json_object_update(facts, run->input->container);
    return facts;
}

void tw_psf_run_end(struct tw_psf_run *run, uint64_t offset)
{
    if (run->kernel == NULL) {
        return;
    }
    tw_psf_show_dumped_heap(run);
    settle(run);
    tw_psf_run_flush(run, offset);
    run->input->counted = offset;
    if (json_array_size(run->input->facts) < MAX_RUNS_TOLD) {
        json_array_append_new(run->input->facts, facts_of(run));
    }
}
