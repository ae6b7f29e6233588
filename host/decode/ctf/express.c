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

/* Take events until the outbox is full, or has `until` of them. */
static inline __attribute__((always_inline)) void fill(struct tw_ctf_stream *self, struct stretch *in,
                                                       size_t until, const bool framed)
{
    const struct tw_ctf_stream_class *stream = self->cursor.stream;
    struct tw_ctf_outbox *outbox = &self->outbox;
    struct tw_ctf_clock *clock = &self->clock;
    struct tw_ctf_event *event = &outbox->events[outbox->count];
    uint64_t *numbers = outbox->numbers[outbox->count];
    uint8_t *out = outbox->next;
    const uint8_t *at = in->at;

    for (; event < outbox->events + until && out <= outbox->values + TW_CTF_BATCH_BYTES;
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
        event->is_raw = false;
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
    in->at = at;
    self->events += (size_t)(event - outbox->events) - outbox->count;
    outbox->count = (size_t)(event - outbox->events);
    outbox->next = out;
}

static __attribute__((noinline)) void fill_framed(struct tw_ctf_stream *self, struct stretch *in)
{
    fill(self, in, TW_CTF_BATCH, true);
}

static __attribute__((noinline)) void fill_unframed(struct tw_ctf_stream *self, struct stretch *in,
                                                    size_t until)
{
    fill(self, in, until, false);
}

/* Let fill_raw take events like the one that has just been taken from `at`. */
static void remember(struct tw_ctf_stream *self, const uint8_t *at, size_t size)
{
    const struct tw_ctf_stream_class *stream = self->cursor.stream;
    uint64_t id = load(at, &stream->fixed.id);
    const struct tw_ctf_kind *kind = stream->by_small_id[id];
    if (self->familiar_stream != stream) {
        memset(self->familiar, 0, sizeof self->familiar);
        self->familiar_stream = stream;
    }
    if (id < G_N_ELEMENTS(self->familiar) && kind->flat.has_spots) {
        const struct tw_ctf_fixed_field length = {stream->fixed.size + kind->flat.length_at,
                                                  kind->flat.length_mask};
        self->familiar[id] = (struct tw_ctf_familiar){
            &kind->cls,          (uint16_t)size,       (uint16_t)(size - load(at, &length)),
            (uint16_t)length.at, (uint16_t)kind->part, length.mask};
    }
}

/* As fill_unframed, for a visitor that takes events raw. It keeps so far from the end that any event which is
 * not too long is whole, and stops at one that would tell the clock something new. */
static __attribute__((noinline)) void fill_raw(struct tw_ctf_stream *self, struct stretch *in)
{
    const struct tw_ctf_stream_class *stream = self->cursor.stream;
    const struct tw_ctf_fixed_header *fixed = &stream->fixed;
    struct tw_ctf_outbox *outbox = &self->outbox;
    struct tw_ctf_clock *clock = &self->clock;
    if (stream != self->familiar_stream || in->end - in->at <= TW_CTF_LONG_EVENT) {
        return;
    }
    struct tw_ctf_event *const first = &outbox->events[outbox->count], *event = first;
    const uint8_t *at = in->at, *const last = in->end - TW_CTF_LONG_EVENT;
    const uint64_t shift = clock->shift + (uint64_t)stream->origin_ns;
    const uint64_t step_limit = MIN(clock->longest + 1, fixed->usual_step);
    const bool takes_layers = clock->has_layers && !tw__ctf_clock_awaits_layers(clock);
    const unsigned parts = 1u << TW_PART_NONE | (unsigned)takes_layers << TW_PART_LAYER;
    uint64_t ticks = clock->last, before = clock->before_last;

    while (event < outbox->events + TW_CTF_BATCH && at < last) {
        uint64_t id = load(at, &fixed->id);
        uint64_t step = (tw__ctf_load(at + fixed->time.at) - ticks) & fixed->time.mask;
        if (id >= G_N_ELEMENTS(self->familiar) || step >= step_limit) {
            break;
        }
        struct tw_ctf_familiar *like = &self->familiar[id];
        if (like->cls == NULL || !(parts >> like->part & 1)) {
            break;
        }
        /* To go on from the size that it had last time, the processor need not wait for this one. */
        size_t size = like->size;
        uint64_t excess = like->least_size + (tw__ctf_load(at + like->length_at) & like->length_mask) - size;
        __asm__("" : "+r"(excess));
        if (G_UNLIKELY(excess != 0)) {
            if (size + excess > TW_CTF_LONG_EVENT) {
                break;
            }
            like->size = (uint16_t)(size + excess);
            continue;
        }
        before = ticks;
        ticks += step;
        *event++ = (struct tw_ctf_event){like->cls,
                                         ticks + shift,
                                         (uintptr_t)at + in->bias,
                                         at + fixed->size,
                                         (uint32_t)(size - fixed->size),
                                         TW_CTF_NO_CPU,
                                         NULL,
                                         true};
        at += size;
    }
    if (event > first) {
        clock->before_last = before;
        clock->last = ticks;
        in->previous = event[-1].values - fixed->size;
        in->at = at;
        self->events += (size_t)(event - first);
        outbox->count += (size_t)(event - first);
    }
}

static void fill_raw_and_one_more(struct tw_ctf_stream *self, struct stretch *in)
{
    fill_raw(self, in);
    const uint8_t *at = in->at;
    fill_unframed(self, in, MIN(self->outbox.count + 1, TW_CTF_BATCH));
    if (in->at != at) {
        remember(self, at, (size_t)(in->at - at));
    }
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
    for (const uint8_t *before = NULL; in.at != before;) {
        before = in.at;
        if (framed) {
            fill_framed(self, &in);
        } else if (self->outbox.visitor.takes_raw) {
            fill_raw_and_one_more(self, &in);
        } else {
            fill_unframed(self, &in, TW_CTF_BATCH);
        }
        if (in.at != before && tw__ctf_outbox_is_full(&self->outbox)) {
            tw__ctf_outbox_send(&self->outbox);
        }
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
