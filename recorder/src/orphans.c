#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__STREAMS && TW_RTOS && TW_CORES == 1
#include "control.h"
#include "orphans.h"

#define MOST_NOTED 4

static struct hole {
    volatile uint32_t *end; /* NULL if the entry is free */
    volatile uint32_t *start;
    const struct tw__state *lane;
    uint32_t thread;
    uint32_t events; /* that the lane had before it */
} holes[MOST_NOTED];

/* After a drop or a stop, a block opens with a sync, and until that is read the reader's thread is stale.
 * A hole of another size is not that sync. */
static bool may_follow_a_gap(const struct tw__state *state, const volatile uint32_t *end)
{
#if TW_CONTROL
    bool has_stopped = tw__control.has_stopped;
#else
    bool has_stopped = false;
#endif
    return end == tw__link_of(tw__block_of((uint32_t)end)) &&
           (size_t)(end - state->at) == 2 + TW__SYNC_WORDS &&
           (has_stopped || state->context.lost != state->next.context.lost);
}

/* A skip makes the reader forget the thread. But a writer that has just moved to a new block leaves two
 * holes, its padding and its record, and with no event between them there was no switch. */
static uint32_t writer(const struct tw__state *state)
{
    uint32_t thread = state->next.context.thread;
    for (const struct hole *hole = holes; hole < holes + MOST_NOTED; hole++) {
        if (thread == TW_UNKNOWN_THREAD && hole->end != NULL && hole->lane == state &&
            hole->events == state->next.events) {
            thread = hole->thread;
        }
    }
    return thread;
}

/* While a thread drains, no handler is in the middle of a record, so the stretch is one thread's. */
void tw__orphans_note(const struct tw__state *state, volatile uint32_t *end)
{
    uint32_t thread = writer(state);
    if (tw__arch_exception() != 0 || thread == TW_UNKNOWN_THREAD || state->next.sequence == 0 ||
        may_follow_a_gap(state, end)) {
        return;
    }
    for (struct hole *hole = holes; hole < holes + MOST_NOTED; hole++) {
        if (hole->end == NULL) {
            *hole = (struct hole){end, state->at, state, thread, state->next.events};
            return;
        }
    }
}

void tw__orphans_forget(const volatile uint32_t *end)
{
    for (struct hole *hole = holes; hole < holes + MOST_NOTED; hole++) {
        if (hole->end == end) {
            hole->end = NULL;
        }
    }
}

static void finish(const struct hole *hole)
{
    volatile uint32_t *end = hole->end;
    if (end[-1] == 0) {
        bool may_be_padding = ((uint32_t)hole->start & TW__OFFSET_MASK) == 0;
        end[-1] = may_be_padding ? TW__PADDING_HEADER : TW__HEADER(TW_TAG_LOG, end - hole->start - 2, 0);
    }
    if (end[-1] != TW__PADDING_HEADER) {
        end[-2] |= TW__COMMITTED;
    }
}

void tw__orphans_bury(const struct tw__state *state, uint32_t thread)
{
    for (struct hole *hole = holes; hole < holes + MOST_NOTED; hole++) {
        if (hole->end != NULL && hole->lane == state && hole->thread == thread) {
            finish(hole);
            hole->end = NULL;
        }
    }
}

#endif
