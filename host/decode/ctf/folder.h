/* Finds the stream files of a trace on disk, each with its metadata. */
#pragma once

#include "decode/ctf/lane.h"

/* Append a struct tw_ctf_lane for each file, in the order of their paths, and each metadata that they use.
 * The caller frees both, after a failure too. */
TW_MUST_CHECK bool tw__ctf_list(const char *path, const struct tw_input_options *options, GArray *lanes,
                                GPtrArray *metadata, struct tw_error *err);
