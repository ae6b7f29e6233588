#include "store/block.h"

#define FULL_ARGS_SIZE (64u << 10)
#define MAX_ROOM 512
#define HEAD_SIZE 256 /* of a usual block, before its columns */
#define MAX_OP_SIZE (1 + 2 * TW_VARINT_MAX)

uint32_t tw_gap_pack(const struct tw_gap *gap, uint8_t out[TW_GAP_PACKED_MAX])
{
    uint8_t *at = tw_varint_put(out, gap->end - gap->start);
    at = tw_varint_put(at, gap->cause);
    at = tw_varint_put(at, gap->lost);
    at = tw_varint_put(at, gap->offset);
    return (uint32_t)((gap->lane != 0 ? tw_varint_put(at, gap->lane) : at) - out);
}

struct tw_gap tw_gap_unpack(uint64_t time, const uint8_t *args, uint32_t args_size)
{
    struct tw_bytes in = tw_bytes_of(args, args_size);
    struct tw_gap gap = {.end = time};
    gap.start = time - tw_get_up_to(&in, time);
    gap.cause = (enum tw_gap_cause)tw_get_up_to(&in, UINT8_MAX);
    gap.lost = tw_get(&in);
    gap.offset = tw_get(&in);
    gap.lane = tw_bytes_left(&in) > 0 ? (uint32_t)tw_get_up_to(&in, UINT32_MAX) : 0;
    return gap;
}

void tw_bounds_add(struct tw_bounds *bounds, const struct tw_bounds *later)
{
    bounds->reach = MIN(bounds->reach, later->reach);
    bounds->first = MIN(bounds->first, later->first);
    bounds->last = MAX(bounds->last, later->last);
    bounds->last_serial = later->last_serial;
    bounds->count += later->count;
    bounds->kinds |= later->kinds;
    bounds->depth = MAX(bounds->depth, later->depth);
}

void tw_bounds_put(GByteArray *out, const struct tw_bounds *bounds)
{
    tw_put(out, bounds->first);
    tw_put(out, bounds->last - bounds->first);
    tw_put(out, bounds->first - MIN(bounds->reach, bounds->first));
    tw_put(out, bounds->first_serial);
    tw_put(out, bounds->last_serial - bounds->first_serial);
    tw_put(out, bounds->count);
    tw_put(out, bounds->kinds);
    tw_put(out, bounds->depth);
}

struct tw_bounds tw_bounds_get(struct tw_bytes *in)
{
    struct tw_bounds bounds;
    bounds.first = tw_get(in);
    bounds.last = bounds.first + tw_get_up_to(in, UINT64_MAX - bounds.first);
    bounds.reach = bounds.first - tw_get_up_to(in, bounds.first);
    bounds.first_serial = tw_get_up_to(in, INT64_MAX);
    bounds.last_serial = bounds.first_serial + tw_get_up_to(in, INT64_MAX - bounds.first_serial);
    bounds.count = tw_get(in);
    bounds.kinds = (uint32_t)tw_get_up_to(in, UINT32_MAX);
    bounds.depth = (uint32_t)tw_get_up_to(in, TW_MAX_DEPTH);
    return bounds;
}

bool tw_block_parse(struct tw_bytes *in, struct tw_block *block)
{
    if (tw_bytes_left(in) == 0) {
        return false;
    }
    block->stream = (tw_stream_id)tw_get_up_to(in, TW_MAX_STREAM);
    block->bounds = tw_bounds_get(in);
    block->open_spans = tw_get_blob(in);
    block->ops = tw_get_blob(in);
    block->times = tw_get_blob(in);
    block->args = tw_get_blob(in);
    block->time = block->site = 0;
    block->next_serial = block->bounds.first_serial;
    block->left = block->bounds.count;
    memset(block->repeats, 0, sizeof block->repeats);
    if (block->left == 0 || block->left > TW_MAX_BLOCK_RECORDS) {
        tw_bytes_fail(in);
    }
    return !in->failed;
}

void tw_block_begin(struct tw_block_builder *builder, const struct tw_record *first)
{
    builder->bounds = (struct tw_bounds){
        .reach = first->time,
        .first = first->time,
        .first_serial = first->serial,
        .last_serial = first->serial - 1,
    };
    builder->open_spans = g_byte_array_new();
}

static size_t used(const struct tw_column *column)
{
    return (size_t)(column->at - column->start);
}

bool tw_block_is_full(const struct tw_block_builder *builder)
{
    return builder->bounds.count == TW_MAX_BLOCK_RECORDS || used(&builder->args) >= FULL_ARGS_SIZE;
}

static inline void reserve_column(struct tw_column *column, size_t more)
{
    if ((size_t)(column->end - column->at) < more) {
        size_t size = used(column);
        size_t capacity = size + size / 2 + more;
        column->start = g_realloc(column->start, capacity);
        column->at = column->start + size;
        column->end = column->start + capacity;
    }
}

void tw_block_reserve(struct tw_block_builder *builder)
{
    /* Little at first, as there may be thousands of quiet tracks. */
    uint64_t count = builder->bounds.count;
    uint64_t spare = (uint64_t)(builder->ops.end - builder->ops.at) / MAX_OP_SIZE;
    builder->room = (uint32_t)MIN(MIN(MAX(8 + count, spare), MAX_ROOM), TW_MAX_BLOCK_RECORDS - count);
    reserve_column(&builder->ops, builder->room * MAX_OP_SIZE);
    reserve_column(&builder->times, builder->room * TW_VARINT_MAX);
}

void tw_block_expect(struct tw_block_builder *builder, size_t ops_size, size_t times_size)
{
    reserve_column(&builder->ops, ops_size + MAX_ROOM * MAX_OP_SIZE);
    reserve_column(&builder->times, times_size + MAX_ROOM * TW_VARINT_MAX);
}

size_t tw_block_memory(const struct tw_block_builder *builder)
{
    if (builder->open_spans == NULL) {
        return 0;
    }
    return (size_t)(builder->ops.end - builder->ops.start) +
           (size_t)(builder->times.end - builder->times.start) + used(&builder->args) +
           builder->open_spans->len;
}

void tw__block_add_args(struct tw_block_builder *builder, unsigned slot, const uint8_t *args, uint32_t size)
{
    struct tw_column *column = &builder->args;
    reserve_column(column, TW_VARINT_MAX + size);
    const uint8_t *last = column->start + builder->repeats[slot];
    if (last != column->start && last[-1] == size && memcmp(last, args, size) == 0) {
        *column->at++ = 0;
        return;
    }
    column->at = tw_varint_put(column->at, size);
    if (size <= TW_MAX_REPEAT_SIZE) {
        builder->repeats[slot] = (uint32_t)used(column);
    }
    column->at = mempcpy(column->at, args, size);
    if (used(column) >= FULL_ARGS_SIZE) {
        builder->room = 0;
    }
}

void tw_block_put(GByteArray *out, tw_stream_id stream, const struct tw_block_builder *builder)
{
    guint size = out->len; /* grow it once */
    g_byte_array_set_size(
        out, size + (guint)(used(&builder->ops) + used(&builder->times) + used(&builder->args)) + HEAD_SIZE);
    g_byte_array_set_size(out, size);
    tw_put(out, stream);
    tw_bounds_put(out, &builder->bounds);
    tw_put_blob(out, builder->open_spans->data, builder->open_spans->len);
    tw_put_blob(out, builder->ops.start, used(&builder->ops));
    tw_put_blob(out, builder->times.start, used(&builder->times));
    tw_put_blob(out, builder->args.start, used(&builder->args));
}

void tw_block_clear(struct tw_block_builder *builder)
{
    g_free(builder->ops.start);
    g_free(builder->times.start);
    g_clear_pointer(&builder->open_spans, g_byte_array_unref);
    g_free(builder->args.start);
    *builder = (struct tw_block_builder){0};
}
