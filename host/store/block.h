/* Blocks: the records of one stream, in the order in which they came. An events chunk is a sequence of
 * blocks. Each starts with the spans that were open, so it decodes without any other. */
#pragma once

#include "model/event.h"
#include "store/bytes.h"
#include "store/maxima.h"

/* A stream is the events of a track, or the gaps of a run. */
typedef uint32_t tw_stream_id;

#define TW_MAX_STREAM (2 * MAX(TW_MAX_TRACKS, TW_MAX_RUNS) + 1)

static inline tw_stream_id tw_track_stream(tw_id track)
{
    return 2 * track;
}

static inline tw_stream_id tw_gap_stream(tw_id run)
{
    return 2 * run + 1;
}

static inline bool tw_stream_is_gaps(tw_stream_id stream)
{
    return stream % 2 == 1;
}

/* The track, or for gaps the run. */
static inline tw_id tw_stream_owner(tw_stream_id stream)
{
    return stream / 2;
}

/* Records are events, whose kinds count up from 0, and these. */
enum {
    TW_RECORD_GAP = 29,     /* at the gap's end; tw_gap_pack gives its arguments */
    TW_RECORD_CUT = 30,     /* events may be missing from here: the open spans are incomplete */
    TW_RECORD_RUN_END = 31, /* likewise, but nothing was lost */
};

struct tw_record {
    uint64_t time;
    uint64_t serial; /* counts the records of all streams, so it gives the order of the input */
    const uint8_t *args;
    uint32_t args_size;
    tw_id site;
    unsigned kind;
};

#define TW_GAP_PACKED_MAX (5 * TW_VARINT_MAX)

/* Returns the size. The gap's end is not before its start. */
uint32_t tw_gap_pack(const struct tw_gap *gap, uint8_t out[TW_GAP_PACKED_MAX]);
struct tw_gap tw_gap_unpack(uint64_t time, const uint8_t *args, uint32_t args_size);

/* What is known of some records without reading them. */
struct tw_bounds {
    uint64_t reach;       /* as `first`, but with the starts of the spans and gaps that end here */
    uint64_t first, last; /* the least and greatest time */
    uint64_t first_serial, last_serial;
    uint64_t count;
    uint32_t kinds; /* bit (1 << kind) for each kind that occurs */
    uint32_t depth; /* spans that end here are in rows below this */
};

void tw_bounds_add(struct tw_bounds *bounds, const struct tw_bounds *later);
void tw_bounds_put(GByteArray *out, const struct tw_bounds *bounds);
struct tw_bounds tw_bounds_get(struct tw_bytes *in);

/* A record's first byte is its kind and these flags. */
enum {
    TW_OP_KIND = 0x1f,
    TW_OP_SITE = 0x20,
    TW_OP_SKIP = 0x40,
    TW_OP_ARGS = 0x80,
};

/* Short arguments are kept in a slot. An empty blob in their column stands for those in the record's slot. */
#define TW_REPEAT_SLOTS 64
#define TW_MAX_REPEAT_SIZE 127

static inline unsigned tw_repeat_slot(tw_id site, unsigned kind)
{
    return (2 * site + kind) % TW_REPEAT_SLOTS;
}

/* ---- Reading ---- */

/* Like goes with like, in three columns, because zstd then finds the repeats in what was done although
 * the times are noise. */
struct tw_block {
    tw_stream_id stream;
    struct tw_bounds bounds;
    struct tw_bytes open_spans; /* index/spans.h */
    struct tw_bytes ops, times, args;
    uint64_t time, site, next_serial, left;
    uint32_t repeats[TW_REPEAT_SLOTS]; /* how far before the end of `args` each slot's bytes begin, or 0 */
};

/* Take the next block of a chunk. False at the end, and with `in->failed` at bytes that are no block. */
bool tw_block_parse(struct tw_bytes *in, struct tw_block *block);

static inline bool tw_block_failed(const struct tw_block *block)
{
    return block->ops.failed | block->times.failed | block->args.failed;
}

static inline __attribute__((always_inline)) void tw__block_get_args(struct tw_block *block,
                                                                     struct tw_record *record)
{
    struct tw_bytes args = tw_get_blob(&block->args);
    uint32_t *slot = &block->repeats[tw_repeat_slot(record->site, record->kind)];
    record->args = args.at;
    record->args_size = (uint32_t)tw_bytes_left(&args);
    if (record->args_size == 0 && *slot != 0) {
        record->args = block->args.end - *slot;
        record->args_size = record->args[-1];
    } else if (record->args_size <= TW_MAX_REPEAT_SIZE && record->args_size > 0 &&
               args.at[-1] == record->args_size) {
        *slot = (uint32_t)(block->args.end - args.at);
    }
}

/* False after the last record, and at one that is malformed. */
static inline __attribute__((always_inline)) bool tw_block_next(struct tw_block *block,
                                                                struct tw_record *record)
{
    if (block->left == 0) {
        return false;
    }
    block->left--;
    unsigned op = block->ops.at < block->ops.end ? *block->ops.at++ : (unsigned)tw_bytes_fail(&block->ops);
    *record = (struct tw_record){.kind = op & TW_OP_KIND};
    if (op & TW_OP_SITE) {
        block->site += (uint64_t)tw_unzigzag(tw_get(&block->ops));
        record->site = (tw_id)(block->site <= TW_MAX_SITES ? block->site : tw_bytes_fail(&block->ops));
    }
    if (op & TW_OP_SKIP) {
        block->next_serial += tw_get(&block->ops);
    }
    if (op & TW_OP_ARGS) {
        tw__block_get_args(block, record);
    }
    record->serial = block->next_serial++;
    record->time = block->time += tw_get_noisy(&block->times);
    return !tw_block_failed(block);
}

/* ---- Writing ---- */

struct tw_column {
    uint8_t *start, *at, *end;
};

/* Zero-initialise before use. */
struct tw_block_builder {
    uint32_t room; /* records that can be added before the next tw_block_reserve */
    struct tw_column ops, times, args;
    uint64_t time;
    tw_id site;
    struct tw_bounds bounds; /* the owner keeps `reach` and `depth` */
    GByteArray *open_spans;
    uint32_t repeats[TW_REPEAT_SLOTS]; /* where in `args` each slot's bytes begin, or 0 */
};

/* Begin a block whose first record will be `first`. The owner then fills in `open_spans`. */
void tw_block_begin(struct tw_block_builder *builder, const struct tw_record *first);

bool tw_block_is_full(const struct tw_block_builder *builder);

/* Make room for at least one record in a block that is not full. */
void tw_block_reserve(struct tw_block_builder *builder);

/* Give an empty builder columns of these sizes at once, which saves growing them. */
void tw_block_expect(struct tw_block_builder *builder, size_t ops_size, size_t times_size);

/* The bytes of memory that the builder holds. */
size_t tw_block_memory(const struct tw_block_builder *builder);

void tw__block_add_args(struct tw_block_builder *builder, unsigned slot, const uint8_t *args, uint32_t size);

/* There must be room. A time that goes back is stored as a step of nearly 2^64. */
static inline __attribute__((always_inline)) void tw_block_add(struct tw_block_builder *builder,
                                                               const struct tw_record *record)
{
    struct tw_bounds *bounds = &builder->bounds;
    uint64_t skip = record->serial - bounds->last_serial - 1;
    uint64_t step = record->time - builder->time;
    builder->room--;
    builder->time = record->time;
    bounds->last_serial = record->serial;
    if (record->time < bounds->first) {
        bounds->first = record->time;
    }
    if (record->time > bounds->last) {
        bounds->last = record->time;
    }
    bounds->kinds |= 1u << record->kind;
    bounds->count++;

    uint8_t *op = builder->ops.at;
    uint8_t *at = op + 1;
    unsigned flags = 0;
    if (record->site != 0) {
        flags |= TW_OP_SITE;
        at = tw_varint_put(at, tw_zigzag((int64_t)record->site - builder->site));
        builder->site = record->site;
    }
    if (skip != 0) {
        flags |= TW_OP_SKIP;
        at = tw_varint_put(at, skip);
    }
    if (record->args_size != 0) {
        flags |= TW_OP_ARGS;
        tw__block_add_args(builder, tw_repeat_slot(record->site, record->kind), record->args,
                           record->args_size);
    }
    *op = (uint8_t)(record->kind | flags);
    builder->ops.at = at;
    builder->times.at = tw_varint_put(builder->times.at, step);
}

/* Append the block, as it is so far, to a chunk's payload. */
void tw_block_put(GByteArray *out, tw_stream_id stream, const struct tw_block_builder *builder);

/* Free the memory, and leave the builder empty. */
void tw_block_clear(struct tw_block_builder *builder);
