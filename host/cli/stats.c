#include "analysis/explain/wording.h"
#include "analysis/zones/executor.h"
#include "analysis/zones/zones.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/part.h"
#include "cli/range.h"
#include "cli/session.h"
#include "cli/stats_tables.h"
#include "cli/stats_zone.h"
#include "cli/table.h"
#include "cli/text.h"

#define LIVE_INTERVAL_US G_USEC_PER_SEC

static const char *const titles[TW_STATS_KINDS] = {"Zone", "Interrupt", "Frame"};

static const struct {
    const char *key, *title, *rough_title;
} figures[] = {{"cpu_ns", "On CPU", NULL}, {"total_ns", "Total", NULL}, {"self_ns", "Self", NULL},
               {"min_ns", "Min", NULL},    {"mean_ns", "Mean", NULL},   {"median_ns", "Median", "~Median"},
               {"p99_ns", "P99", "~P99"},  {"max_ns", "Max", NULL}};

/* The name and the file come from the site, which keeps the bytes that JSON cannot. */
static void add_row(struct tw_table *table, const struct tw_snapshot *snapshot, const json_t *row,
                    size_t first_figure)
{
    const struct tw_site *site = tw_query_site(snapshot, (tw_id)tw_int_in(row, "site"));
    tw_table_add(table, site != NULL && site->name[0] != '\0' ? site->name : tw_text_in(row, "name"));
    tw_table_add(table, tw_count(tw_int_in(row, "count")).text);
    for (size_t i = first_figure; i < G_N_ELEMENTS(figures); i++) {
        if (tw_int_in(row, "count") > 0 && json_is_integer(json_object_get(row, figures[i].key))) {
            tw_table_add_duration(table, tw_int_in(row, figures[i].key));
        } else {
            tw_table_add(table, "-");
        }
    }
    g_autofree char *file = g_path_get_basename(site != NULL ? site->file : "");
    g_autofree char *location = g_strdup_printf("%s:%" G_GINT64_FORMAT, file, tw_int_in(row, "line"));
    tw_table_add(table, *tw_text_in(row, "file") ? location : "");
}

static GString *as_table(const struct tw_ranking *ranking)
{
    bool is_exact = ranking->is_exact;
    struct tw_column columns[G_N_ELEMENTS(figures) + 3] = {{"Zone", TW_LEFT}, {"Count", TW_RIGHT}};
    size_t count = 2;
    size_t first_figure = ranking->measure == TW_BY_CPU ? 0 : 1;
    for (size_t i = first_figure; i < G_N_ELEMENTS(figures); i++) {
        columns[count++] = (struct tw_column){
            is_exact || figures[i].rough_title == NULL ? figures[i].title : figures[i].rough_title, TW_RIGHT};
    }
    columns[count++] = (struct tw_column){"Location", TW_LEFT};
    GString *out = g_string_new(NULL);
    struct tw_table table;
    tw_table_init(&table, columns, count);
    for (size_t kind = 0; kind < TW_STATS_KINDS; kind++) {
        for (size_t i = 0, shown = 0; i < ranking->count; i++) {
            if (ranking->rows[i].row.kind != kind) {
                continue;
            }
            if (shown++ == 0 && kind != TW_STATS_ZONE) {
                tw_table_add_part(&table, titles[kind]);
            }
            json_auto_t *row = tw_report_ranked(ranking, &ranking->rows[i]);
            add_row(&table, ranking->snapshot, row, first_figure);
        }
    }
    tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
    return g_string_append(out, is_exact ? "" : "\n");
}

static void tell_of_unmarked_handlers(const struct tw_snapshot *snapshot, tw_id track_count)
{
    struct tw_track_info calls, handler;
    for (tw_id id = 1; id <= track_count; id++) {
        if (tw_query_track(snapshot, id, &calls) && calls.event_count > 0 &&
            tw_is_unmarked_handler(snapshot, id) && tw_query_track(snapshot, calls.track.parent, &handler)) {
            tw_say("%s has no TW_IRQ(), so its time also counts for what it interrupts", handler.track.name);
        }
    }
}

static void tell_what_was_left_out(const struct tw_ranking *ranking)
{
    uint64_t incomplete = 0, unmeasured = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        const struct tw_ranked *ranked = &ranking->rows[i];
        incomplete += ranked->row.incomplete;
        if (ranking->measure == TW_BY_CPU && ranked->row.kind != TW_STATS_FRAME) {
            unmeasured += ranked->row.count - MIN(ranked->cpu_count, ranked->row.count);
        }
    }
    if (incomplete > 0) {
        tw_say("left out: %s, cut by a gap or by the end of a run",
               tw_count_of(incomplete, "incomplete span").text);
    }
    if (unmeasured > 0) {
        tw_say("the trace does not give the time on a CPU of %s", tw_count_of(unmeasured, "span").text);
    }
    struct tw_overview overview;
    tw_query_overview(ranking->snapshot, &overview);
    if (ranking->measure == TW_BY_CPU) {
        tell_of_unmarked_handlers(ranking->snapshot, overview.track_count);
    }
    if (overview.gap_count > 0) {
        tw_say("the trace has %s, in which spans may be missing",
               tw_count_of(overview.gap_count, "gap").text);
    } else if (overview.unmatched_ends > 0) {
        tw_say("the trace has %s without a begin, so others may have ended the wrong zone",
               tw_count_of(overview.unmatched_ends, "end").text);
    }
}

static bool rank(const struct tw_args *args, const struct tw_query *query, bool is_final,
                 struct tw_error *err)
{
    enum tw_measure measure;
    struct tw_ranking ranking;
    if (!tw_measure_parse(args->by, &measure, err) ||
        !tw_query_ranking(query, measure, is_final, &ranking, err)) {
        return false;
    }
    if (args->json) {
        tw_console_write(TW_STDOUT, tw_ranking_text(&ranking, 0));
    } else if (ranking.count > 0) {
        tw_console_write(TW_STDOUT, as_table(&ranking));
    } else if (is_final) {
        tw_say("the %s has no zones, interrupts or frames",
               args->start != NULL || args->end != NULL ? "range" : "trace");
    }
    if (is_final) {
        tell_what_was_left_out(&ranking);
    }
    g_free(ranking.rows);
    return true;
}

static bool report(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    struct tw_query query;
    if (args->table != NULL) {
        return tw_stats_table_print(tw_stats_table_named(args->table, err), snapshot, args->json, err);
    }
    return tw_part_range(args, snapshot, &query, err) &&
           (args->zone != NULL     ? tw_stats_zone_print(args, &query, err)
            : args->search != NULL ? tw_stats_search_print(args, &query, err)
                                   : rank(args, &query, true, err));
}

struct live {
    struct tw_session session;
    int64_t shown_us;
};

static void show_so_far(struct tw_session *session)
{
    struct live *live = (struct live *)session;
    const struct tw_args *args = session->args;
    struct tw_error err = {0};
    struct tw_query query;
    if (g_get_monotonic_time() - live->shown_us >= LIVE_INTERVAL_US && args->table == NULL &&
        args->zone == NULL && args->search == NULL) {
        struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(session->capture));
        if (!tw_range_parse(args, snapshot, &query, &err) || !rank(args, &query, false, &err)) {
            tw_say("%s", err.text);
        }
        tw_snapshot_release(snapshot);
        live->shown_us = g_get_monotonic_time();
    }
}

static bool follow(const struct tw_args *args, struct tw_error *err)
{
    struct live live = {{.args = args, .published = show_so_far}, g_get_monotonic_time()};
    bool ok = tw_session_open(&live.session, err) && tw_session_run(&live.session, err) &&
              tw_session_check_result(&live.session, err);
    if (ok) {
        struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(live.session.capture));
        ok = report(args, snapshot, err);
        tw_snapshot_release(snapshot);
    }
    tw_session_close(&live.session);
    return ok;
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    struct tw_query query;
    enum tw_measure measure;
    if ((args->table != NULL) + (args->zone != NULL) + (args->search != NULL) > 1) {
        return tw_fail(err, TW_ERR_USAGE, "--table, --zone and --search exclude each other");
    }
    if (args->table != NULL && (args->start != NULL || args->end != NULL || args->by != NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "--table takes no --start, --end or --by");
    }
    if ((args->group != NULL && args->zone == NULL) || (args->level >= 0 && args->search == NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "--group needs --zone, and --level needs --search");
    }
    return (args->table == NULL || tw_stats_table_named(args->table, err) != NULL) &&
           tw_range_parse(args, NULL, &query, err) && tw_measure_parse(args->by, &measure, err) &&
           (args->duration_ms > 0 ? follow(args, err)
                                  : tw_session_report(&(struct tw_session){.args = args}, report, err));
}

const struct tw_command tw_command_stats = {
    .name = "stats",
    .operands = "TRACE",
    .summary = "rank zones, interrupts and frames by total time",
    .description =
        "Rank zones by total time, then interrupts and frames. Percentiles are exact, and spans\n"
        "that a gap has cut are left out. TRACE is a .twt, a raw capture, or - for standard input.\n"
        "With -s it may be a live source, which is ranked once a second.\n"
        "\n"
        "--table prints what a kernel did instead: cpu, threads, jobs, objects, heap, stacks,\n"
        "wakeups, states, intervals or counters; input counts the events of a Percepio trace.",
    .examples = "  tracewire stats run.twt\n"
                "  tracewire stats capture.bin --elf firmware.elf --json\n"
                "  tracewire stats run.twt --zone control --group parent\n"
                "  tracewire stats trace.psf --table jobs\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_by,
                                                 &tw_option_start, &tw_option_end, &tw_option_zone,
                                                 &tw_option_group, &tw_option_search, &tw_option_level,
                                                 &tw_option_seconds, &tw_option_table, &tw_option_json, NULL},
    .run = run,
};
