/* A profile's tables are written column by column but made row by row, so each column waits: in memory while
 * it is short, and then in a temporary file. */
#pragma once

#include <stdio.h>

#include "export/job.h"

/* Zero-initialise before use. */
struct tw_list {
    GString *text;
    FILE *file;
    uint64_t count;
};

/* Returns the text to append one element to. */
GString *tw_list_next(struct tw_export *export, struct tw_list *list);

/* Returns the text to append more of that element to. */
GString *tw_list_more(struct tw_export *export, struct tw_list *list);

/* Write `,"KEY":[...]` to the end of `to`, or with NULL to the output, and leave the list empty. */
void tw_list_write(struct tw_export *export, struct tw_list *list, const char *key, struct tw_list *to);
