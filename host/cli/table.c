#include "cli/table.h"

#include "cli/text.h"

#define GUTTER 2
#define MAX_WIDTH 48 /* a longer cell pushes the rest of its own row aside, not the whole table */

static void add_titles(struct tw_table *table, const char *first)
{
    for (size_t column = 0; column < table->column_count; column++) {
        tw_table_add(table, column == 0 ? first : table->columns[column].title);
    }
}

void tw_table_init(struct tw_table *table, const struct tw_column *columns, size_t column_count)
{
    *table = (struct tw_table){columns, column_count, g_ptr_array_new(), g_string_chunk_new(4096)};
    add_titles(table, columns[0].title);
}

void tw_table_add(struct tw_table *table, const char *text)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    tw_text_safe(cell, text);
    g_ptr_array_add(table->cells, g_string_chunk_insert(table->texts, cell->str));
}

void tw_table_add_duration(struct tw_table *table, int64_t ns)
{
    /* The shortest unit is padded, so that the digits of a column end together. */
    struct tw_number number = tw_duration(ns);
    g_autofree char *cell = g_strconcat(number.text, g_str_has_suffix(number.text, " s") ? " " : "", NULL);
    g_ptr_array_add(table->cells, g_string_chunk_insert(table->texts, cell));
}

void tw_table_add_part(struct tw_table *table, const char *first_title)
{
    g_ptr_array_set_size(table->cells, (int)(table->cells->len + table->column_count));
    add_titles(table, first_title);
}

static void append_row(GString *out, const struct tw_table *table, char *const *cells, const size_t *widths)
{
    size_t start = out->len;
    for (size_t column = 0; column < table->column_count; column++) {
        size_t width = tw_text_width(cells[column]);
        bool right = table->columns[column].align == TW_RIGHT;
        tw_text_pad(out, width, right ? widths[column] : 0);
        g_string_append(out, cells[column]);
        tw_text_pad(out, width, right ? 0 : widths[column]);
        tw_text_pad(out, 0, GUTTER);
    }
    while (out->len > start && out->str[out->len - 1] == ' ') {
        g_string_truncate(out, out->len - 1);
    }
}

void tw_table_finish(struct tw_table *table, GString *out, bool colour)
{
    char **cells = (char **)table->cells->pdata;
    size_t *widths = g_new0(size_t, table->column_count);
    for (size_t i = 0; i < table->cells->len; i++) {
        size_t width = cells[i] != NULL ? tw_text_width(cells[i]) : 0;
        size_t *widest = &widths[i % table->column_count];
        *widest = MAX(*widest, MIN(width, MAX_WIDTH));
    }
    for (size_t i = 0; i < table->cells->len; i += table->column_count) {
        if (cells[i] != NULL) {
            bool bold = colour && (i == 0 || cells[i - 1] == NULL);
            g_string_append(out, bold ? TW_BOLD : "");
            append_row(out, table, &cells[i], widths);
            g_string_append(out, bold ? TW_PLAIN : "");
        }
        g_string_append_c(out, '\n');
    }
    g_free(widths);
    g_ptr_array_unref(table->cells);
    g_string_chunk_free(table->texts);
}
