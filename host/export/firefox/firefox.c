/* The Firefox Profiler's processed profile, version 70. A run is a process and a row a thread.
 *
 * Its call tree comes from samples alone, so each change of a row's stack is a sample that weighs the time
 * until the next. A thread's samples have one kind of weight, so PC samples are a thread of their own. */
#include "analysis/zones/executor.h"
#include "decode/tef/args.h"
#include "export/args.h"
#include "export/firefox/list.h"
#include "export/firefox/pauses.h"
#include "export/firefox/shared.h"
#include "export/json_text.h"
#include "model/names.h"
#include "store/maxima.h"

#define NS_PER_MS 1000000
#define NEAR_NS (INT64_C(1) << 50) /* within this, milliseconds in a double keep their nanoseconds */
#define MAX_JSON_SIZE (512u << 20)
#define SHOWN_THREADS 200u

enum {
    INSTANT,
    INTERVAL
};

struct samples {
    struct tw_list times, stacks, weights;
};

struct markers {
    struct tw_list names, starts, ends, phases, categories, data;
};

struct firefox {
    struct tw_export *export;
    struct tw_profile_tables *tables;
    struct tw_pauses *pauses;
    GString *text;
    int64_t origin_ns;
    uint32_t thread_count;
    uint32_t *main_threads; /* by run: the index of its first, plus one */
    uint32_t *run_threads;  /* by run: how many threads it has */
    struct tw_list counters;

    struct tw_walk_row row;
    struct samples calls, pcs;
    struct markers markers;
    struct tw_list counter_times, counter_changes;
    double level;
    bool was_negative;

    uint32_t stacks[TW_MAX_DEPTH + 1], depth; /* `stacks[0]` is none */
    int64_t now_ns;                           /* up to which the calls are written */
};

static void add_time(struct firefox *self, struct tw_list *list, int64_t time_ns)
{
    tw_export_decimal(tw_list_next(self->export, list), time_ns - self->origin_ns, NS_PER_MS, 6);
}

static void add_index(struct firefox *self, struct tw_list *list, uint32_t index)
{
    GString *text = tw_list_next(self->export, list);
    if (index != TW_NO_STACK) {
        tw_json_uint(text, index);
    } else {
        TW_JSON_LITERAL(text, "null");
    }
}

/* ---- The call tree ---- */

static void add_call(struct firefox *self, uint32_t stack, int64_t until_ns)
{
    add_time(self, &self->calls.times, self->now_ns);
    add_index(self, &self->calls.stacks, stack);
    tw_export_decimal(tw_list_next(self->export, &self->calls.weights),
                      stack != TW_NO_STACK ? until_ns - self->now_ns : 0, NS_PER_MS, 6);
    self->now_ns = until_ns;
}

static void advance(struct firefox *self, int64_t time_ns)
{
    bool may_pause = self->depth > 0 && self->row.number == self->row.track;
    while (self->now_ns < time_ns) {
        const struct tw_pause *pause =
            may_pause ? tw_pauses_after(self->pauses, self->row.track, self->now_ns) : NULL;
        if (pause != NULL && pause->start_ns <= self->now_ns) {
            add_call(self, TW_NO_STACK, MIN(pause->end_ns, time_ns));
        } else {
            add_call(self, self->stacks[self->depth],
                     pause != NULL ? MIN(pause->start_ns, time_ns) : time_ns);
        }
    }
}

static bool is_call(const struct tw_walk_span *span)
{
    return span->whole->kind == TW_SPAN_ZONE || span->whole->kind == TW_SPAN_INTERRUPT;
}

static void add_pc_sample(struct firefox *self, const struct tw_walk_point *point)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(tw_id));
    struct tw_value_reader in = tw_values(point->event->args, point->event->args_size);
    g_array_append_val(sites, point->event->site);
    struct tw_value caller;
    for (uint64_t left = tw_args_enter(&in, TW_VALUE_ARRAY); left > 0 && tw_value_next(&in, &caller);
         left--) {
        g_array_append_vals(sites, &(tw_id){caller.type == TW_VALUE_UINT ? (tw_id)caller.u : 0}, 1);
    }
    uint32_t stack = TW_NO_STACK;
    for (guint i = sites->len; i-- > 0;) {
        tw_id site = g_array_index(sites, tw_id, i);
        stack = tw_profile_stack(self->tables, stack, site, tw_export_site_name(self->export, site),
                                 TW_FLAW_NONE, TW_SPAN_ZONE);
    }
    add_time(self, &self->pcs.times, point->time_ns);
    add_index(self, &self->pcs.stacks, stack);
}

/* ---- Markers ---- */

/* Returns the text to append its data to. */
static GString *add_marker(struct firefox *self, uint32_t name, unsigned category, int64_t start_ns,
                           const int64_t *end_ns)
{
    struct markers *markers = &self->markers;
    add_index(self, &markers->names, name);
    add_time(self, &markers->starts, start_ns);
    if (end_ns != NULL) {
        add_time(self, &markers->ends, *end_ns);
    } else {
        add_index(self, &markers->ends, TW_NO_STACK);
    }
    add_index(self, &markers->phases, end_ns != NULL ? INTERVAL : INSTANT);
    add_index(self, &markers->categories, category);
    return tw_list_next(self->export, &markers->data);
}

static void put_args(GString *data, const char *args, enum tw_flaw flaw)
{
    if (*args == '\0' && flaw == TW_FLAW_NONE) {
        TW_JSON_LITERAL(data, "null");
        return;
    }
    TW_JSON_LITERAL(data, "{\"type\":\"Event\",\"args\":");
    tw_export_json_name(data, args, TW_FLAW_NONE);
    if (flaw != TW_FLAW_NONE) {
        g_string_append_printf(data, ",\"incomplete\":\"%s\"", tw_flaw_words[flaw]);
    }
    TW_JSON_LITERAL(data, "}");
}

static void on_span(void *context, const struct tw_walk_span *span)
{
    struct firefox *self = context;
    const struct tw_whole_span *whole = span->whole;
    GString *data = add_marker(self, tw_profile_string(self->tables, span->name, whole->flaw), whole->kind,
                               whole->start_ns, &whole->end_ns);
    put_args(data, tw_export_pairs_text(self->export, self->text, span->args), whole->flaw);
    if (is_call(span)) {
        self->now_ns = self->now_ns == INT64_MIN ? whole->start_ns : self->now_ns;
        advance(self, whole->start_ns);
        uint32_t caller = self->stacks[self->depth++];
        self->stacks[self->depth] =
            tw_profile_stack(self->tables, caller, span->site, span->name, whole->flaw, whole->kind);
    }
}

static void on_span_end(void *context, const struct tw_walk_span *span)
{
    struct firefox *self = context;
    if (is_call(span)) {
        advance(self, span->whole->end_ns);
        self->depth--;
    }
}

/* A counter holds changes, and the profiler takes its first for 0. Each change is from the level that the
 * profiler has come to, so rounding does not add up. */
static void add_count(struct firefox *self, const struct tw_walk_point *point)
{
    double change = tw_value_number(&point->value) - self->level;
    if (!tw_walk_is_plottable(self->export, &point->value) ||
        !tw_walk_is_plottable(self->export, &(struct tw_value){TW_VALUE_DOUBLE, .f = change})) {
        return;
    }
    if (self->counter_times.count == 0) {
        add_time(self, &self->counter_times, point->time_ns);
        add_index(self, &self->counter_changes, 0);
    }
    add_time(self, &self->counter_times, point->time_ns);
    tw_export_number(tw_list_next(self->export, &self->counter_changes),
                     &(struct tw_value){TW_VALUE_DOUBLE, .f = change});
    self->level += change;
    self->export->losses[TW_LOSS_NEGATIVE] += self->level < 0 && !self->was_negative;
    self->was_negative |= self->level < 0;
}

static void add_message(struct firefox *self, const struct tw_walk_point *point)
{
    tw_id site = point->event->site;
    uint32_t level = tw_profile_string(self->tables, tw_level_name(point->level), TW_FLAW_NONE);
    GString *data = add_marker(self, level, TW_CATEGORY_MESSAGE, point->time_ns, NULL);
    TW_JSON_LITERAL(data, "{\"type\":\"Message\",\"text\":");
    tw_export_json_name(data, point->name, TW_FLAW_NONE);
    TW_JSON_LITERAL(data, ",\"file\":");
    tw_export_json_name(data, tw_export_site_file(self->export, site), TW_FLAW_NONE);
    TW_JSON_LITERAL(data, ",\"line\":");
    tw_json_uint(data, tw_export_site_line(self->export, site));
    TW_JSON_LITERAL(data, "}");
}

static void on_point(void *context, const struct tw_walk_point *point)
{
    struct firefox *self = context;
    enum tw_event_kind kind = point->event->kind;
    if (kind == TW_EVENT_COUNTER) {
        add_count(self, point);
    } else if (kind == TW_EVENT_SAMPLE) {
        add_pc_sample(self, point);
    } else if (kind == TW_EVENT_MESSAGE) {
        add_message(self, point);
    } else {
        const char *args = tw_export_pairs_text(self->export, self->text, point->args);
        if (kind == TW_EVENT_FLOW) {
            g_string_printf(self->text, "id=%s, phase=%s", point->flow_id, tw_flow_phase_words[point->phase]);
            args = self->text->str;
            self->export->losses[TW_LOSS_PLAIN_FLOWS]++;
        }
        uint32_t name = tw_profile_string(self->tables, point->name, TW_FLAW_NONE);
        unsigned category = kind == TW_EVENT_FLOW ? TW_CATEGORY_FLOW : TW_CATEGORY_INSTANT;
        put_args(add_marker(self, name, category, point->time_ns, NULL), args, TW_FLAW_NONE);
    }
}

/* ---- Threads and counters ---- */

static void write_thread(struct firefox *self, const char *name, struct samples *samples,
                         struct markers *markers)
{
    struct tw_export *export = self->export;
    GString *out = export->out;
    tw_id run = self->row.run;
    bool is_main = self->main_threads[run] == 0;
    g_autofree char *process = tw_export_run_name(export, run);
    g_string_append_printf(out, "%s\n{\"name\":", self->thread_count++ > 0 ? "," : "");
    self->main_threads[run] = is_main ? self->thread_count : self->main_threads[run];
    tw_export_json_name(out, name, TW_FLAW_NONE);
    TW_JSON_LITERAL(out, ",\"processName\":");
    tw_export_json_name(out, process, TW_FLAW_NONE);
    g_string_append_printf(out,
                           ",\"pid\":\"%u\",\"tid\":%u,\"isMainThread\":%s,\"processType\":\"default\","
                           "\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,"
                           "\"unregisterTime\":null,\"pausedRanges\":[],\"showMarkersInTimeline\":true,"
                           "\"samples\":{\"length\":%" G_GUINT64_FORMAT,
                           run, self->thread_count, is_main ? "true" : "false", samples->times.count);
    tw_list_write(export, &samples->times, "time", NULL);
    tw_list_write(export, &samples->stacks, "stack", NULL);
    if (samples->weights.count > 0) {
        tw_list_write(export, &samples->weights, "weight", NULL);
        TW_JSON_LITERAL(out, ",\"weightType\":\"tracing-ms\"}");
    } else {
        TW_JSON_LITERAL(out, ",\"weight\":null,\"weightType\":\"samples\"}");
    }
    g_string_append_printf(out, ",\"markers\":{\"length\":%" G_GUINT64_FORMAT, markers->names.count);
    tw_list_write(export, &markers->names, "name", NULL);
    tw_list_write(export, &markers->starts, "startTime", NULL);
    tw_list_write(export, &markers->ends, "endTime", NULL);
    tw_list_write(export, &markers->phases, "phase", NULL);
    tw_list_write(export, &markers->categories, "category", NULL);
    tw_list_write(export, &markers->data, "data", NULL);
    TW_JSON_LITERAL(out, "}}");
}

static void write_counter(struct firefox *self)
{
    struct tw_export *export = self->export;
    GString *out = tw_list_next(export, &self->counters);
    TW_JSON_LITERAL(out, "\n{\"name\":");
    tw_export_json_name(out, self->row.name, TW_FLAW_NONE);
    TW_JSON_LITERAL(out, ",\"category\":\"Counter\",\"description\":\"\",\"display\":{\"label\":");
    tw_export_json_name(out, self->row.name, TW_FLAW_NONE);
    g_string_append_printf(
        out,
        ",\"graphType\":\"line-accumulated\",\"unit\":\"\",\"color\":\"orange\","
        "\"markerSchemaLocation\":null,"
        "\"sortWeight\":20,\"tooltipRows\":["
        "{\"type\":\"value\",\"source\":\"accumulated\",\"format\":{\"unit\":\"number\"},\"label\":\"Value\"}"
        ","
        "{\"type\":\"value\",\"source\":\"count-range\",\"format\":{\"unit\":\"number\"},\"label\":\"Range\"}"
        "]},\"pid\":\"%u\",\"mainThreadIndex\":%u,"
        "\"samples\":{\"length\":%" G_GUINT64_FORMAT,
        self->row.run, self->main_threads[self->row.run] - 1, self->counter_times.count);
    tw_list_write(export, &self->counter_times, "time", &self->counters);
    tw_list_write(export, &self->counter_changes, "count", &self->counters);
    TW_JSON_LITERAL(tw_list_more(export, &self->counters), "}}");
}

static void on_row(void *context, const struct tw_walk_row *row)
{
    struct firefox *self = context;
    self->row = *row;
    self->now_ns = INT64_MIN;
    self->level = 0;
    self->was_negative = false;
}

static void on_row_end(void *context)
{
    struct firefox *self = context;
    const struct tw_walk_row *row = &self->row;
    if (self->calls.times.count > 0) {
        add_call(self, TW_NO_STACK, self->now_ns);
        bool is_unmarked = tw_is_unmarked_handler(self->export->snapshot, row->track);
        self->export->losses[TW_LOSS_UNMARKED] += is_unmarked;
        self->export->losses[TW_LOSS_WALL_TIME] +=
            !is_unmarked && row->kind == TW_TRACK_THREAD && self->run_threads[row->run] > 1 &&
            (row->number != row->track || !tw_pauses_know(self->pauses, row->track));
    }
    /* A counter needs a thread of its process to stand under. */
    if (self->markers.names.count > 0 ||
        (self->counter_times.count > 0 && self->main_threads[row->run] == 0)) {
        write_thread(self, row->name, &self->calls, &self->markers);
    }
    if (self->pcs.times.count > 0) {
        g_autofree char *name = g_strconcat(row->name, " (samples)", NULL);
        write_thread(self, name, &self->pcs, &self->markers);
    }
    if (self->counter_times.count > 0) {
        write_counter(self);
    }
}

/* ---- The profile ---- */

static void write_meta(struct firefox *self, int64_t start_ns, int64_t end_ns)
{
    static const char *const colours[TW_CATEGORY_COUNT] = {"blue", "orange", "purple",    "green",   "yellow",
                                                           "red",  "brown",  "lightblue", "magenta", "grey"};
    static const char *const others[] = {"message", "instant", "flow", "other"};
    GString *out = self->export->out;
    g_string_append_printf(
        out,
        ",\n\"meta\":{\"preprocessedProfileVersion\":70,\"version\":36,\"product\":\"Tracewire\","
        "\"interval\":0.001,\"processType\":0,\"stackwalk\":0,\"symbolicated\":true,"
        "\"keepProfileThreadOrder\":true,\"usesOnlyOneStackType\":true,"
        "\"sourceCodeIsNotOnSearchfox\":true,\"startTime\":%" G_GINT64_FORMAT ",\"profilingStartTime\":",
        self->origin_ns / NS_PER_MS);
    tw_export_decimal(out, start_ns - self->origin_ns, NS_PER_MS, 6);
    TW_JSON_LITERAL(out, ",\"profilingEndTime\":");
    tw_export_decimal(out, end_ns - self->origin_ns, NS_PER_MS, 6);
    TW_JSON_LITERAL(
        out, ",\"markerSchema\":[{\"name\":\"Event\",\"display\":[\"marker-chart\",\"marker-table\"],"
             "\"tableLabel\":\"{marker.data.args}\",\"fields\":["
             "{\"key\":\"args\",\"label\":\"Arguments\",\"format\":\"string\"},"
             "{\"key\":\"incomplete\",\"label\":\"Incomplete\",\"format\":\"string\"}]},"
             "{\"name\":\"Message\",\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
             "\"tableLabel\":\"{marker.data.text}\",\"chartLabel\":\"{marker.data.text}\",\"fields\":["
             "{\"key\":\"text\",\"label\":\"Text\",\"format\":\"string\"},"
             "{\"key\":\"file\",\"label\":\"File\",\"format\":\"string\"},"
             "{\"key\":\"line\",\"label\":\"Line\",\"format\":\"integer\"}]}]");
    struct tw_list list = {0};
    for (unsigned i = 0; i < TW_CATEGORY_COUNT; i++) {
        const char *name = i < TW_SPAN_KIND_COUNT ? tw_span_kind_words[i] : others[i - TW_SPAN_KIND_COUNT];
        g_string_append_printf(tw_list_next(self->export, &list),
                               "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}", name,
                               colours[i]);
    }
    tw_list_write(self->export, &list, "categories", NULL);
    for (uint32_t i = 0; i < MIN(self->thread_count, SHOWN_THREADS); i++) {
        add_index(self, &list, i);
    }
    tw_list_write(self->export, &list, "initialVisibleThreads", NULL);
    TW_JSON_LITERAL(out, "}");
}

static void write_firefox(struct tw_export *export)
{
    const struct tw_overview *overview = &export->overview;
    int64_t start_ns = MAX(overview->start_ns, export->setup.query.start_ns);
    int64_t end_ns = MAX(start_ns, MIN(overview->end_ns + 1, export->setup.query.end_ns));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree uint32_t *main_threads = g_new0(uint32_t, overview->run_count + 2);
    g_autofree uint32_t *run_threads = g_new0(uint32_t, overview->run_count + 2);
    struct tw_track_info info;
    for (tw_id id = 1; id <= overview->track_count; id++) {
        if (tw_query_track(export->snapshot, id, &info) && info.track.run <= overview->run_count) {
            run_threads[info.track.run] +=
                info.track.kind == TW_TRACK_THREAD && tw_query_executor(export->snapshot, id) == id;
        }
    }
    struct firefox self = {export,
                           tw_profile_tables_new(export),
                           tw_pauses_find(export),
                           text,
                           .main_threads = main_threads,
                           .run_threads = run_threads,
                           .stacks = {TW_NO_STACK}};
    if (start_ns < 0 || start_ns > NEAR_NS) {
        /* Further down than the timeline reaches, the time to its other end would not fit. */
        self.origin_ns = MAX(start_ns / NS_PER_MS - (start_ns < 0), INT64_MIN / 2 / NS_PER_MS) * NS_PER_MS;
    }

    TW_JSON_LITERAL(export->out, "{\"libs\":[],\"threads\":[");
    tw_walk(export, &(struct tw_walker){&self, TW_ALL_SPANS, false, on_row, on_span, on_span_end, on_point,
                                        on_row_end});
    if (self.thread_count == 0) { /* the profiler refuses a profile without one */
        self.row.run = 1;
        write_thread(&self, "no events", &self.calls, &self.markers);
    }
    TW_JSON_LITERAL(export->out, "]");
    tw_list_write(export, &self.counters, "counters", NULL);
    tw_profile_tables_finish(self.tables);
    write_meta(&self, start_ns, end_ns);
    TW_JSON_LITERAL(export->out, "}\n");
    tw_pauses_free(self.pauses);
    tw_export_flush(export);
    export->losses[TW_LOSS_LARGE] = export->bytes > MAX_JSON_SIZE ? export->bytes : 0;
}

const struct tw_export_format tw_export_firefox = {
    "firefox", (const char *const[]){".firefox.json", ".profile.json", NULL}, .write = write_firefox};
