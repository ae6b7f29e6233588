#pragma once

#include <glib.h>
#include <stdbool.h>

/* Append UTF-8 as one quoted cell. True if it has had an apostrophe put in, to keep a spreadsheet from
 * running it as a formula. */
bool tw_csv_text(GString *out, const char *text);
