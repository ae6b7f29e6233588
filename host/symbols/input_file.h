/* Reads the small files that describe a firmware. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "base/error.h"

#define TW_MAX_INPUT_FILE_MIB 256

/* The whole of a regular file, followed by a NUL that its size does not count. */
GBytes *tw__input_file_read(const char *path, struct tw_error *err);

json_t *tw__input_file_json(const char *path, struct tw_error *err);
