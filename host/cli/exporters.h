/* The formats that `convert` writes: those of export/export.h, and two that are written while the input is
 * read. */
#pragma once

#include "base/staged.h"
#include "cli/options.h"
#include "export/export.h"

struct tw_exporter {
    const char *name;      /* for --to */
    const char *extension; /* that implies it; NULL if none does */

    /* Convert the sources into the empty file at `path`, and count its events. */
    bool (*write)(const struct tw_args *args, const char *path, uint64_t *events, struct tw_error *err);
};

extern const struct tw_exporter tw_exporter_twt, tw_exporter_zephelin;
extern const struct tw_exporter *const tw_exporters[]; /* those two, and NULL */

/* Returns what tw_export does. */
json_t *tw_convert_to_export(const struct tw_args *args, const struct tw_export_format *format,
                             const struct tw_staged *staged, struct tw_error *err);
