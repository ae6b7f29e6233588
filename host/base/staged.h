/* An output that is written beside its place and moved there when it is whole, so that its name never stands
 * for a part of it. */
#pragma once

#include "base/error.h"

/* Zero-initialised, it may be closed. */
struct tw_staged {
    const char *name; /* as the user wrote it */
    char *target;     /* with a symbolic link followed */
    char *path;       /* to write to */
    bool overwrite;
    const char *const *files; /* of a folder; NULL for a file */
};

/* Make an empty file at `staged->path`, or a folder for `files`, which end in NULL. An earlier folder is
 * overwritten only if it holds no other file. */
TW_MUST_CHECK bool tw_staged_open(struct tw_staged *staged, const char *name, const char *const *files,
                                  bool overwrite, struct tw_error *err);

TW_MUST_CHECK bool tw_staged_commit(struct tw_staged *staged, struct tw_error *err);

/* Remove what is at `staged->path`, which after a commit is nothing. Safe in a signal's handler. */
void tw_staged_discard(const struct tw_staged *staged);

/* Where a message has `staged->path`, put in the user's name. */
void tw_staged_name_in(const struct tw_staged *staged, struct tw_error *err);

void tw_staged_close(struct tw_staged *staged);
