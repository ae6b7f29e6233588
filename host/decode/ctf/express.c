/* The loop that nearly every event of a microcontroller takes: a header at fixed offsets, a familiar kind, a
 * small step of time. It does for those just what stream.c would, and leaves it any other. */
#include "decode/ctf/state.h"

static inline uint64_t load(const uint8_t *bytes, const struct tw_ctf_fixed_field *field)
{
    return tw__ctf_load(bytes + field->at) & field->mask;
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

/* The bytes that are being taken. */
struct stretch {
    const uint8_t *at, *end;
    const uint8_t *previous; /* the last event */
    uint64_t bias;           /* added to an address, it gives the offset in the stream */
};

/* As tw__ctf_flat_read, for any payload. `origin` is the offset of its packet. */
static __attribute__((noinline)) const uint8_t *run_payload(struct tw_ctf_stream *self,
                                                            struct tw_ctf_event *event,
                                                            const struct tw_ctf_kind *kind, uint64_t origin,
                                                            const uint8_t *at, size_t size)
{
    uint64_t start = (self->input.base + (uint64_t)(at - self->input.bytes) - origin) * 8;
    struct tw_ctf_machine machine = {
        .bytes = self->input.bytes,
        .bias = origin - self->input.base,
        .at = start,
        .limit = start + size * 8,
        .registers = self->space.registers,
        .out = (uint8_t *)event->values,
        .steps = TW_CTF_FREE_STEPS,
        .out_limit = event->values + TW_CTF_MAX_VALUES,
    };
    if (tw__ctf_run(&machine, self->metadata->ops + kind->payload) != TW_RAN || machine.at % 8 != 0) {
        return NULL;
    }
    event->values_size = (uint32_t)(machine.out - event->values);
    event->numbers = NULL;
    return at + (machine.at - start) / 8;
}

/* Take events until the outbox is full, and say whether it is. */
static inline __attribute__((always_inline)) bool fill(struct tw_ctf_stream *self, struct stretch *in,
                                                       const bool framed)
{
    const struct tw_ctf_stream_class *stream = self->cursor.stream;
    struct tw_ctf_outbox *outbox = &self->outbox;
    struct tw_ctf_clock *clock = &self->clock;
    struct tw_ctf_event *event = &outbox->events[outbox->count];
    uint64_t *numbers = outbox->numbers[outbox->count];
    uint8_t *out = outbox->next;
    const uint8_t *at = in->at;

    for (; event < outbox->events + TW_CTF_BATCH && out <= outbox->values + TW_CTF_BATCH_BYTES;
         event++, numbers += TW_CTF_MAX_NUMBERS) {
        stream = framed ? stream_of(self->metadata, at) : stream;
        if ((framed && stream == NULL) || stream->fixed.size > (size_t)(in->end - at)) {
            break;
        }
        const struct tw_ctf_fixed_header *fixed = &stream->fixed;
        uint64_t id = load(at, &fixed->id);
        uint64_t step = (load(at, &fixed->time) - clock->last) & fixed->time.mask;
        const struct tw_ctf_kind *kind = id < stream->small_id_count ? stream->by_small_id[id] : NULL;
        if (kind == NULL || !kind->is_alone || !self->probe.seen[kind->slot] || step >= fixed->usual_step ||
            (kind->part != TW_PART_NONE && may_be_odd(clock, kind->part))) {
            break;
        }

        const uint8_t *next = at + fixed->size;
        event->cls = &kind->cls;
        event->time = clock->last + step + clock->shift + (uint64_t)stream->origin_ns;
        event->offset = (uintptr_t)at + in->bias;
        event->values = out;
        event->cpu = TW_CTF_NO_CPU;
        event->numbers = numbers;
        next = G_LIKELY(kind->flat.end != NULL)
                   ? tw__ctf_flat_read(&kind->flat, next, (size_t)(in->end - next), event)
                   : run_payload(self, event, kind, framed ? event->offset : self->cursor.origin, next,
                                 (size_t)(in->end - next));
        if (next == NULL || (framed ? (uint64_t)(next - at) * 8 != load(at, &fixed->packet_size)
                                    : next - at > TW_CTF_LONG_EVENT)) {
            break;
        }

        if (G_UNLIKELY(step > clock->longest)) {
            clock->longest = step;
        }
        uint64_t time = tw__ctf_clock_advance(clock, clock->last + step);
        if (kind->part != TW_PART_NONE) {
            tw__ctf_clock_note(clock, kind->part, time);
        }
        out += event->values_size;
        in->previous = at;
        at = next;
    }
    bool has_grown = at > in->at; /* one event may be more than the outbox means to hold */
    in->at = at;
    self->events += (size_t)(event - outbox->events) - outbox->count;
    outbox->count = (size_t)(event - outbox->events);
    outbox->next = out;
    return has_grown && tw__ctf_outbox_is_full(outbox);
}

static __attribute__((noinline)) bool fill_framed(struct tw_ctf_stream *self, struct stretch *in)
{
    return fill(self, in, true);
}

static __attribute__((noinline)) bool fill_unframed(struct tw_ctf_stream *self, struct stretch *in)
{
    return fill(self, in, false);
}

void tw__ctf_take_usual(struct tw_ctf_stream *self)
{
    const struct tw_ctf_stream_class *stream = self->cursor.stream;
    const bool framed = self->metadata->framed;
    const uint64_t first = tw__ctf_offset(&self->cursor), limit = MIN(self->input.end, self->next_tag);
    if (!self->clock.running || self->booted || self->outbox.has_gap || self->cursor.at % 8 != 0 ||
        self->cursor.ticks != self->clock.last || first >= limit ||
        (framed ? stream != NULL : stream == NULL || stream->fixed.size == 0)) {
        return;
    }
    const uint8_t *start = tw__ctf_bytes_at(&self->input, first);
    struct stretch in = {start, start + (limit - first), start, first - (uintptr_t)start};
    while (framed ? fill_framed(self, &in) : fill_unframed(self, &in)) {
        tw__ctf_outbox_send(&self->outbox);
    }

    if (in.at > start) {
        uint64_t offset = (uintptr_t)in.at + in.bias;
        struct tw_ctf_cursor after = self->cursor;
        after.origin = framed ? offset : after.origin;
        after.at = (offset - after.origin) * 8;
        after.ticks = self->clock.last;
        self->cursor = (struct tw_ctf_cursor){.origin = (uintptr_t)in.previous + in.bias};
        tw__ctf_move(self, &after);
    }
}
