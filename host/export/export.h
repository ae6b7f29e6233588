/* Writes a snapshot, or a part of it, in another tool's format. Memory grows with names and tracks, not with
 * events. docs/exports.md says what becomes of each thing. */
#pragma once

#include <jansson.h>

#include "analysis/query.h"

/* Where the bytes go. */
struct tw_export_output {
    /* A format that is a folder tells each file before its bytes. */
    bool (*begin_file)(struct tw_export_output *output, const char *name, uint64_t size,
                       struct tw_error *err);
    bool (*write)(struct tw_export_output *output, const void *bytes, size_t size, struct tw_error *err);
};

struct tw_export;

struct tw_export_format {
    const char *name;
    const char *const *endings; /* of file names, the usual one first; ends in NULL */
    const char *const *files;   /* of a folder, likewise; NULL if the format is one file */
    const char *const *tables;  /* the default first, likewise; NULL if it has none */
    size_t max_text;            /* bytes of one name or text; 0 for no limit */
    void (*write)(struct tw_export *export);
};

/* Ends in NULL. Where a name has the endings of two, the earlier is meant. */
extern const struct tw_export_format *const tw_export_formats[];

/* Letter case does not matter. NULL if there is none. */
const struct tw_export_format *tw_export_format_named(const char *name);

/* The index of a table of the format; 0 for NULL. */
TW_MUST_CHECK bool tw_export_table_named(const struct tw_export_format *format, const char *name,
                                         unsigned *table, struct tw_error *err);

struct tw_export_setup {
    const struct tw_export_format *format;
    unsigned table;
    struct tw_query query;
    const bool *tracks; /* by id, whether it is chosen; NULL for all */
};

/* Returns {events, file_bytes, losses: [{kind, count, text}]}, or NULL on failure. A span is one event. */
json_t *tw_export(const struct tw_export_setup *setup, struct tw_export_output *output, struct tw_error *err);
