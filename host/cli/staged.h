/* An output that is written beside its place and moved there when it is whole, so that its name never stands
 * for a part of it. There is one at a time. */
#pragma once

#include "base/error.h"

/* Zero-initialised, it may be closed. */
struct tw_staged {
    const char *name; /* as the user wrote it */
    char *target;     /* with a symbolic link followed */
    char *path;       /* to write to */
    bool overwrite;
};

/* Make an empty file at `staged->path`. A signal that ends the program removes it. */
TW_MUST_CHECK bool tw_staged_open(struct tw_staged *staged, const char *name, bool overwrite,
                                  struct tw_error *err);

TW_MUST_CHECK bool tw_staged_commit(struct tw_staged *staged, struct tw_error *err);

/* Remove the file unless it was committed, and put the user's name for it in the error. */
void tw_staged_close(struct tw_staged *staged, struct tw_error *err);
