/* Converts a CTF trace on disk as `west zpl-prepare-trace` does, in memory that does not grow with it. */
#pragma once

#include "decode/ctf/metadata.h"

struct tw_zephelin_file_setup {
    const char *path;            /* a stream file or a folder; NULL if there is only the next */
    const char *instrumentation; /* a dump of the instrumentation's UART backend; may be NULL */
    const char *elf_path;        /* may be NULL */
    struct tw_input_options options;
    bool trim_metadata; /* drop the M events after the last B or E */
    bool no_repair;     /* leave instr:: events as the live server sends them */

    /* Each problem is told once. */
    void (*gap)(void *context, const char *source, const struct tw_gap *gap);
    void (*notice)(void *context, const char *source, const struct tw_notice *notice);
    void (*warning)(void *context, const char *text);
    void *context;
};

/* Write a JSON array to the file `output`, and count its events. */
TW_MUST_CHECK bool tw_zephelin_convert_file(const struct tw_zephelin_file_setup *setup, const char *output,
                                            uint64_t *event_count, struct tw_error *err);
