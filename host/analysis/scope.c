#include "analysis/scope.h"

#include "store/clock.h"
#include "store/shared.h"

static bool scope_of(const struct tw_query *query, tw_stream_id stream, struct tw_scope *scope)
{
    static const struct tw_stream_view empty;
    const struct tw_snapshot *snapshot = query->snapshot;
    const struct tw_run_entry *run =
        tw_catalog_run(&snapshot->catalog, tw_catalog_stream_run(&snapshot->catalog, stream));
    if (run == NULL) {
        return false;
    }
    const struct tw_stream_view *view = tw_table_get(&snapshot->streams, stream);
    *scope = (struct tw_scope){query, &snapshot->loader, stream, view != NULL ? view : &empty, run, {0}};
    if (query->start_ns < query->end_ns) {
        scope->range.from = tw_clock_tick(run, query->start_ns);
        scope->range.after = tw_clock_tick(run, query->start_ns + 1);
        scope->range.until = tw_clock_tick(run, query->end_ns);
    }
    return true;
}

bool tw_scope_of_track(const struct tw_query *query, tw_id track, struct tw_scope *scope)
{
    return track <= TW_MAX_TRACKS && scope_of(query, tw_track_stream(track), scope);
}

bool tw_scope_of_gaps(const struct tw_query *query, tw_id run, struct tw_scope *scope)
{
    return run <= TW_MAX_RUNS && scope_of(query, tw_gap_stream(run), scope);
}

bool tw_query_goes_on(const struct tw_query *query, struct tw_error *err)
{
    return query->cancel == NULL || !atomic_load_explicit(query->cancel, memory_order_relaxed) ||
           tw_fail(err, TW_ERR_CANCELLED, "the query was cancelled");
}

struct scan {
    const struct tw_scope *scope;
    tw_scan_visitor *visit;
    void *context;
    unsigned part, parts;
    struct tw_stack stack;
    struct tw_record record;
};

static inline void pass_on(void *context, const struct tw_span *span)
{
    struct scan *scan = context;
    scan->visit(scan->context, span, &scan->record);
}

static void scan_block(struct scan *scan, const struct tw_ref *ref)
{
    const struct tw_scope *scope = scan->scope;
    struct tw_block loaded;
    const struct tw_chunk *chunk = tw_load_block(scope->loader, scope->stream, ref, &loaded);
    if (chunk == NULL) {
        return;
    }
    struct tw_block block = loaded; /* a copy whose address is not taken stays in registers */
    bool is_sound = tw_stack_load(&scan->stack, block.open_spans);
    while (is_sound && tw_block_next(&block, &scan->record)) {
        tw_stack_step(&scan->stack, &scan->record, pass_on, scan);
    }
    if (!is_sound || tw_block_failed(&block)) {
        tw_report_bad_block(scope->loader, scope->stream, ref);
    }
    tw_shared_release(chunk);
}

static bool scan_tree(struct scan *scan, const struct tw_ref *ref, struct tw_error *err)
{
    const struct tw_scope *scope = scan->scope;
    if (ref->bounds.depth == 0 || !tw_range_meets(&scope->range, &ref->bounds)) {
        return true;
    }
    if (ref->level == 0) {
        /* By the chunk, which small blocks share, so that only one part has to unpack it. */
        if ((ref->chunk * 0x9e3779b97f4a7c15u >> 32) % scan->parts == scan->part) {
            scan_block(scan, ref);
        }
        return tw_query_goes_on(scope->query, err);
    }
    struct tw_node node = tw_load_node(scope->loader, scope->stream, ref);
    bool goes_on = true;
    for (guint i = 0; goes_on && i < node.children->len; i++) {
        goes_on = scan_tree(scan, &g_array_index(node.children, struct tw_ref, i), err);
    }
    tw_node_clear(&node);
    return goes_on;
}

bool tw_scope_scan_spans(const struct tw_scope *scope, tw_scan_visitor *visit, void *context,
                         struct tw_error *err)
{
    return tw_scope_scan_part(scope, 0, 1, visit, context, err);
}

bool tw_scope_scan_part(const struct tw_scope *scope, unsigned part, unsigned parts, tw_scan_visitor *visit,
                        void *context, struct tw_error *err)
{
    struct scan scan = {.scope = scope, .visit = visit, .context = context, .part = part, .parts = parts};
    bool goes_on = tw_query_goes_on(scope->query, err);
    const struct tw_ref *ref;
    for (uint32_t i = 0; goes_on && (ref = tw_view_ref(scope->view, i)) != NULL; i++) {
        goes_on = scan_tree(&scan, ref, err);
    }
    tw_stack_clear(&scan.stack);
    return goes_on;
}

struct tw_event tw_scope_event(const struct tw_scope *scope, const struct tw_record *record)
{
    return (struct tw_event){
        .time = record->time,
        .args = record->args,
        .args_size = record->args_size,
        .track = tw_stream_owner(scope->stream),
        .site = record->site,
        .kind = record->kind,
    };
}

struct tw_item tw_scope_open_item(const struct tw_scope *scope, uint32_t depth)
{
    const struct tw_open_span *open = &scope->view->open[depth];
    uint64_t end = MAX(open->start, scope->run->progress.last);
    uint64_t ticks = end - open->start;
    bool growing = scope->query->snapshot->growing; /* if not, a failed write left the span open */
    return (struct tw_item){open->start, end, 1,
                            .spans = {ticks, open->start, ticks, open->label, true, growing}};
}

struct tw_span_item tw_scope_span_item(const struct tw_scope *scope, const struct tw_item *item)
{
    uint64_t rate = scope->run->run->ticks_per_second;
    enum tw_span_state closed = item->spans.incomplete ? TW_SPAN_INCOMPLETE : TW_SPAN_COMPLETE;
    return (struct tw_span_item){
        .start_ns = tw_clock_ns(scope->run, item->start),
        .end_ns = tw_clock_ns(scope->run, item->end),
        .count = item->count,
        .busy_ns = tw_clock_duration(rate, item->spans.busy),
        .longest_start_ns = tw_clock_ns(scope->run, item->spans.longest_start),
        .longest_ns = tw_clock_duration(rate, item->spans.longest),
        .label = item->spans.label,
        .state = item->spans.open ? TW_SPAN_OPEN : closed,
    };
}
