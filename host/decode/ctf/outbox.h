/* Gathers events into batches for a visitor, and keeps them in order with gaps and notices.
 *
 * The newest event is held back: a byte lost within it shows only when the next one fails to read. */
#pragma once

#include "decode/ctf/cursor.h"

#define TW_CTF_BATCH 512
#define TW_CTF_BATCH_BYTES (32 << 10)

struct tw_ctf_outbox {
    struct tw_ctf_visitor visitor;
    struct tw_ctf_event events[TW_CTF_BATCH];
    uint64_t numbers[TW_CTF_BATCH][TW_CTF_MAX_NUMBERS];
    size_t count;
    uint8_t *values, *next; /* there is always tw__ctf_room after `next` */
    uint64_t latest;        /* time handed on in this run */
    bool has_gap;           /* it ends at the next event */
    bool only_unknown;      /* all that the gap lacks is of kinds that the metadata lacks */
    struct tw_gap gap;
    unsigned notices;
};

void tw__ctf_outbox_init(struct tw_ctf_outbox *outbox, const struct tw_ctf_metadata *metadata,
                         const struct tw_ctf_visitor *visitor);
void tw__ctf_outbox_clear(struct tw_ctf_outbox *outbox);

/* Hand on all but the newest event. That moves its values, and `next`. */
void tw__ctf_outbox_send(struct tw_ctf_outbox *outbox);

/* Hand on every event. Values at `next` stay as they are, here and in the calls below. */
void tw__ctf_outbox_release(struct tw_ctf_outbox *outbox);

/* Forget the newest event. False if it has been handed on already. */
bool tw__ctf_outbox_retract(struct tw_ctf_outbox *outbox);

void tw__ctf_outbox_notice(struct tw_ctf_outbox *outbox, enum tw_level level, uint64_t offset,
                           const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Begin a gap after the last event. One that is open already takes this one in. */
void tw__ctf_outbox_open_gap(struct tw_ctf_outbox *outbox, enum tw_gap_cause cause, uint64_t offset,
                             uint64_t lost);

/* Hand on the open gap, if any. */
void tw__ctf_outbox_close_gap(struct tw_ctf_outbox *outbox, uint64_t time);

void tw__ctf_outbox_start(struct tw_ctf_outbox *outbox, uint64_t offset);

static inline bool tw__ctf_outbox_is_full(const struct tw_ctf_outbox *outbox)
{
    return outbox->count == TW_CTF_BATCH || outbox->next - outbox->values > TW_CTF_BATCH_BYTES;
}

/* The event's values are at `next`, or begin after it. No gap is open. */
static inline void tw__ctf_outbox_add(struct tw_ctf_outbox *outbox, struct tw_ctf_event event)
{
    outbox->events[outbox->count++] = event;
    outbox->next = (uint8_t *)event.values + event.values_size;
    if (tw__ctf_outbox_is_full(outbox)) {
        tw__ctf_outbox_send(outbox);
    }
}
