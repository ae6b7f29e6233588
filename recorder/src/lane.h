/* The lane: the buffer that every context writes to without a lock, and that the drain alone reads.
 *
 * It is a chain of aligned blocks. A block's top word links to the next, and records fill it downwards:
 *
 *     low addresses   [ free ... ][ arguments ][ time ][ header ] ... [ time ][ header ][ link ]   high
 *
 * A writer reserves a record by moving the head, stores the header, then the arguments, and last the time
 * with its top bit set, which commits it. Free space is always zero, so the reader can tell how far a
 * writer has come. docs/architecture.md gives the reasoning. */
#ifndef TRACEWIRE_LANE_H
#define TRACEWIRE_LANE_H

#include "cores.h"

#define TW__BLOCK_WORDS (TW_BLOCK_SIZE / 4)
#define TW__OFFSET_MASK ((uint32_t)TW_BLOCK_SIZE - 1)
#define TW__HEAD_SHIFT (TW_BLOCK_SIZE == 256 ? 24 : TW_BLOCK_SIZE == 512 ? 23 : 22)

/* The head's offset in a block that is closed: by a drop, by a stop that is over, or by one that is not. The
 * next record must be a sync. */
#define TW__CLOSED TW_FLAG_GAP
#define TW__RESUMED 2u
#define TW__STOPPED 3u
#define TW__CLOSED_BITS (TW_CONTROL ? 3u : 1u)

#define TW__COMMITTED 0x80000000u
#define TW__TIME_BITS (TW_CLOCK_BITS < 31 ? TW_CLOCK_BITS : 31)
#define TW__TIME_MASK ((1u << TW__TIME_BITS) - 1)
#define TW__QUARTER_SHIFT (TW__TIME_BITS - 2)

/* Padding is one word that gives up the rest of its block. */
#define TW__PADDING_HEADER 0xffffffffu

/* A sync is a copy of the context, which the reader otherwise works out from the records before it. It is
 * the heartbeat, and the first record after a drop. Its header holds the next frame's flags. */
#define TW__SYNC_WORDS (sizeof(struct tw__context) / 4)
#define TW__TAG_SYNC 0xffu
#define TW__SYNC_HEADER(state) TW__HEADER(TW__TAG_SYNC, TW__SYNC_WORDS, tw__flags_of(state))

/* Record the `wanted` header and its words, or count the event as dropped. It goes to the lane of the running
 * code; but a sync, and a switch where a core has several lanes, go to the lane whose flags they hold. */
void tw__lane_append(uint32_t wanted, const uint32_t *wanted_words);

void tw__lane_sync(struct tw__state *state);

/* Add the record to the total of lost events, and look at the clock, if it is an event. */
void tw__lane_count_lost(struct tw__state *state, uint32_t header);

/* Mark the time, at which the gap begins, and refuse every record from now on; and take them again. The
 * second returns whether the lane was stopped. */
void tw__lane_stop(struct tw__state *state);
bool tw__lane_resume(struct tw__state *state);

/* The flags of the lane's frames. */
TW__INLINE uint32_t tw__flags_of(const struct tw__state *state)
{
    uint32_t number = tw__number_of(state);
    return TW__TIME_BITS << TW_FLAG_CLOCK_BITS_SHIFT | number % TW_LANES << TW_FLAG_LANE_SHIFT |
           number / TW_LANES << TW_FLAG_CORE_SHIFT | (TW_LANES - 1) << TW_FLAG_LAST_LANE_SHIFT |
           (TW_CORES - 1) << TW_FLAG_LAST_CORE_SHIFT;
}

TW__INLINE uint32_t tw__head_address(uint32_t head)
{
    return head >> TW__HEAD_SHIFT | head << (32 - TW__HEAD_SHIFT);
}

TW__INLINE uint32_t tw__address_head(uint32_t address)
{
    return address << TW__HEAD_SHIFT | address >> (32 - TW__HEAD_SHIFT);
}

TW__INLINE volatile uint32_t *tw__block_of(uint32_t address)
{
    return (volatile uint32_t *)(address & ~TW__OFFSET_MASK);
}

/* A block's link is also where its first record ends. */
TW__INLINE volatile uint32_t *tw__link_of(volatile uint32_t *block)
{
    return block + TW__BLOCK_WORDS - 1;
}

TW__INLINE uint32_t tw__tag_of(uint32_t header)
{
    return header >> 16 & 0xff;
}

TW__INLINE uint32_t tw__words_of(uint32_t header)
{
    return header >> 24;
}

TW__INLINE struct tw__state *tw__lane_for(uint32_t header)
{
    if (TW__LANE_COUNT > 1 &&
        (tw__tag_of(header) == TW__TAG_SYNC || (TW_LANES > 1 && tw__tag_of(header) == TW_TAG_SWITCH))) {
        return tw__lane_of_core(header >> TW_FLAG_CORE_SHIFT & 3, header >> TW_FLAG_LANE_SHIFT & 3);
    }
    return tw__lane_now();
}

/* A reading of the clock, as a count upwards. Only the bits of TW__TIME_MASK mean anything. */
TW__INLINE uint32_t tw__upwards(uint32_t reading)
{
    return TW_CLOCK_COUNTS_DOWN ? ~reading : reading;
}

/* SysTick's wraps are counted by a reading in its handler, also while nothing is recorded. */
TW__INLINE void tw__follow_systick(void)
{
#if TW_CLOCK_SYSTICK
    if (tw__arch_exception() == TW__SYSTICK_EXCEPTION) {
        (void)TW__CLOCK_READING();
    }
#endif
}

/* ---- The steps of writing that a stream and a black box share ---- */

#define TW__GAP_FLAGS (TW_FLAG_GAP | (TW_CONTROL ? TW_FLAG_STOPPED : 0))

/* The head has left `at` for another block, or has closed this one. */
TW__INLINE void tw__pad(uint32_t at)
{
    if ((at & TW__OFFSET_MASK) > TW__CLOSED_BITS) {
        ((volatile uint32_t *)at)[-1] = TW__PADDING_HEADER;
    }
}

/* Write the record that has been reserved from `end` down to `start`. */
TW__INLINE void tw__fill(uint32_t start, uint32_t end, uint32_t header, const uint32_t *words, uint32_t time)
{
    volatile uint32_t *record = (volatile uint32_t *)end;
    record[-1] = header;
    tw__fence();
    for (uint32_t count = tw__words_of(header); count-- > 0;) {
        ((volatile uint32_t *)start)[count] = words[count];
    }
    tw__fence();
    record[-2] = time | TW__COMMITTED;
}

TW__INLINE void tw__head_stop(volatile uint32_t *word)
{
    uint32_t head, at;
    do {
        head = *word;
        at = tw__head_address(head);
    } while (head != 0 &&
             !tw__arch_replace(word, head, tw__address_head((at & ~TW__OFFSET_MASK) | TW__STOPPED)));
    tw__pad(at);
}

TW__INLINE bool tw__head_resume(volatile uint32_t *word, uint32_t head)
{
    uint32_t block = tw__head_address(head) & ~TW__OFFSET_MASK;
    return tw__arch_replace(word, tw__address_head(block | TW__STOPPED),
                            tw__address_head(block | TW__RESUMED));
}

#endif
