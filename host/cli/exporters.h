/* The formats that `convert` writes. Each is a file to_NAME.c and a row in convert.c. */
#pragma once

#include "cli/options.h"

struct tw_exporter {
    const char *name;      /* for --to */
    const char *extension; /* that implies it; NULL if none does */

    /* Convert the only source into the empty file at `path`, and count its events. */
    bool (*write)(const struct tw_args *args, const char *path, uint64_t *events, struct tw_error *err);
};

extern const struct tw_exporter tw_exporter_twt, tw_exporter_zephelin;
