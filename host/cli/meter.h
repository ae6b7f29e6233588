/* The line that tells how far long work has come. */
#pragma once

#include "base/work.h"

struct tw_meter {
    int64_t started_us;
    struct tw_work last;     /* at the last reading */
    uint64_t earlier_events; /* those read before the last work that told of itself */
};

void tw_meter_start(struct tw_meter *meter);

/* Such as "0:07  sorting events: 42%". The caller frees it. */
char *tw_meter_read(struct tw_meter *meter);
