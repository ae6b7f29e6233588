/* What the command line and the viewer ask of a trace. No query may fail, whatever the trace holds. */
#include "analysis/check/check.h"
#include "analysis/diff/diff.h"
#include "analysis/flame.h"
#include "analysis/kernel/tables.h"
#include "analysis/profile.h"
#include "analysis/report.h"
#include "analysis/sql/schema.h"
#include "analysis/sql/sql.h"
#include "fuzz.h"

#define MAX_TRACKS 24
#define MAX_DEPTH 3
#define MAX_ROWS 500
#define PIXELS 50

struct asking {
    struct tw_query query;
    struct tw_error err;
    unsigned rows;
};

/* Takes a report, and writes it as a route would. */
static void expect_report(json_t *report)
{
    CHECK(report != NULL);
    char *text = json_dumps(report, JSON_COMPACT | JSON_ENCODE_ANY);
    CHECK(text != NULL);
    free(text);
    json_decref(report);
}

/* ---- The timeline ---- */

static void see_detail(void *context, const struct tw_span_detail *detail)
{
    const struct asking *self = context;
    if (detail->begin != NULL) {
        expect_report(tw_report_args(self->query.snapshot, detail->begin));
    }
}

#define PASS_OVER(name, type)                                \
    static void name(void *context, const struct type *item) \
    {                                                        \
        (void)context, (void)item;                           \
    }

PASS_OVER(see_span, tw_span_item)
PASS_OVER(see_counter, tw_counter_item)
PASS_OVER(see_mark, tw_mark_item)
PASS_OVER(see_gap, tw_gap_item)

static void draw(struct asking *self, const struct tw_overview *overview, int64_t resolution_ns)
{
    const struct tw_query *query = &self->query;
    for (tw_id id = 1; id <= MIN(overview->track_count, MAX_TRACKS); id++) {
        struct tw_track_info info = {0};
        tw_query_track(query->snapshot, id, &info); /* a damaged file may lack it */
        for (uint32_t depth = 0; depth < MIN(info.depth_count, MAX_DEPTH); depth++) {
            CHECK(tw_query_spans(query, id, depth, resolution_ns, see_span, self, &self->err));
            CHECK(tw_query_span_detail(query, id, depth, see_detail, self, &self->err));
        }
        CHECK(tw_query_counter(query, id, resolution_ns, see_counter, self, &self->err));
        CHECK(tw_query_marks(query, id, resolution_ns, see_mark, self, &self->err));
    }
    for (tw_id id = 1; id <= MIN(overview->run_count, MAX_TRACKS); id++) {
        CHECK(tw_query_gaps(query, id, resolution_ns, see_gap, self, &self->err));
    }
}

/* ---- The groups ---- */

static bool see_event(void *context, const struct tw_event_item *item)
{
    struct asking *self = context;
    expect_report(item->event.kind == TW_EVENT_MESSAGE ? tw_report_message(self->query.snapshot, item)
                                                       : tw_report_instant(self->query.snapshot, item));
    return ++self->rows % MAX_ROWS != 0;
}

static void ask_events(struct asking *self, unsigned choice)
{
    const struct tw_event_filter filter = {.kinds = 1u << TW_EVENT_MESSAGE | 1u << TW_EVENT_INSTANT,
                                           .backwards = choice % 2};
    CHECK(tw_query_events(&self->query, &filter, see_event, self, &self->err));
    CHECK(tw_query_verify(self->query.snapshot, &self->err));
}

static void ask_statistics(struct asking *self, unsigned choice)
{
    g_autofree struct tw_stats_row *rows = NULL;
    size_t count;
    CHECK(tw_query_stats(&self->query, choice % 2, &rows, &count, &self->err));
    expect_report(tw_report_stats(self->query.snapshot, rows, count));
    expect_report(tw_report_flame(&self->query, &self->err));

    struct tw_profile profile;
    CHECK(tw_query_profile(&self->query, NULL, 0, &profile, &self->err));
    expect_report(tw_report_profile(self->query.snapshot, &profile));
    tw_profile_clear(&profile);
}

static void ask_table(struct asking *self, unsigned choice)
{
    static tw_table_report *const tables[] = {tw_report_cpu,       tw_report_threads,  tw_report_jobs,
                                              tw_report_objects,   tw_report_heap,     tw_report_stacks,
                                              tw_report_wakeups,   tw_report_states,   tw_report_intervals,
                                              tw_report_counters,  tw_report_input};
    for (unsigned i = choice % 3; i < G_N_ELEMENTS(tables); i += 3) {
        expect_report(tables[i](&self->query, &self->err));
    }
}

static void ask_kernel_views(struct asking *self, unsigned choice)
{
    expect_report(tw_report_load(&self->query, PIXELS, &self->err));
    expect_report(tw_report_arrows(&self->query, MAX_ROWS, &self->err));
    json_decref(tw_report_object(&self->query, 1 + choice % MAX_TRACKS, MAX_ROWS, &self->err));
}

void ask_sql(const struct tw_query *query, const char *text)
{
    struct tw_error err = {0};
    struct tw_sql *sql = tw_sql_open(query, text, &err);
    CHECK_OUTCOME(sql != NULL, &err);
    if (sql != NULL) {
        expect_report(tw_sql_columns(sql));
        for (unsigned row = 0; row < MAX_ROWS && tw_sql_next(sql, &err); row++) {
            expect_report(tw_sql_row(sql));
        }
        tw_sql_close(sql);
    }
}

static void ask_sql_table(struct asking *self, unsigned choice)
{
    size_t count = 1;
    while (tw_sql_tables[count].name != NULL) {
        count++;
    }
    g_autofree char *text = g_strconcat("SELECT * FROM ", tw_sql_tables[choice % count].name, NULL);
    ask_sql(&self->query, text);
}

static void ask_judgements(struct asking *self, unsigned choice)
{
    static const char text[] = "zone: {p99: 1 us, period jitter: 1 us, self total: 1 us}\n"
                               "interrupt: {load: 1%}\nthread: {response: 1 us, busy: 1%}\nflow: {max: 1 us}\n"
                               "counter: {mean: 1}\nqueue: {usage: 1%}\nstack: {usage: 1%}\n"
                               "heap: {unfreed: 1}\nlosses: {events: 0}\n";
    struct tw_query whole = {self->query.snapshot, INT64_MIN, INT64_MAX, NULL};
    if (choice % 2) {
        g_autoptr(GPtrArray) budgets = tw_budgets_parse("budgets", text, strlen(text), &self->err);
        CHECK(budgets != NULL);
        expect_report(tw_report_check(&whole, NULL, budgets, &self->err));
    } else {
        expect_report(tw_report_diff(whole.snapshot, &whole, TW_DIFF_THRESHOLD, &self->err));
    }
}

void ask_questions(const struct tw_snapshot *snapshot, unsigned choice)
{
    static void (*const groups[])(struct asking *self, unsigned choice) = {
        ask_events, ask_statistics, ask_table, ask_kernel_views, ask_sql_table, ask_judgements};
    struct asking self = {.query = {snapshot, INT64_MIN, INT64_MAX, NULL}};
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    CHECK(overview.start_ns <= overview.end_ns);
    expect_report(tw_report_info(snapshot));

    int64_t third_ns = overview.end_ns / 3 - overview.start_ns / 3;
    if (choice % 2) {
        self.query.start_ns = overview.start_ns + third_ns;
        self.query.end_ns = overview.end_ns - third_ns;
    }
    choice /= 2;
    draw(&self, &overview, third_ns / PIXELS);
    groups[choice % G_N_ELEMENTS(groups)](&self, choice / G_N_ELEMENTS(groups));
}
