/* A black box is a header, and for each lane a ring of blocks that are filled as a stream's are (lane.h). The
 * writer that finds no room takes the oldest block that no suspended writer is still in, zeroes it, and
 * moves the head there. black_box_image.h is the layout, and docs/black-box-format.md gives the reasoning. */
#ifndef TRACEWIRE_BLACK_BOX_BOX_H
#define TRACEWIRE_BLACK_BOX_BOX_H

#include "../../include/tracewire/black_box.h"
#include "../lane.h"
#include "../names.h"

#define TW__BOX_NAME_WORDS (TW_BOX_NAME_LENGTH / 4 + 1)
#define TW__HEADER_BYTES TW_BOX_HEADER_SIZE(TW__LANE_COUNT, TW__NAME_SLOTS, TW__BOX_NAME_WORDS, TW_BLOCK_SIZE)

struct tw__box_name {
    uint32_t key;
    uint32_t text[TW__BOX_NAME_WORDS];
    uint32_t check;
};

struct tw__box {
    struct tw_box_header header;
    uint32_t reached[TW__LANE_COUNT];
    struct tw__box_name names[TW__NAME_SLOTS];
};

/* NULL until tw_init(). */
extern volatile struct tw__box *volatile tw__box;

/* What a lane has besides its state. There, `released` counts the attempts to move to another block. */
struct tw__ring {
    uint32_t first, last;     /* blocks */
    volatile uint32_t cursor; /* the block that was last tried */
    volatile uint32_t spare;  /* one that was zeroed and then not needed, or 0 */
    volatile uint32_t kept;   /* the tag from which no block may be overwritten, or 0 */
    volatile uint32_t head;   /* while the state's is TW__DIVERTED */

    volatile uint32_t quarters; /* the count that the lane is known to hold */
    volatile uint32_t noted_at; /* the place of the record that holds it */
};

extern struct tw__ring tw__rings[TW__LANE_COUNT];

/* Heads in blocks that do not exist. They have no room, which keeps every writer off the fast path. */
#define TW__DIVERTED (0u - TW_BLOCK_SIZE)
#define TW__FROZEN ((0u - 2 * TW_BLOCK_SIZE) | TW__STOPPED)
#define TW__UNOPENED (0u - 3 * TW_BLOCK_SIZE)

/* The tags of blocks that are not in use. Only whoever has claimed a block may write to it. */
#define TW__FREE 0u
#define TW__CLAIMED_BY(thread) (TW_RTOS ? 4 * (thread) + 2 : 2)

/* The word that holds the lane's real head. */
TW__INLINE volatile uint32_t *tw__head_of(struct tw__state *state, uint32_t head)
{
    return tw__head_address(head) >= TW__DIVERTED ? &tw__rings[tw__number_of(state)].head : &state->head;
}

TW__INLINE volatile struct tw_box_opening *tw__opening_of(uint32_t block)
{
    return (volatile struct tw_box_opening *)(block + TW_BLOCK_SIZE) - 1;
}

/* The tag of the block that this head is in; 0 before the first. */
TW__INLINE uint32_t tw__tag_at(uint32_t at)
{
    return at < TW__UNOPENED ? tw__opening_of(at & ~TW__OFFSET_MASK)->tag : 0;
}

/* ---- ring.c ---- */

/* Move the head, which was `head` after `released` was read, to an empty block. False if every block is in
 * use; otherwise the lane must be read again, for another context may have been quicker. */
bool tw__ring_advance(struct tw__state *state, volatile uint32_t *word, uint32_t head, uint32_t released);

/* ---- reclaim.c ---- */

/* The thread has ended, and will never finish what it was writing. */
#if TW_RTOS && TW_CORES == 1
void tw__box_reclaim(uint32_t thread);
#else
#define tw__box_reclaim(thread) ((void)0)
#endif

/* ---- trigger.c ---- */

extern volatile uint32_t tw__box_has_fired;

/* How many more events are let in, once a trigger has diverted the heads. */
extern volatile uint32_t tw__box_events_left;

void tw__box_freeze(enum tw_box_state why);

/* ---- name_table.c: the header's copy of the slots of names.c ---- */

/* A name that is NULL or empty frees the slot. */
void tw__box_copy_name(uint32_t slot, uint32_t key, const char *name);

/* Record the name of what is about to end, so that it lasts as long as the events that need it, and take back
 * what a thread holds. */
void tw__box_recall_name(uint32_t tag, uint32_t handle);

#endif
