/* Events on their way to a sink, which takes them faster in numbers. */
#pragma once

#include "base/varint.h"
#include "model/sink.h"
#include "model/value.h"

#define TW_BATCH_EVENTS 512
#define TW_BATCH_BYTES 8192

/* Zero-initialise, and set `sink` and `run`. Flush before a gap or a new run, and when the input pauses. */
struct tw_batch {
    struct tw_sink *sink;
    tw_id run;
    size_t count, used;
    struct tw_event events[TW_BATCH_EVENTS];
    uint8_t bytes[TW_BATCH_BYTES]; /* arguments that are made here; the rest stay in the decoder's memory */
};

void tw_batch_flush(struct tw_batch *batch);

/* Room for the arguments of the next event, which must follow at once. At most TW_BATCH_BYTES. */
static inline uint8_t *tw_batch_room(struct tw_batch *batch, size_t size)
{
    if (batch->used + size > TW_BATCH_BYTES) {
        tw_batch_flush(batch);
    }
    batch->used += size;
    return batch->bytes + batch->used - size;
}

static inline void tw_batch_add(struct tw_batch *batch, struct tw_event event)
{
    /* By the member: copied whole, it is built on the stack, and the wide loads wait for the narrow stores.
     */
    struct tw_event *to = &batch->events[batch->count++];
    to->time = event.time;
    to->args = event.args;
    to->args_size = event.args_size;
    to->track = event.track;
    to->site = event.site;
    to->kind = event.kind;
    if (batch->count == TW_BATCH_EVENTS) {
        tw_batch_flush(batch);
    }
}

#define TW_NUMBER_SIZE (1 + TW_VARINT_MAX)

/* Write a value that is one varint, and return the end. An int is given as its zigzag form. */
static inline uint8_t *tw_put_number(uint8_t *at, enum tw_value_type type, uint64_t number)
{
    *at = (uint8_t)type;
    return tw_varint_put(at + 1, number);
}

/* Add an event whose arguments were written from `event.args`, the last room, to `end`. */
static inline void tw_batch_add_written(struct tw_batch *batch, struct tw_event event, const uint8_t *end)
{
    event.args_size = (uint32_t)(end - event.args);
    batch->used = (size_t)(end - batch->bytes);
    tw_batch_add(batch, event);
}

/* Add an event with one such argument. */
static inline void tw_batch_add_number(struct tw_batch *batch, struct tw_event event, enum tw_value_type type,
                                       uint64_t number)
{
    uint8_t *args = tw_batch_room(batch, TW_NUMBER_SIZE);
    event.args = args;
    tw_batch_add_written(batch, event, tw_put_number(args, type, number));
}
