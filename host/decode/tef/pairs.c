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

static void hand_on(struct pairing *self, guint depth)
{
    struct open_span *span = open_at(self, depth);
    tw_tef_item_add(self->pairs, span->item.row, (int64_t)span->item.offset, &span->item);
    tw_tef_release(&self->held, span->item.args);
    self->overdue_count -= span->is_overdue;
    g_array_remove_index(self->open, depth);
}

static void give_up(struct pairing *self, guint depth, int64_t time)
{
    struct open_span *span = open_at(self, depth);
    span->item.kind = TW_TEF_UNENDED;
    span->item.end = span->is_overdue ? span->item.end : time;
    hand_on(self, depth);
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
    for (guint inner = depth; inner < self->open->len; inner++) {
        struct open_span *span = open_at(self, inner);
        if (!span->is_overdue) {
            span->is_overdue = true;
            span->item.end = edge->start;
            self->overdue_count++;
        }
    }
    struct tw_tef_item *span = &open_at(self, depth - 1)->item;
    span->kind = TW_TEF_SPAN;
    span->end = edge->start;
    span->end_offset = edge->offset;
    span->end_label = edge->label;
    span->end_args = edge->args;
    hand_on(self, depth - 1);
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
