/* Where users keep CTF metadata. */
#pragma once

#include <glib.h>

#include "decode/decoder.h"

/* The files that tw_ctf_metadata_find would join; NULL if there are none. Free them with g_strfreev. */
char **tw__ctf_discover(const struct tw_input_options *options, const char *trace_path);
