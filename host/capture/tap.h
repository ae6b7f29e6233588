/* The sink of one source's decoder: it passes everything on to the trace, and tells the observer. */
#pragma once

#include "capture/capture.h"

struct tw_tap {
    struct tw_sink sink;
    struct tw_sink *trace;
    const struct tw_capture_observer *observer;
    const char *source;
    bool has_run, has_events, has_document;
};

void tw__tap_init(struct tw_tap *tap, const char *source, struct tw_sink *trace,
                  const struct tw_capture_observer *observer);
