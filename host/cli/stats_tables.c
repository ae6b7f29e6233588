#include "cli/stats_tables.h"

#include "analysis/kernel/tables.h"
#include "cli/console.h"
#include "cli/table.h"
#include "cli/text.h"

#define MAX_PARTS 4
#define MAX_CELLS 12
#define MAX_BLOCKS_SHOWN 20
#define MAX_FRAMES_SHOWN 4

enum form {
    TEXT,
    NUMBER,
    REAL,
    DURATION,
    TIME,
    PERCENT,
    STACK,
};

struct cell {
    const char *title;
    enum form form;
    const char *key, *inner_key;
};

/* One list of a result. */
struct part {
    const char *key;
    struct cell cells[MAX_CELLS];
    size_t limit; /* of its rows; 0 for none */
};

struct tw_stats_table {
    const char *name;
    tw_table_report *report;
    const char *subject; /* what a trace must have for it */
    const char *loss;    /* what it leaves out at a gap */
    struct part parts[MAX_PARTS];
};

/* clang-format off */
#define CELL(title, form, key) {title, form, key, NULL}
#define NAME(title) CELL(title, TEXT, "name")
#define SPREAD CELL("Count", NUMBER, "count"), CELL("Total", DURATION, "total_ns"), CELL("Min", DURATION, "min_ns"), \
    CELL("Mean", DURATION, "mean_ns"), CELL("Max", DURATION, "max_ns"), CELL("Max at", TIME, "max_at_ns")
#define SHARE(title, count) NAME(title), CELL("Core", TEXT, "core"), CELL("Load", PERCENT, "load"), \
    CELL("Time", DURATION, "cpu_ns"), CELL(count, NUMBER, "count")
#define UNFREED CELL("Blocks", NUMBER, "blocks"), CELL("Bytes", NUMBER, "bytes")
#define PART(key, ...) {key, {__VA_ARGS__}, 0}

static const struct tw_stats_table tables[] = {
    {"cpu", tw_report_cpu, "thread switches or interrupts", "span", {
        PART("cores", NAME("Core"), CELL("Load", PERCENT, "load"), CELL("Threads", DURATION, "threads_ns"),
             CELL("Interrupts", DURATION, "interrupts_ns"), CELL("Idle", DURATION, "idle_ns"),
             CELL("No thread", DURATION, "no_thread_ns"), CELL("Unknown", DURATION, "unknown_ns")),
        PART("threads", SHARE("Thread", "Switched in")),
        PART("interrupts", SHARE("Interrupt", "Count"))}},
    {"threads", tw_report_threads, "thread states", "span", {
        PART("threads", NAME("Thread"), CELL("Priority", NUMBER, "priority"),
             CELL("Running", DURATION, "running_ns"), CELL("Ready", DURATION, "ready_ns"),
             CELL("Preempted", DURATION, "preempted_ns"), CELL("Blocked", DURATION, "blocked_ns"),
             CELL("Sleeping", DURATION, "sleeping_ns"), CELL("Suspended", DURATION, "suspended_ns"),
             CELL("Unknown", DURATION, "unknown_ns")),
        PART("blocked_on", NAME("Thread"), CELL("Blocked on", TEXT, "object"), SPREAD)}},
    {"jobs", tw_report_jobs, "whole jobs", "job", {
        PART("jobs", NAME("Thread"), CELL("Jobs", NUMBER, "count"),
             {"Execution", DURATION, "execution", "median_ns"}, {"max", DURATION, "execution", "max_ns"},
             {"Response", DURATION, "response", "median_ns"}, {"max", DURATION, "response", "max_ns"},
             {"Ready", DURATION, "ready", "median_ns"}, {"max", DURATION, "ready", "max_ns"},
             {"Period", DURATION, "period", "median_ns"}, CELL("Jitter", DURATION, "jitter_ns"))}},
    {"objects", tw_report_objects, "kernel objects or locks", "hold", {
        PART("objects", NAME("Object"), CELL("Kind", TEXT, "role"), CELL("Calls", NUMBER, "calls"),
             CELL("Blocked", NUMBER, "blocked"), CELL("Failed", NUMBER, "failed"),
             {"Mean wait", DURATION, "waits", "mean_ns"}, {"Max wait", DURATION, "waits", "max_ns"},
             {"Mean hold", DURATION, "holds", "mean_ns"}, {"Max hold", DURATION, "holds", "max_ns"},
             CELL("Max level", NUMBER, "max_level"), CELL("Capacity", NUMBER, "capacity")),
        PART("inversions", NAME("Priority inversion on"), CELL("Waiter", TEXT, "waiter"),
             CELL("Holder", TEXT, "holder"), SPREAD)}},
    {"heap", tw_report_heap, "allocations", "block", {
        PART("heaps", NAME("Heap"), CELL("Allocations", NUMBER, "allocations"), CELL("Frees", NUMBER, "frees"),
             CELL("Failures", NUMBER, "failures"), CELL("Size", NUMBER, "size_bytes"),
             CELL("In use", NUMBER, "used_bytes"), CELL("Peak seen", NUMBER, "peak_bytes"),
             CELL("Never freed", NUMBER, "unfreed_bytes")),
        PART("by_thread", NAME("Never freed in"), CELL("Thread", TEXT, "thread"), UNFREED),
        {"by_stack", {NAME("Never freed in"), UNFREED, CELL("Stack", STACK, "stack")}, MAX_BLOCKS_SHOWN},
        {"blocks", {NAME("Never freed in"), CELL("Address", TEXT, "address"), CELL("Bytes", NUMBER, "bytes"),
                    CELL("Allocated at", TIME, "time_ns"), CELL("Thread", TEXT, "thread")}, MAX_BLOCKS_SHOWN}}},
    {"stacks", tw_report_stacks, "reports of stack headroom", "report", {
        PART("stacks", NAME("Thread"), CELL("Least free bytes", NUMBER, "headroom_bytes"),
             CELL("Size", NUMBER, "size_bytes"), CELL("Seen at", TIME, "at_ns"))}},
    {"wakeups", tw_report_wakeups, "wakeups", "ready time", {
        PART("wakeups", CELL("Waker", TEXT, "waker"), CELL("Thread", TEXT, "thread"),
             CELL("Through", TEXT, "object"), CELL("Count", NUMBER, "count"),
             {"Mean ready", DURATION, "ready", "mean_ns"}, {"Max ready", DURATION, "ready", "max_ns"})}},
    {"states", tw_report_states, "state machines", "span", {
        PART("states", NAME("Machine"), CELL("State", TEXT, "state"), SPREAD)}},
    {"intervals", tw_report_intervals, "intervals", "interval", {PART("intervals", NAME("Interval"), SPREAD)}},
    {"counters", tw_report_counters, "counters", "sample", {
        PART("counters", NAME("Counter"), CELL("Samples", NUMBER, "count"), CELL("Min", REAL, "min"),
             CELL("Max", REAL, "max"), CELL("Last", REAL, "last"))}},
    {"input", tw_report_input, "notes on its input", "event", {
        PART("runs", CELL("Container", TEXT, "container"), CELL("Version", NUMBER, "format_version"),
             CELL("Timer type", NUMBER, "timer_type"), CELL("Cores", NUMBER, "cores"),
             CELL("Word size", NUMBER, "word_size")),
        PART("counts", NAME("Event"), CELL("Count", NUMBER, "count"))}},
};
/* clang-format on */

const struct tw_stats_table *tw_stats_table_named(const char *name, struct tw_error *err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct tw_stats_table *table = tables; table < tables + G_N_ELEMENTS(tables); table++) {
        if (g_ascii_strcasecmp(name, table->name) == 0) {
            return table;
        }
        g_string_append_printf(names, "%s%s", table > tables ? ", " : "", table->name);
    }
    tw_fail(err, TW_ERR_USAGE, "--table %s: no such table; there are %s", name, names->str);
    return NULL;
}

const char *tw_stats_table_name(size_t index)
{
    return index < G_N_ELEMENTS(tables) ? tables[index].name : NULL;
}

static char *stack_text(const json_t *frames)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(json_array_size(frames), MAX_FRAMES_SHOWN); i++) {
        g_string_append_printf(text, "%s%s", i > 0 ? " < " : "",
                               json_string_value(json_object_get(json_array_get(frames, i), "name")));
    }
    return g_string_free(text, false);
}

static void add_cell(struct tw_table *table, const json_t *row, const struct cell *cell)
{
    const json_t *value = json_object_get(row, cell->key);
    value = cell->inner_key != NULL ? json_object_get(value, cell->inner_key) : value;
    int64_t number = json_integer_value(value);
    g_autofree char *text = NULL;
    if (value == NULL || json_is_null(value)) {
        text = g_strdup("-");
    } else if (cell->form == DURATION) {
        tw_table_add_duration(table, number);
        return;
    } else if (cell->form == NUMBER) {
        text = g_strconcat(number < 0 ? "-" : "",
                           tw_count(number < 0 ? -(uint64_t)number : (uint64_t)number).text, NULL);
    } else if (cell->form == REAL) {
        text = g_strdup_printf("%.15g", json_number_value(value));
    } else if (cell->form == TIME) {
        text = g_strdup(tw_time(number).text);
    } else if (cell->form == PERCENT) {
        text = g_strdup_printf("%.2f%%", 100 * json_number_value(value));
    } else {
        text = cell->form == STACK ? stack_text(value) : g_strdup(json_string_value(value));
    }
    tw_table_add(table, text != NULL ? text : "-");
}

static void describe_part(GString *out, const struct part *part, const json_t *rows, bool has_runs)
{
    static const struct cell run = CELL("Run", NUMBER, "run");
    const struct cell *cells[MAX_CELLS + 1] = {&run};
    struct tw_column columns[MAX_CELLS + 1] = {{run.title, TW_RIGHT}};
    size_t count = has_runs && json_object_get(json_array_get(rows, 0), run.key) != NULL;
    for (const struct cell *cell = part->cells; cell < part->cells + MAX_CELLS && cell->title != NULL;
         cell++) {
        columns[count] =
            (struct tw_column){cell->title, cell->form == TEXT || cell->form == STACK ? TW_LEFT : TW_RIGHT};
        cells[count++] = cell;
    }
    struct tw_table table;
    tw_table_init(&table, columns, count);
    size_t shown = MIN(json_array_size(rows), part->limit != 0 ? part->limit : SIZE_MAX);
    for (size_t row = 0; row < shown; row++) {
        for (size_t i = 0; i < count; i++) {
            add_cell(&table, json_array_get(rows, row), cells[i]);
        }
    }
    g_string_append(out, out->len > 0 ? "\n" : "");
    tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
    g_string_append(out, shown < json_array_size(rows) ? "(--json has more)\n" : "");
}

bool tw_stats_table_print(const struct tw_stats_table *table, const struct tw_snapshot *snapshot,
                          bool as_json, struct tw_error *err)
{
    json_t *result = table->report(&(struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL}, err);
    if (result == NULL) {
        return false;
    }
    uint64_t gaps = (uint64_t)json_integer_value(json_object_get(result, "gaps"));
    uint64_t left_out = (uint64_t)json_integer_value(json_object_get(result, "left_out"));
    if (as_json) {
        tw_console_json(result);
    } else {
        struct tw_overview overview;
        tw_query_overview(snapshot, &overview);
        GString *out = g_string_new(NULL);
        for (const struct part *part = table->parts; part < table->parts + MAX_PARTS && part->key != NULL;
             part++) {
            if (json_array_size(json_object_get(result, part->key)) > 0) {
                describe_part(out, part, json_object_get(result, part->key), overview.run_count > 1);
            }
        }
        if (out->len == 0) {
            tw_say("the trace has no %s", table->subject);
        }
        tw_console_write(TW_STDOUT, out);
        json_decref(result);
    }
    if (left_out > 0) {
        tw_say("left out: %s whose end may lie where events are missing",
               tw_count_of(left_out, table->loss).text);
    }
    if (gaps > 0) {
        tw_say("the trace has %s, in which events may be missing", tw_count_of(gaps, "gap").text);
    }
    return true;
}
