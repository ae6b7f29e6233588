#pragma once

#include "export/job.h"

/* A run's pid is its id, and the tids of the rows follow those. The first is for a thread that is not known.
 */
static inline uint32_t tw_perfetto_tid(const struct tw_export *export, uint32_t row)
{
    return export->overview.run_count + 1 + row;
}

/* Write the switches of the chosen CPUs, and the wakings of their threads, as a kernel's events. */
void tw_perfetto_schedule(struct tw_export *export, int64_t shift);
