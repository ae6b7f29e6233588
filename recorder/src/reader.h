/* Reading the lane in order and giving its blocks back. Only the drain does, one call at a time. Whoever
 * takes the record at the cursor zeroes it and moves the cursor down. */
#ifndef TRACEWIRE_READER_H
#define TRACEWIRE_READER_H

#include "buffer.h"

enum tw__reading {
    TW__EMPTY,   /* every record has been taken */
    TW__WAITING, /* the next record is reserved, but not yet committed */
    TW__RECORD,  /* a committed record is at the cursor */
    TW__SKIPPED, /* one stayed uncommitted and was passed over; a sync comes before its writer's next */
};

/* Give back a block that has been read: append it to the chain, where a link holds the address of the next
 * block's link. If `missing` of its bytes are still to be written, pin it instead: its link then holds the
 * next pinned block, plus that number. */
void tw__reader_retire(struct tw__state *state, volatile uint32_t *block, uint32_t missing);

/* Chain the blocks, and open the lane to writers. It starts closed, as `how` says, so with a sync. */
TW__INLINE void tw__reader_start(struct tw__state *state, struct tw__space space, uint32_t how)
{
    state->at = space.start;
    state->last_link = tw__link_of(space.start);
    for (volatile uint32_t *block = space.start + space.size / 4;
         (block -= TW__BLOCK_WORDS) != space.start;) {
        tw__reader_retire(state, block, 0);
    }
    tw__fence();
    state->head = tw__address_head((uint32_t)state->at | how);
}

enum tw__reading tw__reader_next(struct tw__state *state);

/* Count the skipped records that have since been committed as lost, and free the blocks that they held. */
void tw__reader_reclaim(struct tw__state *state);

/* Zero the record or padding that ends at `end`, and return where the next one ends. */
volatile uint32_t *tw__reader_erase(volatile uint32_t *end);

#endif
