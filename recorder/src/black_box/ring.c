/* Moving a lane to its next block. Any number of contexts may be at it, and each may be suspended anywhere.
 */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX
#include "box.h"

struct tw__ring tw__rings[TW__LANE_COUNT];

#define RECORD_WORDS ((TW_BLOCK_SIZE - sizeof(struct tw_box_opening)) / 4)
#define UNROLLED _Pragma("GCC unroll 32")

/* Whether every writer is done with the block. It may be reused meanwhile; the claim then fails. */
TW__INLINE bool is_complete(const volatile uint32_t *block)
{
    /* An unfinished record has two words in a row without the top bit. Most records are a time, which has it,
     * and a header, so this settles most blocks. */
    uint32_t all = TW__COMMITTED;
    UNROLLED
    for (uint32_t i = 0; i < RECORD_WORDS; i += 2) {
        all &= block[i];
    }
    if (all != 0) {
        return true;
    }

    const volatile uint32_t *end = block + RECORD_WORDS;
    while (end > block) {
        uint32_t time = end[-2]; /* first, so that the header is as new */
        tw__fence();
        uint32_t header = end[-1];
        if (header == TW__PADDING_HEADER || time < TW__COMMITTED) {
            return header == TW__PADDING_HEADER;
        }
        end -= 2 + tw__words_of(header);
    }
    return end == block;
}

__attribute__((noinline)) static void erase(volatile void *block)
{
    typedef volatile uint64_t __attribute__((may_alias)) pair;
    UNROLLED
    for (uint32_t i = 0; i < RECORD_WORDS / 2; i++) {
        ((pair *)block)[i] = 0;
    }
}

/* Open a claimed block, and move the head there. If the lane has moved on, the block becomes the spare. */
TW__INLINE void enter(struct tw__state *state, uint32_t block, uint32_t tag, volatile uint32_t *word,
                      uint32_t head, uint32_t turn)
{
    uint32_t at = tw__head_address(head);
    uint32_t closed = at & TW__CLOSED_BITS;
    volatile struct tw_box_opening *opening = tw__opening_of(block);
    opening->lost = state->context.lost;
    opening->quarters = tw__lanes[0].context.quarters;
    opening->thread = state->context.thread;
    opening->flags = state->context.depth << TW_BOX_DEPTH_SHIFT | tw__flags_of(state) |
                     (TW_CLOCK_COUNTS_DOWN ? TW_BOX_COUNTS_DOWN : 0) |
                     (TW_CONTROL && closed == TW__RESUMED ? TW__GAP_FLAGS : closed);
    tw__fence();
    ((volatile uint32_t *)block)[-1] = tag;
    opening->tag = tag; /* being empty, it is not complete, and nobody can claim it */
    tw__fence();
    if (tw__arch_swap(word, head, tw__address_head((uint32_t)opening), &state->released, turn)) {
        tw__pad(at);
        tw__box->reached[tw__number_of(state)] = tag;
    } else {
        opening->tag = TW__FREE;
        tw__rings[tw__number_of(state)].spare = block;
    }
}

TW__INLINE bool is_before(uint32_t tag, uint32_t other)
{
    return (int32_t)(tag - other) < 0;
}

bool tw__ring_advance(struct tw__state *state, volatile uint32_t *word, uint32_t head, uint32_t released)
{
    struct tw__ring *ring = &tw__rings[tw__number_of(state)];
    uint32_t current = tw__tag_at(tw__head_address(head));

    /* Taking a turn shows that `current` was read in time, and ends every earlier turn. */
    uint32_t turn = released + 1;
    tw__fence();
    if (!tw__arch_swap(&state->released, released, turn, word, head)) {
        return true;
    }
    tw__fence();

    uint32_t block = ring->spare;
    if (block != 0) {
        ring->spare = 0;
    }
    if (block == 0 ||
        !tw__arch_replace(&tw__opening_of(block)->tag, TW__FREE, TW__CLAIMED_BY(state->context.thread))) {
        for (uint32_t tried = 0;; tried += TW_BLOCK_SIZE) {
            uint32_t cursor = ring->cursor;
            block = cursor == ring->last ? ring->first : cursor + TW_BLOCK_SIZE;
            if (!tw__arch_swap(&ring->cursor, cursor, block, &state->released, turn)) {
                return true;
            }
            volatile uint32_t *tag = &tw__opening_of(block)->tag;
            uint32_t old = *tag;
            tw__fence();
            bool is_older = (old & 1) != 0 && is_before(old, current);
            if (is_older && ring->kept != 0 && !is_before(old, ring->kept)) {
                tw__box_freeze(TW_BOX_FULL);
                return true;
            }
            if ((is_older ? is_complete((volatile uint32_t *)block) : old == TW__FREE) &&
                tw__arch_replace(tag, old, TW__CLAIMED_BY(state->context.thread))) {
                break;
            }
            if (tried == ring->last - ring->first) {
                return state->released != turn;
            }
        }
        tw__fence();
        erase((volatile uint32_t *)block);
    }
    enter(state, block, (current + 1) | 1, word, head, turn);
    return true;
}

#endif
