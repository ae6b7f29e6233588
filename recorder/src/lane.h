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

#include "state.h"

#define TW__BLOCK_WORDS (TW_BLOCK_SIZE / 4)
#define TW__OFFSET_MASK ((uint32_t)TW_BLOCK_SIZE - 1)
#define TW__HEAD_SHIFT (TW_BLOCK_SIZE == 256 ? 24 : TW_BLOCK_SIZE == 512 ? 23 : 22)

/* The head's offset in a block that a drop has closed. The next record must be a sync. */
#define TW__CLOSED TW_FLAG_GAP

#define TW__COMMITTED 0x80000000u
#define TW__TIME_BITS (TW_CLOCK_BITS < 31 ? TW_CLOCK_BITS : 31)
#define TW__TIME_MASK ((1u << TW__TIME_BITS) - 1)
#define TW__QUARTER_SHIFT (TW__TIME_BITS - 2)

/* Padding is one word that gives up the rest of its block. */
#define TW__PADDING_HEADER 0xffffffffu

/* A sync is a copy of the context, which the reader otherwise works out from the records before it. It is
 * the heartbeat, and the first record after a drop. Its header holds the next frame's flags. */
#define TW__FLAGS (TW__TIME_BITS << TW_FLAG_CLOCK_BITS_SHIFT)
#define TW__SYNC_WORDS (sizeof(struct tw__context) / 4)
#define TW__TAG_SYNC 0xffu
#define TW__SYNC_HEADER TW__HEADER(TW__TAG_SYNC, TW__SYNC_WORDS, TW__FLAGS)

/* Record the `wanted` header and its words, or count the event as dropped. */
void tw__lane_append(uint32_t wanted, const uint32_t *wanted_words);

void tw__lane_sync(void);

/* Add the record to the total of lost events, if it is an event. */
void tw__lane_count_lost(uint32_t header);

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
