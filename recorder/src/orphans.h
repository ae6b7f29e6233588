/* A thread that is deleted between reserving a record and committing it would pin a block for good. So the
 * reader notes whose record it skips, and finishes it, as a lost one, when it reads that the thread has
 * ended. Only the drain calls these. With several cores a thread may outlive the record of its end, so
 * nothing is done. */
#ifndef TRACEWIRE_ORPHANS_H
#define TRACEWIRE_ORPHANS_H

#include "lane.h"

#if TW_RTOS && TW_CORES == 1

/* The stretch from the cursor up to `end` has just been skipped. */
void tw__orphans_note(const struct tw__state *state, volatile uint32_t *end);

/* The skipped record that ends here was finished, and is being erased. */
void tw__orphans_forget(const volatile uint32_t *end);

void tw__orphans_bury(const struct tw__state *state, uint32_t thread);

#else

#define tw__orphans_note(state, end) ((void)0)
#define tw__orphans_forget(end) ((void)0)
#define tw__orphans_bury(state, thread) ((void)0)

#endif
#endif
