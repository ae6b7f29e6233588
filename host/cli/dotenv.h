/* Variables in a .env file. */
#pragma once

#include <glib.h>

#include "base/error.h"

/* A new table from names, in upper case, to values. It is empty if there is no such file. NULL on failure. */
GHashTable *tw_dotenv_read(const char *path, struct tw_error *err);
