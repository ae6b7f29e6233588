#include "export/spans.h"

#include "analysis/events.h"
#include "store/clock.h"
#include "store/shared.h"

#define NONE UINT32_MAX

/* A span of the block that is being read. Times are ticks. */
struct entry {
    uint64_t serial, start, end, nested;
    struct tw_event begin, closing;
    tw_id label;
    uint32_t depth;
    enum tw_flaw flaw;
};

struct reader {
    struct tw_export *export;
    struct tw_scope scope;
    tw_whole_span_visitor *visit;
    void *context;

    uint64_t next_serial; /* spans opened before it have been dealt with */
    struct entry *entries;
    uint32_t count, capacity;
    uint32_t *waiting;      /* by depth: the entry that has no end yet, or NONE */
    uint32_t waiting_depth; /* those from here on are not in use */
    GPtrArray *copies;      /* of arguments from other blocks */
    bool is_ahead;
    struct tw_stack stack;
    struct tw_record record;
};

typedef bool ref_test(const struct reader *self, const struct tw_bounds *bounds);
typedef void block_visitor(struct reader *self, const struct tw_ref *ref);

static void descend(struct reader *self, const struct tw_ref *ref, ref_test *wanted, block_visitor *visit)
{
    if (!wanted(self, &ref->bounds) || !tw_export_ok(self->export) ||
        !tw_query_goes_on(self->scope.query, self->export->err)) {
        return;
    }
    if (ref->level == 0) {
        visit(self, ref);
        return;
    }
    struct tw_node node = tw_load_node(self->scope.loader, self->scope.stream, ref);
    for (guint i = 0; i < node.children->len; i++) {
        descend(self, &g_array_index(node.children, struct tw_ref, i), wanted, visit);
    }
    tw_node_clear(&node);
}

static void visit_blocks(struct reader *self, ref_test *wanted, block_visitor *visit)
{
    const struct tw_ref *ref;
    for (uint32_t i = 0; (ref = tw_view_ref(self->scope.view, i)) != NULL; i++) {
        descend(self, ref, wanted, visit);
    }
}

/* ---- Entries ---- */

static struct tw_event copy_event(struct reader *self, struct tw_event event)
{
    event.args = g_memdup2(event.args, event.args_size);
    g_ptr_array_add(self->copies, (void *)event.args);
    return event;
}

static void open_entry(struct reader *self, const struct tw_open_span *span, uint32_t depth,
                       const struct tw_event *begin)
{
    if (self->count == self->capacity) {
        self->capacity = MAX(2 * self->capacity, 64);
        self->entries = g_renew(struct entry, self->entries, self->capacity);
    }
    self->entries[self->count] =
        (struct entry){span->serial, span->start, .begin = *begin, .label = span->label, .depth = depth};
    while (self->waiting_depth < depth) {
        self->waiting[self->waiting_depth++] = NONE;
    }
    self->waiting[self->waiting_depth++] = self->count++;
}

static struct entry *innermost(const struct reader *self)
{
    uint32_t index = self->waiting_depth > 0 ? self->waiting[self->waiting_depth - 1] : NONE;
    return index != NONE ? &self->entries[index] : NULL;
}

static void close_entry(struct reader *self, uint64_t end, enum tw_flaw flaw)
{
    struct entry *entry = innermost(self);
    entry->end = MAX(end, entry->start);
    entry->flaw = flaw;
    self->waiting_depth--;
    self->waiting_depth = innermost(self) != NULL ? self->waiting_depth : 0;
}

static void on_closed(void *context, const struct tw_span *span)
{
    static const enum tw_flaw flaws[] = {
        [TW_ENDED] = TW_FLAW_NONE, [TW_CUT] = TW_FLAW_CUT, [TW_OUTLASTED] = TW_FLAW_UNFINISHED};
    struct reader *self = context;
    struct entry *entry = innermost(self);
    if (entry == NULL || entry->serial != span->opened->serial) {
        return;
    }
    entry->nested = span->opened->nested;
    if (self->record.kind == TW_EVENT_ZONE_END && self->record.args_size > 0) {
        struct tw_event closing = tw_scope_event(&self->scope, &self->record);
        entry->closing = self->is_ahead ? copy_event(self, closing) : closing;
    }
    close_entry(self, span->end, flaws[span->ending]);
}

static bool is_open_in(const struct entry *entry, const struct tw_open_span *spans, uint32_t depth)
{
    return entry->depth < depth && spans[entry->depth].serial == entry->serial;
}

/* ---- Looking ahead ---- */

static bool may_end_innermost(const struct reader *self, const struct tw_bounds *bounds)
{
    const struct entry *entry = innermost(self);
    return entry != NULL && bounds->last_serial >= self->next_serial && bounds->depth > 0 &&
           bounds->reach <= entry->start;
}

static void find_ends(struct reader *self, const struct tw_ref *ref)
{
    struct tw_block block;
    const struct tw_chunk *chunk = tw_load_block(self->scope.loader, self->scope.stream, ref, &block);
    bool is_sound = chunk != NULL && tw_stack_load(&self->stack, block.open_spans);

    /* Damage has taken the ends of these. */
    for (const struct entry *entry; (entry = innermost(self)) != NULL &&
                                    (is_sound ? !is_open_in(entry, self->stack.spans, self->stack.depth)
                                              : entry->start >= ref->bounds.reach);) {
        close_entry(self, ref->bounds.first, TW_FLAW_CUT);
    }
    while (is_sound && self->waiting_depth > 0 && tw_block_next(&block, &self->record)) {
        tw_stack_step(&self->stack, &self->record, on_closed, self);
    }
    g_clear_pointer(&chunk, tw_shared_release);
}

static void look_ahead(struct reader *self)
{
    const struct tw_stream_view *view = self->scope.view;
    self->is_ahead = true;
    visit_blocks(self, may_end_innermost, find_ends);
    self->is_ahead = false;
    for (const struct entry *entry; (entry = innermost(self)) != NULL;) {
        bool goes_on = self->export->snapshot->growing && is_open_in(entry, view->open, view->open_count);
        close_entry(self, self->scope.run->progress.last, goes_on ? TW_FLAW_UNFINISHED : TW_FLAW_CUT);
    }
}

/* ---- Reading ---- */

static enum tw_span_kind kind_of(enum tw_event_kind kind)
{
    return kind == TW_EVENT_IRQ_ENTER ? TW_SPAN_INTERRUPT
           : kind == TW_EVENT_FRAME   ? TW_SPAN_FRAME
           : kind == TW_EVENT_STATE   ? TW_SPAN_STATE
           : kind == TW_EVENT_SWITCH  ? TW_SPAN_RUNNING
                                      : TW_SPAN_ZONE;
}

static void give(struct reader *self, const struct entry *entry)
{
    const struct tw_query *query = self->scope.query;
    int64_t start = tw_clock_ns(self->scope.run, entry->start);
    int64_t end = tw_clock_ns(self->scope.run, entry->end);
    if (start >= query->end_ns || (end <= query->start_ns && start < query->start_ns)) {
        return;
    }
    bool is_clipped = end > query->end_ns || (start < query->start_ns && entry->flaw == TW_FLAW_NONE);
    uint64_t first = MAX(entry->start, self->scope.range.from);
    uint64_t last = end > query->end_ns ? tw_clock_tick(self->scope.run, query->end_ns + 1) - 1 : entry->end;
    self->visit(self->context, &(struct tw_whole_span){
                                   .kind = kind_of(entry->begin.kind),
                                   .flaw = is_clipped ? TW_FLAW_CLIPPED : entry->flaw,
                                   .depth = entry->depth,
                                   .label = entry->label,
                                   .start_ns = MAX(start, query->start_ns),
                                   .end_ns = MIN(end, query->end_ns),
                                   .start_tick = first,
                                   .end_tick = MAX(first, last),
                                   .ticks = entry->end - entry->start,
                                   .nested_ticks = entry->nested,
                                   .ticks_per_second = self->scope.run->run->ticks_per_second,
                                   .begin = entry->begin,
                                   .end = entry->closing,
                               });
}

static void give_all(struct reader *self)
{
    look_ahead(self);
    for (uint32_t i = 0; i < self->count && tw_export_ok(self->export); i++) {
        give(self, &self->entries[i]);
    }
    self->count = 0;
    g_ptr_array_set_size(self->copies, 0);
}

static bool take_begin(void *context, const struct tw_event_item *item)
{
    struct reader *self = context;
    innermost(self)->begin = copy_event(self, item->event);
    return false;
}

/* Spans that began in blocks which were passed over. */
static void adopt(struct reader *self, const struct tw_open_span *spans, uint32_t count)
{
    for (uint32_t depth = 0; depth < count; depth++) {
        const struct tw_open_span *span = &spans[depth];
        if (span->serial >= self->next_serial) {
            open_entry(self, span, depth, &(struct tw_event){.kind = (enum tw_event_kind)span->kind});
            if (!tw_scope_find_event(&self->scope, span->start, span->serial, take_begin, self,
                                     self->export->err)) {
                return;
            }
        }
    }
}

static bool may_end_in_range(const struct reader *self, const struct tw_bounds *bounds)
{
    return bounds->depth > 0 && bounds->last >= self->scope.range.from &&
           bounds->reach < self->scope.range.until;
}

static void read_block(struct reader *self, const struct tw_ref *ref)
{
    struct tw_block block;
    const struct tw_chunk *chunk = tw_load_block(self->scope.loader, self->scope.stream, ref, &block);
    if (chunk == NULL) {
        return;
    }
    struct tw_stack *stack = &self->stack;
    bool is_sound = tw_stack_load(stack, block.open_spans);
    adopt(self, stack->spans, is_sound ? stack->depth : 0);
    while (is_sound && tw_block_next(&block, &self->record)) {
        tw_stack_step(stack, &self->record, on_closed, self);
        if (stack->depth > self->waiting_depth &&
            stack->spans[stack->depth - 1].serial == self->record.serial) {
            struct tw_event begin = tw_scope_event(&self->scope, &self->record);
            open_entry(self, &stack->spans[stack->depth - 1], stack->depth - 1, &begin);
        }
    }
    if (!is_sound || tw_block_failed(&block)) {
        tw_report_bad_block(self->scope.loader, self->scope.stream, ref);
    }
    self->next_serial = ref->bounds.last_serial + 1;
    give_all(self);
    tw_shared_release(chunk);
}

void tw_whole_spans(struct tw_export *export, tw_id track, tw_whole_span_visitor *visit, void *context)
{
    struct reader self = {export, .visit = visit, .context = context};
    if (!tw_scope_of_track(&export->setup.query, track, &self.scope)) {
        return;
    }
    self.waiting = g_new(uint32_t, TW_MAX_DEPTH);
    self.copies = g_ptr_array_new_with_free_func(g_free);
    visit_blocks(&self, may_end_in_range, read_block);
    adopt(&self, self.scope.view->open, MIN(self.scope.view->open_count, TW_MAX_DEPTH));
    self.next_serial = UINT64_MAX;
    give_all(&self);

    tw_stack_clear(&self.stack);
    g_ptr_array_unref(self.copies);
    g_free(self.waiting);
    g_free(self.entries);
}
