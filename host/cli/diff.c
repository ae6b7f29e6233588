#include "analysis/diff/diff.h"

#include "analysis/series/series.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/table.h"
#include "cli/text.h"

struct diff {
    const struct tw_args *args;
    double threshold;
    const struct tw_snapshot *before;
};

static const struct tw_column columns[] = {
    {"Verdict", TW_LEFT}, {"Kind", TW_LEFT},   {"Name", TW_LEFT},    {"Figure", TW_LEFT},
    {"Before", TW_RIGHT}, {"After", TW_RIGHT}, {"Change", TW_RIGHT}, {"99% interval", TW_LEFT},
};

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void add_owned(struct tw_table *table, char *text)
{
    tw_table_add(table, text);
    g_free(text);
}

static char *amount_of(const json_t *figure, const char *key, enum tw_unit unit)
{
    const json_t *value = json_object_get(figure, key);
    return json_is_number(value) ? tw_unit_text(unit, json_number_value(value)) : g_strdup("-");
}

/* In percent, unless it is a change from zero. */
static char *change_of(const json_t *figure, const char *key, enum tw_unit unit)
{
    g_autofree char *percent_key = g_strconcat(key, "_percent", NULL);
    const json_t *percent = json_object_get(figure, percent_key);
    return json_is_number(percent) ? g_strdup_printf("%+.1f%%", json_number_value(percent))
                                   : amount_of(figure, key, unit);
}

static char *interval_of(const json_t *figure, enum tw_unit unit)
{
    const json_t *beyond = json_object_get(figure, "beyond");
    if (beyond != NULL) {
        return g_strdup_printf("%s far beyond the other run's",
                               tw_count_of((uint64_t)json_integer_value(beyond), "sample").text);
    }
    g_autofree char *low = change_of(figure, "low", unit);
    g_autofree char *high = change_of(figure, "high", unit);
    return json_is_number(json_object_get(figure, "low"))
               ? g_strdup_printf("%s to %s", low, high)
               : g_strdup(json_is_number(json_object_get(figure, "change")) ? "too few samples" : "");
}

static void add_row(struct tw_table *table, const json_t *row)
{
    const json_t *figure = json_object_get(json_object_get(row, "figures"), text_of(row, "figure"));
    enum tw_unit unit = TW_UNIT_PERCENT;
    while (unit > TW_UNIT_NONE && strcmp(tw_unit_name(unit), text_of(row, "unit")) != 0) {
        unit--;
    }
    tw_table_add(table, text_of(row, "verdict"));
    tw_table_add(table, text_of(row, "kind"));
    tw_table_add(table, text_of(row, "name"));
    add_owned(table, g_strdup_printf("%s %s", text_of(row, "measure"), text_of(row, "figure")));
    add_owned(table, amount_of(figure, "before", unit));
    add_owned(table, amount_of(figure, "after", unit));
    add_owned(table, change_of(figure, "change", unit));
    add_owned(table, interval_of(figure, unit));
}

/* How many rows take longer by the threshold, but not beyond doubt. */
static uint64_t count_doubtful(const json_t *report)
{
    const json_t *rows = json_object_get(report, "rows");
    uint64_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *figure = json_object_get(json_object_get(row, "figures"), text_of(row, "figure"));
        double change = json_number_value(json_object_get(figure, "change_percent"));
        count += strcmp(text_of(row, "verdict"), "unclear") == 0 && strcmp(text_of(row, "unit"), "ns") == 0 &&
                 strcmp(text_of(row, "measure"), "period") != 0 && change > 0 &&
                 change >= json_number_value(json_object_get(report, "threshold_percent"));
    }
    return count;
}

static GString *describe(const json_t *report)
{
    GString *out = g_string_new(NULL);
    const json_t *rows = json_object_get(report, "rows");
    json_t *counts = json_object_get(report, "counts");
    size_t listed = json_array_size(rows) - (size_t)json_integer_value(json_object_get(counts, "same"));
    if (listed > 0) {
        struct tw_table table;
        tw_table_init(&table, columns, G_N_ELEMENTS(columns));
        for (size_t i = 0; i < listed; i++) {
            add_row(&table, json_array_get(rows, i));
        }
        tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
        g_string_append_c(out, '\n');
    }
    uint64_t doubtful = count_doubtful(report);
    const char *lead = json_array_size(rows) == 0 ? "There is nothing to compare"
                       : json_integer_value(json_object_get(counts, "worse")) > 0 ? "Regression"
                       : doubtful > 0                                             ? "Undecided"
                                                                                  : "No regression found";
    g_string_append(out, lead);
    const char *joint = ": ";
    const char *verdict;
    json_t *count;
    json_object_foreach(counts, verdict, count)
    {
        if (json_integer_value(count) > 0) {
            g_string_append_printf(out, "%s%lld %s", joint, json_integer_value(count), verdict);
            joint = ", ";
        }
    }
    g_string_append(out, ".\n");
    if (doubtful > 0) {
        g_string_append_printf(out,
                               "Slower, but within what noise could do: %s. Record longer, or hold them to "
                               "the first run with `check --baseline`.\n",
                               tw_count_of(doubtful, "unclear time").text);
    }
    for (size_t i = 0; i < listed; i++) {
        const json_t *row = json_array_get(rows, i);
        if (strcmp(text_of(row, "verdict"), "unclear") == 0 && strcmp(text_of(row, "figure"), "max") == 0) {
            return g_string_append(
                out,
                "The second run has new extremes, but too few to tell from chance: try `explain` on it.\n");
        }
    }
    return out;
}

static bool compare(void *context, const struct tw_snapshot *after, struct tw_error *err)
{
    const struct diff *diff = context;
    json_auto_t *report =
        tw_report_diff(diff->before, &(struct tw_query){.snapshot = after}, diff->threshold, err);
    if (report == NULL) {
        return false;
    }
    if (diff->args->json) {
        tw_console_json(json_incref(report));
    } else {
        tw_console_write(TW_STDOUT, describe(report));
    }
    for (size_t i = 0; i < 2; i++) {
        json_int_t gaps =
            json_integer_value(json_object_get(json_object_get(report, i == 0 ? "before" : "after"), "gaps"));
        if (gaps > 0) {
            tw_say("%s has %s, in which samples may be missing", diff->args->sources[i].name,
                   tw_count_of((uint64_t)gaps, "gap").text);
        }
    }
    return true;
}

static bool take_before(void *context, const struct tw_snapshot *before, struct tw_error *err)
{
    struct diff *diff = context;
    diff->before = before;
    return diff->args->view ? tw_view_alone(diff->args, 1, before, NULL, err)
                            : tw_read_alone(diff->args, 1, compare, diff, err);
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    struct diff diff = {args, TW_DIFF_THRESHOLD, NULL};
    if (args->source_count != 2) {
        return tw_fail(err, TW_ERR_USAGE, "diff needs two traces: the one before, and the one after");
    }
    if (args->view && args->threshold != NULL) {
        return tw_fail(err, TW_ERR_USAGE, "with --view, the threshold is set on the page");
    }
    return (args->threshold == NULL || tw_diff_parse_threshold(args->threshold, &diff.threshold, err)) &&
           tw_read_alone(args, 0, take_before, &diff, err);
}

const struct tw_command tw_command_diff = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .several_sources = true,
    .summary = "tell what changed between two traces",
    .description =
        "Compare zones, interrupts, frames, threads, flows and counters by name. A change counts if\n"
        "its interval leaves out zero and it reaches the threshold. Rows that are the same are\n"
        "only counted; --json lists them too. To fail a build on a change, use `check`.",
    .examples = "  tracewire diff old.twt new.twt\n"
                "  tracewire diff old.bin new.bin --elf 1=old.elf --elf 2=new.elf --view\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_threshold,
                                                 &tw_option_json, &tw_option_view, &tw_option_port,
                                                 &tw_option_no_open, NULL},
    .run = run,
};
