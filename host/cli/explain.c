#include "analysis/explain/explain.h"

#include "analysis/explain/wording.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/part.h"
#include "cli/range.h"
#include "cli/session.h"
#include "cli/table.h"
#include "cli/text.h"

static void add_lines(GString *out, const json_t *lines, const char *indent)
{
    for (size_t i = 0; i < json_array_size(lines); i++) {
        g_string_append(out, indent);
        tw_text_safe(out, json_string_value(json_array_get(lines, i)));
        g_string_append_c(out, '\n');
    }
}

static void add_part(struct tw_table *table, const char *label, int64_t ns, int64_t median_ns)
{
    tw_table_add(table, label);
    tw_table_add_duration(table, ns);
    tw_table_add_duration(table, median_ns);
}

static GString *describe_instance(const json_t *explanation)
{
    static const struct tw_column columns[] = {
        {"Time", TW_LEFT}, {"This one", TW_RIGHT}, {"Median", TW_RIGHT}};
    const json_t *parts = json_object_get(explanation, "parts");
    GString *out = g_string_new(NULL);
    struct tw_table table;
    add_lines(out, json_object_get(explanation, "sentences"), "");
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        add_part(&table, tw_text_in(part, "label"), tw_int_in(part, "ns"), tw_int_in(part, "median_ns"));
    }
    add_part(&table, "in all", tw_int_in(json_object_get(explanation, "instance"), "duration_ns"),
             tw_int_in(json_object_get(explanation, "median"), "duration_ns"));
    tw_table_finish(&table, g_string_append_c(out, '\n'), tw_console_has_colour(TW_STDOUT));
    return out;
}

static GString *describe_findings(const json_t *result)
{
    const json_t *findings = json_object_get(result, "findings");
    bool colour = tw_console_has_colour(TW_STDOUT);
    GString *out = g_string_new(json_array_size(findings) == 0 ? "No findings.\n" : "");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        g_string_append_printf(out, "%s%zu. ", colour ? TW_BOLD : "", i + 1);
        tw_text_safe(out, tw_text_in(json_array_get(findings, i), "title"));
        g_string_append(out, colour ? TW_PLAIN "\n" : "\n");
        add_lines(out, json_object_get(json_array_get(findings, i), "sentences"), "   ");
        g_string_append_c(out, '\n');
    }
    add_lines(out, json_object_get(result, "notes"), "");
    return out;
}

static bool report(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    struct tw_query query;
    struct tw_choice choice = {.time_ns = TW_SLOWEST};
    if (!tw_part_range(args, snapshot, &query, err) ||
        !tw_time_parse("at", args->at, snapshot, &choice.time_ns, err)) {
        return false;
    }
    json_auto_t *result = NULL;
    if (args->zone == NULL) {
        result = tw_report_findings(&query, 0, err);
    } else {
        struct tw_subject *subject = tw_subject_choose(snapshot, args->zone, err);
        if (subject == NULL && g_file_test(args->zone, G_FILE_TEST_EXISTS)) {
            tw_say("explain takes one trace; join several with `tracewire record A B -o both.twt`");
        }
        result = subject != NULL ? tw_report_explanation(&query, subject, choice, 0, err) : NULL;
        tw_subject_free(subject);
    }
    if (result != NULL && args->json) {
        tw_console_json(json_incref(result));
    } else if (result != NULL) {
        tw_console_write(TW_STDOUT,
                         args->zone != NULL ? describe_instance(result) : describe_findings(result));
    }
    return result != NULL;
}

static bool run(const struct tw_args *given, struct tw_error *err)
{
    struct tw_args args = *given;
    struct tw_source_setup trace = given->sources[0];
    struct tw_query query;
    if (given->source_count > 2) {
        return tw_fail(
            err, TW_ERR_USAGE,
            "explain takes one TRACE and one ZONE; quote a name that has spaces, or join traces with record");
    }
    if (given->source_count == 1 && given->at != NULL) {
        return tw_fail(err, TW_ERR_USAGE, "--at chooses an instance, so it needs a ZONE");
    }
    trace.options.has_company = false;
    args.zone = given->source_count == 2 ? given->sources[1].name : NULL;
    args.sources = &trace;
    args.source_count = 1;
    return tw_range_parse(&args, NULL, &query, err) &&
           tw_time_parse("at", args.at, NULL, &query.start_ns, err) &&
           tw_session_report(&(struct tw_session){.args = &args}, report, err);
}

const struct tw_command tw_command_explain = {
    .name = "explain",
    .operands = "TRACE [ZONE]",
    .several_sources = true,
    .summary = "say why something was slow, or what is wrong in a trace",
    .description =
        "Account for all the time of the slowest instance of ZONE, beside the median one. ZONE is\n"
        "a zone, an interrupt, a frame set, a flow, or a thread for its jobs. Without it, list\n"
        "findings, worst first.",
    .examples = "  tracewire explain run.twt\n"
                "  tracewire explain run.twt control\n"
                "  tracewire explain trace.psf job:Control --at 0.102 --json\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_at,
                                                 &tw_option_start, &tw_option_end, &tw_option_json, NULL},
    .run = run,
};
