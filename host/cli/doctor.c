#include "cli/command.h"
#include "cli/console.h"
#include "cli/doctor/diagnosis.h"
#include "cli/session.h"
#include "cli/table.h"
#include "cli/text.h"

#define DEFAULT_LISTENING_MS 3000

struct visit {
    struct tw_session session;
    struct tw_survey *survey;
    struct tw_error refusal;
};

static void on_received(struct tw_session *session, const uint8_t *bytes, size_t size)
{
    struct tw_survey *survey = ((struct visit *)session)->survey;
    if (bytes != NULL) {
        tw_survey_feed(survey, bytes, size);
    } else {
        tw_survey_break(survey);
    }
}

static size_t count_faults(const json_t *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        count += json_is_true(json_object_get(json_array_get(findings, i), "fault"));
    }
    return count;
}

static void print_json(const struct tw_evidence *seen, json_t *findings)
{
    json_t *sites = json_array();
    for (const struct tw_noisy_site *site = seen->load->sites;
         site < seen->load->sites + seen->load->site_count; site++) {
        g_autofree char *name = g_utf8_make_valid(site->name, -1);
        g_autofree char *file = g_utf8_make_valid(site->file, -1);
        json_array_append_new(sites, json_pack("{ss ss sI sI sf}", "name", name, "file", file, "line",
                                               (json_int_t)site->line, "count", (json_int_t)site->count,
                                               "share", site->share));
    }
    tw_console_json(json_pack(
        "{sb ss? sI sI sI sO so}", "ok", count_faults(findings) == 0, "format",
        seen->load->events > 0 || seen->survey->frames > 0 ? seen->format : NULL, "bytes",
        (json_int_t)seen->survey->bytes, "events", (json_int_t)seen->load->events, "bytes_per_second",
        (json_int_t)seen->load->sent_per_second, "findings", findings, "noisiest_sites", sites));
}

static void append_sites(GString *out, const struct tw_load *load, bool colour)
{
    static const struct tw_column columns[] = {
        {"Noisiest sites", TW_LEFT}, {"Count", TW_RIGHT}, {"Share", TW_RIGHT}, {"Place", TW_LEFT}};
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    for (const struct tw_noisy_site *site = load->sites; site < load->sites + load->site_count; site++) {
        g_autofree char *share = g_strdup_printf("%.0f%%", 100 * site->share);
        g_autofree char *place = g_strdup_printf("%s:%u", site->file, site->line);
        tw_table_add(&table, site->name);
        tw_table_add(&table, tw_count(site->count).text);
        tw_table_add(&table, share);
        tw_table_add(&table, site->file[0] != '\0' ? place : "");
    }
    tw_table_finish(&table, g_string_append_c(out, '\n'), colour);
}

static void print_text(const struct tw_evidence *seen, const json_t *findings)
{
    const struct tw_load *load = seen->load;
    bool colour = tw_console_has_colour(TW_STDOUT);
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        bool is_fault = json_is_true(json_object_get(finding, "fault"));
        g_string_append_printf(out, "%s%s%s ",
                               !colour    ? ""
                               : is_fault ? TW_RED
                                          : TW_YELLOW,
                               is_fault ? "Fault:" : "Note: ", colour ? TW_PLAIN : "");
        tw_text_safe(out, json_string_value(json_object_get(finding, "text")));
        g_string_append_c(out, '\n');
    }
    if (count_faults(findings) == 0) {
        g_string_append_printf(out, "%sAll is well:%s %s in %s, at %s/s", colour ? TW_GREEN : "",
                               colour ? TW_PLAIN : "", tw_count_of(load->events, "event").text,
                               tw_duration((int64_t)(load->seconds * 1e9)).text,
                               tw_size((uint64_t)load->sent_per_second).text);
        if (seen->link->baud != 0) {
            g_string_append_printf(out, ", which is %.0f%% of the line",
                                   1000 * load->sent_per_second / seen->link->baud);
        }
        g_string_append_c(out, '\n');
    }
    if (load->gaps[TW_GAP_DROPPED] > 0 && load->site_count > 0) {
        append_sites(out, load, colour);
    }
    tw_console_write(TW_STDOUT, out);
}

static bool report(struct visit *visit, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    const struct tw_args *args = visit->session.args;
    struct tw_load load;
    if (!tw_load_measure(&load, snapshot, err)) {
        return false;
    }
    const struct tw_format *format = tw_capture_format(visit->session.capture, 0);
    struct tw_run_info first;
    const struct tw_evidence seen = {
        .source = args->sources,
        .link = tw_capture_link(visit->session.capture, 0),
        .format = format != NULL                      ? format->name
                  : tw_query_run(snapshot, 1, &first) ? first.run.format
                                                      : NULL,
        .refusal = &visit->refusal,
        .survey = visit->survey,
        .snapshot = snapshot,
        .load = &load,
    };
    json_auto_t *findings = tw_diagnose(&seen);
    if (args->json) {
        print_json(&seen, findings);
    } else {
        print_text(&seen, findings);
    }
    size_t faults = count_faults(findings);
    return faults == 0 ||
           tw_fail(err, TW_ERR_CORRUPT, "%s: %s", args->sources->name, tw_count_of(faults, "fault").text);
}

static bool run(const struct tw_args *given, struct tw_error *err)
{
    struct tw_args args = *given;
    struct tw_source_setup source = given->sources[0];
    struct visit visit = {
        .session = {.args = &args, .reports_problems = true, .received = on_received},
        .survey = tw_survey_new(),
    };
    source.refusal = &visit.refusal;
    args.sources = &source;

    bool ok = tw_session_open(&visit.session, err);
    if (ok) {
        if (args.duration_ms == 0 && tw_capture_link(visit.session.capture, 0)->endless) {
            args.duration_ms = DEFAULT_LISTENING_MS;
        }
        struct tw_error failure = {0}; /* of the link, which is a finding too */
        if (!tw_session_run(&visit.session, &failure)) {
            visit.refusal = failure;
        }
        tw_survey_break(visit.survey);
        struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(visit.session.capture));
        ok = tw_session_check_files(&visit.session, err) && report(&visit, snapshot, err);
        tw_snapshot_release(snapshot);
    }
    tw_session_close(&visit.session);
    tw_survey_free(visit.survey);
    return ok;
}

const struct tw_command tw_command_doctor = {
    .name = "doctor",
    .operands = "SOURCE",
    .summary = "say why nothing sensible arrives",
    .description =
        "Listen to a source, for 3 seconds by default, or read a capture, and name what is likely wrong:\n"
        "the baud rate, the ELF, the clock, console text, line ends, the format, the recorder's state,\n"
        "or a link that is too slow. The exit status is 1 if there is a fault.",
    .examples = "  tracewire doctor serial:/dev/ttyACM0@921600 --elf firmware.elf\n"
                "  tracewire doctor capture.bin --elf firmware.elf --json\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_seconds,
                                                 &tw_option_json, NULL},
    .run = run,
};
