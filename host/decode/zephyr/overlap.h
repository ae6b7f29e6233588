/* Tells from thread events with no CPU number that they come from more than one CPU. */
#pragma once

#include "decode/zephyr/rules.h"

/* Zero-initialise before use. */
struct tw_overlap {
    bool is_single; /* the idle thread has the name that it has only on one CPU */
    bool has_current, has_displaced;
    uint64_t current, displaced; /* the latter seemed to stop running without being switched out */
};

/* True if the name of the event's thread shows several CPUs. */
bool tw_overlap_named(struct tw_overlap *overlap, const struct tw_fields *fields);

/* True if this switch shows that two threads ran at once. One switch that does not fit is not enough: it
 * is also what a lost event looks like. */
bool tw_overlap_switched(struct tw_overlap *overlap, const struct tw_fields *fields);
