/* A TEF file for mock playback: its events as the file spells them, in the order of time. */
#pragma once

#include <glib.h>

#include "base/error.h"

#define TW_RECORDING_MAX_SIZE (1 << 30)

struct tw_recorded {
    double ts; /* microseconds */
    const char *text;
    size_t size;
};

struct tw_recording {
    char *content;
    GArray *events;   /* of struct tw_recorded: all that have a `ts` */
    GArray *metadata; /* likewise: the M events that have none */
};

/* The file holds an array of events, or an object with one as `traceEvents`. A NULL path gives no events.
 * Clear the recording after a failure too. */
TW_MUST_CHECK bool tw_recording_load(struct tw_recording *recording, const char *path, struct tw_error *err);
void tw_recording_clear(struct tw_recording *recording);
