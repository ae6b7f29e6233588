#include "decode/tracy/state.h"

#include <inttypes.h>

#include "decode/timeline.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define LONGEST_NS 0x1p60
#define SYMBOL_PATIENCE_TICKS (3000 / TW_DECODER_TICK_MS)

void tw_tracy_notice(struct tw_tracy_run *run, enum tw_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    run->batch.sink->notice(run->batch.sink, &(struct tw_notice){run->batch.run, level, run->offset, text});
}

/* ---- Beginning ---- */

static struct tw_anchor anchor_of(const struct tw_decoder_setup *setup,
                                  const struct tw_tracy_welcome *welcome)
{
    /* The epoch is cut to whole seconds, and was read while the client started. */
    double start_up_ns =
        CLAMP((double)(int64_t)(welcome->ready - welcome->start) * welcome->ns_per_tick, 0, 1e12);
    struct tw_anchor anchor = {
        .setup = setup,
        .host = welcome->host,
        .ticks_per_second = NS_PER_SECOND,
        .wall_ns = (int64_t)MIN(welcome->epoch_s, UINT32_MAX) * NS_PER_SECOND + NS_PER_SECOND / 2 -
                   (int64_t)start_up_ns / 2,
        .wall_error_ns = NS_PER_SECOND / 2 + (uint64_t)start_up_ns / 2,
        .is_timed = setup->peer != NULL && welcome->is_on_demand,
    };
    enum tw_machine_clock clock = welcome->ns_per_tick == 1 ? TW_CLOCK_MONOTONIC_RAW : TW_CLOCK_CYCLES;
    anchor.readings[clock] = (struct tw_clock_reading){welcome->start, welcome->ns_per_tick};
    return anchor;
}

void tw_tracy_run_expect(const struct tw_decoder_setup *setup, const struct tw_tracy_welcome *welcome)
{
    const struct tw_anchor anchor = anchor_of(setup, welcome);
    tw_timeline_expect(&anchor);
}

static void on_named(void *context, enum tw_tracy_query query, uint64_t key, const char *text)
{
    if (query == TW_TRACY_ASK_PLOT || query == TW_TRACY_ASK_FRAME_SET) {
        tw_tracy_marks_named(context, query, key, text);
    } else if (query != TW_TRACY_ASK_STRING) {
        tw_tracy_lanes_named(context, query, key);
    }
}

static tw_id thread_track(void *context, uint64_t handle)
{
    return tw_tracy_thread(context, (uint32_t)handle, false)->track;
}

struct tw_tracy_run *tw_tracy_run_new(const struct tw_decoder_setup *setup,
                                      const struct tw_tracy_welcome *welcome, uint32_t protocol,
                                      uint64_t offset, int64_t previous_end_ns)
{
    struct tw_tracy_run *run = g_new0(struct tw_tracy_run, 1);
    struct tw_sink *sink = setup->sink;
    tw_tracy_dialect_init(&run->dialect, protocol);
    run->welcome = *welcome;
    run->longest = (uint64_t)MIN(LONGEST_NS / welcome->ns_per_tick, LONGEST_NS);
    run->offset = offset;
    run->tally = (struct tw_tally){.bytes = welcome->size, .last_tick = tw_tracy_ns(run, welcome->joined)};

    g_autofree char *firmware = g_strdup_printf("%s, process %" PRIu64 " on %s, Tracy protocol %u",
                                                welcome->program, welcome->pid, welcome->host, protocol);
    run->batch.sink = sink;
    run->batch.run = sink->run(
        sink, &(struct tw_run){setup->source, "tracy", firmware, NS_PER_SECOND, run->tally.last_tick});
    const struct tw_anchor anchor = anchor_of(setup, welcome);
    run->start_ns = tw_timeline_place(&anchor, run->batch.run, run->tally.last_tick, previous_end_ns);

    run->names = (struct tw_tracy_names){
        .sink = sink, .run = run->batch.run, .dialect = &run->dialect, .named = on_named, .context = run};
    tw_tracy_names_init(&run->names, setup->peer);
    tw_tracy_lanes_init(run);
    run->string = g_string_new(NULL);
    run->described_name = g_string_new(NULL);
    run->stack = g_array_new(FALSE, FALSE, sizeof(tw_id));
    run->serial_stack = g_array_new(FALSE, FALSE, sizeof(tw_id));
    run->args = g_byte_array_new();
    run->marks = tw_tracy_marks_new();
    run->system = tw_tracy_system_new();

    struct tw_kernel_setup model = {
        .batch = &run->batch, .ticks_per_second = NS_PER_SECOND, .context = run, .thread = thread_track};
    run->scheduler = tw_kernel_new(&model);
    model.is_from_start = !welcome->is_on_demand;
    run->kernel = tw_kernel_new(&model);
    return run;
}

/* ---- Going on ---- */

static void hand_on(struct tw_tracy_run *run)
{
    tw_tracy_names_settle(&run->names);
    tw_batch_flush(&run->batch);
    run->batch.sink->tally(run->batch.sink, run->batch.run, &run->tally);
}

bool tw_tracy_run_take(struct tw_tracy_run *run, const struct tw_tracy_block *block, uint64_t offset)
{
    run->offset = offset;
    run->tally.bytes += block->input_size;
    bool is_sound = tw_tracy_backlog_take(run, block);
    hand_on(run);

    /* A program that has reached its end stays alive until it is told that there are no more questions. */
    if (run->is_terminated && !tw_tracy_queries_are_open(&run->names.queries)) {
        tw_tracy_queries_close(&run->names.queries);
    }
    return is_sound;
}

size_t tw_tracy_run_size(const struct tw_tracy_run *run)
{
    return run->names.size + run->notes_size;
}

/* A client may take many seconds to read its debug information. */
void tw_tracy_run_tick(struct tw_tracy_run *run)
{
    if (!g_queue_is_empty(&run->backlog) && ++run->ticks_stalled >= SYMBOL_PATIENCE_TICKS) {
        run->names.skips_symbols = true;
        tw_tracy_backlog_drain(run, SIZE_MAX);
        hand_on(run);
    }
}

/* A client sends a block that is not full only when it has nothing else, so the answer to any query comes
 * after the events from before it. Its own query for stopping would lose those, and the symbols. */
bool tw_tracy_run_leave(struct tw_tracy_run *run)
{
    struct tw_tracy_queries *queries = &run->names.queries;
    if (!run->is_leaving) {
        uint64_t thread = run->thread_id != 0 ? run->thread_id : run->welcome.pid;
        tw_tracy_queries_add(queries, TW_TRACY_ASK_THREAD, thread);
    }
    run->is_leaving = true;
    tw_tracy_queries_send(queries);
    if (tw_tracy_queries_are_open(queries)) {
        return true;
    }
    tw_tracy_queries_close(queries);
    return false;
}

/* ---- Ending ---- */

static void tell_unshown(struct tw_tracy_run *run)
{
    static const char *const names[TW_TRACY_UNSHOWN_COUNT] = {
        "GPU zones",
        "frame images",
        "stacks of waiting threads",
        "hardware counter samples",
        "power readings",
        "parameters",
        "lock marks",
        "context switches without a time",
        "sections beyond 256 at once",
    };
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < TW_TRACY_UNSHOWN_COUNT; i++) {
        if (run->unshown[i] > 0) {
            g_string_append_printf(list, "%s%s (%" PRIu64 ")", list->len > 0 ? ", " : "", names[i],
                                   run->unshown[i]);
        }
    }
    if (list->len > 0) {
        tw_tracy_notice(run, TW_LEVEL_INFO, "passed over: %s", list->str);
    }
}

static void tell_count(struct tw_tracy_run *run, uint64_t count, const char *what)
{
    if (count > 0) {
        tw_tracy_notice(run, TW_LEVEL_WARN, "%s: %" PRIu64, what, count);
    }
}

static void tell_what_is_missing(struct tw_tracy_run *run)
{
    tell_unshown(run);
    tell_count(run, run->names.stand_ins, "names that the client never gave, shown as addresses");
    tell_count(run, run->untimed_samples,
               "samples that the client's kernel gave no time, put at the start of the run");
    tell_count(run, run->moved_events,
               "events that were earlier than the one before them on their thread, moved to its time");
    tell_count(run, run->crossed_zones, "zones that outlasted the one around them, cut at its end");
    if (run->names.is_out_of_step) {
        tw_tracy_notice(
            run, TW_LEVEL_WARN,
            "the server of this recording asked for source locations that no item names, so zones "
            "may have each other's names");
    }
}

int64_t tw_tracy_run_end(struct tw_tracy_run *run, bool is_cut, uint64_t offset)
{
    run->names.queries.peer = NULL;
    run->offset = offset;
    tw_tracy_backlog_drain(run, 0);
    tw_kernel_break(run->kernel);
    tw_kernel_break(run->scheduler);
    hand_on(run);
    tell_what_is_missing(run);
    uint64_t last = run->tally.last_tick;
    if (is_cut) {
        const struct tw_gap gap = {
            .run = run->batch.run, .cause = TW_GAP_LINK, .start = last, .end = last, .offset = offset};
        run->batch.sink->gap(run->batch.sink, &gap);
    }
    int64_t end_ns = run->start_ns + (int64_t)last;

    tw_kernel_free(run->kernel);
    tw_kernel_free(run->scheduler);
    tw_tracy_system_free(run->system);
    tw_tracy_marks_free(run->marks);
    tw_tracy_lanes_clear(run);
    tw_tracy_names_clear(&run->names);
    g_string_free(run->string, TRUE);
    g_string_free(run->described_name, TRUE);
    g_array_unref(run->stack);
    g_array_unref(run->serial_stack);
    g_byte_array_unref(run->args);
    g_free(run);
    return end_ns;
}
