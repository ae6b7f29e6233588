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

#include "../arch/cortex-m/arch.h"

#define TW__BLOCK_WORDS (TW_BLOCK_SIZE / 4)
#define TW__OFFSET_MASK ((uint32_t)TW_BLOCK_SIZE - 1)
#define TW__HEAD_SHIFT (TW_BLOCK_SIZE == 256 ? 24 : TW_BLOCK_SIZE == 512 ? 23 : 22)

/* The head's offset in a block that a drop has closed. The next record must be a sync. */
#define TW__CLOSED 1u

#define TW__COMMITTED 0x80000000u
#define TW__TIME_BITS (TW_CLOCK_BITS < 31 ? TW_CLOCK_BITS : 31)
#define TW__TIME_MASK ((1u << TW__TIME_BITS) - 1)
#define TW__QUARTER_SHIFT (TW__TIME_BITS - 2)

/* Headers that never reach the wire as tags. Padding is one word that gives up the rest of its block. */
#define TW__ZONE_END_HEADER 1u
#define TW__PADDING_HEADER 2u

/* A sync restates all that the reader would otherwise have to work out from the records before it. It is
 * the heartbeat, and the first record after a drop. Its header holds the frame's context bits. */
#define TW__TAG_SYNC 0xffu
enum {
    TW__SYNC_LOST,
    TW__SYNC_THREAD,
    TW__SYNC_QUARTERS,
    TW__SYNC_WORDS
};
#define TW__SYNC_HEADER TW__HEADER(TW__TAG_SYNC, TW__SYNC_WORDS, 0)

struct tw__lane {
    /* The address of the newest record, rotated so that its offset in the block is in the top bits: taking
     * more room than is left then borrows. It is 0, which has no room, until tw_init(). */
    volatile uint32_t head;
    const volatile uint32_t *clock;
    volatile uint32_t released; /* blocks given back; tells a head that stood still from one that lapped */
    volatile uint32_t lost;
    volatile uint32_t quarters; /* quarter wraps of the clock, as of the last tw_tick() */

    /* Whoever changes these does so before recording the change, so a sync in between is never behind. */
    volatile uint32_t thread;
    volatile uint32_t depth;
};

extern struct tw__lane tw__lane;

/* Record `header` and its words, or count the event as dropped. */
void tw__lane_append(uint32_t header, const uint32_t *words);

TW__INLINE void tw__lane_sync(void)
{
    tw__lane_append(TW__SYNC_HEADER, NULL);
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

/* A reading of the clock, as a count upwards. Only the bits of TW__TIME_MASK mean anything. */
TW__INLINE uint32_t tw__upwards(uint32_t reading)
{
    return TW_CLOCK_COUNTS_DOWN ? ~reading : reading;
}

#endif
