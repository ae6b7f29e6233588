/* How far the program has come with long work, and whether the user still wants it. The work tells from any
 * thread, at the cost of a few stores; whoever shows progress asks now and then. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tw_work {
    const char *doing;    /* a literal, such as "sorting events"; NULL before any work */
    uint64_t done, total; /* in any one unit; a total of 0 is not known, and the unit is then bytes */
    uint64_t events;      /* that queries have read */
};

void tw_work_tell(const char *doing, uint64_t done, uint64_t total);
void tw_work_count_bytes(uint64_t size); /* read from files whose total is not known */
void tw_work_count_events(uint64_t count);
struct tw_work tw_work_now(void);

/* For work that cannot return to the event loop to hear of a signal. Safe in a signal's handler. */
void tw_work_interrupt(void);
bool tw_work_is_interrupted(void);
