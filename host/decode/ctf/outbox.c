#include "decode/ctf/outbox.h"

#include <string.h>

#define MAX_NOTICES 1000

void tw__ctf_outbox_init(struct tw_ctf_outbox *outbox, const struct tw_ctf_metadata *metadata,
                         const struct tw_ctf_visitor *visitor)
{
    *outbox = (struct tw_ctf_outbox){.visitor = *visitor};
    outbox->next = outbox->values = g_malloc(TW_CTF_BATCH_BYTES + 2 * tw__ctf_room(metadata));
}

void tw__ctf_outbox_clear(struct tw_ctf_outbox *outbox)
{
    g_free(outbox->values);
}

static void hand_on(struct tw_ctf_outbox *outbox, size_t count)
{
    uint64_t latest = outbox->latest;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        latest = MAX(latest, outbox->events[i].time);
    }
    outbox->latest = latest;
    if (count > 0) {
        outbox->visitor.events(outbox->visitor.context, outbox->events, count);
    }
}

void tw__ctf_outbox_send(struct tw_ctf_outbox *outbox)
{
    if (outbox->count == 0) {
        return;
    }
    hand_on(outbox, outbox->count - 1);
    struct tw_ctf_event *newest = &outbox->events[0];
    *newest = outbox->events[outbox->count - 1];
    outbox->count = 1;
    newest->numbers = NULL;
    newest->values = memmove(outbox->values, newest->values, newest->values_size);
    outbox->next = outbox->values + newest->values_size;
}

void tw__ctf_outbox_release(struct tw_ctf_outbox *outbox)
{
    hand_on(outbox, outbox->count);
    outbox->count = 0;
}

bool tw__ctf_outbox_retract(struct tw_ctf_outbox *outbox)
{
    bool held = outbox->count > 0;
    outbox->count -= held;
    return held;
}

void tw__ctf_outbox_notice(struct tw_ctf_outbox *outbox, enum tw_level level, uint64_t offset,
                           const char *format, ...)
{
    tw__ctf_outbox_release(outbox);
    if (outbox->notices > MAX_NOTICES) {
        return;
    }
    char text[1024] = "there are more notices, which are left out; gaps are still marked";
    if (outbox->notices++ < MAX_NOTICES) {
        va_list args;
        va_start(args, format);
        g_vsnprintf(text, sizeof text, format, args);
        va_end(args);
    }
    outbox->visitor.notice(outbox->visitor.context, &(struct tw_notice){0, level, offset, text});
}

void tw__ctf_outbox_open_gap(struct tw_ctf_outbox *outbox, enum tw_gap_cause cause, uint64_t offset,
                             uint64_t lost)
{
    tw__ctf_outbox_release(outbox);
    outbox->only_unknown = false;
    if (outbox->has_gap) {
        outbox->gap.lost += lost;
    } else {
        outbox->gap = (struct tw_gap){.cause = cause, .lost = lost, .offset = offset};
        outbox->has_gap = true;
    }
}

void tw__ctf_outbox_close_gap(struct tw_ctf_outbox *outbox, uint64_t time)
{
    if (outbox->has_gap) {
        outbox->has_gap = false;
        outbox->gap.end = MAX(time, outbox->latest);
        outbox->gap.start = outbox->latest != 0 ? outbox->latest : outbox->gap.end;
        outbox->visitor.gap(outbox->visitor.context, &outbox->gap);
    }
}

void tw__ctf_outbox_start(struct tw_ctf_outbox *outbox, uint64_t offset)
{
    tw__ctf_outbox_release(outbox);
    outbox->has_gap &= outbox->gap.cause != TW_GAP_JOINED;
    tw__ctf_outbox_close_gap(outbox, 0);
    outbox->latest = 0;
    outbox->visitor.start(outbox->visitor.context, offset);
}
