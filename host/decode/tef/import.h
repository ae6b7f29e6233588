/* One import: the events that have been read wait in sorters, and go to the sink at the end. */
#pragma once

#include "decode/tef/labels.h"
#include "decode/tef/zephelin.h"

struct tw_tef_import {
    struct tw_tef_job job;
    struct tw_tef_labels *labels;
    struct tw_tef_rows *rows;
    struct tw_tef_zephelin *zephelin;
    size_t sort_memory;
    struct tw_sorter *edges;  /* begins and ends (pairs.h) */
    struct tw_sorter *flows;  /* flow_ids.h */
    struct tw_sorter *others; /* by row, with the gauges as row 0; then by start, the longer first */

    uint64_t event_count;
    int64_t first_ns, last_ns; /* the first is the greater until an event is kept */
    bool is_exported;          /* exported.h */
    GString *key;              /* scratch, for a label */
    char *category;            /* the first that was seen */
    GByteArray *args;          /* scratch, for an event whose arguments are not as the file gives them */
};

/* Clear the import after a failure too. */
TW_MUST_CHECK bool tw_tef_import_init(struct tw_tef_import *import, const struct tw_decoder_setup *setup,
                                      size_t sort_memory, struct tw_error *err);
void tw_tef_import_clear(struct tw_tef_import *import);

/* A tw_tef_event_handler, in phases.c. */
void tw_tef_import_event(void *import, const struct tw_tef_event *event);

/* Give the sink the whole trace. The job fails if there is nothing to give. */
void tw_tef_import_finish(struct tw_tef_import *import, uint64_t input_bytes);
