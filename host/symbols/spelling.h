/* Reads C source as the preprocessor spells it, which is how the site table holds its texts. */
#pragma once

#include <glib.h>

/* The text of one or more adjacent string literals. Free it with g_free. */
char *tw_spelling_text(const char *spelling);

/* The arguments of a macro, split at the commas that no bracket or literal encloses. */
GStrv tw_spelling_arguments(const char *spelling);
