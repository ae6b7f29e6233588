#include "analysis/sql/scan.h"

#include "store/shared.h"

#define GAPS_AT_ONCE 65536

/* ---- Rows from a block ---- */

struct decoding {
    struct tw_sql_scan *scan;
    uint64_t first_serial;
    struct tw_record record;
    GArray *begin_args; /* of struct tw_sql_args, by depth */
};

static bool is_wanted(const struct tw_sql_scan *scan, unsigned kind, uint64_t start, uint64_t end)
{
    return (scan->table->kinds >> kind & 1) && start < scan->scope.range.until &&
           end >= scan->scope.range.from;
}

static struct tw_sql_args args_of(const struct tw_record *record)
{
    return (struct tw_sql_args){record->args, record->args_size, record->site};
}

static struct tw_sql_row span_row(const struct tw_open_span *opened, uint64_t end, uint32_t depth)
{
    return (struct tw_sql_row){.serial = opened->serial,
                               .start = opened->start,
                               .end = end,
                               .nested = opened->nested,
                               .label = opened->label,
                               .kind = opened->kind,
                               .depth = depth,
                               .began_earlier = true};
}

static void add_span(void *context, const struct tw_span *span)
{
    struct decoding *decoding = context;
    if (!is_wanted(decoding->scan, span->opened->kind, span->opened->start, span->end)) {
        return;
    }
    struct tw_sql_row row = span_row(span->opened, span->end, span->depth);
    row.is_complete = span->ending == TW_ENDED;
    if (span->opened->serial >= decoding->first_serial && span->depth < decoding->begin_args->len) {
        row.began_earlier = false;
        row.args = g_array_index(decoding->begin_args, struct tw_sql_args, span->depth);
    }
    if (row.is_complete && decoding->record.kind == TW_EVENT_ZONE_END) {
        row.end_args = args_of(&decoding->record);
    }
    g_array_append_val(decoding->scan->rows, row);
}

static bool decode_spans(struct tw_sql_scan *scan, struct tw_block *block)
{
    g_autoptr(GArray) begin_args = g_array_new(false, true, sizeof(struct tw_sql_args));
    struct decoding decoding = {scan, block->bounds.first_serial, .begin_args = begin_args};
    struct tw_stack *stack = &scan->stack;
    if (!tw_stack_load(stack, block->open_spans)) {
        return false;
    }
    while (tw_block_next(block, &decoding.record)) {
        tw_stack_step(stack, &decoding.record, add_span, &decoding);
        if (stack->depth > 0 && stack->spans[stack->depth - 1].serial == decoding.record.serial) {
            if (stack->depth > begin_args->len) {
                g_array_set_size(begin_args, stack->depth);
            }
            g_array_index(begin_args, struct tw_sql_args, stack->depth - 1) = args_of(&decoding.record);
        }
    }
    return true;
}

static bool decode_events(struct tw_sql_scan *scan, struct tw_block *block)
{
    for (struct tw_record record; tw_block_next(block, &record);) {
        if (is_wanted(scan, record.kind, record.time, record.time)) {
            struct tw_sql_row row = {.serial = record.serial,
                                     .start = record.time,
                                     .label = record.site,
                                     .kind = record.kind,
                                     .args = args_of(&record)};
            g_array_append_val(scan->rows, row);
        }
    }
    return true;
}

static void read_block(struct tw_sql_scan *scan, const struct tw_ref *ref)
{
    const struct tw_scope *scope = &scan->scope;
    struct tw_block block;
    tw_shared_release(scan->chunk);
    scan->chunk = tw_load_block(scope->loader, scope->stream, ref, &block);
    if (scan->chunk == NULL) {
        return;
    }
    scan->trace->blocks_read++;
    bool is_sound = (scan->table->source == TW_SQL_SPANS ? decode_spans : decode_events)(scan, &block);
    if (!is_sound || tw_block_failed(&block)) {
        tw_report_bad_block(scope->loader, scope->stream, ref);
    }
}

/* ---- Walking a track's tree ---- */

static void offer(struct tw_sql_scan *scan, const struct tw_ref *ref)
{
    const struct tw_bounds *bounds = &ref->bounds;
    bool has_rows =
        scan->table->source == TW_SQL_SPANS ? bounds->depth > 0 : bounds->kinds & scan->table->kinds;
    if (has_rows && tw_range_meets(&scan->scope.range, bounds)) {
        g_array_append_vals(scan->refs, ref, 1);
    }
}

static void take_ref(struct tw_sql_scan *scan)
{
    struct tw_ref ref = g_array_index(scan->refs, struct tw_ref, scan->refs->len - 1);
    g_array_remove_index(scan->refs, scan->refs->len - 1);
    if (ref.level == 0) {
        read_block(scan, &ref);
        return;
    }
    struct tw_node node = tw_load_node(scan->scope.loader, scan->scope.stream, &ref);
    for (guint i = node.children->len; i > 0; i--) {
        offer(scan, &g_array_index(node.children, struct tw_ref, i - 1));
    }
    tw_node_clear(&node);
}

static bool choose_track(struct tw_sql_scan *scan, tw_id id)
{
    const struct tw_sql_table *table = scan->table;
    const struct tw_sql_filter *filter = &scan->filter;
    if (!tw_query_track(scan->query.snapshot, id, &scan->shown) ||
        (table->has_track != NULL && !table->has_track(&scan->shown.track))) {
        return false;
    }
    scan->run = scan->shown.track.run;
    scan->shown_id = table->is_of_parent ? scan->shown.track.parent : id;
    return (filter->track == 0 || filter->track == scan->shown_id) &&
           (!table->is_of_parent || tw_query_track(scan->query.snapshot, scan->shown_id, &scan->shown)) &&
           (filter->track_name == NULL || strcmp(filter->track_name, scan->shown.track.name) == 0) &&
           tw_scope_of_track(&scan->query, id, &scan->scope);
}

static void take_owner(struct tw_sql_scan *scan, tw_id id)
{
    if (scan->table->source == TW_SQL_GAPS) {
        scan->run = id;
        scan->gaps_given = 0;
        scan->has_tail = true;
    } else if (!choose_track(scan, id)) {
        return;
    } else if (scan->table->source == TW_SQL_TRACKS) {
        g_array_append_vals(scan->rows, &(struct tw_sql_row){.serial = id}, 1);
    } else {
        uint32_t count = 0;
        while (tw_view_ref(scan->scope.view, count) != NULL) {
            count++;
        }
        while (count > 0) {
            offer(scan, tw_view_ref(scan->scope.view, --count));
        }
        scan->has_tail = scan->table->source == TW_SQL_SPANS;
    }
}

/* ---- Rows that are in no block ---- */

static void add_open_spans(struct tw_sql_scan *scan)
{
    const struct tw_stream_view *view = scan->scope.view;
    for (uint32_t depth = 0; depth < view->open_count; depth++) {
        struct tw_sql_row row =
            span_row(&view->open[depth], tw_scope_open_item(&scan->scope, depth).end, depth);
        if (is_wanted(scan, row.kind, row.start, row.end)) {
            g_array_append_val(scan->rows, row);
        }
    }
    scan->has_tail = false;
}

struct gap_batch {
    struct tw_sql_scan *scan;
    uint64_t seen;
};

static void add_gap(void *context, const struct tw_gap_item *gap)
{
    struct gap_batch *batch = context;
    struct tw_sql_scan *scan = batch->scan;
    if (batch->seen++ >= scan->gaps_given && scan->rows->len < GAPS_AT_ONCE) {
        struct tw_sql_row row = {.serial = (uint64_t)scan->run << 40 | batch->seen, .gap = *gap};
        g_array_append_val(scan->rows, row);
    }
}

/* The time filter is not used, so that a gap's serial does not depend on it. */
static bool add_gaps(struct tw_sql_scan *scan)
{
    struct gap_batch batch = {scan, 0};
    bool ok = tw_query_gaps(&scan->trace->query, scan->run, 0, add_gap, &batch, &(struct tw_error){0});
    scan->gaps_given += scan->rows->len;
    scan->has_tail = scan->gaps_given < batch.seen;
    return ok;
}

static bool refill(struct tw_sql_scan *scan)
{
    struct tw_error err;
    err.status = TW_OK;
    g_array_set_size(scan->rows, 0);
    scan->at = 0;
    while (scan->rows->len == 0 && tw_query_goes_on(&scan->query, &err)) {
        if (scan->refs->len > 0) {
            take_ref(scan);
        } else if (scan->has_tail && scan->table->source == TW_SQL_SPANS) {
            add_open_spans(scan);
        } else if (scan->has_tail) {
            if (!add_gaps(scan)) {
                return false;
            }
        } else if (scan->next_owner <= scan->last_owner) {
            take_owner(scan, scan->next_owner++);
        } else {
            break;
        }
    }
    return err.status == TW_OK;
}

bool tw_sql_scan_start(struct tw_sql_scan *scan, struct tw_sql_filter filter)
{
    if (scan->rows == NULL) {
        scan->rows = g_array_new(false, false, sizeof(struct tw_sql_row));
        scan->refs = g_array_new(false, false, sizeof(struct tw_ref));
    }
    g_free(scan->filter.track_name);
    scan->filter = filter;
    scan->query = scan->trace->query;

    /* A span may meet "ends after 9" and "starts before 5", so the bounds can be in either order. */
    scan->query.start_ns = MIN(filter.from_ns, MIN(filter.to_ns, INT64_MAX - 1));
    scan->query.end_ns = filter.to_ns + (filter.to_ns < INT64_MAX);

    const struct tw_catalog *catalog = &scan->query.snapshot->catalog;
    struct tw_overview overview = {0};
    if (scan->table->source == TW_SQL_GAPS) {
        tw_query_overview(scan->query.snapshot, &overview);
    }
    bool is_one_track = filter.track != 0 && !scan->table->is_of_parent;
    scan->next_owner = is_one_track ? filter.track : 1;
    scan->last_owner = scan->table->source == TW_SQL_GAPS ? overview.run_count
                       : is_one_track                     ? filter.track
                                                          : catalog->tracks.count;
    scan->has_tail = false;
    g_array_set_size(scan->refs, 0);
    return refill(scan);
}

bool tw_sql_scan_next(struct tw_sql_scan *scan)
{
    return ++scan->at < scan->rows->len || refill(scan);
}

void tw_sql_scan_clear(struct tw_sql_scan *scan)
{
    g_clear_pointer(&scan->rows, g_array_unref);
    g_clear_pointer(&scan->refs, g_array_unref);
    g_free(scan->filter.track_name);
    tw_stack_clear(&scan->stack);
    tw_shared_release(scan->chunk);
}
