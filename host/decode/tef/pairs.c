#include "decode/tef/pairs.h"

#include "decode/tef/labels.h"

#define MAX_OPEN 4096u

struct open_span {
    struct tw_tef_item item;

    /* A span around it has ended, at `item.end`: either it overlaps that one, or its own end is missing. */
    bool is_overdue;
};

struct pairing {
    struct tw_tef_job *job;
    struct tw_sorter *pairs;
    GArray *open; /* outermost first */
    guint overdue_count;
    size_t held;
};

static uint64_t group_of(const struct tw_tef_item *edge)
{
    return edge->family != 0 ? edge->family : edge->row;
}

void tw_tef_pairs_add(struct tw_sorter *edges, const struct tw_tef_item *edge)
{
    tw_tef_item_add(edges, group_of(edge), 0, edge);
}

static struct open_span *open_at(const struct pairing *self, guint depth)
{
    return &g_array_index(self->open, struct open_span, depth);
}

static void hand_on(struct pairing *self, guint depth, uint64_t rank)
{
    struct open_span *span = open_at(self, depth);
    tw_tef_item_add(self->pairs, span->item.row, (int64_t)rank, &span->item);
    tw_tef_release(&self->held, span->item.args);
    self->overdue_count -= span->is_overdue;
    g_array_remove_index(self->open, depth);
}

static void give_up(struct pairing *self, guint depth, int64_t time)
{
    struct open_span *span = open_at(self, depth);
    span->item.kind = TW_TEF_UNENDED;
    span->item.end = span->is_overdue ? span->item.end : time;
    hand_on(self, depth, span->item.offset);
}

static void give_up_all(struct pairing *self, int64_t time)
{
    while (self->open->len > 0) {
        give_up(self, self->open->len - 1, time);
    }
}

static void begin(struct pairing *self, const struct tw_tef_item *edge)
{
    /* An overdue span that begins again has lost its end; left open, it could take a later stray one. */
    for (guint depth = self->open->len; self->overdue_count > 0 && depth-- > 0;) {
        if (open_at(self, depth)->is_overdue && open_at(self, depth)->item.label == edge->label) {
            give_up(self, depth, edge->start);
        }
    }
    if (self->open->len == MAX_OPEN) {
        give_up(self, 0, edge->start);
    }
    struct open_span span = {*edge, false};
    span.item.args = tw_tef_hold(self->job, &self->held, edge->offset, edge->args);
    span.item.end_args = (struct tw_value_reader){0};
    g_array_append_val(self->open, span);
}

static bool closes(const struct tw_tef_item *edge, const struct open_span *span)
{
    return edge->label == TW_TEF_NO_NAME || edge->label == span->item.label;
}

/* How far before `edge` a span begins in the file. Unsigned, so that one after it is farther than any. */
static uint64_t distance_of(const struct pairing *self, const struct tw_tef_item *edge, guint depth)
{
    return edge->offset - open_at(self, depth)->item.offset;
}

static bool is_nearest(const struct pairing *self, const struct tw_tef_item *edge, guint depth)
{
    for (guint at = 0; at < depth; at++) {
        if (closes(edge, open_at(self, at)) && distance_of(self, edge, at) < distance_of(self, edge, depth)) {
            return false;
        }
    }
    return true;
}

/* `depth` is that of the innermost span that `edge` may close. Time does not tell it from one that began with
 * it nor, if it would have no length, from the one around it. Of those, the end's own is the nearest before
 * it in the file: so it is in a file in time order, and in one that writes each span's two events together.
 */
static guint break_tie(struct pairing *self, const struct tw_tef_item *edge, guint depth)
{
    const struct tw_tef_item *inner = &open_at(self, depth)->item;
    int64_t start = inner->start;
    guint lasting = depth; /* the nearest of those that began before `edge`, if there are any */
    bool is_in_order = true;
    for (guint at = depth; at-- > 0;) {
        const struct open_span *span = open_at(self, at);
        start = start == edge->start ? span->item.start : start;
        if (span->item.start != start) {
            break;
        }
        if (closes(edge, span) && !span->is_overdue) {
            is_in_order &= span->item.offset < inner->offset && inner->offset < edge->offset;
            depth = distance_of(self, edge, at) < distance_of(self, edge, depth) ? at : depth;
            if (open_at(self, lasting)->item.start == edge->start ||
                distance_of(self, edge, at) < distance_of(self, edge, lasting)) {
                lasting = at;
            }
        }
    }
    if (!is_in_order && !is_nearest(self, edge, depth) && open_at(self, lasting)->item.start != edge->start) {
        depth = lasting;
    }
    if (!is_in_order) {
        tw_tef_remark(self->job, TW_LEVEL_WARN, edge->offset,
                      "an end is out of order and its time fits several begins; it closes the nearest before "
                      "it in the file",
                      NULL);
    }
    return depth;
}

/* Spans that start together are laid out in the order of the file, but one that is written after its child
 * goes before that. */
static uint64_t rank_of(const struct pairing *self, guint depth)
{
    const struct tw_tef_item *span = &open_at(self, depth)->item;
    guint first = depth, last = depth;
    while (last + 1 < self->open->len && open_at(self, last + 1)->item.start == span->start) {
        last++;
    }
    if (open_at(self, last)->item.offset <= MAX(span->offset, span->end_offset)) {
        return span->offset;
    }
    while (first > 0 && open_at(self, first - 1)->item.start == span->start) {
        first--;
    }
    return open_at(self, last)->item.offset + (last - first);
}

/* Whether `inner`, which is still open, began inside `span`. Where times are equal, only the file tells. */
static bool began_in(const struct tw_tef_item *span, const struct tw_tef_item *inner)
{
    return (inner->start != span->start && inner->start != span->end) ||
           (inner->offset > span->offset && inner->offset < span->end_offset);
}

static void end(struct pairing *self, struct tw_tef_item *edge)
{
    guint depth = self->open->len;
    if (edge->label == TW_TEF_NO_NAME && depth > 0 && open_at(self, depth - 1)->is_overdue) {
        give_up_all(self, edge->start); /* nothing tells whose end this is */
        depth = 0;
    }
    while (depth > 0 && !closes(edge, open_at(self, depth - 1))) {
        depth--;
    }
    if (depth == 0) {
        edge->kind = TW_TEF_STRAY_END;
        tw_tef_item_add(self->pairs, edge->row, (int64_t)edge->offset, edge);
        return;
    }
    depth = break_tie(self, edge, depth - 1);
    struct tw_tef_item *span = &open_at(self, depth)->item;
    span->kind = TW_TEF_SPAN;
    span->end = edge->start;
    span->end_offset = edge->offset;
    span->end_label = edge->label;
    span->end_args = edge->args;
    for (guint at = depth + 1; at < self->open->len; at++) {
        struct open_span *inner = open_at(self, at);
        if (!inner->is_overdue && began_in(span, &inner->item)) {
            inner->is_overdue = true;
            inner->item.end = edge->start;
            self->overdue_count++;
        }
    }
    hand_on(self, depth, rank_of(self, depth));
}

void tw_tef_pair(struct tw_tef_job *job, struct tw_sorter *edges, struct tw_sorter *pairs)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(struct open_span));
    struct pairing self = {job, pairs, .open = open};
    uint64_t group = 0;
    for (struct tw_tef_item edge; tw_tef_item_next(edges, &edge);) {
        if (group_of(&edge) != group) {
            give_up_all(&self, job->last_ns);
            group = group_of(&edge);
        }
        if (edge.kind == TW_TEF_BEGIN) {
            begin(&self, &edge);
        } else {
            end(&self, &edge);
        }
    }
    give_up_all(&self, job->last_ns);
}
