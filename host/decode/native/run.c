#include "decode/native/run.h"

#include "decode/native/catalog.h"

#define EXCEPTION_MASK ((1u << TW_IRQ_LEVEL_SHIFT) - 1)
#define UNKNOWN_EXCEPTION UINT32_MAX

/* A level can hold two handlers: the recorder leaves it just before it records the exit. */
#define MAX_HANDLERS (2 * (TW_IRQ_LEVEL_MASK + 1))

struct handler {
    uint32_t level;
    uint32_t exception; /* UNKNOWN_EXCEPTION if its entry was not seen */
    tw_id track;        /* 0 until it is needed */
};

struct tw_native_run {
    struct tw_sink *sink;
    tw_id id;
    struct tw_native_catalog *catalog;
    bool has_elf;
    bool told_unbalanced, told_unknown_tag;

    bool thread_known;
    uint32_t thread;
    tw_id thread_track; /* 0 until it is needed */
    uint64_t thread_since;
    tw_id cpu; /* 0 until the first switch: firmware without threads has no use for the track */
    struct handler handlers[MAX_HANDLERS];
    size_t handler_count;
    uint32_t leaked; /* levels that the target still counts for handlers that left out their exit */

    const struct tw_native_frame *frame;
    uint64_t offset;
    GArray *events; /* waiting for the sink; their arguments follow one another in `args` */
    GByteArray *args;
    size_t args_taken;
};

struct tw_native_run *tw_native_run_new(struct tw_sink *sink, tw_id id, const struct tw_sites *sites)
{
    struct tw_native_run *run = g_new0(struct tw_native_run, 1);
    run->sink = sink;
    run->id = id;
    run->catalog = tw_native_catalog_new(sink, id, sites);
    run->has_elf = sites != NULL;
    run->events = g_array_new(false, false, sizeof(struct tw_event));
    run->args = g_byte_array_new();
    return run;
}

void tw_native_run_free(struct tw_native_run *run)
{
    tw_native_catalog_free(run->catalog);
    g_array_unref(run->events);
    g_byte_array_unref(run->args);
    g_free(run);
}

/* The event's arguments are what has been appended to `args` since the last one. */
static void emit(struct tw_native_run *run, enum tw_event_kind kind, uint64_t time, tw_id track, tw_id site)
{
    struct tw_event event = {
        .time = time,
        .args_size = (uint32_t)(run->args->len - run->args_taken),
        .track = track,
        .site = site,
        .kind = kind,
    };
    run->args_taken = run->args->len;
    g_array_append_val(run->events, event);
}

static void deliver(struct tw_native_run *run)
{
    struct tw_event *events = (struct tw_event *)(void *)run->events->data;
    for (size_t i = 0, at = 0; i < run->events->len; at += events[i++].args_size) {
        events[i].args = events[i].args_size > 0 ? run->args->data + at : NULL;
    }
    if (run->events->len > 0) {
        run->sink->events(run->sink, events, run->events->len);
    }
    g_array_set_size(run->events, 0);
    g_byte_array_set_size(run->args, 0);
    run->args_taken = 0;
}

static void tell_once(struct tw_native_run *run, bool *told, const char *text)
{
    if (!*told) {
        *told = true;
        run->sink->notice(run->sink, &(struct tw_notice){run->id, TW_LEVEL_WARN, run->offset, text});
    }
}

void tw_native_run_gap(struct tw_native_run *run, const struct tw_gap *gap)
{
    deliver(run);
    run->sink->gap(run->sink, gap);
    run->thread_known = false;
    run->handler_count = 0;
}

/* ---- Threads ---- */

static tw_id thread_track(struct tw_native_run *run)
{
    if (!run->thread_known) {
        return tw_native_unknown_thread(run->catalog);
    }
    if (run->thread_track == 0) {
        run->thread_track = tw_native_thread(run->catalog, run->thread);
    }
    return run->thread_track;
}

static void show_running(struct tw_native_run *run)
{
    tw_value_append(run->args, (struct tw_value){.type = TW_VALUE_UINT, .u = thread_track(run)});
    emit(run, TW_EVENT_SWITCH, run->thread_since, run->cpu, 0);
}

static void set_thread(struct tw_native_run *run, uint32_t thread, uint64_t time)
{
    run->thread_known = true;
    run->thread = thread;
    run->thread_track = 0;
    run->thread_since = time;
    if (run->cpu != 0) {
        show_running(run);
    }
}

static void switch_thread(struct tw_native_run *run, const struct tw_native_record *record)
{
    if (run->cpu == 0) {
        run->cpu = tw_native_cpu(run->catalog);
        if (run->thread_known) {
            show_running(run);
        }
    }
    set_thread(run, record->value, record->time);
}

static void name_thread(struct tw_native_run *run, const struct tw_native_record *record)
{
    size_t used = 0;
    g_autofree char *name =
        record->word_count > 1 ? tw_native_text(record->words + 1, record->word_count - 1, &used) : NULL;
    if (name != NULL) {
        if (run->thread_known && record->words[0] == run->thread) {
            thread_track(run); /* a thread that ends itself keeps its track until the switch */
        }
        tw_native_name_thread(run->catalog, record->words[0], name);
    }
}

/* ---- Interrupts ---- */

static uint32_t level_of(const struct tw_native_record *record)
{
    return record->value >> TW_IRQ_LEVEL_SHIFT & TW_IRQ_LEVEL_MASK;
}

static struct handler *innermost(struct tw_native_run *run)
{
    return run->handler_count > 0 ? &run->handlers[run->handler_count - 1] : NULL;
}

/* The target says that `depth` handlers are active. Stand in for those whose entry was not seen. */
static void reach_depth(struct tw_native_run *run, uint32_t depth)
{
    uint32_t level = run->handler_count > 0 ? innermost(run)->level + 1 : run->leaked;
    for (; level < depth && run->handler_count < MAX_HANDLERS; level++) {
        run->handlers[run->handler_count++] = (struct handler){level, UNKNOWN_EXCEPTION, 0};
    }
}

/* A handler whose entry was not seen is named by its exit, if that is in this frame. */
static tw_id identify(struct tw_native_run *run, uint32_t level, const struct tw_native_record *from)
{
    for (const struct tw_native_record *at = from; at < run->frame->records + run->frame->record_count;
         at++) {
        if (at->tag == TW_TAG_IRQ_EXIT && level_of(at) == level) {
            return tw_native_interrupt(run->catalog, at->value & EXCEPTION_MASK)->track;
        }
    }
    return tw_native_unknown_interrupt(run->catalog, level);
}

static tw_id running_track(struct tw_native_run *run, const struct tw_native_record *record)
{
    struct handler *handler = innermost(run);
    if (handler == NULL) {
        return thread_track(run);
    }
    if (handler->track == 0) {
        handler->track = identify(run, handler->level, record);
    }
    return handler->track;
}

/* The record is of a handler that was entered at `true_level`, so some handler has left out its exit. */
static void give_up_on_handlers(struct tw_native_run *run, const struct tw_native_record *record,
                                uint32_t true_level)
{
    tell_once(
        run, &run->told_unbalanced,
        "a handler called tw_irq_enter() and returned without tw_irq_exit(), so events before the gap may "
        "be shown inside it; TW_IRQ() covers every way out");
    run->leaked = (run->leaked + level_of(record) - true_level) & TW_IRQ_LEVEL_MASK;
    uint32_t thread = run->thread;
    bool thread_known = run->thread_known;
    tw_native_run_gap(run, &(struct tw_gap){run->id, TW_GAP_UNPAIRED, record->time, record->time, 0,
                                            .offset = run->offset});
    if (thread_known) {
        set_thread(run, thread, record->time);
    }
}

static void enter_interrupt(struct tw_native_run *run, const struct tw_native_record *record)
{
    uint32_t level = level_of(record);
    uint32_t exception = record->value & EXCEPTION_MASK;

    /* The recorder takes the level before it records the entry, so this handler may have a stand-in. */
    while (run->handler_count > 0 && innermost(run)->exception == UNKNOWN_EXCEPTION &&
           innermost(run)->level >= level) {
        run->handler_count--;
    }
    reach_depth(run, level);
    for (size_t i = 0; i < run->handler_count; i++) {
        if (run->handlers[i].exception == exception || run->handler_count == MAX_HANDLERS) {
            give_up_on_handlers(run, record, run->handlers[i].level);
        }
    }

    const struct tw_native_site *site = tw_native_interrupt(run->catalog, exception);
    run->handlers[run->handler_count++] = (struct handler){level, exception, site->track};
    emit(run, TW_EVENT_IRQ_ENTER, record->time, site->track, site->id);
}

static void exit_interrupt(struct tw_native_run *run, const struct tw_native_record *record)
{
    uint32_t exception = record->value & EXCEPTION_MASK;
    const struct handler *handler = innermost(run);
    if (handler != NULL && handler->level >= level_of(record)) {
        if (handler->exception == exception || handler->exception == UNKNOWN_EXCEPTION) {
            run->handler_count--;
        } else {
            give_up_on_handlers(run, record, run->handler_count > 1 ? handler[-1].level : handler->level);
        }
    }
    const struct tw_native_site *site = tw_native_interrupt(run->catalog, exception);
    emit(run, TW_EVENT_IRQ_EXIT, record->time, site->track, site->id);
}

/* ---- Sites ---- */

static void append_raw_words(GByteArray *args, const struct tw_native_record *record)
{
    tw_value_append(args, (struct tw_value){.type = TW_VALUE_ARRAY, .u = record->word_count});
    for (uint32_t i = 0; i < record->word_count; i++) {
        tw_value_append(args, (struct tw_value){.type = TW_VALUE_POINTER, .u = record->words[i]});
    }
}

static bool site_event(struct tw_native_run *run, const struct tw_native_record *record,
                       enum tw_event_kind kind)
{
    const struct tw_native_site *site = tw_native_site(run->catalog, record);
    if (site == NULL) {
        return false;
    }
    if (run->has_elf) {
        if (!tw_native_args_append(run->args, &site->signature, record)) {
            return false;
        }
    } else if (record->tag >= TW_TAG_FIRST_LONG && record->tag != TW_TAG_FIRST_ZONE) {
        append_raw_words(run->args, record);
    }
    emit(run, kind, record->time, site->track != 0 ? site->track : running_track(run, record), site->id);
    return true;
}

static bool take_record(struct tw_native_run *run, const struct tw_native_record *record)
{
    switch (record->tag) {
    case TW_NATIVE_PLAIN_END:
        emit(run, TW_EVENT_ZONE_END, record->time, running_track(run, record), 0);
        return true;
    case TW_TAG_FIRST_ZONE:
    case TW_TAG_ZONE_BEGIN:
        return site_event(run, record, TW_EVENT_ZONE_BEGIN);
    case TW_TAG_ZONE_END:
        return site_event(run, record, TW_EVENT_ZONE_END);
    case TW_TAG_LOG:
        return site_event(run, record, TW_EVENT_MESSAGE);
    case TW_TAG_COUNTER:
        return site_event(run, record, run->has_elf ? TW_EVENT_COUNTER : TW_EVENT_MESSAGE);
    case TW_TAG_FRAME_MARK:
        return site_event(run, record, TW_EVENT_FRAME);
    case TW_TAG_IRQ_ENTER:
        enter_interrupt(run, record);
        return true;
    case TW_TAG_IRQ_EXIT:
        exit_interrupt(run, record);
        return true;
    case TW_TAG_SWITCH:
        switch_thread(run, record);
        return true;
    case TW_TAG_THREAD_NAME:
        name_thread(run, record);
        return true;
    default:
        tell_once(run, &run->told_unknown_tag,
                  "the recorder is newer than this program, and records of a kind that it does not know "
                  "are passed over; update the host tools to see them");
        return true;
    }
}

bool tw_native_run_frame(struct tw_native_run *run, const struct tw_native_frame *frame, uint64_t offset)
{
    run->frame = frame;
    run->offset = offset;
    if (!run->thread_known && frame->field[TW_FIELD_THREAD] != TW_UNKNOWN_THREAD) {
        set_thread(run, frame->field[TW_FIELD_THREAD], frame->start);
    }
    reach_depth(run, frame->field[TW_FIELD_DEPTH]);

    bool agrees = true;
    for (size_t i = 0; agrees && i < frame->record_count; i++) {
        agrees = take_record(run, &frame->records[i]);
    }
    deliver(run);
    return agrees;
}
