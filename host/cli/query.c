#include <inttypes.h>

#include "analysis/sql/sql.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/table.h"
#include "cli/text.h"
#include "export/csv.h"

#define PIECE_BYTES (64u << 10)
#define PAGE_BYTES (1u << 20) /* of a table, whose columns are aligned page by page */

static void append_json(GString *out, json_t *value)
{
    char *text = json_dumps(value, JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    g_string_append(out, text);
    free(text);
    json_decref(value);
}

/* Text is made safe for a terminal, and a real has the 15 digits that SQLite shows. */
static void append_cell(GString *out, json_t *cell)
{
    if (json_is_string(cell)) {
        tw_text_safe_bytes(out, json_string_value(cell), json_string_length(cell));
    } else if (json_is_integer(cell)) {
        g_string_append_printf(out, "%lld", json_integer_value(cell));
    } else if (json_is_real(cell)) {
        g_string_append_printf(out, "%.15g", json_real_value(cell));
    }
}

static void append_csv(GString *out, json_t *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(row); i++) {
        json_t *cell = json_array_get(row, i);
        append_cell(g_string_truncate(text, 0), cell);
        g_string_append(out, i > 0 ? "," : "");
        if (json_is_string(cell)) {
            tw_csv_text(out, text->str);
        } else {
            g_string_append(out, text->str);
        }
    }
    g_string_append(out, "\r\n");
    json_decref(row);
}

static GString *pass_on(GString *out)
{
    if (out->len < PIECE_BYTES) {
        return out;
    }
    tw_console_write(TW_STDOUT, out);
    return g_string_new(NULL);
}

static bool has_row(struct tw_sql *sql, struct tw_error *err)
{
    return !tw_console_is_gone() && tw_sql_next(sql, err);
}

static void print_csv(struct tw_sql *sql, struct tw_error *err)
{
    GString *out = g_string_new(NULL);
    for (append_csv(out, tw_sql_columns(sql)); has_row(sql, err); out = pass_on(out)) {
        append_csv(out, tw_sql_row(sql));
    }
    tw_console_write(TW_STDOUT, out);
}

/* After a failure it is left unclosed, so that no reader takes it for the whole result. */
static void print_json(struct tw_sql *sql, uint64_t gaps, struct tw_error *err)
{
    GString *out = g_string_new("{\"columns\": ");
    append_json(out, tw_sql_columns(sql));
    g_string_append(out, ", \"rows\": [");
    for (const char *comma = ""; has_row(sql, err); comma = ", ", out = pass_on(out)) {
        append_json(g_string_append(out, comma), tw_sql_row(sql));
    }
    if (err->status == TW_OK) {
        g_string_append_printf(out, "], \"blocks_read\": %" PRIu64 ", \"gaps\": %" PRIu64 "}",
                               tw_sql_blocks_read(sql), gaps);
    }
    tw_console_write(TW_STDOUT, g_string_append_c(out, '\n'));
}

static void print_table(struct tw_sql *sql, struct tw_error *err)
{
    size_t count = (size_t)tw_sql_column_count(sql);
    struct tw_column *columns = g_new(struct tw_column, count);
    g_autoptr(GString) text = g_string_new(NULL);
    bool goes_on = has_row(sql, err);
    while (err->status == TW_OK) {
        for (size_t i = 0; i < count; i++) {
            json_auto_t *first = goes_on ? tw_sql_cell(sql, (int)i) : NULL;
            columns[i] = (struct tw_column){tw_sql_column_name(sql, (int)i),
                                            json_is_number(first) ? TW_RIGHT : TW_LEFT};
        }
        struct tw_table table;
        tw_table_init(&table, columns, count);
        for (size_t size = 0; goes_on && size < PAGE_BYTES; goes_on = has_row(sql, err)) {
            for (size_t i = 0; i < count; i++) {
                json_auto_t *cell = tw_sql_cell(sql, (int)i);
                append_cell(g_string_truncate(text, 0), cell);
                tw_table_add(&table, json_is_null(cell) ? "-" : text->str);
                size += text->len + 1;
            }
        }
        GString *out = g_string_new(NULL);
        tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
        tw_console_write(TW_STDOUT, out);
        if (!goes_on) {
            break;
        }
    }
    g_free(columns);
}

static bool answer(void *context, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    const struct tw_args *args = context;
    struct tw_sql *sql = tw_sql_open(&(struct tw_query){.snapshot = snapshot}, args->sources[1].name, err);
    if (sql == NULL) {
        return false;
    }
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview); /* the session has verified the file, so its gaps are all known */
    if (args->json) {
        print_json(sql, overview.gap_count, err);
    } else {
        (args->csv ? print_csv : print_table)(sql, err);
    }
    tw_sql_close(sql);
    if (overview.gap_count > 0 && err->status == TW_OK) {
        tw_say("the trace has %s, in which rows may be missing", tw_count_of(overview.gap_count, "gap").text);
    }
    return err->status == TW_OK;
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    if (args->source_count != 2) {
        return tw_fail(err, TW_ERR_USAGE, "query needs a TRACE, and its SQL as one quoted argument");
    }
    if (args->json && args->csv) {
        return tw_fail(err, TW_ERR_USAGE, "choose one of --json and --csv");
    }
    return tw_read_alone(args, 0, answer, (void *)args, err);
}

const struct tw_command tw_command_query = {
    .name = "query",
    .operands = "TRACE SQL",
    .several_sources = true,
    .summary = "ask a trace in SQL",
    .description =
        "Run one SELECT of SQLite on the tables zones, thread_states, schedule, states, counters,\n"
        "messages, instants, flows, hops, gaps and tracks. Times are nanoseconds. Conditions on times,\n"
        "track and track_name narrow what is read. median(X) and percentile(X, P) are added.",
    .examples =
        "  tracewire query run.twt \"SELECT name, percentile(duration_ns, 99) FROM zones GROUP BY name\"\n"
        "  tracewire query run.twt \"SELECT * FROM messages WHERE level = 'error'\" --csv\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_csv,
                                                 &tw_option_json, NULL},
    .run = run,
};
