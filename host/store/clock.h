/* From a run's ticks to nanoseconds. Results are rounded to nearest, and held within 2^62 ns (146 years)
 * of zero so that the difference of any two fits. */
#pragma once

#include "store/catalog.h"

/* The length of `ticks` at a clock's nominal rate. Durations do not go through the clock map, so equal
 * numbers of ticks are equal durations wherever they fall. */
int64_t tw_clock_duration(uint64_t ticks_per_second, uint64_t ticks);

/* The whole ticks in a duration that is not negative. */
uint64_t tw_clock_ticks_in(uint64_t ticks_per_second, int64_t ns);

/* Set `start_ns` of each run. The next two functions need this done. */
void tw_clock_place(struct tw_catalog *catalog);

/* Where a tick lies on the trace's timeline. A later tick never lies earlier. */
int64_t tw_clock_ns(const struct tw_run_entry *run, uint64_t tick);

/* The first tick that lies at or after `ns`; UINT64_MAX if none does. */
uint64_t tw_clock_tick(const struct tw_run_entry *run, int64_t ns);
