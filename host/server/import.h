/* Makes a trace of files of any format. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

#include "index/trace.h"

/* `names` are paths within `folder`. ELF files among them give their names to the others, and a file named
 * "metadata" makes a CTF trace of the loose ones. The trace is written to `output`, unless it is a .twt
 * already; all of the files may be removed once it is open. */
struct tw_trace *tw_import(const char *folder, const GPtrArray *names, const char *output,
                           const atomic_bool *cancelled, struct tw_error *err);
