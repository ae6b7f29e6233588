/* Items: what a row of the timeline is drawn from. An item is one span, mark, sample or gap, or several
 * that were merged. Times are ticks. */
#pragma once

#include <math.h>

#include "index/spans.h"

/* The rows of a stream. */
enum {
    TW_ROW_GAPS,
    TW_ROW_MARKS,
    TW_ROW_SAMPLES,
    TW_ROW_SPANS, /* plus the depth */
};

/* Rows are read, and deep ones are stored, this many at a time. */
#define TW_BAND_ROWS 32

struct tw_item {
    uint64_t start, end, count;
    union {
        struct {
            uint64_t lost, offset;
            uint32_t cause;
        } gaps;
        struct {
            uint32_t level;
        } marks;
        struct {
            double min, max, last;
        } samples;
        struct {
            uint64_t busy, longest_start, longest;
            tw_id label;
            bool incomplete, open;
        } spans;
    };
};

static inline struct tw_item tw_span_item_of(const struct tw_span *span)
{
    uint64_t start = span->opened->start;
    uint64_t ticks = span->end - start;
    return (struct tw_item){
        start, span->end, 1,
        .spans = {ticks, start, ticks, span->opened->label, span->ending != TW_ENDED, false}};
}

/* Merge `later` into `item`. A NaN is never a minimum or maximum unless all samples are NaN. */
static inline __attribute__((always_inline)) void tw_item_merge(uint32_t row, struct tw_item *item,
                                                                const struct tw_item *later)
{
    if (row >= TW_ROW_SPANS) {
        uint64_t busy = item->spans.busy + later->spans.busy;
        if (later->spans.longest > item->spans.longest) {
            item->spans = later->spans;
        }
        item->spans.busy = busy;
    } else if (row == TW_ROW_SAMPLES) {
        item->samples.min = fmin(item->samples.min, later->samples.min);
        item->samples.max = fmax(item->samples.max, later->samples.max);
        item->samples.last = later->end >= item->end ? later->samples.last : item->samples.last;
    } else if (row == TW_ROW_MARKS) {
        item->marks.level = MAX(item->marks.level, later->marks.level);
    } else {
        uint64_t lost = item->gaps.lost + later->gaps.lost;
        if (later->start < item->start) {
            item->gaps = later->gaps;
        }
        item->gaps.lost = lost;
    }
    item->start = MIN(item->start, later->start);
    item->end = MAX(item->end, later->end);
    item->count += later->count;
}

/* Merge if the result is shorter than `grain`. So a grain of 0 merges nothing, and whatever is as long as
 * the grain stays an item of its own. */
static inline __attribute__((always_inline)) bool tw_item_absorb(uint32_t row, struct tw_item *item,
                                                                 const struct tw_item *later, uint64_t grain)
{
    if (MAX(item->end, later->end) - MIN(item->start, later->start) >= grain) {
        return false;
    }
    tw_item_merge(row, item, later);
    return true;
}

#define TW_ITEM_MAX_SIZE (7 * TW_VARINT_MAX)

/* Returns the size. */
size_t tw_items_put(uint8_t *out, uint32_t row, const struct tw_item *items, uint32_t count);

/* Each item is stored relative to the end of the one before, which this keeps in `*previous_end`. */
struct tw_item tw_item_get(struct tw_bytes *in, uint32_t row, uint64_t *previous_end);
