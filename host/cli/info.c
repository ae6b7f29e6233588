#include "analysis/report.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/table.h"
#include "cli/text.h"
#include "model/names.h"

#define MAX_NOTICES 20 /* --json has the others */

static void append_totals(GString *out, const struct tw_overview *overview)
{
    g_string_append_printf(out, "Duration    %s\n", tw_duration(overview->end_ns - overview->start_ns).text);
    g_string_append_printf(out, "Events      %s\n", tw_count(overview->events).text);
    g_string_append_printf(out, "Lost        %s, %s\n", tw_count_of(overview->lost, "event").text,
                           tw_count_of(overview->gap_count, "gap").text);
    if (overview->incomplete_spans > 0 || overview->unmatched_ends > 0) {
        g_string_append_printf(out, "Incomplete  %s, %s without a begin\n",
                               tw_count_of(overview->incomplete_spans, "span").text,
                               tw_count_of(overview->unmatched_ends, "end").text);
    }
    g_autoptr(GString) messages = g_string_new(NULL);
    for (enum tw_level level = 0; level < TW_LEVEL_COUNT; level++) {
        if (overview->message_counts[level] > 0) {
            g_string_append_printf(messages, "%s%s %s", messages->len > 0 ? ", " : "",
                                   tw_count(overview->message_counts[level]).text, tw_level_name(level));
        }
    }
    g_string_append_printf(out, "Messages    %s\n", messages->len > 0 ? messages->str : "none");
    g_string_append_printf(out, "Size        %s received", tw_size(overview->input_bytes).text);
    if (overview->file_bytes > 0) {
        g_string_append_printf(out, ", %s as a .twt%s", tw_size(overview->file_bytes).text,
                               overview->truncated ? ", which was not finished" : "");
    }
    g_string_append_c(out, '\n');
}

static void append_runs(GString *out, const struct tw_snapshot *snapshot, uint32_t count, bool colour)
{
    static const struct tw_column columns[] = {
        {"Run", TW_RIGHT},    {"Source", TW_LEFT}, {"Format", TW_LEFT},
        {"Clock", TW_RIGHT},  {"Start", TW_RIGHT}, {"Duration", TW_RIGHT},
        {"Events", TW_RIGHT}, {"Lost", TW_RIGHT},  {"Firmware", TW_LEFT},
    };
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    struct tw_run_info info;
    for (tw_id id = 1; id <= count; id++) {
        if (!tw_query_run(snapshot, id, &info)) {
            continue;
        }
        g_autofree char *clock = g_strdup_printf("%s Hz", tw_count(info.run.ticks_per_second).text);
        tw_table_add(&table, tw_count(id).text);
        tw_table_add(&table, info.run.source);
        tw_table_add(&table, info.run.format);
        tw_table_add(&table, clock);
        tw_table_add_duration(&table, info.start_ns);
        tw_table_add_duration(&table, info.end_ns - info.start_ns);
        tw_table_add(&table, tw_count(info.tally.events).text);
        tw_table_add(&table, tw_count(info.tally.lost).text);
        tw_table_add(&table, info.run.firmware);
    }
    tw_table_finish(&table, g_string_append_c(out, '\n'), colour);
}

/* Only where runs of several sources have to be compared. */
static void append_alignment(GString *out, const struct tw_snapshot *snapshot, uint32_t count, bool colour)
{
    static const struct tw_column columns[] = {{"Run", TW_RIGHT},
                                               {"Machine", TW_RIGHT},
                                               {"Aligned by", TW_LEFT},
                                               {"Within", TW_RIGHT},
                                               {"Drift", TW_RIGHT}};
    static const char *const placings[TW_PLACING_COUNT] = {"nothing", "its own clock", "wall clock",
                                                           "round trips"};
    struct tw_run_info first = {0}, info;
    bool has_two_clocks = false;
    for (tw_id id = 2; id <= count && tw_query_run(snapshot, 1, &first); id++) {
        has_two_clocks |= tw_query_run(snapshot, id, &info) && info.clock != first.clock;
    }
    if (!has_two_clocks) {
        return;
    }
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    for (tw_id id = 1; id <= count; id++) {
        if (tw_query_run(snapshot, id, &info)) {
            g_autofree char *drift = g_strdup_printf("%+.1f ppm", info.drift * 1e6);
            tw_table_add(&table, tw_count(id).text);
            tw_table_add(&table, info.clock != 0 ? tw_count(info.clock).text : "");
            tw_table_add(&table, placings[info.placing]);
            tw_table_add(&table, info.clock_error_ns != 0
                                     ? tw_duration((int64_t)MIN(info.clock_error_ns, INT64_MAX)).text
                                     : "");
            tw_table_add(&table, info.placing == TW_PLACED_BY_ROUND_TRIPS ? drift : "");
        }
    }
    tw_table_finish(&table, g_string_append_c(out, '\n'), colour);
}

static void append_tracks(GString *out, const struct tw_snapshot *snapshot, uint32_t count, bool colour)
{
    static const struct tw_column columns[] = {
        {"Run", TW_RIGHT}, {"Track", TW_LEFT}, {"Kind", TW_LEFT}, {"Events", TW_RIGHT}};
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    struct tw_track_info info;
    for (tw_id id = 1; id <= count; id++) {
        if (!tw_query_track(snapshot, id, &info)) {
            continue;
        }
        tw_table_add(&table, tw_count(info.track.run).text);
        tw_table_add(&table, info.track.name);
        tw_table_add(&table, tw_track_kind_name(info.track.kind));
        tw_table_add(&table, tw_count(info.event_count).text);
    }
    tw_table_finish(&table, g_string_append_c(out, '\n'), colour);
}

static void append_notices(GString *out, const struct tw_snapshot *snapshot, uint32_t count, bool colour)
{
    static const struct tw_column columns[] = {{"Byte", TW_RIGHT}, {"Level", TW_LEFT}, {"Notice", TW_LEFT}};
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    for (uint32_t i = 0; i < MIN(count, MAX_NOTICES); i++) {
        const struct tw_notice *notice = tw_query_notice(snapshot, i);
        if (notice == NULL) {
            continue;
        }
        tw_table_add(&table, tw_count(notice->offset).text);
        tw_table_add(&table, tw_level_name(notice->level));
        tw_table_add(&table, notice->text);
    }
    tw_table_finish(&table, g_string_append_c(out, '\n'), colour);
    if (count > MAX_NOTICES) {
        g_string_append_printf(out, "and %s more; --json lists them\n", tw_count(count - MAX_NOTICES).text);
    }
}

static bool report(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    (void)err;
    if (args->json) {
        tw_console_json(tw_report_info(snapshot));
        return true;
    }
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    bool colour = tw_console_has_colour(TW_STDOUT);
    GString *out = g_string_new(NULL);
    append_totals(out, &overview);
    if (overview.run_count > 0) {
        append_runs(out, snapshot, overview.run_count, colour);
        append_alignment(out, snapshot, overview.run_count, colour);
    }
    if (overview.track_count > 0) {
        append_tracks(out, snapshot, overview.track_count, colour);
    }
    if (overview.notice_count > 0) {
        append_notices(out, snapshot, overview.notice_count, colour);
    }
    tw_console_write(TW_STDOUT, out);
    return true;
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    return tw_session_report(
        &(struct tw_session){.args = args, .totals_only = true, .reports_problems = true}, report, err);
}

const struct tw_command tw_command_info = {
    .name = "info",
    .operands = "TRACE",
    .summary = "say what a trace holds",
    .description = "Say what a trace holds: its duration, events, losses, runs, tracks and notices.\n"
                   "TRACE is a .twt, a raw capture, or - for standard input.",
    .examples = "  tracewire info run.twt\n"
                "  tracewire info capture.bin --elf firmware.elf --json\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_json, NULL},
    .run = run,
};
