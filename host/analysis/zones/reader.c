#include "analysis/zones/reader.h"

#include "store/clock.h"
#include "store/shared.h"

/* What was noted as a span began. */
struct opening {
    uint64_t serial;
    int64_t busy_ns; /* -1 if the track is not known to have been executing */
    GByteArray *args;
};

struct tw_reader {
    struct tw_reading *reading;
    struct tw_scope scope;
    GArray *pending; /* struct tw_ref, the next one last */
    struct tw_ref ref;
    const struct tw_chunk *chunk; /* holds `block`; NULL between blocks */
    struct tw_block block;
    struct tw_record record;
    bool has_record; /* one that has been read, and lay too late */
    struct tw_stack stack;
    GArray *openings; /* by depth */
    int64_t busy_ns;  /* executed so far */
    int64_t record_busy_ns;
};

static void clear_opening(void *opening)
{
    g_clear_pointer(&((struct opening *)opening)->args, g_byte_array_unref);
}

struct tw_reader *tw_reader_new(struct tw_reading *reading, const struct tw_query *query, tw_id track)
{
    struct tw_scope scope;
    if (!tw_scope_of_track(query, track, &scope)) {
        return NULL;
    }
    struct tw_reader *reader = g_new(struct tw_reader, 1);
    *reader = (struct tw_reader){reading, scope, g_array_new(FALSE, FALSE, sizeof(struct tw_ref)),
                                 .openings = g_array_new(FALSE, TRUE, sizeof(struct opening))};
    g_array_set_clear_func(reader->openings, clear_opening);
    const struct tw_ref *ref;
    for (uint32_t i = 0; (ref = tw_view_ref(scope.view, i)) != NULL; i++) {
        g_array_prepend_vals(reader->pending, ref, 1);
    }
    return reader;
}

static void leave_block(struct tw_reader *reader, bool is_sound)
{
    if (!is_sound) {
        tw_report_bad_block(reader->scope.loader, reader->scope.stream, &reader->ref);
    }
    tw_shared_release(g_steal_pointer(&reader->chunk));
}

static bool enter_block(struct tw_reader *reader)
{
    const struct tw_scope *scope = &reader->scope;
    GArray *pending = reader->pending;
    while (reader->chunk == NULL && pending->len > 0 &&
           tw_query_goes_on(scope->query, &(struct tw_error){0})) {
        reader->ref = g_array_index(pending, struct tw_ref, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        if (!tw_range_meets(&scope->range, &reader->ref.bounds)) {
            continue;
        }
        if (reader->ref.level > 0) {
            struct tw_node node = tw_load_node(scope->loader, scope->stream, &reader->ref);
            for (guint i = node.children->len; i-- > 0;) {
                g_array_append_val(pending, g_array_index(node.children, struct tw_ref, i));
            }
            tw_node_clear(&node);
            continue;
        }
        reader->chunk = tw_load_block(scope->loader, scope->stream, &reader->ref, &reader->block);
        if (reader->chunk != NULL && !tw_stack_load(&reader->stack, reader->block.open_spans)) {
            leave_block(reader, false);
        }
    }
    return reader->chunk != NULL;
}

static inline bool next_record(struct tw_reader *reader)
{
    while (reader->chunk != NULL || enter_block(reader)) {
        if (tw_block_next(&reader->block, &reader->record)) {
            return true;
        }
        leave_block(reader, !tw_block_failed(&reader->block));
    }
    return false;
}

static inline bool is_wanted(const struct tw_reading *reading, const struct tw_open_span *span)
{
    static const unsigned kinds[] = {[TW_SUBJECT_ZONE] = TW_EVENT_ZONE_BEGIN,
                                     [TW_SUBJECT_INTERRUPT] = TW_EVENT_IRQ_ENTER,
                                     [TW_SUBJECT_FRAME] = TW_EVENT_FRAME};
    return reading->subject == NULL ||
           (span->label <= reading->site_count && reading->is_wanted[span->label] &&
            span->kind == kinds[reading->subject->kind]);
}

static void hand_on(struct tw_reader *reader, const struct tw_span *span)
{
    const struct tw_scope *scope = &reader->scope;
    struct tw_reading *reading = reader->reading;
    const struct tw_open_span *opened = span->opened;
    uint64_t rate = scope->run->run->ticks_per_second;
    uint64_t ticks = span->end - opened->start;
    struct tw_instance instance = {
        .track = tw_stream_owner(scope->stream),
        .depth = span->depth,
        .site = opened->label,
        .parent = span->depth > 0 ? opened[-1].label : 0,
        .start_ns = tw_clock_ns(scope->run, opened->start),
        .end_ns = tw_clock_ns(scope->run, span->end),
        .total_ns = tw_clock_duration(rate, ticks),
        .cpu_ns = -1,
    };
    instance.self_ns =
        opened->nested > 0 ? tw_clock_duration(rate, ticks - opened->nested) : instance.total_ns;

    const struct opening *opening = NULL;
    if (span->depth < reader->openings->len &&
        g_array_index(reader->openings, struct opening, span->depth).serial == opened->serial + 1) {
        opening = &g_array_index(reader->openings, struct opening, span->depth);
    }
    if (opening != NULL && opening->busy_ns >= 0 && reader->record_busy_ns >= 0) {
        int64_t away_ns = instance.end_ns - instance.start_ns - (reader->record_busy_ns - opening->busy_ns);
        instance.cpu_ns = CLAMP(instance.total_ns - away_ns, 0, instance.total_ns);
    }
    struct tw_event begin = {opened->start, NULL, 0, instance.track, opened->label, opened->kind};
    struct tw_event end = tw_scope_event(scope, &reader->record);
    if (reading->with & TW_WITH_ARGS) {
        begin.args = opening != NULL ? opening->args->data : NULL;
        begin.args_size = opening != NULL ? opening->args->len : 0;
        end.args_size = end.kind == TW_EVENT_FRAME ? 0 : end.args_size; /* those are the next frame's */
        instance.begin = &begin;
        instance.end = &end;
    }
    reading->is_stopped = !reading->visit(reading->context, &instance);
}

static inline void take_span(void *context, const struct tw_span *span)
{
    struct tw_reader *reader = context;
    const struct tw_range *range = &reader->scope.range;
    if (!is_wanted(reader->reading, span->opened) || !tw_span_is_counted(span) ||
        span->opened->start < range->from || span->opened->start >= range->until) {
        return;
    }
    if (span->ending != TW_ENDED) {
        reader->reading->left_out++;
    } else if (!reader->reading->is_stopped) {
        hand_on(reader, span);
    }
}

static void note_opening(struct tw_reader *reader)
{
    uint32_t depth = reader->stack.depth;
    const struct tw_open_span *top = depth > 0 ? &reader->stack.spans[depth - 1] : NULL;
    if (top == NULL || top->serial != reader->record.serial || !is_wanted(reader->reading, top)) {
        return;
    }
    if (reader->openings->len < depth) {
        g_array_set_size(reader->openings, depth);
    }
    struct opening *opening = &g_array_index(reader->openings, struct opening, depth - 1);
    opening->serial = top->serial + 1; /* so that 0 is none */
    opening->busy_ns = reader->record_busy_ns;
    if (reader->reading->with & TW_WITH_ARGS) {
        opening->args = opening->args != NULL ? g_byte_array_set_size(opening->args, 0) : g_byte_array_new();
        g_byte_array_append(opening->args, reader->record.args, reader->record.args_size);
    }
}

static inline void take_record(struct tw_reader *reader)
{
    reader->has_record = false;
    tw_stack_step(&reader->stack, &reader->record, take_span, reader);
    if (reader->reading->with != 0) {
        note_opening(reader);
    }
}

void tw_reader_execute(struct tw_reader *reader, int64_t start_ns, int64_t end_ns)
{
    while (!reader->reading->is_stopped && (reader->has_record || next_record(reader))) {
        int64_t time_ns = tw_clock_ns(reader->scope.run, reader->record.time);
        reader->has_record = true;
        if (time_ns > end_ns) {
            break;
        }
        reader->record_busy_ns = time_ns >= start_ns ? reader->busy_ns + time_ns - start_ns : -1;
        take_record(reader);
    }
    reader->busy_ns += end_ns - start_ns;
}

void tw_reader_finish(struct tw_reader *reader)
{
    reader->record_busy_ns = -1;
    while (!reader->reading->is_stopped && (reader->has_record || next_record(reader))) {
        take_record(reader);
    }
    if (reader->chunk != NULL) {
        leave_block(reader, true);
    }
    tw_stack_clear(&reader->stack);
    g_array_unref(reader->pending);
    g_array_unref(reader->openings);
    g_free(reader);
}
