/* Where the buffer comes from. */
#ifndef TRACEWIRE_BUFFER_H
#define TRACEWIRE_BUFFER_H

#include "lane.h"

/* A black box has a header below its lanes, and a name by which a debugger finds it. */
#if TW_MODE == TW_BLACK_BOX
#include "black_box/box.h"
#define tw__buffer tw_black_box
#else
#define TW__HEADER_BYTES 0
#endif

/* Whole, aligned blocks of zeros. As a pair of words, it is copied without memcpy even at -O0. */
struct __attribute__((aligned(8))) tw__space {
    volatile uint32_t *start;
    uint32_t size;
};

#define TW__URGENT_BYTES ((TW_LANES - 1) * TW_URGENT_BUFFER_SIZE)
#define TW__LEAST_BYTES (TW__HEADER_BYTES + TW_CORES * (3 * TW_BLOCK_SIZE + TW__URGENT_BYTES))

#if TW_ALLOCATION == TW_STATIC

_Static_assert(TW_BUFFER_SIZE >= TW__LEAST_BYTES,
               "TW_BUFFER_SIZE must hold three blocks for every lane, and a black box's header");

extern volatile uint32_t tw__buffer[TW_BUFFER_SIZE / 4];

TW__INLINE struct tw__space tw__buffer_find(const struct tw_setup *setup)
{
    (void)setup;
    return (struct tw__space){tw__buffer, TW_BUFFER_SIZE};
}

TW__INLINE struct tw__space tw__buffer_obtain(const struct tw_setup *setup)
{
#ifdef TW_BUFFER_SECTION
    for (uint32_t i = 0; i < TW_BUFFER_SIZE / 4; i++) { /* start-up code may not have cleared it */
        tw__buffer[i] = 0;
    }
#endif
    return tw__buffer_find(setup);
}

#else

/* Its size is 0 if there are fewer than TW__LEAST_BYTES. */
struct tw__space tw__buffer_obtain(const struct tw_setup *setup);

/* Where that would put the buffer, with what it holds now. Its size is 0 for a dynamic one too. */
struct tw__space tw__buffer_find(const struct tw_setup *setup);

#endif

/* A lane's part of the buffer. Lane 0 of each core gets what the urgent ones leave. */
TW__INLINE struct tw__space tw__buffer_share(struct tw__space all, const struct tw__state *state)
{
    uint32_t number = tw__number_of(state);
    uint32_t of_core = all.size / TW_CORES & ~TW__OFFSET_MASK;
    uint32_t lane = number % TW_LANES;
    uint32_t offset = number / TW_LANES * of_core + (TW_LANES - 1 - lane) * TW_URGENT_BUFFER_SIZE;
    return (struct tw__space){all.start + offset / 4,
                              lane > 0 ? TW_URGENT_BUFFER_SIZE : of_core - TW__URGENT_BYTES};
}

#endif
