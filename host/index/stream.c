#include "index/writer.h"
#include "store/shared.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

#define LEAST_PLAIN 6 /* events in a row, for their own loop to be worth entering */

struct tw_stream *tw_stream_get(struct tw_trace *trace, tw_stream_id id)
{
    if (id < trace->streams->len && trace->streams->pdata[id] != NULL) {
        return trace->streams->pdata[id];
    }
    tw_id run = tw_catalog_stream_run(&trace->catalog, id);
    if (run == 0) {
        return NULL;
    }
    struct tw_stream *stream = g_new(struct tw_stream, 1);
    *stream = (struct tw_stream){
        .trace = trace,
        .id = id,
        .run = run,
        .ticks_per_second = tw_catalog_run(&trace->catalog, run)->run->ticks_per_second,
        .in_order_to = UINT64_MAX,
    };
    g_ptr_array_set_size(trace->streams, (gint)MAX(trace->streams->len, id + 1));
    trace->streams->pdata[id] = stream;
    return stream;
}

void tw_stream_free(struct tw_stream *stream)
{
    if (stream != NULL) {
        tw_stack_clear(&stream->stack);
        tw_block_clear(&stream->block);
        tw_summary_clear(&stream->running);
        tw_shared_release(stream->roots);
        g_free(stream);
    }
}

void tw_stream_mark_changed(struct tw_stream *stream)
{
    if (!stream->changed) {
        stream->changed = stream->trace->changed = true;
        g_ptr_array_add(stream->trace->changed_streams, stream);
    }
}

/* A gap cuts the state of every thread, which would swamp the count. */
static ALWAYS_INLINE bool is_a_loss(const struct tw_span *span)
{
    return span->ending == TW_CUT && span->opened->kind != TW_EVENT_STATE;
}

static ALWAYS_INLINE void count_span(void *context, const struct tw_span *span)
{
    struct tw_stream *stream = context;
    if (is_a_loss(span)) {
        stream->trace->totals.incomplete_spans++;
    }
    if (tw_span_is_counted(span)) {
        tw_durations_add(&stream->trace->durations, span, tw_stream_owner(stream->id),
                         stream->ticks_per_second);
    }
}

static ALWAYS_INLINE void count_new_span(void *context, const struct tw_span *span)
{
    struct tw_stream *stream = context;
    struct tw_bounds *bounds = &stream->block.bounds;
    bounds->reach = MIN(bounds->reach, span->opened->start);
    bounds->depth = MAX(bounds->depth, span->depth + 1);
    tw_summary_add_span(&stream->running, span);
    count_span(stream, span);
}

static __attribute__((noinline)) void count_point(struct tw_stream *stream, const struct tw_record *record)
{
    if (record->kind == TW_EVENT_MESSAGE) {
        tw_catalog_count_messages(&stream->trace->catalog, record->site, 1);
    }
    if (stream->running.rows != NULL) {
        tw_summary_add_point(&stream->running, &stream->trace->catalog, *record);
    }
}

static ALWAYS_INLINE void count_record(struct tw_stream *stream, const struct tw_record *record,
                                       tw_span_handler *closed)
{
    stream->time = record->time;
    if (G_UNLIKELY(record->kind == TW_EVENT_ZONE_BEGIN && stream->stack.depth == TW_MAX_DEPTH) &&
        stream->trace->too_deep == 0) {
        stream->trace->too_deep = tw_stream_owner(stream->id);
    }
    if (tw_is_point(record->kind)) {
        const struct tw_record copy = *record; /* as in tw_stack_step */
        count_point(stream, &copy);
    } else if (!tw_stack_step(&stream->stack, record, closed, stream)) {
        stream->trace->totals.unmatched_ends++;
    }
}

/* Publishing leaves a block without room, so this is also where a stream is noted as changed and active. */
static __attribute__((noinline)) bool make_room(struct tw_stream *stream, uint64_t time)
{
    struct tw_trace *trace = stream->trace;
    struct tw_block_builder *block = &stream->block;
    if (trace->block_memory > TW_BLOCK_MEMORY_BUDGET) {
        tw_save_blocks(trace);
    } else if (tw_block_is_full(block)) {
        size_t ops_size = (size_t)(block->ops.at - block->ops.start);
        size_t times_size = (size_t)(block->times.at - block->times.start);
        tw_save_block(stream);
        tw_block_expect(block, ops_size, times_size);
    }
    if (tw_trace_failed(trace)) {
        return false;
    }
    if (block->bounds.count == 0) {
        tw_block_begin(block, &(struct tw_record){.time = time, .serial = trace->next_serial});
        tw_stack_put(block->open_spans, &stream->stack);
    }
    tw_block_reserve(block);
    trace->block_memory -= stream->block_memory;
    trace->block_memory += stream->block_memory = tw_block_memory(block);
    trace->unflushed = true;
    tw_stream_mark_changed(stream);
    tw_stream_mark_active(stream);
    return true;
}

static ALWAYS_INLINE bool add_record(struct tw_stream *stream, struct tw_record record)
{
    if (stream->block.room == 0 && !make_room(stream, record.time)) {
        return false;
    }
    record.serial = stream->trace->next_serial++;
    tw_block_add(&stream->block, &record);
    count_record(stream, &record, count_new_span);
    return true;
}

static bool add_other_record(struct tw_stream *stream, struct tw_record record)
{
    bool added = add_record(stream, record);
    stream->block_cuts += added;
    return added;
}

void tw_stream_cut(struct tw_stream *stream, unsigned kind, uint64_t time)
{
    if (stream->stack.depth > 0) {
        add_other_record(stream, (struct tw_record){.time = MAX(time, stream->time), .kind = kind});
    }
}

void tw_stream_add_gap(struct tw_stream *stream, const struct tw_gap *gap)
{
    uint8_t args[TW_GAP_PACKED_MAX];
    struct tw_record record = {gap->end, 0, args, tw_gap_pack(gap, args), 0, TW_RECORD_GAP};
    if (add_other_record(stream, record)) {
        stream->block.bounds.reach = MIN(stream->block.bounds.reach, gap->start);
        stream->trace->totals.gaps++;
    }
}

/* Nothing tells whether an end in late data belongs to a span that was open before it, nor the other way
 * round when the track has caught up. So spans are cut at both seams. */
static __attribute__((noinline)) void cross_seam(struct tw_stream *stream, uint64_t time)
{
    tw_stream_cut(stream, TW_RECORD_CUT, stream->time);
    if (time > stream->in_order_to) {
        stream->in_order_to = UINT64_MAX;
    } else if (stream->in_order_to == UINT64_MAX) {
        stream->in_order_to = stream->time;
    }
}

static __attribute__((noinline)) void refuse(struct tw_trace *trace, const struct tw_event *event)
{
    const char *name = tw_file_name(trace->file);
    if (event->args_size > TW_MAX_ARGS_SIZE) {
        tw_fail(&trace->refusal, TW_ERR_UNSUPPORTED,
                "%s: an event has %u bytes of arguments, but the limit is %u", name, event->args_size,
                TW_MAX_ARGS_SIZE);
    } else if (event->time == UINT64_MAX) {
        tw_fail(&trace->refusal, TW_ERR_UNSUPPORTED,
                "%s: an event's time is past the limit of 2^64 - 2 ticks", name);
    } else {
        tw_fail(&trace->refusal, TW_ERR_CORRUPT,
                "%s: an event has an undefined track (%u), site (%u) or kind (%u)", name, event->track,
                event->site, event->kind);
    }
}

static __attribute__((noinline)) bool add_any_event(struct tw_stream *stream, const struct tw_event *event)
{
    return add_record(
        stream, (struct tw_record){event->time, 0, event->args, event->args_size, event->site, event->kind});
}

/* Nearly all events are the two ends of a plain zone. Spelling those out gives each code of its own. */
static ALWAYS_INLINE bool add_event(struct tw_stream *stream, const struct tw_event *event)
{
    if (event->args_size == 0 && event->kind == TW_EVENT_ZONE_BEGIN) {
        return add_record(stream, (struct tw_record){
                                      .time = event->time, .site = event->site, .kind = TW_EVENT_ZONE_BEGIN});
    }
    if (event->args_size == 0 && event->kind == TW_EVENT_ZONE_END && event->site == 0) {
        return add_record(stream, (struct tw_record){.time = event->time, .kind = TW_EVENT_ZONE_END});
    }
    return add_any_event(stream, event);
}

static ALWAYS_INLINE void total_span(void *context, const struct tw_span *span)
{
    struct tw_stream *stream = context;
    stream->trace->totals.incomplete_spans += is_a_loss(span);
    stream->depth_count = MAX(stream->depth_count, span->depth + 1);
}

/* All that add_event does to the overview and to the tracks' totals, and nothing else. */
static ALWAYS_INLINE void total_event(struct tw_stream *stream, const struct tw_event *event)
{
    if (G_UNLIKELY(!stream->changed || !stream->is_active || event->time < stream->time)) {
        tw_stream_stretch_run(
            stream, &(struct tw_bounds){.first = event->time, .last = MAX(event->time, stream->time)});
        tw_stream_mark_changed(stream);
        tw_stream_mark_active(stream);
    }
    stream->event_count++;
    const struct tw_record record = {event->time, 0, event->args, event->args_size, event->site, event->kind};
    count_record(stream, &record, total_span);
}

static ALWAYS_INLINE bool is_plain(const struct tw_event *event, tw_id track)
{
    return event->track == track && event->args_size == 0 && event->kind <= TW_EVENT_ZONE_END;
}

static ALWAYS_INLINE struct tw_stream *stream_of_track(struct tw_trace *trace, tw_id track)
{
    if (G_LIKELY(track < trace->streams->len / 2 && trace->streams->pdata[tw_track_stream(track)] != NULL)) {
        return trace->streams->pdata[tw_track_stream(track)];
    }
    return track <= TW_MAX_TRACKS ? tw_stream_get(trace, tw_track_stream(track)) : NULL;
}

/* False if the event is refused. */
static ALWAYS_INLINE bool admit(struct tw_trace *trace, struct tw_stream *stream,
                                const struct tw_event *event, uint32_t site_count)
{
    if (G_UNLIKELY(stream == NULL || (unsigned)event->kind >= TW_EVENT_KIND_COUNT ||
                   event->site > site_count || event->args_size > TW_MAX_ARGS_SIZE ||
                   event->time == UINT64_MAX)) {
        refuse(trace, event);
        return false;
    }
    if (G_UNLIKELY(event->time < stream->time || event->time > stream->in_order_to)) {
        cross_seam(stream, event->time);
    }
    return true;
}

static __attribute__((noinline)) void total_events(struct tw_trace *trace, const struct tw_event *event,
                                                   const struct tw_event *end)
{
    for (const uint32_t site_count = trace->catalog.sites.count; event != end; event++) {
        struct tw_stream *stream = stream_of_track(trace, event->track);
        if (!admit(trace, stream, event, site_count)) {
            return;
        }
        total_event(stream, event);
    }
}

static ALWAYS_INLINE void add_events(struct tw_trace *trace, const struct tw_event *events, size_t count)
{
    const uint32_t site_count = trace->catalog.sites.count;
    struct tw_stream *stream = NULL;
    tw_id track = 0;
    size_t try_from = 0;
    for (size_t i = 0; i < count; i++) {
        const struct tw_event *event = &events[i];
        if (event->track != track) {
            track = event->track;
            stream = stream_of_track(trace, track);
        }
        if (!admit(trace, stream, event, site_count) || !add_event(stream, event)) {
            return;
        }
        if (i >= try_from && count - i > LEAST_PLAIN) {
            bool may_be_plain = is_plain(event + 1, track) && is_plain(event + LEAST_PLAIN, track);
            size_t added = may_be_plain ? tw_stream_add_plain(stream, event + 1, count - i - 1) : 0;
            i += added;
            try_from = added < LEAST_PLAIN && stream->block.room > 0
                           ? i + (may_be_plain ? 4 * LEAST_PLAIN : LEAST_PLAIN)
                           : 0;
        }
    }
}

void tw_streams_add_events(struct tw_trace *trace, const struct tw_event *events, size_t count)
{
    if (!trace->totals_only) {
        add_events(trace, events, count);
    } else if (count > 0) {
        total_events(trace, events, events + count);
    }
}

bool tw_stream_replay(struct tw_stream *stream, const struct tw_block *block)
{
    struct tw_block reader = *block;
    if (!tw_stack_load(&stream->stack, block->open_spans)) {
        stream->stack.depth = 0;
        return false;
    }
    for (struct tw_record record; tw_block_next(&reader, &record);) {
        stream->event_count += record.kind < TW_RECORD_GAP;
        stream->trace->totals.gaps += record.kind == TW_RECORD_GAP;
        count_record(stream, &record, count_span);
    }
    stream->depth_count = MAX(stream->depth_count, block->bounds.depth);
    stream->trace->next_serial = MAX(stream->trace->next_serial, block->bounds.last_serial + 1);
    tw_stream_mark_changed(stream);
    return !tw_block_failed(&reader);
}
