/* A capture in numbered files, NAME-000001.twt and so on, of which the oldest go to keep a disk budget. */
#pragma once

#include <glib.h>

#include "capture/output.h"
#include "index/sequel.h"

/* 0 is no limit. With a budget there is a size too. */
struct tw_rotation_limits {
    uint64_t file_bytes, file_ms, budget_bytes;
};

static inline bool tw_rotates(const struct tw_rotation_limits *limits)
{
    return limits->file_bytes > 0 || limits->file_ms > 0;
}

/* What went into the files before the present one, the deleted ones included. */
struct tw_rotation_totals {
    uint64_t files, deleted_files;
    uint64_t events, lost, file_bytes;
    int64_t gaps;     /* less those that mark seams, the present file's included */
    int64_t start_ns; /* of the first file */
};

struct tw_rotation;

/* Fails if files of such names exist, unless `overwrite` is set. */
struct tw_rotation *tw__rotation_new(const char *name, const struct tw_rotation_limits *limits,
                                     bool overwrite, struct tw_error *err);
void tw__rotation_free(struct tw_rotation *rotation);

/* Whether a path leads to a file that has one of the rotation's names. It may be NULL. */
bool tw__rotation_would_take(const struct tw_rotation *rotation, const char *path);

/* The name of the next file, valid until the one after it is finished. */
const char *tw__rotation_next_name(struct tw_rotation *rotation);

/* Returns the sink that the decoders must feed. `*trace` and `*output` are replaced at each seam. */
struct tw_sink *tw__rotation_start(struct tw_rotation *rotation, struct tw_trace **trace,
                                   struct tw_output *output);

/* Ask before more is decoded, so that no file is begun for nothing. It may save the trace. */
bool tw__rotation_is_due(struct tw_rotation *rotation, uint64_t now_ms);

/* Finish the present file, begin the next and delete what the budget has no room for. */
TW_MUST_CHECK bool tw__rotation_turn(struct tw_rotation *rotation, uint64_t now_ms, struct tw_error *err);

/* Before the trace is saved or finished. */
void tw__rotation_settle(struct tw_rotation *rotation);

/* After the last file is finished. */
TW_MUST_CHECK bool tw__rotation_end(struct tw_rotation *rotation, struct tw_error *err);

const struct tw_rotation_totals *tw__rotation_totals(const struct tw_rotation *rotation);
