/* Which interrupt handlers are active in each lane. */
#include "decode/native/context.h"

#define EXCEPTION_MASK ((1u << TW_IRQ_LEVEL_SHIFT) - 1)
#define UNKNOWN_EXCEPTION UINT32_MAX

static uint32_t level_of(const struct tw_native_record *record)
{
    return record->value >> TW_IRQ_LEVEL_SHIFT & TW_IRQ_LEVEL_MASK;
}

static struct tw_native_handler *innermost(struct tw_native_lane *lane)
{
    return lane->handler_count > 0 ? &lane->handlers[lane->handler_count - 1] : NULL;
}

static const struct tw_native_site *interrupt_of(struct tw_native_run *run,
                                                 const struct tw_native_record *record)
{
    const struct tw_native_site *site =
        tw_native_interrupt(run->scene.catalog, run->lane->core, record->value & EXCEPTION_MASK);
    tw_native_claim(run, site->track);
    return site;
}

void tw__native_reach_depth(struct tw_native_run *run, uint32_t depth)
{
    struct tw_native_lane *lane = run->lane;
    uint32_t level = lane->handler_count > 0 ? innermost(lane)->level + 1 : lane->leaked;
    for (; level < depth && lane->handler_count < TW_NATIVE_MAX_HANDLERS; level++) {
        lane->handlers[lane->handler_count++] = (struct tw_native_handler){level, UNKNOWN_EXCEPTION, 0};
    }
}

/* A handler whose entry was not seen is named by its exit, if that is in this frame. */
static tw_id identify(struct tw_native_run *run, uint32_t level, const struct tw_native_record *from)
{
    const struct tw_native_stretch *stretch = run->lane->stretch;
    size_t others = 0; /* a handler gives up its level before it records its exit, so others may take it */
    for (const struct tw_native_record *at = from; at < stretch->records + stretch->record_count; at++) {
        if (at->tag == TW_TAG_IRQ_ENTER && level_of(at) == level) {
            others++;
        } else if (at->tag == TW_TAG_IRQ_EXIT && level_of(at) == level && others-- == 0) {
            return interrupt_of(run, at)->track;
        }
    }
    return tw_native_unknown_interrupt(run->scene.catalog, run->lane->core, run->lane->rank, level);
}

tw_id tw_native_running_track(struct tw_native_run *run, const struct tw_native_record *record)
{
    struct tw_native_handler *handler = innermost(run->lane);
    if (handler == NULL) {
        return tw__native_thread_track(run);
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
    tw__native_tell_once(
        run, &run->told_unbalanced,
        "a handler called tw_irq_enter() and returned without tw_irq_exit(), so events before the gap may "
        "be shown inside it; TW_IRQ() covers every way out");
    struct tw_native_lane *lane = run->lane;
    lane->leaked = (lane->leaked + level_of(record) - true_level) & TW_IRQ_LEVEL_MASK;
    uint32_t thread = lane->thread_known ? lane->thread : TW_UNKNOWN_THREAD;
    const struct tw_gap gap = {
        .cause = TW_GAP_UNPAIRED, .start = record->time, .end = record->time, .offset = run->scene.offset};
    tw_native_run_gap(run, lane->stretch->lane, &gap);
    lane->is_unseen = lane->is_in_gap = false;
    tw__native_set_thread(run, thread, record->time);
}

void tw__native_enter(struct tw_native_run *run, const struct tw_native_record *record)
{
    struct tw_native_lane *lane = run->lane;
    uint32_t level = level_of(record);
    uint32_t exception = record->value & EXCEPTION_MASK;

    /* The recorder takes the level before it records the entry, so this handler may have a stand-in. */
    while (lane->handler_count > 0 && innermost(lane)->exception == UNKNOWN_EXCEPTION &&
           innermost(lane)->level >= level) {
        lane->handler_count--;
    }
    tw__native_reach_depth(run, level);
    for (size_t i = 0; i < lane->handler_count; i++) {
        if (lane->handlers[i].exception == exception || lane->handler_count == TW_NATIVE_MAX_HANDLERS) {
            give_up_on_handlers(run, record, lane->handlers[i].level);
        }
    }

    const struct tw_native_site *site = interrupt_of(run, record);
    bool is_chained = lane->just_exited && record->time - lane->exited_at <= run->tail_chain_ticks;
    lane->handlers[lane->handler_count++] = (struct tw_native_handler){level, exception, site->track};
    tw_native_emit(run, TW_EVENT_IRQ_ENTER, is_chained ? lane->exited_at : record->time, site->track,
                   site->id);
}

void tw__native_exit(struct tw_native_run *run, const struct tw_native_record *record)
{
    struct tw_native_lane *lane = run->lane;
    uint32_t exception = record->value & EXCEPTION_MASK;
    const struct tw_native_handler *handler = innermost(lane);
    if (handler != NULL && handler->level >= level_of(record)) {
        if (handler->exception == exception || handler->exception == UNKNOWN_EXCEPTION) {
            lane->handler_count--;
        } else {
            give_up_on_handlers(run, record, lane->handler_count > 1 ? handler[-1].level : handler->level);
        }
    }
    const struct tw_native_site *site = interrupt_of(run, record);
    lane->exited_at = record->time;
    tw_native_emit(run, TW_EVENT_IRQ_EXIT, record->time, site->track, site->id);
}
