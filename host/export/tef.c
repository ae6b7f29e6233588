/* The Trace Event Format. A run is a process and a row a thread. Spans are `X` events, a parent before its
 * children. Metadata events named tracewire_* and each event's `cat` and `id` are for decode/tef/exported.c.
 */
#include <math.h>
#include <stdlib.h>

#include "export/args.h"
#include "export/json_text.h"
#include "model/names.h"

/* Within this, the next double is still nearest to the same nanosecond. */
#define EXACT_NS (INT64_C(1) << 50)

struct tef {
    struct tw_export *export;
    GString *out, *text;
    GString *place;   /* the row's pid and tid */
    GString *counter; /* the row's name, and an id if an earlier counter of its run has that name */
    GHashTable *counters;
    bool *told_sites;
};

static void put_members(struct tef *self, struct tw_value_reader *in, uint64_t count, unsigned nesting);

static void put_value(struct tef *self, struct tw_value_reader *in, unsigned nesting)
{
    GString *out = self->out;
    struct tw_value_reader rest = *in;
    struct tw_value value = {.type = TW_VALUE_NULL};
    tw_value_next(&rest, &value);
    bool is_real = value.type == TW_VALUE_FLOAT || value.type == TW_VALUE_DOUBLE;
    if (value.type == TW_VALUE_INT || value.type == TW_VALUE_UINT || (is_real && isfinite(value.f))) {
        tw_export_number(out, &value);
    } else if (value.type == TW_VALUE_NULL || value.type == TW_VALUE_BOOL) {
        tw_json_value(out, &value, &rest);
    } else if (value.type == TW_VALUE_MAP && nesting < TW_EXPORT_MAX_NESTING) {
        TW_JSON_LITERAL(out, "{");
        put_members(self, &rest, value.u, nesting + 1);
        TW_JSON_LITERAL(out, "}");
    } else if (value.type == TW_VALUE_ARRAY && nesting < TW_EXPORT_MAX_NESTING) {
        TW_JSON_LITERAL(out, "[");
        for (uint64_t i = 0; i < value.u && rest.at < rest.end; i++) {
            tw_json_raw(out, ",", i > 0);
            put_value(self, &rest, nesting + 1);
        }
        TW_JSON_LITERAL(out, "]");
    } else {
        tw_export_json_name(out, tw_export_value_text(self->export, self->text, in), TW_FLAW_NONE);
        return;
    }
    in->at = rest.at > in->at ? rest.at : in->end;
}

static void put_members(struct tef *self, struct tw_value_reader *in, uint64_t count, unsigned nesting)
{
    for (uint64_t i = 0; i < count && in->at < in->end; i++) {
        tw_json_raw(self->out, ",", i > 0);
        tw_export_json_name(self->out, tw_export_value_text(self->export, self->text, in), TW_FLAW_NONE);
        TW_JSON_LITERAL(self->out, ":");
        put_value(self, in, nesting);
    }
}

static void put_word(GString *out, const char *word)
{
    tw_json_raw(out, word, strlen(word));
}

/* Perfetto reads microseconds into a double, multiplies and truncates. That would take a nanosecond off about
 * one time in a hundred, and nest a span in the one before it. Those get the next double up. */
static void put_time(GString *out, int64_t ns)
{
    double us = (double)ns / 1000;
    if (llabs(ns) < EXACT_NS && (int64_t)(us * 1000) != ns) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        put_word(out, g_ascii_dtostr(text, sizeof text, nextafter(us, 2 * us)));
    } else {
        tw_export_decimal(out, ns, 1000, 3);
    }
}

static void put_rest(GString *out, const char *key, int8_t rest)
{
    if (rest != 0) {
        put_word(out, key);
        tw_json_int(out, rest);
    }
}

/* Up to the name's value. */
static void begin_event(struct tef *self, char phase, const char *category, int64_t time_ns, int8_t rest)
{
    GString *out = self->out;
    TW_JSON_LITERAL(out, ",\n{\"ph\":\"");
    tw_json_raw(out, &phase, 1);
    TW_JSON_LITERAL(out, "\",\"cat\":\"");
    put_word(out, category);
    TW_JSON_LITERAL(out, "\",\"ts\":");
    put_time(out, time_ns);
    put_rest(out, ",\"ts_rest\":", rest);
    tw_json_raw(out, self->place->str, self->place->len);
    TW_JSON_LITERAL(out, ",\"name\":");
}

static void end_event(struct tef *self, tw_id id, struct tw_pairs args, enum tw_flaw flaw)
{
    GString *out = self->out;
    if (id != 0) {
        TW_JSON_LITERAL(out, ",\"id\":");
        tw_json_uint(out, id);
    }
    if (args.count > 0 || flaw != TW_FLAW_NONE) {
        TW_JSON_LITERAL(out, ",\"args\":{");
        if (flaw != TW_FLAW_NONE) {
            g_string_append_printf(out, "\"tracewire_incomplete\":\"%s\"%s", tw_flaw_words[flaw],
                                   args.count > 0 ? "," : "");
        }
        put_members(self, &args.in, args.count, 0);
        TW_JSON_LITERAL(out, "}");
    }
    TW_JSON_LITERAL(out, "}");
}

/* Up to the end of `args.name`. */
static void begin_metadata(struct tef *self, const char *kind, const char *name)
{
    g_string_append_printf(self->out,
                           ",\n{\"ph\":\"M\"%s,\"name\":\"%s\",\"args\":{\"name\":", self->place->str, kind);
    tw_export_json_name(self->out, name, TW_FLAW_NONE);
}

static void tell_site(struct tef *self, tw_id site)
{
    if (site == 0 || site > self->export->overview.site_count || self->told_sites[site]) {
        return;
    }
    self->told_sites[site] = true;
    begin_metadata(self, "tracewire_site", tw_export_site_name(self->export, site));
    TW_JSON_LITERAL(self->out, ",\"file\":");
    tw_export_json_name(self->out, tw_export_site_file(self->export, site), TW_FLAW_NONE);
    g_string_append_printf(self->out, ",\"line\":%u,\"id\":%u}}", tw_export_site_line(self->export, site),
                           site);
}

static void on_row(void *context, const struct tw_walk_row *row)
{
    struct tef *self = context;
    g_string_printf(self->place, ",\"pid\":%u,\"tid\":%u", row->run, row->number);
    if (row->opens_run) {
        g_autofree char *name = tw_export_run_name(self->export, row->run);
        begin_metadata(self, "process_name", name);
        TW_JSON_LITERAL(self->out, "}}");
    }
    tw_export_json_name(g_string_truncate(self->counter, 0), row->name, TW_FLAW_NONE);
    if (row->kind != TW_TRACK_COUNTER) {
        begin_metadata(self, "thread_name", row->name);
        g_string_append_printf(self->out, ",\"kind\":\"%s\"}}", tw_track_kind_name(row->kind));
    } else if (!g_hash_table_add(self->counters, g_strdup_printf("%u %s", row->run, row->name))) {
        g_string_append_printf(self->counter, ",\"id\":\"%u\"", row->number);
    }
}

static void on_span(void *context, const struct tw_walk_span *span)
{
    struct tef *self = context;
    const struct tw_whole_span *whole = span->whole;
    tell_site(self, span->site);
    begin_event(self, 'X', tw_span_kind_words[whole->kind], whole->start_ns, span->start_rest);
    tw_export_json_name(self->out, span->name, whole->flaw);
    TW_JSON_LITERAL(self->out, ",\"dur\":");
    put_time(self->out, whole->end_ns - whole->start_ns);
    put_rest(self->out, ",\"end_rest\":", span->end_rest);
    end_event(self, whole->label, span->args, whole->flaw);
    self->export->losses[TW_LOSS_PLAIN_SWITCHES] += whole->kind == TW_SPAN_RUNNING;
}

static void begin_instant(struct tef *self, const char *category, const struct tw_walk_point *point)
{
    begin_event(self, 'i', category, point->time_ns, point->rest);
    tw_export_json_name(self->out, point->name, TW_FLAW_NONE);
    TW_JSON_LITERAL(self->out, ",\"s\":\"t\"");
}

static void put_message(struct tef *self, const struct tw_walk_point *point)
{
    tw_id site = point->event->site;
    begin_instant(self, "message", point);
    TW_JSON_LITERAL(self->out, ",\"args\":{\"level\":\"");
    put_word(self->out, tw_level_name(point->level));
    TW_JSON_LITERAL(self->out, "\",\"file\":");
    tw_export_json_name(self->out, tw_export_site_file(self->export, site), TW_FLAW_NONE);
    TW_JSON_LITERAL(self->out, ",\"line\":");
    tw_json_uint(self->out, tw_export_site_line(self->export, site));
    TW_JSON_LITERAL(self->out, "}}");
}

/* A reader drops a flow event that no slice encloses, so each gets an instant to hold on to. */
static void put_flow(struct tef *self, const struct tw_walk_point *point)
{
    static const char phases[] = {[TW_FLOW_STEP] = 't', [TW_FLOW_BEGIN] = 's', [TW_FLOW_END] = 'f'};
    begin_instant(self, "flow", point);
    TW_JSON_LITERAL(self->out, "}");
    begin_event(self, phases[point->phase], "flow", point->time_ns, point->rest);
    tw_export_json_name(self->out, point->name, TW_FLAW_NONE);
    TW_JSON_LITERAL(self->out, ",\"bp\":\"e\",\"id\":");
    tw_export_json_name(self->out, point->flow_id, TW_FLAW_NONE);
    TW_JSON_LITERAL(self->out, "}");
}

static void on_point(void *context, const struct tw_walk_point *point)
{
    struct tef *self = context;
    enum tw_event_kind kind = point->event->kind;
    if (kind == TW_EVENT_MESSAGE) {
        put_message(self, point);
    } else if (kind == TW_EVENT_FLOW) {
        put_flow(self, point);
    } else if (kind != TW_EVENT_COUNTER) {
        begin_instant(self, kind == TW_EVENT_SAMPLE ? "sample" : "instant", point);
        end_event(self, 0, point->args, TW_FLAW_NONE);
        self->export->losses[TW_LOSS_PLAIN_SAMPLES] += kind == TW_EVENT_SAMPLE;
    } else if (tw_walk_is_plottable(self->export, &point->value)) {
        begin_event(self, 'C', "counter", point->time_ns, point->rest);
        tw_json_raw(self->out, self->counter->str, self->counter->len);
        TW_JSON_LITERAL(self->out, ",\"args\":{\"value\":");
        tw_export_number(self->out, &point->value);
        TW_JSON_LITERAL(self->out, "}}");
    }
}

static void write_tef(struct tw_export *export)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) place = g_string_new(NULL);
    g_autoptr(GString) counter = g_string_new(NULL);
    g_autoptr(GHashTable) counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *told_sites = g_new0(bool, export->overview.site_count + 1);
    struct tef self = {export, export->out, text, place, counter, counters, .told_sites = told_sites};
    tw_export_choose_rate(export);
    g_string_append_printf(
        self.out,
        "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"name\":\"tracewire_export\","
        "\"args\":{\"version\":1,\"clock_hz\":%" G_GUINT64_FORMAT "}}",
        export->rate);
    tw_walk(export,
            &(struct tw_walker){&self, TW_ALL_SPANS, .row = on_row, .span = on_span, .point = on_point});
    TW_JSON_LITERAL(self.out, "\n],\"displayTimeUnit\":\"ns\"}\n");
}

const struct tw_export_format tw_export_tef = {"tef", (const char *const[]){".json", ".tef", NULL},
                                               .max_text = TW_EXPORT_MAX_TEXT, .write = write_tef};
