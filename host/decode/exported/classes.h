/* The events of the CTF that `convert` writes. Files that users keep have these: append, never change. */
#pragma once

#include "model/exported.h"

enum tw_exported_class {
    TW_EXPORTED_START,
    TW_EXPORTED_TRACK,
    TW_EXPORTED_SITE,

    /* From here on, each begins with `track_id` and `track`. */
    TW_EXPORTED_SIGNED_COUNTER,
    TW_EXPORTED_UNSIGNED_COUNTER,
    TW_EXPORTED_REAL_COUNTER,
    TW_EXPORTED_MESSAGE,
    TW_EXPORTED_INSTANT,
    TW_EXPORTED_SAMPLE,
    TW_EXPORTED_FLOW,
    TW_EXPORTED_SPANS, /* a begin and an end for each enum tw_span_kind */
    TW_EXPORTED_CLASS_COUNT = TW_EXPORTED_SPANS + 2 * TW_SPAN_KIND_COUNT
};

/* To be freed. */
char *tw_exported_class_name(enum tw_exported_class cls);

/* As CTF's metadata declares them. */
const char *tw_exported_class_fields(enum tw_exported_class cls);
