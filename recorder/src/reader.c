#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__STREAMS
#include "orphans.h"
#include "reader.h"

__attribute__((noinline)) void tw__reader_retire(struct tw__state *state, volatile uint32_t *block,
                                                 uint32_t missing)
{
    volatile uint32_t *link = tw__link_of(block);
    if (missing != 0) {
        *link = state->pinned + missing;
        state->pinned = (uint32_t)block;
    } else {
        *link = 0;
        state->released++;
        tw__fence();
        *state->last_link = (uint32_t)link;
        state->last_link = link;
    }
}

volatile uint32_t *tw__reader_erase(volatile uint32_t *end)
{
    uint32_t header = *--end;
    *end = 0;
    if (header == TW__PADDING_HEADER) {
        return tw__block_of((uint32_t)end);
    }
    volatile uint32_t *start = end - tw__words_of(header) - 1;
    for (volatile uint32_t *word = start; word < end; word++) {
        *word = 0;
    }
    return start;
}

/* Where the unfinished stretch below `end` stops; `end` itself if a finished record or padding is there. */
static volatile uint32_t *past_hole(volatile uint32_t *end, volatile uint32_t *limit)
{
    volatile uint32_t *at = end;
    while (at > limit && at[-1] == 0) {
        at--;
    }
    /* A writer may have woken during that walk, so that what ended it is an argument. A header is stored
     * before the words below it, so reading the zeros again, upwards, finds it. */
    for (volatile uint32_t *again = at; again < end;) {
        tw__fence();
        if (*again++ != 0) {
            at = again;
        }
    }
    tw__fence();
    if (at == end) {
        uint32_t header = end[-1];
        if (header != TW__PADDING_HEADER && end[-2] < TW__COMMITTED) {
            at -= 2 + tw__words_of(header);
        }
    }
    tw__fence();
    return at;
}

void tw__reader_reclaim(struct tw__state *state)
{
    uint32_t next = state->pinned;
    state->pinned = 0;
    while (next != 0) {
        volatile uint32_t *block = (volatile uint32_t *)next;
        volatile uint32_t *end = tw__link_of(block);
        uint32_t missing = *end & TW__OFFSET_MASK;
        next = *end - missing;

        while (end != block) {
            volatile uint32_t *below = past_hole(end, block);
            if (below == end) {
                tw__lane_count_lost(state, end[-1]);
                tw__orphans_forget(end);
                below = tw__reader_erase(end);
                missing -= (uint32_t)end - (uint32_t)below;
            }
            end = below;
        }
        tw__reader_retire(state, block, missing);
    }
}

enum tw__reading tw__reader_next(struct tw__state *state)
{
    for (;;) {
        uint32_t waited = state->waited;
        state->waited = 0;
        volatile uint32_t *at = state->at;
        volatile uint32_t *block = tw__block_of((uint32_t)at);
        uint32_t head = tw__head_address(state->head) & ~TW__CLOSED_BITS;
        tw__fence();
        if (head == (uint32_t)at) {
            return TW__EMPTY;
        }
        if (at == block) {
            state->at = (volatile uint32_t *)*tw__link_of(block);
            tw__reader_retire(state, block, state->skipped);
            state->skipped = 0;
            continue;
        }

        volatile uint32_t *limit = tw__block_of(head) == block ? (volatile uint32_t *)head : block;
        if (past_hole(at, limit) == at) {
            if (at[-1] != TW__PADDING_HEADER) {
                return TW__RECORD;
            }
            state->at = tw__reader_erase(at);
            continue;
        }

        /* Waiting loses nothing until the writers reach the last free block. Two heartbeats are at least
         * a whole period apart. */
        if (waited < 4 && (head ^ (uint32_t)state->last_link) >= TW_BLOCK_SIZE) {
            state->waited = (uint8_t)(waited + (waited == 0));
            return TW__WAITING;
        }

        /* The record may be a thread switch or an interrupt's entry. If it is still unfinished after this
         * sync, all that its writer records next comes after the sync, which restates the context. */
        tw__lane_sync(state);
        state->at = past_hole(at, limit);
        if (state->at != at) {
            state->skipped = (uint16_t)(state->skipped + (uint32_t)at - (uint32_t)state->at);
            tw__orphans_note(state, at);
            return TW__SKIPPED;
        }
    }
}

#endif
