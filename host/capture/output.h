/* A file that a capture writes. It takes the place of an earlier file only once it holds something. */
#pragma once

#include "base/staged.h"

/* Zero-initialised, it is no file, and keeping or closing it does nothing. */
struct tw_output {
    const char *name;        /* as the user wrote it */
    char *path;              /* under which it was created */
    struct tw_staged staged; /* beside the earlier file, if there is one */
    bool kept;
};

/* Make an empty file at `output->path`, for the caller to open. */
TW_MUST_CHECK bool tw__output_create(struct tw_output *output, const char *name, bool overwrite,
                                     struct tw_error *err);

/* It now holds something: give it its name, and do not remove it. */
TW_MUST_CHECK bool tw__output_keep(struct tw_output *output, struct tw_error *err);

/* Where a message has the name under which the file was created, put in the user's. */
void tw__output_name_in(const struct tw_output *output, struct tw_error *err);

/* Remove the file unless it was kept. */
void tw__output_close(struct tw_output *output);

/* Whether both paths exist and lead to one file. Either may be NULL. */
bool tw__same_file(const char *one, const char *other);
