/* Reading the lane in order and giving its blocks back. Only the drain does, one call at a time. */
#ifndef TRACEWIRE_READER_H
#define TRACEWIRE_READER_H

#include "lane.h"

struct tw__reader {
    /* The end of the next record: at[-1] is its header and at[-2] its time. Whoever takes a record zeroes
     * it and moves this down. */
    volatile uint32_t *at;
    volatile uint32_t *limit; /* records above this are reserved; set by tw__reader_next() */

    volatile uint32_t *last_link; /* of the last free block */
    uint32_t pinned;              /* the first block that a suspended writer still holds */
    volatile uint32_t *hole;      /* the uncommitted record that is being waited for */
    uint16_t skipped;             /* bytes of the current block that were passed over */
    volatile uint8_t patience;    /* heartbeats left to wait at `hole`; tw_tick() counts it down */
};

extern struct tw__reader tw__reader;

enum tw__reading {
    TW__RECORD,  /* a committed record is at the cursor */
    TW__EMPTY,   /* every record has been taken */
    TW__WAITING, /* the next record is reserved, but not yet committed */
    TW__SKIPPED, /* it stayed so and was passed over; a sync follows before its writer records again */
};

/* Chain the blocks, and open the lane to writers. */
void tw__reader_start(void);

enum tw__reading tw__reader_next(void);

/* Count the skipped records that have since been committed as lost, and free the blocks that they held. */
void tw__reader_reclaim(void);

/* Zero the record that ends at `end`, and return where the next one ends. */
volatile uint32_t *tw__reader_erase(volatile uint32_t *end);

#endif
