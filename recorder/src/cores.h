/* Which lane the running code records in. With one core and one lane, all of this is constant. */
#ifndef TRACEWIRE_CORES_H
#define TRACEWIRE_CORES_H

#include "state.h"

#if TW_LANES > 1
/* Only its own core writes to it, and handlers nest strictly, so it needs no exclusive access. */
struct tw__core {
    volatile uint32_t offset; /* in bytes, of the running lane from its core's first; follows from the rest */
    volatile uint8_t depth;   /* of traced handlers, in all lanes */
    volatile uint8_t thread_lane;
    volatile uint8_t handler_lanes[TW_MAX_NESTING];
};

extern struct tw__core tw__cores[TW_CORES];
#endif

TW__INLINE uint32_t tw__core_now(void)
{
#if TW_CORES > 1
    return tw__arch_core();
#else
    return 0;
#endif
}

/* Keep the accesses before it ahead of those after it, as another core sees them. */
TW__INLINE void tw__fence(void)
{
#if TW_CORES > 1
    tw__arch_fence();
#endif
}

TW__INLINE struct tw__state *tw__lane_of_core(uint32_t core, uint32_t lane)
{
    return &tw__lanes[core * TW_LANES + lane];
}

TW__INLINE struct tw__state *tw__lane_now(void)
{
    uint32_t core = tw__core_now();
#if TW_LANES > 1
    return (struct tw__state *)(void *)((char *)tw__lane_of_core(core, 0) + tw__cores[core].offset);
#else
    return tw__lane_of_core(core, 0);
#endif
}

#endif
