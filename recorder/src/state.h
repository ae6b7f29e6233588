/* The state of a lane, and in the first lane that of the drain too. It is one object so that each function
 * needs one address, and most fields the shortest instructions. */
#ifndef TRACEWIRE_STATE_H
#define TRACEWIRE_STATE_H

#include "../arch/select.h"

struct tw__context {
    uint32_t lost;
    uint32_t quarters; /* quarter wraps of the clock, as of the last tw_tick() */

    /* Whoever changes these does so before recording the change, so a sync in between is never behind. */
    uint32_t thread;
    uint32_t depth;
};

/* Some compilers would call memcpy for an assignment, which a firmware may lack, or trace. */
TW__INLINE void tw__copy_context(struct tw__context *to, const volatile struct tw__context *from)
{
#if TW__ARM_MAINLINE && !defined(__clang__)
    *to = *from;
#else
    to->lost = from->lost;
    to->quarters = from->quarters;
    to->thread = from->thread;
    to->depth = from->depth;
#endif
}

/* The fields of a frame's header that change, in order. */
struct tw__header {
    uint32_t sequence, events, clock, flags;
    struct tw__context context;
};

struct tw__state {
    /* The lane, which every context writes to (lane.h).
     *
     * The head is the address of the newest record, rotated so that its offset in the block is in the top
     * bits: taking more room than is left then borrows. It is 0, which has no room, until tw_init(). */
    volatile uint32_t head;
    const volatile uint32_t *clock;
    volatile uint32_t released; /* blocks given back; tells a head that stood still from one that lapped */
    volatile struct tw__context context;

#if TW__STREAMS
    uint8_t heartbeats; /* so far; it wraps */

    /* The reader (reader.h). */
    volatile uint8_t waited;      /* 1 on meeting an uncommitted record, doubled by each heartbeat; else 0 */
    uint16_t skipped;             /* bytes of the current block that were passed over */
    volatile uint32_t *at;        /* the end of the next record: at[-1] is its header, at[-2] its time */
    volatile uint32_t *last_link; /* of the last free block */
    uint32_t pinned;              /* the first block that a suspended writer still holds, or 0 */

    /* start.c and drain.c. Only the first lane's `write`, `write_context` and `drain_free` are used. */
    tw_write_function *write;
    void *write_context;
    uint32_t clock_hz;
    volatile uint32_t drain_free; /* 0 before tw_init(), and while a drain runs */
    volatile uint32_t last_heartbeat;
    uint32_t more;         /* whether a flush has to go on after the sealed frame */
    const uint8_t *unsent; /* the rest of the sealed frame, or NULL */

    /* The frame (frame.h). */
    uint8_t *end;             /* of what has been written; NULL if there is no frame */
    uint32_t opened;          /* its header's clock */
    uint8_t *after_constants; /* the fields that never change stay in `bytes` from frame to frame */
    union {
        struct tw__header next; /* as of the last record packed */
        uint32_t next_words[sizeof(struct tw__header) / 4];
    };
    union {
        uint8_t bytes[TW_FRAME_SIZE];
        uint32_t words[TW_FRAME_SIZE / 4];
    };
#endif
};

#define TW__LANE_COUNT (TW_CORES * TW_LANES)

/* Core by core, and within a core the least urgent first. */
extern struct tw__state tw__lanes[TW__LANE_COUNT];

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TW__EACH_LANE(state) \
    for (struct tw__state *state = tw__lanes; state < tw__lanes + TW__LANE_COUNT; state++)
/* NOLINTEND(bugprone-macro-parentheses) */

TW__INLINE uint32_t tw__number_of(const struct tw__state *state)
{
    return TW__LANE_COUNT > 1 ? (uint32_t)(state - tw__lanes) : 0;
}

#endif
