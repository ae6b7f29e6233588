#include <inttypes.h>
#include <string.h>

#include "decode/ctf/state.h"

#define MAX_LOOK_BACK 512 /* into the last record, for where the next really began */

struct tw_ctf_stream *tw_ctf_stream_new(const struct tw_ctf_metadata *metadata,
                                        const struct tw_ctf_visitor *visitor)
{
    struct tw_ctf_stream *self = g_new0(struct tw_ctf_stream, 1);
    self->metadata = metadata;
    self->buffer = g_byte_array_sized_new(TW_CTF_READ_AHEAD);
    self->input.bytes = self->buffer->data;
    self->space = (struct tw_ctf_workspace){metadata, &self->input,
                                            g_new0(uint64_t, metadata->register_count), NULL, &self->steps};
    self->steps = TW_CTF_FIRST_STEPS;
    self->writers = tw__ctf_writers_new();
    self->next_tag = UINT64_MAX;
    self->cpu = TW_CTF_NO_CPU;
    tw__ctf_probe_init(&self->probe, &self->space);
    tw__ctf_outbox_init(&self->outbox, metadata, visitor);
    for (guint i = 0; i < metadata->schema.warnings->len; i++) {
        tw__ctf_outbox_notice(&self->outbox, TW_LEVEL_WARN, 0, "%s",
                              (char *)metadata->schema.warnings->pdata[i]);
    }
    return self;
}

void tw_ctf_stream_free(struct tw_ctf_stream *self)
{
    if (self == NULL) {
        return;
    }
    g_byte_array_unref(self->buffer);
    g_free(self->space.registers);
    g_hash_table_unref(self->writers);
    tw__ctf_probe_clear(&self->probe);
    tw__ctf_outbox_clear(&self->outbox);
    g_free(self);
}

/* ---- One record ---- */

void tw__ctf_move(struct tw_ctf_stream *self, const struct tw_ctf_cursor *to)
{
    uint64_t end = tw__ctf_offset(to);
    self->floor = MAX(tw__ctf_offset(&self->cursor) + 1, end - MIN(end, MAX_LOOK_BACK));
    self->cursor = *to;
}

static void meet_kind(struct tw_ctf_stream *self, const struct tw_ctf_record *record)
{
    const struct tw_ctf_class *cls = &record->kind->cls;
    uint64_t offset = tw__ctf_offset(&self->cursor);
    if (self->probe.seen_count++ == 0 && !record->stream->has_time) {
        tw__ctf_outbox_notice(&self->outbox, TW_LEVEL_INFO, offset, "the events have no timestamps");
    }
    self->probe.seen[record->kind->slot] = true;
    if (record->choices > 1) {
        tw__ctf_outbox_notice(
            &self->outbox, TW_LEVEL_WARN, offset,
            "event id 0x%" PRIx64 " has %u definitions; here it is read as %s, %s", cls->id, record->choices,
            cls->name, self->tied ? "the last of those that fit equally" : "which fits the bytes best");
    }
}

void tw__ctf_accept(struct tw_ctf_stream *self, const struct tw_ctf_record *record,
                    const struct tw_ctf_cursor *after, uint64_t ticks)
{
    const struct tw_ctf_stream_class *stream = record->stream;
    if (!self->probe.seen[record->kind->slot]) {
        meet_kind(self, record);
    }
    uint64_t time = stream->frequency == 1000000000 && stream->origin_ns >= 0
                        ? ticks + (uint64_t)stream->origin_ns
                        : tw__ctf_nanoseconds(self, stream, ticks);
    tw__ctf_outbox_close_gap(&self->outbox, time);
    tw__ctf_outbox_add(&self->outbox,
                       (struct tw_ctf_event){&record->kind->cls, time, tw__ctf_offset(&self->cursor),
                                             record->values, record->values_size, self->cpu, NULL, false});
    self->events++;
    tw__ctf_move(self, after);
}

/* The checks below return TW_YES to go on with the record, and TW_NO if they have dealt with it. */

static enum tw_ctf_verdict check_tag(struct tw_ctf_stream *self)
{
    const struct tw_ctf_input *input = &self->input;
    uint64_t tag = self->next_tag, offset = tw__ctf_offset(&self->cursor);
    if (tag + TW_CTF_TAG_SIZE > input->end) {
        /* An event may well end in a letter or two of it. */
        return input->ended || (input->idle && tag > offset && input->end - tag < 3) ? TW_YES : TW_UNDECIDED;
    }
    if (tag > offset) {
        enum tw_ctf_verdict cuts = tw__ctf_tag_cuts(&self->probe, &self->cursor, tag);
        if (cuts == TW_NO) {
            self->quoted_until = tag + 1;
            self->next_tag = tw__ctf_find_tag(input, tag + 1, UINT64_MAX);
        }
        if (cuts != TW_YES) {
            return cuts;
        }
        tw__ctf_lose_step(self, "the target restarted within an event");
        self->damage.is_cut = true;
        self->damage.is_console = tw__ctf_is_console(tw__ctf_bytes_at(input, offset), tag - offset);
    }
    tw__ctf_take_mark(self, TW_MARK_TAG, tag);
    return TW_NO;
}

static enum tw_ctf_verdict check_packet(struct tw_ctf_stream *self, const struct tw_ctf_record *record)
{
    const uint8_t *has = record->stream->roles.bits;
    if (has[TW_REG_MAGIC] && record->packet_end != 0) {
        enum tw_ctf_verdict whole = tw__ctf_packet_is_whole(&self->probe, &self->cursor, record->packet_end);
        if (whole == TW_NO) {
            tw__ctf_lose_step(self,
                              "a packet has lost bytes, and which of its events are sound is not known");
            self->damage.spares_last = true;
            self->damage.scan = self->damage.start;
        }
        if (whole != TW_YES) {
            self->needed = whole == TW_UNDECIDED ? record->packet_end : 0;
            return whole;
        }
    }
    if (has[TW_REG_MAGIC] | has[TW_REG_BEGIN] | has[TW_REG_CPU] | has[TW_REG_DISCARDED] |
        has[TW_REG_SEQUENCE]) {
        tw__ctf_note_packet(self, record->stream);
    }
    return TW_YES;
}

static enum tw_ctf_verdict check_length(struct tw_ctf_stream *self, const struct tw_ctf_record *record,
                                        const struct tw_ctf_cursor *after)
{
    uint64_t offset = tw__ctf_offset(&self->cursor);
    if (self->metadata->framed || record->time_bits == 0 || record->end - offset <= TW_CTF_LONG_EVENT) {
        return TW_YES;
    }
    self->probe.knows_time = true;
    enum tw_ctf_verdict holds = tw__ctf_holds_events(&self->probe, offset, after);
    if (holds == TW_YES) {
        tw__ctf_lose_step(self, "%s has a length that takes in the events after it", record->kind->cls.name);
    }
    return holds == TW_UNDECIDED ? holds : holds == TW_YES ? TW_NO : TW_YES;
}

/* Take the records at the cursor, up to one that needs more care, and that one. False to wait for more bytes.
 */
static bool step(struct tw_ctf_stream *self)
{
    tw__ctf_take_usual(self);
    if (tw__ctf_offset(&self->cursor) >= self->input.end) {
        return false;
    }
    struct tw_ctf_cursor after = self->cursor;
    struct tw_ctf_record record;
    self->space.out = self->outbox.next;
    enum tw_ctf_result result = tw__ctf_read(&self->space, &after, 0, &record);
    if (G_UNLIKELY(record.choices > 1)) {
        int choice = tw__ctf_choose(&self->probe, &self->cursor, record.choices, &self->tied);
        if (choice < 0) {
            return false;
        }
        after = self->cursor;
        result = tw__ctf_read(&self->space, &after, (unsigned)choice, &record);
    }

    enum tw_ctf_verdict go_on = TW_YES;
    if (self->cursor.stream == NULL && record.stream != NULL) {
        go_on = check_packet(self, &record);
    }
    if (G_UNLIKELY(record.end > self->next_tag) && go_on == TW_YES) {
        go_on = check_tag(self);
    }
    if (result == TW_READ_EVENT && go_on == TW_YES) {
        go_on = check_length(self, &record, &after);
    }
    if (go_on != TW_YES) {
        return go_on == TW_NO;
    }

    if (result == TW_READ_EVENT && record.stream != NULL) {
        if (record.kind->part != TW_PART_NONE || self->booted || !self->probe.seen[record.kind->slot] ||
            !tw__ctf_clock_usual(&self->clock, &record, after.ticks)) {
            return tw__ctf_take_odd(self, &record, &after);
        }
        tw__ctf_accept(self, &record, &after, tw__ctf_clock_advance(&self->clock, after.ticks));
    } else if (result == TW_READ_EMPTY) {
        self->has_read = true;
        tw__ctf_move(self, &after);
    } else if (result == TW_READ_SHORT && !self->input.ended) {
        self->needed = record.end;
        return false;
    } else {
        tw__ctf_take_failure(self, result, &record, &after);
    }
    return true;
}

/* ---- The bytes ---- */

static void run(struct tw_ctf_stream *self)
{
    uint64_t from = MAX(tw__ctf_offset(&self->cursor), MAX(self->quoted_until, self->input.base));
    self->needed = 0;
    self->next_tag = tw__ctf_find_tag(&self->input, from, UINT64_MAX);
    while (self->damage.active ? tw__ctf_recover(self) : step(self)) {
    }
    tw__ctf_outbox_send(&self->outbox);
}

void tw_ctf_stream_feed(struct tw_ctf_stream *self, const uint8_t *bytes, size_t size)
{
    static const uint8_t padding[TW_CTF_READ_AHEAD];
    struct tw_ctf_input *input = &self->input;
    uint64_t offset = self->cursor.origin + self->cursor.at / 8;
    uint64_t keep = self->damage.active ? self->damage.scan : MIN(self->floor, offset);
    keep = CLAMP(keep, input->base, input->end);
    g_byte_array_set_size(self->buffer, (guint)(input->end - input->base));
    g_byte_array_remove_range(self->buffer, 0, (guint)(keep - input->base));
    g_byte_array_append(self->buffer, bytes, (guint)size);
    g_byte_array_append(self->buffer, padding, sizeof padding);
    *input = (struct tw_ctf_input){.bytes = self->buffer->data, .base = keep, .end = input->end + size};
    self->steps += TW_CTF_STEPS_PER_BYTE * (int64_t)size;
    if (input->end >= self->needed) {
        run(self);
    }
}

void tw_ctf_stream_idle(struct tw_ctf_stream *self)
{
    self->input.idle = true;
    run(self);
    if (!self->damage.active || self->damage.spares_last) {
        tw__ctf_outbox_release(&self->outbox);
    }
}

static void drain(struct tw_ctf_stream *self)
{
    self->input.ended = true;
    run(self);
    if (self->cursor.stream != NULL && self->cursor.size != UINT64_MAX) {
        tw__ctf_outbox_notice(&self->outbox, TW_LEVEL_WARN, self->input.end, "the last packet is cut short");
        tw__ctf_outbox_open_gap(&self->outbox, TW_GAP_LINK, self->input.end, 0);
    }
    tw__ctf_outbox_release(&self->outbox);
}

bool tw_ctf_stream_lacks_only_unknown(const struct tw_ctf_stream *self)
{
    return self->outbox.only_unknown;
}

void tw_ctf_stream_disconnect(struct tw_ctf_stream *self)
{
    drain(self);
    if (self->events > self->events_at_start) {
        tw__ctf_outbox_open_gap(&self->outbox, TW_GAP_LINK, self->input.end, 0);
    }
    tw__ctf_clock_interrupt(&self->clock);
    self->cursor = tw__ctf_cursor_at(&self->cursor, self->input.end);
    self->floor = self->joined_at = self->input.end;
    self->needed = 0;
}

bool tw_ctf_stream_finish(struct tw_ctf_stream *self, const char *source, struct tw_error *err)
{
    uint64_t offset = self->input.end;
    /* A link that dropped and never came back has left no gap between events. */
    self->outbox.has_gap &= !(self->input.ended && self->outbox.gap.offset == offset);
    drain(self);
    if (self->events > 0 || self->outbox.gap.lost > 0) {
        tw__ctf_outbox_close_gap(&self->outbox, 0);
    }
    return self->events > 0 || self->has_read || offset == 0 ||
           tw_fail(err, TW_ERR_MISMATCH,
                   "%s: no CTF event in its %" PRIu64 " bytes (%s); is the metadata that of this firmware?",
                   source, offset, self->first_cause);
}
