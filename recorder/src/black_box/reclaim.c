/* Taking back the block that a thread held when it was deleted. A thread does this on one core, so whatever
 * it finds unfinished is a suspended thread's, and the switches before it say whose. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX && TW_RTOS && TW_CORES == 1
#include "box.h"

#define MOST_TRIES 4

struct hole {
    volatile uint32_t *start, *end; /* NULL if there is none */
};

static struct hole find_hole(uint32_t thread, uint32_t block, const volatile uint32_t *limit)
{
    uint32_t running = tw__opening_of(block)->thread;
    volatile uint32_t *end = (volatile uint32_t *)tw__opening_of(block);
    while (end > limit && end[-1] != TW__PADDING_HEADER) {
        uint32_t header = end[-1];
        volatile uint32_t *start = header != 0 ? end - 2 - tw__words_of(header) : end;
        while (header == 0 && start > limit && start[-1] == 0) {
            start--;
        }
        if (header != 0 && end[-2] >= TW__COMMITTED) {
            running = tw__tag_of(header) == TW_TAG_SWITCH ? end[-3] : running;
        } else if (running == thread) {
            return (struct hole){start, end};
        }
        end = start;
    }
    return (struct hole){NULL, NULL};
}

/* It changes whenever anything is recorded, and so whenever another thread has run. */
static uint32_t activity(void)
{
    uint32_t sum = 0;
    TW__EACH_LANE(state) {
        sum = tw_wire_crc(tw_wire_crc(sum, *tw__head_of(state, state->head)), state->released);
    }
    return sum;
}

/* False if it was disturbed. What the thread holds stays as it is, so only the search needs to be alone. */
static bool reclaim_block(struct tw__state *state, uint32_t block, uint32_t thread)
{
    uint32_t before = activity();
    volatile struct tw_box_opening *opening = tw__opening_of(block);
    uint32_t head = tw__head_address(*tw__head_of(state, state->head));
    bool is_current = (head & ~TW__OFFSET_MASK) == block;
    uint32_t tag = opening->tag;
    struct hole hole = {NULL, NULL};
    if (tag % 2 == 1) {
        hole = find_hole(thread, block, (volatile uint32_t *)(is_current ? head & ~3u : block));
    }
    if (activity() != before || (head & TW__CLOSED_BITS) != 0) {
        return false; /* a closed lane records no switches */
    }

    bool is_to_the_bottom = hole.end != NULL && (uint32_t)hole.start == block && hole.end[-1] == 0;
    if (tag == TW__CLAIMED_BY(thread) || (is_to_the_bottom && !is_current && hole.end == (void *)opening)) {
        opening->tag = TW__FREE;
    } else if (is_to_the_bottom) {
        hole.end[-1] = TW__PADDING_HEADER;
    } else if (hole.end != NULL) {
        hole.end[-1] = TW__HEADER(TW_BOX_TAG_ABANDONED, hole.end - hole.start - 2, 0);
        hole.end[-2] = TW__COMMITTED;
    }
    return true;
}

void tw__box_reclaim(uint32_t thread)
{
    if (tw__box == NULL || tw__arch_exception() != 0 || tw__lane_now()->context.thread == thread) {
        return;
    }
    TW__EACH_LANE(state) {
        const struct tw__ring *ring = &tw__rings[tw__number_of(state)];
        for (uint32_t block = ring->first; block <= ring->last; block += TW_BLOCK_SIZE) {
            for (uint32_t tries = 0; tries < MOST_TRIES && !reclaim_block(state, block, thread); tries++) {
            }
        }
    }
}

#endif
