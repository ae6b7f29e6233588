/* A table with aligned columns. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum tw_align {
    TW_LEFT,
    TW_RIGHT,
};

struct tw_column {
    const char *title;
    enum tw_align align;
};

struct tw_table {
    const struct tw_column *columns;
    size_t column_count;
    GPtrArray *cells; /* row by row, from the titles on; NULL is an empty line */
    GStringChunk *texts;
};

void tw_table_init(struct tw_table *table, const struct tw_column *columns, size_t column_count);

/* Add the next cell; a full row starts a new one. The text may hold any bytes. */
void tw_table_add(struct tw_table *table, const char *text);
void tw_table_add_duration(struct tw_table *table, int64_t ns);

/* Start another part after an empty line, under the same titles except for the first. */
void tw_table_add_part(struct tw_table *table, const char *first_title);

/* Append the table, and free it. */
void tw_table_finish(struct tw_table *table, GString *out, bool colour);
