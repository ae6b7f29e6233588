/* Priority lanes. With TW_LANES above 1, each lane has a buffer of its own and the drain serves the highest
 * first, so a flood in one lane costs a higher one nothing. Everything that a handler or a thread records
 * goes to its lane, which is 0 unless one of these says otherwise. A lane that does not exist means the
 * highest that does. */
#ifndef TRACEWIRE_LANES_H
#define TRACEWIRE_LANES_H

#include "tracewire.h"

/* TW_IRQ(), for a handler that records in `lane`. */
#define TW_IRQ_IN_LANE(lane) TW__IRQ(tw_irq_enter_in_lane(lane))

#ifdef __cplusplus
extern "C" {
#endif

#if TW_ENABLED && TW_LANES > 1

/* tw_irq_enter() and tw_thread_switch(), with a lane. A handler or a thread must always name the same one. */
void tw_irq_enter_in_lane(uint32_t lane);
void tw_thread_switch_in_lane(uint32_t thread, uint32_t lane);

#else

#define tw_irq_enter_in_lane(lane) ((void)sizeof(lane), tw_irq_enter())
#define tw_thread_switch_in_lane(thread, lane) ((void)sizeof(lane), tw_thread_switch(thread))

#endif

#ifdef __cplusplus
}
#endif

#endif
