/* The events that have no site, and the copying of strings. */
#include "../include/tracewire/lanes.h"

#if TW_ENABLED && TW__ON_TARGET
#include "control.h"

/* Handlers nest strictly, so each leaves the depth as it found it and needs no exclusive access. */
TW__INLINE void record_entry(void)
{
    struct tw__state *state = tw__lane_now();
    uint32_t level = state->context.depth;
    state->context.depth = (level + 1) & TW_IRQ_LEVEL_MASK;
    tw__record0(TW__HEADER(TW_TAG_IRQ_ENTER, 0, level << TW_IRQ_LEVEL_SHIFT | tw__arch_enter()));
    tw__follow_systick();
    if (level >= TW_MAX_NESTING) {
        tw__report(TW_PROBLEM_NESTING);
    }
}

TW__INLINE void record_exit(void)
{
    struct tw__state *state = tw__lane_now();
    uint32_t level = state->context.depth;
    if (level > 0) {
        state->context.depth = --level;
    } else {
        tw__report(TW_PROBLEM_STRAY_EXIT);
    }
    tw__record0(TW__HEADER(TW_TAG_IRQ_EXIT, 0, level << TW_IRQ_LEVEL_SHIFT | tw__arch_leave()));
}

#if TW_LANES == 1

void tw_irq_enter(void)
{
    record_entry();
}

void tw_irq_exit(void)
{
    record_exit();
}

void tw_thread_switch(uint32_t thread)
{
    tw__arch_switching();
    tw__lane_now()->context.thread = thread;
    tw__record1(TW__HEADER(TW_TAG_SWITCH, 1, 0), thread);
}

#else

struct tw__core tw__cores[TW_CORES];

TW__INLINE uint8_t existing(uint32_t lane)
{
    return (uint8_t)(lane < TW_LANES ? lane : TW_LANES - 1);
}

static void follow(struct tw__core *core)
{
    uint32_t depth = core->depth < TW_MAX_NESTING ? core->depth : TW_MAX_NESTING;
    uint32_t lane = depth == 0 ? core->thread_lane : core->handler_lanes[depth - 1];
    core->offset = lane * sizeof(struct tw__state);
}

void tw_irq_enter_in_lane(uint32_t lane)
{
    struct tw__core *core = &tw__cores[tw__core_now()];
    uint32_t depth = core->depth;
    core->depth = (uint8_t)(depth + 1);
    if (depth < TW_MAX_NESTING) {
        core->handler_lanes[depth] = existing(lane);
        follow(core);
    } else {
        tw__report(TW_PROBLEM_NESTING);
    }
    record_entry();
}

void tw_irq_enter(void)
{
    tw_irq_enter_in_lane(0);
}

void tw_irq_exit(void)
{
    struct tw__core *core = &tw__cores[tw__core_now()];
    record_exit();
    if (core->depth > 0) {
        core->depth--;
        follow(core);
    }
}

static void switch_in(uint32_t core, uint32_t lane, uint32_t thread)
{
    struct tw__state *state = tw__lane_of_core(core, lane);
    state->context.thread = thread;
    tw__lane_append(TW__HEADER(TW_TAG_SWITCH, 1, tw__flags_of(state)), &thread);
}

/* A lane knows only its own threads, so that what it says stays true whatever another has lost. */
void tw_thread_switch_in_lane(uint32_t thread, uint32_t lane)
{
    tw__arch_switching();
    uint32_t core = tw__core_now();
    uint32_t left = tw__cores[core].thread_lane;
    switch_in(core, existing(lane), thread);
    tw__cores[core].thread_lane = existing(lane);
    follow(&tw__cores[core]);
    if (left != existing(lane)) {
        switch_in(core, left, TW_UNKNOWN_THREAD);
    }
}

void tw_thread_switch(uint32_t thread)
{
    tw_thread_switch_in_lane(thread, 0);
}

#endif

uint32_t *tw__put_text(uint32_t *out, const char *text, uint32_t most)
{
    volatile uint8_t *byte = (uint8_t *)out; /* volatile: or a compiler would call memset */
    while (text != NULL && *text != '\0') {
        if (most-- == 0) {
            byte[-1] = TW_WIRE_CUT;
            break;
        }
        *byte++ = (uint8_t)*text++;
    }
    do {
        *byte++ = 0;
    } while ((uint32_t)byte % 4 != 0);
    return (uint32_t *)(uintptr_t)byte;
}

#endif
