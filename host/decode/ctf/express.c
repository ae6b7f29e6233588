/* The loop that nearly every event of a microcontroller takes: a header at fixed offsets, a familiar kind, a
 * small step of time. It does for those just what stream.c would, and leaves it any other. */
#include <string.h>

#include "decode/ctf/state.h"

static inline uint64_t load(const uint8_t *bytes, const struct tw_ctf_fixed_field *field)
{
    uint64_t word;
    memcpy(&word, bytes + field->at, sizeof word);
    return word & field->mask;
}

static inline const struct tw_ctf_stream_class *stream_of(const struct tw_ctf_metadata *metadata,
                                                          const uint8_t *packet)
{
    const struct tw_ctf_stream_class *stream = metadata->streams, *end = stream + metadata->stream_count;
    for (; stream < end && stream->fixed.size != 0; stream++) {
        if (load(packet, &stream->fixed.stream_id) == stream->id) {
            return stream;
        }
    }
    return NULL;
}

static inline bool may_be_odd(const struct tw_ctf_clock *clock, enum tw_ctf_part part)
{
    return part == TW_PART_REBOOT || (part == TW_PART_LAYER && tw__ctf_clock_awaits_layers(clock));
}

static inline __attribute__((always_inline)) void take_all(struct tw_ctf_stream *self, const bool framed)
{
    const struct tw_ctf_metadata *metadata = self->metadata;
    const struct tw_ctf_stream_class *stream = self->cursor.stream;
    struct tw_ctf_outbox *outbox = &self->outbox;
    struct tw_ctf_clock *clock = &self->clock;
    const uint64_t base = self->input.base, limit = MIN(self->input.end, self->next_tag);
    const uint64_t first = tw__ctf_offset(&self->cursor);
    uint64_t offset = first, previous = first;
    struct tw_ctf_machine machine = {.bytes = self->input.bytes, .registers = self->space.registers};

    while (offset < limit) {
        const uint8_t *bytes = machine.bytes + (offset - base);
        stream = framed ? stream_of(metadata, bytes) : stream;
        if (stream == NULL || offset + stream->fixed.size > limit) {
            break;
        }
        const struct tw_ctf_fixed_header *fixed = &stream->fixed;
        uint64_t id = load(bytes, &fixed->id);
        uint64_t step = (load(bytes, &fixed->time) - clock->last) & fixed->time.mask;
        const struct tw_ctf_kind *kind = id < stream->small_id_count ? stream->by_small_id[id] : NULL;
        if (kind == NULL || kind->rival != NULL || kind->context != 0 || !self->probe.seen[kind->slot] ||
            step >= tw__ctf_usual_step(stream->roles.bits[TW_REG_TIME]) || may_be_odd(clock, kind->part)) {
            break;
        }

        uint64_t origin = framed ? offset : self->cursor.origin;
        uint8_t *values = machine.out = outbox->next;
        machine.at = (offset - origin + fixed->size) * 8;
        if (kind->payload != 0) {
            machine.bias = origin - base;
            machine.limit = (limit - origin) * 8;
            machine.out_limit = values + TW_CTF_MAX_VALUES;
            if (tw__ctf_run(&machine, metadata->ops + kind->payload) != TW_RAN || machine.at % 8 != 0) {
                break;
            }
        }
        if (framed ? machine.at != load(bytes, &fixed->packet_size)
                   : origin + machine.at / 8 - offset > TW_CTF_LONG_EVENT) {
            break;
        }

        clock->longest = MAX(clock->longest, step);
        uint64_t time = tw__ctf_clock_advance(clock, clock->last + step);
        if (kind->part != TW_PART_NONE) {
            tw__ctf_clock_note(clock, kind->part, time);
        }
        tw__ctf_outbox_add(outbox,
                           (struct tw_ctf_event){&kind->cls, time + (uint64_t)stream->origin_ns, offset,
                                                 values, (uint32_t)(machine.out - values), TW_CTF_NO_CPU});
        self->events++;
        previous = offset;
        offset = origin + machine.at / 8;
    }

    if (offset > first) {
        struct tw_ctf_cursor after = self->cursor;
        after.origin = framed ? offset : after.origin;
        after.at = (offset - after.origin) * 8;
        after.ticks = clock->last;
        self->cursor = (struct tw_ctf_cursor){.origin = previous};
        tw__ctf_move(self, &after);
    }
}

void tw__ctf_take_usual(struct tw_ctf_stream *self)
{
    const struct tw_ctf_stream_class *stream = self->cursor.stream;
    if (!self->clock.running || self->booted || self->outbox.has_gap || self->cursor.at % 8 != 0 ||
        self->cursor.ticks != self->clock.last) {
        return;
    }
    if (self->metadata->framed && stream == NULL) {
        take_all(self, true);
    } else if (!self->metadata->framed && stream != NULL && stream->fixed.size != 0) {
        take_all(self, false);
    }
}
