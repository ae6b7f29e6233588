#include "analysis/report.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/stats_tables.h"
#include "cli/table.h"
#include "cli/text.h"

static const struct tw_column columns[] = {
    {"Zone", TW_LEFT},  {"Count", TW_RIGHT},  {"Total", TW_RIGHT}, {"Self", TW_RIGHT}, {"Min", TW_RIGHT},
    {"Mean", TW_RIGHT}, {"Median", TW_RIGHT}, {"P99", TW_RIGHT},   {"Max", TW_RIGHT},  {"Location", TW_LEFT},
};

static const char *const titles[] = {
    [TW_STATS_ZONE] = "Zone",
    [TW_STATS_INTERRUPT] = "Interrupt",
    [TW_STATS_FRAME] = "Frame",
};

static void add_row(struct tw_table *table, const struct tw_site *site, const struct tw_stats_row *row)
{
    tw_table_add(table, site != NULL ? site->name : "(unknown)");
    tw_table_add(table, tw_count(row->count).text);
    const int64_t figures[] = {row->total_ns,  row->self_ns, row->min_ns, row->mean_ns,
                               row->median_ns, row->p99_ns,  row->max_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        if (row->count > 0) {
            tw_table_add_duration(table, figures[i]);
        } else {
            tw_table_add(table, "-");
        }
    }
    g_autofree char *location = NULL;
    if (site != NULL && site->file[0] != '\0') {
        g_autofree char *file = g_path_get_basename(site->file);
        location = g_strdup_printf("%s:%u", file, site->line);
    }
    tw_table_add(table, location != NULL ? location : "");
}

static GString *describe(const struct tw_snapshot *snapshot, const struct tw_stats_row *rows, size_t count)
{
    GString *out = g_string_new(NULL);
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    for (enum tw_stats_kind kind = 0; kind < G_N_ELEMENTS(titles); kind++) {
        bool titled = kind == TW_STATS_ZONE;
        for (size_t i = 0; i < count; i++) {
            if (rows[i].kind != kind) {
                continue;
            }
            if (!titled) {
                tw_table_add_part(&table, titles[kind]);
                titled = true;
            }
            add_row(&table, tw_query_site(snapshot, rows[i].site), &rows[i]);
        }
    }
    tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
    return out;
}

static void tell_what_was_left_out(const struct tw_snapshot *snapshot, const struct tw_stats_row *rows,
                                   size_t count)
{
    uint64_t incomplete = 0;
    for (size_t i = 0; i < count; i++) {
        incomplete += rows[i].incomplete;
    }
    if (incomplete > 0) {
        tw_say("left out: %s, cut by a gap or by the end of a run",
               tw_count_of(incomplete, "incomplete span").text);
    }
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    if (overview.gap_count > 0) {
        tw_say("the trace has %s, in which spans may be missing",
               tw_count_of(overview.gap_count, "gap").text);
    } else if (overview.unmatched_ends > 0) {
        tw_say("the trace has %s without a begin, so others may have ended the wrong zone",
               tw_count_of(overview.unmatched_ends, "end").text);
    }
}

static bool report(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    if (args->table != NULL) {
        return tw_stats_table_print(tw_stats_table_named(args->table, err), snapshot, args->json, err);
    }
    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    if (!tw_query_stats(&(struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL}, true, &rows, &count, err)) {
        return false;
    }
    if (args->json) {
        tw_console_json(tw_report_stats(snapshot, rows, count));
    } else if (count > 0) {
        tw_console_write(TW_STDOUT, describe(snapshot, rows, count));
    } else {
        tw_say("the trace has no zones, interrupts or frames");
    }
    tell_what_was_left_out(snapshot, rows, count);
    return true;
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    return (args->table == NULL || tw_stats_table_named(args->table, err) != NULL) &&
           tw_session_report(&(struct tw_session){.args = args}, report, err);
}

const struct tw_command tw_command_stats = {
    .name = "stats",
    .operands = "TRACE",
    .summary = "rank zones, interrupts and frames by total time",
    .description =
        "Rank zones by total time, then interrupts and frames. Percentiles are exact, and spans\n"
        "that a gap has cut are left out. TRACE is a .twt, a raw capture, or - for standard input.\n"
        "\n"
        "--table prints what a kernel did instead: cpu, threads, jobs, objects, heap, stacks,\n"
        "wakeups, states, intervals or counters; input counts the events of a Percepio trace.",
    .examples = "  tracewire stats run.twt\n"
                "  tracewire stats capture.bin --elf firmware.elf --json\n"
                "  tracewire stats trace.psf --table jobs\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_table,
                                                 &tw_option_json, NULL},
    .run = run,
};
