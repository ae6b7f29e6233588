/* What the rest of the recorder tells and asks of its control. Without TW_CONTROL it all vanishes. */
#ifndef TRACEWIRE_SRC_CONTROL_H
#define TRACEWIRE_SRC_CONTROL_H

#include "../include/tracewire/control.h"
#include "lane.h"

#if TW_CONTROL

struct tw__control {
    volatile uint32_t problems; /* bit n: problem n has been seen since boot */
    volatile uint32_t last_problem;
    volatile bool has_stopped; /* ever */
    uint32_t status_bytes;     /* that the transport has taken */
    tw_read_function *read;
    void (*on_problem)(enum tw_problem problem);
};

extern struct tw__control tw__control;

/* The first time that a problem is seen, it goes into the trace and to the user's hook. */
void tw__report(enum tw_problem problem);

/* Reject the events of the bits that are set in both, and pass those of the other bits of `mask`. */
void tw__set_filter(uint32_t mask, uint32_t rejected);

#else

TW__INLINE void tw__report(enum tw_problem problem)
{
    (void)problem;
}

#endif
#endif
