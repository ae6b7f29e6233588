/* Reading the lane in order and giving its blocks back. Only the drain does, one call at a time. Whoever
 * takes the record at the cursor zeroes it and moves the cursor down. */
#ifndef TRACEWIRE_READER_H
#define TRACEWIRE_READER_H

#include "lane.h"

enum tw__reading {
    TW__EMPTY,   /* every record has been taken */
    TW__WAITING, /* the next record is reserved, but not yet committed */
    TW__RECORD,  /* a committed record is at the cursor */
    TW__SKIPPED, /* one stayed uncommitted and was passed over; a sync comes before its writer's next */
};

/* Chain the blocks, and open the lane to writers. It starts as after a drop, so with a sync. */
void tw__reader_start(struct tw__state *state);

enum tw__reading tw__reader_next(struct tw__state *state);

/* Count the skipped records that have since been committed as lost, and free the blocks that they held. */
void tw__reader_reclaim(struct tw__state *state);

/* Zero the record or padding that ends at `end`, and return where the next one ends. */
volatile uint32_t *tw__reader_erase(volatile uint32_t *end);

#endif
