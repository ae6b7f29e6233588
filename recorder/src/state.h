/* All of the recorder's state but the buffer and the names. It is one object so that each function needs
 * one address, and most fields the shortest instructions. */
#ifndef TRACEWIRE_STATE_H
#define TRACEWIRE_STATE_H

#include "../arch/cortex-m/arch.h"

/* In the order of the frame's last fields. */
struct tw__context {
    uint32_t lost;
    uint32_t quarters; /* quarter wraps of the clock, as of the last tw_tick() */

    /* Whoever changes these does so before recording the change, so a sync in between is never behind. */
    uint32_t thread;
    uint32_t depth;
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

    /* The reader (reader.h). */
    volatile uint32_t *at;        /* the end of the next record: at[-1] is its header, at[-2] its time */
    volatile uint32_t *last_link; /* of the last free block */
    uint32_t pinned;              /* the first block that a suspended writer still holds, or 0 */
    uint32_t skipped;             /* bytes of the current block that were passed over */
    volatile uint32_t *hole;      /* the uncommitted record that is being waited for */
    volatile uint32_t patience;   /* reaches 0 at the second heartbeat of that wait */

    /* The drain (drain.c). */
    tw_write_function *write;
    void *write_context;
    volatile uint32_t drain_free; /* 0 before tw_init(), and while a drain runs */
    volatile uint32_t last_heartbeat;
    const uint8_t *unsent; /* the rest of the sealed frame, or NULL */

    /* The frame (frame.h). */
    uint8_t *end;    /* of what has been written; NULL if there is no frame */
    uint32_t opened; /* its TW_FIELD_CLOCK */
    union {
        uint32_t field[TW_FIELD_COUNT]; /* the next frame's header, as of the last record packed */
        struct {
            uint32_t before_context[TW_FIELD_LOST];
            struct tw__context packed;
        };
    };
    union {
        uint8_t bytes[TW_FRAME_SIZE];
        uint32_t words[TW_FRAME_SIZE / 4];
    };
};

extern struct tw__state tw__state;

#endif
