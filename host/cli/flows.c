#include "analysis/flows/flows.h"

#include "cli/command.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/table.h"
#include "cli/text.h"

static const struct tw_column columns[] = {
    {"Flow and its hops", TW_LEFT}, {"Crosses", TW_LEFT}, {"Count", TW_RIGHT}, {"Min", TW_RIGHT},
    {"Median", TW_RIGHT},           {"P90", TW_RIGHT},    {"P99", TW_RIGHT},   {"Max", TW_RIGHT},
    {"Clock error", TW_RIGHT},
};

static const char *text_at(const json_t *row, const char *key)
{
    return json_string_value(json_object_get(row, key));
}

static uint64_t count_at(const json_t *row, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(row, key));
}

static void add_row(struct tw_table *table, const char *title, const char *crosses, const json_t *row)
{
    static const char *const keys[] = {"min_ns", "median_ns", "p90_ns", "p99_ns", "max_ns", "error_ns"};
    tw_table_add(table, title);
    tw_table_add(table, strcmp(crosses, "nothing") != 0 ? crosses : "");
    tw_table_add(table, tw_count(count_at(row, "count")).text);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *ns = json_object_get(row, keys[i]);
        if (json_is_null(ns) || (i + 1 == G_N_ELEMENTS(keys) && json_integer_value(ns) == 0)) {
            tw_table_add(table, "");
        } else {
            tw_table_add_duration(table, json_integer_value(ns));
        }
    }
}

static char *station_text(const char *lead, const json_t *station)
{
    return g_strdup_printf("%s%s: %s", lead, text_at(station, "service"), text_at(station, "place"));
}

/* A hop's row names where it leads; it comes from the row above. */
static void add_flow(struct tw_table *table, const json_t *flow)
{
    g_autofree char *title = g_strconcat(text_at(flow, "name"), ", end to end", NULL);
    add_row(table, title, "", flow);
    const json_t *hops = json_object_get(flow, "hops"), *above = NULL;
    for (size_t i = 0; i < json_array_size(hops); i++) {
        const json_t *hop = json_array_get(hops, i);
        if (!json_equal(above, json_object_get(hop, "from"))) {
            g_autofree char *from = station_text("  ", json_object_get(hop, "from"));
            for (size_t column = 0; column < G_N_ELEMENTS(columns); column++) {
                tw_table_add(table, column == 0 ? from : "");
            }
        }
        above = json_object_get(hop, "to");
        g_autofree char *to = station_text("  -> ", above);
        add_row(table, to, text_at(hop, "crosses"), hop);
    }
}

static void tell_what_is_left_out(const json_t *flow)
{
    const char *name = text_at(flow, "name");
    uint64_t unaligned = 0;
    const json_t *hops = json_object_get(flow, "hops");
    for (size_t i = 0; i < json_array_size(hops); i++) {
        unaligned += count_at(json_array_get(hops, i), "unaligned");
    }
    if (count_at(flow, "incomplete") > 0) {
        tw_say("%s: left out of the latency: %s whose start or end is missing", name,
               tw_count_of(count_at(flow, "incomplete"), "flow").text);
    }
    if (unaligned > 0) {
        tw_say("%s: not timed: %s between clocks that are not aligned; record the devices together, a "
               "microcontroller with TW_CONTROL",
               name, tw_count_of(unaligned, "hop").text);
    }
    if (count_at(flow, "past_limit") > 0) {
        tw_say("%s: %s had too many marks or places, or waited for an end among too many others", name,
               tw_count_of(count_at(flow, "past_limit"), "flow").text);
    }
}

static bool report(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    json_auto_t *result =
        tw_report_flows(&(struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL}, NULL, err);
    if (result == NULL) {
        return false;
    }
    const json_t *flows = json_object_get(result, "flows");
    if (args->json) {
        tw_console_json(json_incref(result));
    } else if (json_array_size(flows) > 0) {
        struct tw_table table;
        tw_table_init(&table, columns, G_N_ELEMENTS(columns));
        for (size_t i = 0; i < json_array_size(flows); i++) {
            add_flow(&table, json_array_get(flows, i));
        }
        GString *out = g_string_new(NULL);
        tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
        tw_console_write(TW_STDOUT, out);
    }
    for (size_t i = 0; i < json_array_size(flows); i++) {
        tell_what_is_left_out(json_array_get(flows, i));
    }
    if (json_array_size(flows) == 0) {
        tw_say("%s", json_array_size(json_object_get(result, "rules")) > 0
                         ? "the trace has no flow events, and no --flow rule matches anything"
                         : "the trace has no flow events; --flow finds ids in messages and zones");
    }
    return true;
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    return tw_session_report(&(struct tw_session){.args = args}, report, err);
}

const struct tw_command tw_command_flows = {
    .name = "flows",
    .operands = "TRACE...",
    .several_sources = true,
    .summary = "give the latency of flows, end to end and for each hop",
    .description =
        "Join the marks that share a name and an id, across threads, processes and devices. Give\n"
        "each name's latency from end to end, and the time of each hop. Marks come from TW_FLOW_BEGIN,\n"
        "TW_FLOW_STEP and TW_FLOW_END, and from these rules:\n"
        "  --flow 'NAME=message:REGEX'  the first group, in a message, is the id\n"
        "  --flow 'NAME=text:REGEX'     the same in a zone's text\n"
        "  --flow 'NAME=zone:REGEX'     the same in a zone's name\n"
        "  --flow 'NAME=value:REGEX'    the value of a zone with such a name is the id",
    .examples = "  tracewire flows run.twt\n"
                "  tracewire flows run.twt --flow 'picture=message:frame=(\\d+)' --json\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_json, NULL},
    .run = run,
};
