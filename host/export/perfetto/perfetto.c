/* Perfetto's protobuf. A run is a process. Its threads are threads, and so are its interrupts, since only a
 * thread can write to the log. Its other rows are tracks of the process. */
#include <xxhash.h>

#include "export/args.h"
#include "export/perfetto/packets.h"
#include "export/perfetto/schedule.h"
#include "model/names.h"

enum {
    SLICE_BEGIN = 1,
    SLICE_END,
    INSTANT,
    COUNTER
};

enum {
    STATE_CLEARED = 1,
    NEEDS_STATE
};

/* Their ids follow those of the kinds of span. */
static const char *const point_categories[] = {"message", "instant", "sample", "flow"};
enum {
    MESSAGES = TW_SPAN_KIND_COUNT,
    INSTANTS,
    SAMPLES,
    FLOWS,
    CATEGORY_COUNT
};

#define VERBOSE 2 /* the priority of TW_LEVEL_TRACE; the others follow alike */

struct perfetto {
    struct tw_export *export;
    GString *out, *text;
    int64_t shift;
    uint64_t track;
    bool is_thread;
    bool *told_runs, *told_sites;
    uint64_t bodies;
    size_t packet, event; /* that are open */
};

static uint64_t run_uuid(tw_id run)
{
    return 2 * (uint64_t)run;
}

static void open_packet(struct perfetto *self, unsigned flags)
{
    self->packet = pb_open(self->out, TRACE_PACKET);
    pb_number(self->out, PACKET_SEQUENCE, 1);
    pb_number(self->out, PACKET_FLAGS, flags);
}

/* ---- Tracks ---- */

static void tell_run(struct perfetto *self, tw_id run)
{
    GString *out = self->out;
    if (self->told_runs[run]) {
        return;
    }
    self->told_runs[run] = true;
    g_autofree char *name = tw_export_run_name(self->export, run);
    open_packet(self, 0);
    size_t track = pb_open(out, PACKET_TRACK);
    pb_number(out, TRACK_UUID, run_uuid(run));
    size_t process = pb_open(out, TRACK_PROCESS);
    pb_number(out, PROCESS_PID, run);
    pb_text(out, PROCESS_NAME, name);
    pb_close(out, process);
    pb_close(out, track);
    pb_close(out, self->packet);
}

static void on_row(void *context, const struct tw_walk_row *row)
{
    struct perfetto *self = context;
    GString *out = self->out;
    tell_run(self, row->run);
    self->track = 2 * (uint64_t)row->number + 1;
    self->is_thread = row->kind == TW_TRACK_THREAD || row->kind == TW_TRACK_INTERRUPT;
    open_packet(self, 0);
    size_t track = pb_open(out, PACKET_TRACK);
    pb_number(out, TRACK_UUID, self->track);
    if (self->is_thread) {
        size_t thread = pb_open(out, TRACK_THREAD);
        pb_number(out, THREAD_PID, row->run);
        pb_number(out, THREAD_TID, tw_perfetto_tid(self->export, row->number));
        pb_text(out, THREAD_NAME, row->name);
        pb_close(out, thread);
    } else {
        pb_number(out, TRACK_PARENT, run_uuid(row->run));
        pb_text(out, TRACK_NAME, row->name);
    }
    if (row->kind == TW_TRACK_COUNTER) {
        pb_open(out, TRACK_COUNTER);
    }
    pb_close(out, track);
    pb_close(out, self->packet);
}

/* One that records nothing may still run. */
static void tell_threads(struct perfetto *self)
{
    struct tw_export *export = self->export;
    struct tw_track_info info;
    for (tw_id id = 1; id <= export->overview.track_count; id++) {
        if (tw_export_has_track(export, id) && tw_query_track(export->snapshot, id, &info) &&
            info.track.kind == TW_TRACK_THREAD && info.track.run <= export->overview.run_count) {
            on_row(self, &(struct tw_walk_row){id, id, info.track.run, TW_TRACK_THREAD,
                                               .name = tw_export_track_name(export, id)});
            tw_export_pass_on(export);
        }
    }
}

/* ---- Interning ---- */

/* A line makes it a source location. */
static void intern(GString *out, unsigned field, uint64_t iid, const char *text, uint32_t line)
{
    size_t entry = pb_open(out, field);
    pb_number(out, INTERNED_IID, iid);
    pb_text(out, INTERNED_TEXT, text);
    if (line != 0) {
        pb_number(out, SOURCE_LINE, line);
    }
    pb_close(out, entry);
}

/* Its name and its place get its id. */
static void tell_site(struct perfetto *self, tw_id site)
{
    if (site == 0 || self->told_sites[site]) {
        return;
    }
    self->told_sites[site] = true;
    open_packet(self, NEEDS_STATE);
    size_t interned = pb_open(self->out, PACKET_INTERNED);
    intern(self->out, INTERNED_NAME, site, tw_export_site_name(self->export, site), 0);
    intern(self->out, INTERNED_SOURCE, site, tw_export_site_file(self->export, site),
           tw_export_site_line(self->export, site));
    pb_close(self->out, interned);
    pb_close(self->out, self->packet);
}

static void tell_categories(struct perfetto *self)
{
    open_packet(self, STATE_CLEARED);
    size_t interned = pb_open(self->out, PACKET_INTERNED);
    for (unsigned i = 0; i < CATEGORY_COUNT; i++) {
        intern(self->out, INTERNED_CATEGORY, i + 1,
               i < MESSAGES ? tw_span_kind_words[i] : point_categories[i - MESSAGES], 0);
    }
    pb_close(self->out, interned);
    pb_close(self->out, self->packet);
}

/* ---- Events ---- */

static void put_annotation(struct perfetto *self, unsigned field, struct tw_value_reader *in,
                           unsigned nesting)
{
    static const unsigned numbers[] = {[TW_VALUE_BOOL] = ANNOTATION_BOOL,
                                       [TW_VALUE_INT] = ANNOTATION_INT,
                                       [TW_VALUE_UINT] = ANNOTATION_UINT,
                                       [TW_VALUE_POINTER] = ANNOTATION_POINTER};
    GString *out = self->out;
    size_t annotation = pb_open(out, field);
    if (field != ANNOTATION_ELEMENT) {
        pb_text(out, ANNOTATION_NAME, tw_export_value_text(self->export, self->text, in));
    }
    struct tw_value_reader rest = *in;
    struct tw_value value;
    enum tw_value_type type = tw_value_next(&rest, &value) ? value.type : TW_VALUE_NULL;
    if (type >= TW_VALUE_BOOL && type <= TW_VALUE_POINTER) {
        pb_number(out, numbers[type], value.u);
    } else if (type == TW_VALUE_FLOAT || type == TW_VALUE_DOUBLE) {
        pb_fixed(out, ANNOTATION_REAL, value.u);
    } else if (type >= TW_VALUE_ARRAY && value.u > 0 && nesting < TW_EXPORT_MAX_NESTING) {
        for (uint64_t i = 0; i < value.u && rest.at < rest.end; i++) {
            put_annotation(self, type == TW_VALUE_MAP ? ANNOTATION_MEMBER : ANNOTATION_ELEMENT, &rest,
                           nesting + 1);
        }
    } else {
        rest = *in;
        pb_text(out, ANNOTATION_TEXT, tw_export_value_text(self->export, self->text, &rest));
    }
    *in = rest;
    pb_close(out, annotation);
}

static void annotate(struct perfetto *self, const char *name, const char *text)
{
    size_t annotation = pb_open(self->out, EVENT_ANNOTATION);
    pb_text(self->out, ANNOTATION_NAME, name);
    pb_text(self->out, ANNOTATION_TEXT, text);
    pb_close(self->out, annotation);
}

static void open_event(struct perfetto *self, unsigned type, int64_t time_ns)
{
    open_packet(self, NEEDS_STATE);
    pb_number(self->out, PACKET_TIME, (uint64_t)(time_ns + self->shift));
    self->event = pb_open(self->out, PACKET_EVENT);
    pb_number(self->out, EVENT_TYPE, type);
    pb_number(self->out, EVENT_TRACK, self->track);
}

static void close_event(struct perfetto *self)
{
    pb_close(self->out, self->event);
    pb_close(self->out, self->packet);
}

/* A NULL name is the site's. */
static void open_slice(struct perfetto *self, unsigned type, int64_t time_ns, unsigned category, tw_id site,
                       const char *name, struct tw_pairs args)
{
    site = site <= self->export->overview.site_count ? site : 0;
    tell_site(self, site);
    open_event(self, type, time_ns);
    pb_number(self->out, EVENT_CATEGORY_IID, category + 1);
    if (name == NULL && site != 0) {
        pb_number(self->out, EVENT_NAME_IID, site);
    } else {
        pb_text(self->out, EVENT_NAME, name != NULL ? name : "");
    }
    if (*tw_export_site_file(self->export, site) != '\0') {
        pb_number(self->out, EVENT_SOURCE_IID, site);
    }
    for (; args.count > 0; args.count--) {
        put_annotation(self, EVENT_ANNOTATION, &args.in, 0);
    }
}

static void on_span(void *context, const struct tw_walk_span *span)
{
    struct perfetto *self = context;
    const struct tw_whole_span *whole = span->whole;
    g_autofree char *marked =
        whole->flaw != TW_FLAW_NONE ? g_strconcat(span->name, TW_INCOMPLETE_SUFFIX, NULL) : NULL;
    const char *name = marked != NULL ? marked : span->site == 0 ? span->name : NULL;
    open_slice(self, SLICE_BEGIN, whole->start_ns, whole->kind, span->site, name, span->args);
    if (marked != NULL) {
        annotate(self, "incomplete", tw_flaw_words[whole->flaw]);
    }
    close_event(self);
}

static void on_span_end(void *context, const struct tw_walk_span *span)
{
    open_event(context, SLICE_END, span->whole->end_ns);
    close_event(context);
}

static void put_counter(struct perfetto *self, const struct tw_walk_point *point)
{
    struct tw_value value = point->value;
    if (!tw_walk_is_plottable(self->export, &value)) {
        return;
    }
    open_event(self, COUNTER, point->time_ns);
    if (value.type == TW_VALUE_DOUBLE || (value.type == TW_VALUE_UINT && value.u > INT64_MAX)) {
        value.f = tw_value_number(&value);
        pb_fixed(self->out, EVENT_REAL, value.u);
    } else {
        pb_number(self->out, EVENT_INTEGER, value.u);
    }
    close_event(self);
}

/* An instant, which on a thread is also a line of the log. */
static void put_message(struct perfetto *self, const struct tw_walk_point *point)
{
    GString *out = self->out;
    tw_id site = point->event->site;
    open_slice(self, INSTANT, point->time_ns, MESSAGES, site, point->name, point->args);
    annotate(self, "level", tw_level_name(point->level));
    if (!self->is_thread) {
        close_event(self);
        return;
    }
    size_t log = pb_open(out, EVENT_LOG);
    pb_number(out, LOG_BODY_IID, ++self->bodies);
    pb_number(out, LOG_PRIORITY, VERBOSE + point->level);
    if (*tw_export_site_file(self->export, site) != '\0') {
        pb_number(out, LOG_SOURCE_IID, site);
    }
    pb_close(out, log);
    pb_close(out, self->event);
    size_t interned = pb_open(out, PACKET_INTERNED);
    intern(out, INTERNED_BODY, self->bodies, point->name, 0);
    pb_close(out, interned);
    pb_close(out, self->packet);
}

static void on_point(void *context, const struct tw_walk_point *point)
{
    struct perfetto *self = context;
    enum tw_event_kind kind = point->event->kind;
    if (kind == TW_EVENT_COUNTER) {
        put_counter(self, point);
        return;
    }
    if (kind == TW_EVENT_MESSAGE) {
        put_message(self, point);
        return;
    }
    unsigned category = kind == TW_EVENT_FLOW ? FLOWS : kind == TW_EVENT_SAMPLE ? SAMPLES : INSTANTS;
    tw_id site = point->event->site;
    open_slice(self, INSTANT, point->time_ns, category, site, site != 0 ? NULL : point->name, point->args);
    if (kind == TW_EVENT_FLOW) {
        uint64_t seed = XXH3_64bits(point->name, strlen(point->name));
        annotate(self, "id", point->flow_id);
        pb_fixed(self->out, point->phase == TW_FLOW_END ? EVENT_FLOW_END : EVENT_FLOW,
                 XXH3_64bits_withSeed(point->flow_id, strlen(point->flow_id), seed));
    }
    close_event(self);
    self->export->losses[TW_LOSS_PLAIN_SAMPLES] += kind == TW_EVENT_SAMPLE;
}

static void write_perfetto(struct tw_export *export)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree bool *told_runs = g_new0(bool, export->overview.run_count + 1);
    g_autofree bool *told_sites = g_new0(bool, export->overview.site_count + 1);
    struct perfetto self = {
        export, export->out, text, tw_export_shift(export), .told_runs = told_runs, .told_sites = told_sites};
    tell_categories(&self);
    tell_threads(&self);
    tw_perfetto_schedule(export, self.shift);
    tw_walk(export, &(struct tw_walker){&self, TW_ALL_SPANS & ~(1u << TW_SPAN_RUNNING), false, on_row,
                                        on_span, on_span_end, .point = on_point});
}

const struct tw_export_format tw_export_perfetto = {
    "perfetto", (const char *const[]){".pftrace", ".perfetto-trace", ".perfetto", ".pb", NULL},
    .write = write_perfetto};
