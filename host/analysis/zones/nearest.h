/* What to suggest for a misspelt name. */
#pragma once

#include <glib.h>

/* "; the nearest are A, B and C", or "" if there are no names. Free it with g_free. */
char *tw_nearest_names(const char *text, const char *const *names, size_t count);
