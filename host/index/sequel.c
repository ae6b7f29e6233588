#include "index/sequel.h"

#include "index/writer.h"
#include "model/value.h"
#include "store/clock.h"

/* What crosses a seam on one track. */
struct crossing {
    GByteArray *value; /* the arguments of its last COUNTER event; NULL if it has had none */
    tw_id value_site;
    struct tw_stack waiting; /* the spans that were open, until they are opened again */
    bool is_due;             /* these are yet to be written */

    uint64_t reopened_below; /* a span with a lower serial began in an earlier file; 0 if none is open */
    uint32_t zones_inside;   /* that began after the seam, and are open */
};

struct seam {
    uint64_t tick;
    struct tw_tally before; /* what the earlier files hold */
};

struct tw_sequel {
    struct tw_sink sink; /* first */
    struct tw_trace *trace;
    GArray *crossings; /* by track id */
    GArray *seams;     /* by run id - 1, for the runs of earlier files */
    bool is_settled;
};

static struct tw_sink *inner(struct tw_sink *sink)
{
    return &((struct tw_sequel *)sink)->trace->sink;
}

static struct crossing *crossing_of(const struct tw_sequel *self, tw_id track)
{
    return track < self->crossings->len ? &g_array_index(self->crossings, struct crossing, track) : NULL;
}

static struct tw_stream *stream_of(const struct tw_sequel *self, tw_id track)
{
    return tw_stream_get(self->trace, tw_track_stream(track));
}

static void pass(struct tw_sequel *self, const struct tw_event *events, size_t count)
{
    self->trace->sink.events(&self->trace->sink, events, count);
}

/* ---- A track's state ---- */

/* `next` is the time of the track's first event in this file. */
static void write_state(struct tw_sequel *self, tw_id track, uint64_t next)
{
    struct crossing *crossing = crossing_of(self, track);
    tw_id run = tw_catalog_stream_run(&self->trace->catalog, tw_track_stream(track));
    crossing->is_due = false;
    if (run == 0) { /* the file could not take the definitions */
        return;
    }
    uint64_t time = MIN(g_array_index(self->seams, struct seam, run - 1).tick, next);
    if (crossing->value != NULL && time < next) {
        const GByteArray *value = crossing->value;
        pass(self,
             &(struct tw_event){time, value->data, value->len, track, crossing->value_site, TW_EVENT_COUNTER},
             1);
    }
    for (uint32_t i = 0; i < crossing->waiting.depth; i++) {
        const struct tw_open_span *span = &crossing->waiting.spans[i];
        struct tw_event begin = {time, NULL, 0, track, span->label, span->kind};
        uint8_t thread[1 + TW_VARINT_MAX];
        if (span->kind == TW_EVENT_SWITCH) {
            uint8_t *end = tw_value_put_head(thread, (struct tw_value){TW_VALUE_UINT, .u = span->label});
            begin = (struct tw_event){time, thread, (uint32_t)(end - thread), track, 0, TW_EVENT_SWITCH};
        }
        pass(self, &begin, 1);
        crossing->reopened_below = self->trace->next_serial;
    }
    tw_stack_clear(&crossing->waiting);
}

void tw_sequel_settle(struct tw_sequel *sequel)
{
    for (tw_id track = 1; !sequel->is_settled && track < sequel->crossings->len; track++) {
        if (crossing_of(sequel, track)->is_due) {
            write_state(sequel, track, UINT64_MAX);
        }
    }
    sequel->is_settled = true;
}

static bool may_end_reopened(struct crossing *crossing, enum tw_event_kind kind)
{
    switch (kind) {
    case TW_EVENT_ZONE_BEGIN:
        crossing->zones_inside++;
        return false;
    case TW_EVENT_ZONE_END:
    case TW_EVENT_CUT:
        if (crossing->zones_inside == 0) {
            return true;
        }
        crossing->zones_inside--;
        return false;
    case TW_EVENT_IRQ_EXIT:
    case TW_EVENT_SWITCH:
    case TW_EVENT_FRAME:
    case TW_EVENT_STATE:
        return true;
    default:
        return false;
    }
}

/* A span that was opened again has not its true length here, so it is cut where it would have ended. */
static void pass_ending(struct tw_sequel *self, struct crossing *crossing, struct tw_event event)
{
    struct tw_stream *stream = stream_of(self, event.track);
    const struct tw_stack *stack = stream != NULL ? &stream->stack : NULL;
    if (stack == NULL || stack->depth == 0 || stack->spans[0].serial >= crossing->reopened_below) {
        crossing->reopened_below = 0; /* a gap has cut them */
    } else if (event.kind == TW_EVENT_ZONE_END) {
        const struct tw_open_span *top = &stack->spans[stack->depth - 1];
        if (top->kind == TW_EVENT_ZONE_BEGIN && top->serial < crossing->reopened_below) {
            event.kind = TW_EVENT_CUT;
        }
    } else if (event.kind != TW_EVENT_CUT) {
        tw_stream_cut(stream, TW_RECORD_CUT, event.time);
        crossing->reopened_below = 0;
        if (event.kind == TW_EVENT_IRQ_EXIT) {
            return;
        }
    }
    pass(self, &event, 1);
}

static void on_events(struct tw_sink *sink, const struct tw_event *events, size_t count)
{
    struct tw_sequel *self = (struct tw_sequel *)sink;
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) {
        const struct tw_event *event = &events[i];
        struct crossing *crossing = crossing_of(self, event->track);
        if (crossing == NULL) {
            continue;
        }
        if (crossing->is_due) {
            pass(self, events + passed, i - passed);
            passed = i;
            write_state(self, event->track, event->time);
        }
        if (event->kind == TW_EVENT_COUNTER) {
            crossing->value = crossing->value != NULL ? crossing->value : g_byte_array_new();
            g_byte_array_append(g_byte_array_set_size(crossing->value, 0), event->args, event->args_size);
            crossing->value_site = event->site;
        } else if (crossing->reopened_below != 0 && may_end_reopened(crossing, event->kind)) {
            pass(self, events + passed, i - passed);
            passed = i + 1;
            pass_ending(self, crossing, *event);
        }
    }
    pass(self, events + passed, count - passed);
}

/* ---- The rest of the sink ---- */

static tw_id on_run(struct tw_sink *sink, const struct tw_run *run)
{
    tw_sequel_settle((struct tw_sequel *)sink);
    return inner(sink)->run(inner(sink), run);
}

static void on_clock(struct tw_sink *sink, tw_id run, const struct tw_clock_point *point)
{
    inner(sink)->clock(inner(sink), run, point);
}

static tw_id on_track(struct tw_sink *sink, tw_id id, const struct tw_track *track)
{
    struct tw_sequel *self = (struct tw_sequel *)sink;
    id = inner(sink)->track(inner(sink), id, track);
    g_array_set_size(self->crossings, self->trace->catalog.tracks.count + 1);
    return id;
}

static tw_id on_site(struct tw_sink *sink, tw_id id, const struct tw_site *site)
{
    return inner(sink)->site(inner(sink), id, site);
}

static void on_gap(struct tw_sink *sink, const struct tw_gap *gap)
{
    tw_sequel_settle((struct tw_sequel *)sink);
    inner(sink)->gap(inner(sink), gap);
}

static void on_notice(struct tw_sink *sink, const struct tw_notice *notice)
{
    inner(sink)->notice(inner(sink), notice);
}

static void on_tally(struct tw_sink *sink, tw_id run, const struct tw_tally *tally)
{
    const GArray *seams = ((struct tw_sequel *)sink)->seams;
    struct tw_tally own = *tally;
    if (run - 1 < seams->len) {
        const struct tw_tally *before = &g_array_index(seams, struct seam, run - 1).before;
        own.events -= MIN(own.events, before->events);
        own.lost -= MIN(own.lost, before->lost);
        own.bytes -= MIN(own.bytes, before->bytes);
    }
    inner(sink)->tally(inner(sink), run, &own);
}

static void on_document(struct tw_sink *sink, const char *name, const char *json_text)
{
    inner(sink)->document(inner(sink), name, json_text);
}

/* ---- The seam ---- */

/* Only the end of the clock map, so that it does not grow from file to file. A run without one lay after the
 * run before it, whose length the new file does not know. */
static void copy_clock(struct tw_sink *to, tw_id id, const struct tw_run_entry *run)
{
    uint32_t from = 0;
    while (from + 2 < run->point_count && run->points[from + 2].tick <= run->progress.last) {
        from++;
    }
    for (; from < run->point_count; from++) {
        to->clock(to, id, &run->points[from]);
    }
    if (run->point_count == 0 && run->previous != 0) {
        to->clock(to, id, &(struct tw_clock_point){.tick = run->progress.first, .ns = run->start_ns});
    }
}

static void copy_runs(struct tw_sequel *self, struct tw_trace *old)
{
    struct tw_sink *to = &self->trace->sink;
    tw_streams_stretch_runs(old);
    tw_clock_place(&old->catalog);
    g_array_set_size(self->seams, old->catalog.run_count);
    for (tw_id id = 1; id <= old->catalog.run_count; id++) {
        const struct tw_run_entry *run = tw_catalog_run(&old->catalog, id);
        struct seam *seam = &g_array_index(self->seams, struct seam, id - 1);
        seam->tick = run->progress.last;
        seam->before.events += run->progress.tally.events;
        seam->before.lost += run->progress.tally.lost;
        seam->before.bytes += run->progress.tally.bytes;

        struct tw_run rest = *run->run;
        rest.first_tick = seam->tick;
        to->run(to, &rest);
        copy_clock(to, id, run);
    }
}

/* Sites that were redefined may be alike, and still need an id each. So each is first defined as unique. */
static void copy_definitions(struct tw_sink *to, const struct tw_catalog *old)
{
    for (tw_id id = 1; id <= old->tracks.count; id++) {
        to->track(to, 0, tw_catalog_track(old, id));
    }
    for (tw_id id = 1; id <= old->sites.count; id++) {
        const struct tw_site *site = tw_catalog_site(old, id);
        if (to->site(to, 0, site) != id) {
            g_autofree char *unique = g_uuid_string_random();
            to->site(to, to->site(to, 0, &(struct tw_site){.name = unique, .file = ""}), site);
        }
    }
    for (uint32_t i = 0; i < old->documents.count; i++) {
        const struct tw_document *document = tw_table_get(&old->documents, i);
        to->document(to, document->name, document->json_text);
    }
}

static void take_over_tracks(struct tw_sequel *self, const struct tw_trace *old)
{
    for (tw_id track = 1; track < self->crossings->len; track++) {
        tw_stream_id id = tw_track_stream(track);
        const struct tw_stream *stream = id < old->streams->len ? old->streams->pdata[id] : NULL;
        struct crossing *crossing = crossing_of(self, track);
        crossing->reopened_below = crossing->zones_inside = 0;
        if (stream != NULL && !tw_catalog_run(&old->catalog, stream->run)->progress.ended) {
            uint32_t depth = stream->stack.depth;
            crossing->waiting = (struct tw_stack){
                g_memdup2(stream->stack.spans, depth * sizeof(struct tw_open_span)), depth, depth};
            crossing->is_due = true;
        }
    }
    self->is_settled = false;
}

uint32_t tw_sequel_turn(struct tw_sequel *sequel, struct tw_trace *next)
{
    tw_sequel_settle(sequel);
    struct tw_trace *old = sequel->trace;
    sequel->trace = next;
    copy_runs(sequel, old);
    copy_definitions(&next->sink, &old->catalog);
    take_over_tracks(sequel, old);

    uint32_t gaps = 0;
    for (tw_id id = 1; id <= old->catalog.run_count; id++) {
        const struct tw_progress *progress = &tw_catalog_run(&old->catalog, id)->progress;
        if (!progress->ended) {
            next->sink.gap(&next->sink, &(struct tw_gap){.run = id,
                                                         .cause = TW_GAP_JOINED,
                                                         .start = progress->last,
                                                         .end = progress->last});
            gaps++;
        }
    }
    return gaps;
}

/* ---- Its life ---- */

static void clear_crossing(void *element)
{
    struct crossing *crossing = element;
    g_clear_pointer(&crossing->value, g_byte_array_unref);
    tw_stack_clear(&crossing->waiting);
}

struct tw_sequel *tw_sequel_new(struct tw_trace *first)
{
    struct tw_sequel *self = g_new(struct tw_sequel, 1);
    *self = (struct tw_sequel){
        .sink = {on_run, on_clock, on_track, on_site, on_events, on_gap, on_notice, on_tally, on_document},
        .trace = first,
        .crossings = g_array_new(false, true, sizeof(struct crossing)),
        .seams = g_array_new(false, true, sizeof(struct seam)),
        .is_settled = true,
    };
    g_array_set_clear_func(self->crossings, clear_crossing);
    return self;
}

void tw_sequel_free(struct tw_sequel *sequel)
{
    g_array_unref(sequel->crossings);
    g_array_unref(sequel->seams);
    g_free(sequel);
}

struct tw_sink *tw_sequel_sink(struct tw_sequel *sequel)
{
    return &sequel->sink;
}

uint64_t tw_sequel_written(const struct tw_sequel *sequel)
{
    return tw_file_end(sequel->trace->file);
}

uint64_t tw_sequel_unwritten(const struct tw_sequel *sequel)
{
    return sequel->trace->block_memory + sequel->trace->entries->len;
}
